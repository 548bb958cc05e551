"""What cells mean."""

import hashlib

import pytest

from evalledger.errors import InputError
from evalledger.model.logs import Question, Status
from evalledger.readers import read_runs
from evalledger.readers.table import BATCH_ROWS
from tests.lab import refuses
from tests.readers.support import noted, options, refusal, runs_in, scores


def column(*cells):
    return [{"id": i, "score": cell} for i, cell in enumerate(cells)]


@pytest.mark.parametrize(
    ("cells", "decimal", "expected"),
    [
        (["Yes", "no", " PASS ", "False"], None, [1, 0, 1, 0]),
        (["", None, "null", "NaN", "NA", 1], None, [None] * 5 + [1]),
        (["57.1%", "5 %", "1e-3", "\N{MINUS SIGN}2", ".5"], None, [0.571, 0.05, 0.001, -2, 0.5]),
        (["1.234"], None, [1.234]),
        (["0,125"], None, [0.125]),
        (["1,234", "0,5"], None, [1.234, 0.5]),
        (["1,234"], ",", [1.234]),
        (["1,234", "1,234.5"], ".", [1234, 1234.5]),
        (["1.234", "1.234,5"], ",", [1234, 1234.5]),
    ],
)
def test_scores_as_people_write_them(cells, decimal, expected):
    (run,) = read_runs(column(*cells), options(decimal=decimal))
    assert [score for _, score in scores(run)] == expected


@pytest.mark.parametrize(
    ("cells", "decimal", "row"),
    [
        (["1", "1,234"], None, 2),
        (["1,234", "0.5"], None, 1),
        (["1.234", *["1"] * BATCH_ROWS, "0,5"], None, 1),
        (["1,234.5"], None, 1),
        (["0.5"], ",", 1),
    ],
)
def test_a_mark_that_may_group_thousands_is_not_guessed(cells, decimal, row):
    message = refusal(column(*cells), decimal=decimal)
    assert message.startswith(f"<rows>, row {row}:")
    assert "--decimal" in message


@pytest.mark.parametrize(
    "cell", ["inf", float("-inf"), "1e999", "1_0", "0x1", "10²", "n/a", "-", [1], {"a": 1}]
)
def test_anything_else_in_a_score_is_refused(cell):
    with refuses("bad-number", InputError, column="score", line=2):
        runs_in(column(1, cell))


def test_a_failed_sample_has_no_score_and_that_is_noted(read):
    (run,) = read("id,score,status\na,1,OK\nb,0,Error\nc,,timed out\nd,,ok\ne,1,\n")
    assert run.status.tolist() == [Status.OK, Status.ERROR, Status.TIMEOUT, Status.UNSCORED, Status.OK]
    assert [score for _, score in scores(run)] == [1, None, None, None, 1]
    assert noted(run, "failed-scores-ignored", samples=1)


def test_a_sample_with_one_of_two_metrics_is_ok(read):
    (run,) = read("id,em,f1\na,1,\nb,,\n")
    assert run.status.tolist() == [Status.OK, Status.UNSCORED]


def test_sample_labels_have_the_same_number_in_every_file(read):
    (first,) = read("id,sample,score\nq,red,1\nq,blue,1\nq,2.0,1\nq,,1\n")
    (second,) = read("id,sample,score\nq,blue,1\nq,red,1\n")
    # Pinned, since stores hold it: 2**62 plus the first 62 bits of the label's SHA-256.
    assert first.sample[0] == 2**62 + (0xB1F51A511F1DA0CD >> 2)
    assert first.sample.tolist() == [*second.sample[::-1], 2, 0]


def test_outputs_and_costs_follow_their_samples_into_each_run(read):
    a, b = read("model,id,score,response,cost\na,1,1, x ,$0.5\nb,1,0,y,2\na,2,1,,3\n")
    assert (list(a.outputs), a.costs.tolist()) == ([" x ", None], [0.5, 3])
    assert (list(b.outputs), b.costs.tolist()) == (["y"], [2])


def test_text_is_hashed_without_its_line_ends_and_margins():
    (run,) = read_runs([{"id": 1, "text": " a\r\nb\n", "score": 1}, {"id": 2, "score": 1}])
    digest = hashlib.sha256(b"a\nb").hexdigest()
    assert run.questions == [Question("1", digest, text="a\nb"), Question("2")]


def test_a_given_hash_is_kept_and_details_are_gathered_from_all_rows(read):
    runs = read("model,id,score,hash,text,subject,cluster\na,1,1,h,Why?,,c\nb,1,0,,,law,c\n")
    assert [run.questions for run in runs] == [[Question("1", "h", "law", "c", "Why?")]] * 2


def test_names_that_look_the_same_are_the_same(read):
    (run,) = read("model,id,score\ncaf\u00e9,1,1\ncafe\u0301 ,2,1\n")
    assert run.variant == "café"


@pytest.mark.parametrize(
    ("content", "code", "values"),
    [
        ("id,score\n1.0,1\n2.0,0\n", "ids-look-like-floats", {"question": "1.0", "whole_number": "1"}),
        ("id,text,score\n1,Why?,1\n2,Why?,0\n", "duplicate-content", {"questions": 1}),
    ],
)
def test_suspicious_ids_are_noted(content, code, values, read):
    assert noted(read(content)[0], code, **values)
