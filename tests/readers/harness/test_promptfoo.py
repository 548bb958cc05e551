"""promptfoo's exports."""

import json

import pytest

from evalledger.errors import InputError
from evalledger.model.logs import Status
from evalledger.readers import read_runs
from tests.lab import refuses
from tests.readers import logs
from tests.readers.logs import ERROR
from tests.readers.support import noted, only, refusal, runs_in, summary


@pytest.mark.parametrize("name", ["out.json", "out.jsonl"])
def test_each_column_is_a_run_and_only_a_failed_call_is_an_error(tmp_path, name):
    a, b = read_runs(logs.promptfoo(tmp_path / name, {"a": [1, 0, ERROR], "b": [0, 0, 1]}))
    assert a.status.tolist() == [Status.OK, Status.OK, Status.ERROR]
    assert (summary(a), summary(b)) == ((2, 2, 0.5), (3, 3, 1 / 3))
    assert a.questions == b.questions
    assert a.params != b.params


def test_the_harness_counts_errors_as_wrong(tmp_path):
    check = only(logs.promptfoo(tmp_path / "out.json", {"a": [1, ERROR]})).checks[0]
    assert (check.reported, check.matches) == (0.5, True)
    assert "error as wrong" in check.explanation


def test_cached_repeats_are_not_more_questions(tmp_path):
    run = only(logs.promptfoo(tmp_path / "out.json", {"a": [1, 0]}, repeat=5, cached=True))
    assert summary(run) == (2, 10, 0.5)
    assert noted(run, "cached-repeats", repeats=8)


def test_tests_that_differ_only_in_their_assertions_are_two_questions(tmp_path):
    path = logs.promptfoo(tmp_path / "out.jsonl", {"a": [1]})
    row = json.loads(path.read_text())
    other = row | {"testCase": row["testCase"] | {"assert": [{"type": "is-json"}]}}
    assert len(only(logs.write(path, [row, other])).questions) == 2


def test_where_picks_the_column_that_variant_names(tmp_path):
    path = logs.promptfoo(tmp_path / "out.json", {"a": [1], "b": [0]})
    assert "--where variant=" in refusal(path, variant="x")
    with refuses("no-run-has-value", InputError, suggestion="Choose from 'a', 'b'."):
        runs_in(path, where="provider=zzz")
    run = only(path, where="provider=b", variant="x")
    assert (run.variant, run.variant_suggested, summary(run)) == ("x", False, (1, 1, 0))


def test_the_template_and_the_providers_settings_identify_the_variant(tmp_path):
    changes = [{}, {"prompt": "Say {{q}}"}, {"settings": {"temperature": 1}}]
    runs = [only(logs.promptfoo(tmp_path / "out.json", {"a": [1]}, **change)) for change in changes]
    assert len({str(run.params) for run in runs}) == 3
    assert len({run.questions[0] for run in runs}) == 1


def test_csv_columns_are_found_by_position(save):
    column = "Status,Score,Named Scores"
    rows = 'x,"two\nlines",PASS,1.00,"{""tone"":0.5}",,ERROR,0.00,\n'
    a, b = read_runs(save(f"q,[a] ask,{column},[b] ask,{column}\n{rows}"))
    assert (a.variant, summary(a, "tone"), list(a.outputs)) == ("ask/a", (1, 1, 0.5), ["two\nlines"])
    assert (b.variant, b.status.tolist()) == ("ask/b", [Status.ERROR])


def test_version_2_is_read_from_its_grid(tmp_path):
    cells = [
        {"pass": False, "score": 0.25, "gradingResult": {"pass": False}},
        {"pass": False, "score": 0},
    ]
    head = {"vars": ["q"], "prompts": [{"display": "ask", "provider": "api"}] * 2}
    table = {"head": head, "body": [{"vars": ["x"], "outputs": cells}]}
    a, b = read_runs(logs.write(tmp_path / "out.json", {"version": 2, "results": [], "table": table}))
    assert (summary(a, "score"), b.status.tolist()) == ((1, 1, 0.25), [Status.ERROR])
    assert a.params != b.params
