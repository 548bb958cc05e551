"""One table gives one result, however it was saved."""

import gzip
import json

import numpy as np
import pytest

from evalledger.errors import InputError
from evalledger.model.logs import Status
from evalledger.readers import default_variant, read_runs
from evalledger.readers.table import BATCH_ROWS
from tests.lab import refuses
from tests.readers.support import noted, options, refusal, runs_in, scores, workbook

EXPECTED = [("007", 0.5), ("7", 1.0), ("1.10", 0.0), ("café", None)]
ROWS = [{"id": question, "score": score} for question, score in EXPECTED]
CSV = "id,score\n007,0.5\n7,1\n1.10,0\ncafé,\n"
JSONL = "".join(json.dumps(row) + "\n" for row in ROWS)
QUERY = "FROM (VALUES ('007', 0.5::FLOAT), ('7', 1), ('1.10', 0), ('café', NULL)) AS t(id, score)"

SAVED = {
    "plain": CSV,
    "tabs": CSV.replace(",", "\t"),
    "bars": CSV.replace(",", "|"),
    "decimal commas": CSV.replace(",", ";").replace("0.5", "0,5"),
    "quoted decimal commas": CSV.replace("0.5", '"0,5"'),
    "sep line": "sep=:\n" + CSV.replace(",", ":"),
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "spaces": CSV.replace(",", " , "),
    "spaces before quotes": 'score, id\n0.5, "007"\n1, "7"\n0, "1.10"\n, "café"\n',
    "header case": CSV.replace("id,score", "Question ID, SCORE "),
    "title": "Results, final\n# exported today\n\n" + CSV,
    "empty rows": CSV.replace("\n7", "\n\n,\n  \n7") + ",\n\n",
    "trailing separator": CSV.replace("\n", ",\n"),
    "index column": ",id,score\n0,007,0.5\n1,7,1\n2,1.10,0\n3,café,\n",
    "words": "id,score\n007,50%\n7,TRUE\n1.10,fail\ncafé,NaN\n",
    "utf-8 mark": CSV.encode("utf-8-sig"),
    "utf-16": CSV.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CSV).encode("utf-16-be"),
    "windows-1252": CSV.encode("cp1252"),
    "gzip": gzip.compress(CSV.encode(), mtime=0),
    "json lines": JSONL,
    "json lines, mark and gaps": "\ufeff" + JSONL.replace("\n", "\r\n\r\n"),
    "json numbers as ids": JSONL.replace('"7"', "7").replace('"1.10"', "1.10").replace("null", "NaN"),
    "json": json.dumps(ROWS, indent=2),
    "json in an object": json.dumps({"version": 1, "results": ROWS}),
    "xlsx": workbook(
        Results=[["Title"], [], ["id", "score"], ["007", 0.5], [7, True], ["1.10", 0], ["café"]]
    ),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_reads_alike_whatever_the_file_is_called(form, save):
    (run,) = read_runs(save(SAVED[form], "results"))
    assert scores(run) == EXPECTED
    assert run.status.tolist() == [Status.OK] * 3 + [Status.UNSCORED]


@pytest.mark.parametrize("form", ["plain", "gzip", "utf-16", "json lines", "xlsx"])
def test_standard_input_reads_like_a_file(form, pipe):
    content = SAVED[form]
    (run,) = read_runs(pipe(content if isinstance(content, bytes) else content.encode()))
    assert (run.source, scores(run)) == ("<stdin>", EXPECTED)


@pytest.mark.parametrize("name", ["r*.parquet", "r[1].parquet", "it's.parquet"])
def test_a_parquet_file_name_is_literal(name, save, parquet):
    save(parquet("SELECT 'decoy' AS id, 1 AS score"), "r1.parquet")
    (run,) = read_runs(save(parquet(QUERY), name))
    assert scores(run) == EXPECTED


def test_parquet_rows_are_numbered_across_batches(save, parquet):
    query = f"SELECT i % {BATCH_ROWS + 5} AS id, true AS correct FROM range({BATCH_ROWS + 6}) t(i)"
    with refuses("duplicate-sample", InputError, question="0", line=BATCH_ROWS + 6):
        runs_in(save(parquet(query)))


def test_python_rows_may_come_from_a_generator_and_hold_numpy_values():
    values = [np.float32(0.1), np.True_, np.nan]
    (run,) = read_runs({"id": np.int64(i), "score": value} for i, value in enumerate(values))
    assert (run.source, scores(run)) == ("<rows>", [("0", 0.1), ("1", 1.0), ("2", None)])


def test_data_frames_are_taken_by_their_methods():
    class Pandas:
        columns = ("id", "score")

        def to_dict(self, orient):
            return {"records": ROWS}[orient]

    class Polars(Pandas):
        def iter_rows(self, *, named):
            return iter(ROWS if named else [])

    assert [scores(read_runs(frame)[0]) for frame in (Pandas(), Polars())] == [EXPECTED] * 2


def test_a_key_that_first_appears_in_the_last_row_is_read():
    rows = [{"id": i, "score": 1} for i in range(2 * BATCH_ROWS)] + [{"id": "z", "status": "error"}]
    (run,) = read_runs(rows)
    assert run.status.tolist() == [Status.OK] * (2 * BATCH_ROWS) + [Status.ERROR]


def test_members_of_an_object_are_columns(read):
    (run,) = read('{"id": 1, "metrics": {"f1": 0.25}, "output": [1.5, "é"]}\n', "score=metrics.f1")
    assert (scores(run, "metrics.f1"), list(run.outputs)) == ([("1", 0.25)], ['[1.5, "é"]'])


def test_only_a_line_feed_ends_a_json_line(read):
    (run,) = read('{"id": 1, "score": 1, "output": "a\u2028b\x85c"}\n{"id": 2,\r"score": 0}\n')
    assert list(run.outputs) == ["a\u2028b\x85c", None]


def test_a_table_inside_an_output_does_not_choose_the_separator(read):
    (run,) = read('id,score,output\nq,1,"Here:\n| id | score | a | b |\n| 1 | 0 | 2 | 3 |"\n')
    assert scores(run) == [("q", 1.0)]


def test_a_long_transcript_fits_in_a_cell(read):
    (run,) = read(f"id,score,output\nq,1,{'x' * 600_000}\n")
    assert len(run.outputs[0]) == 600_000


def test_skipped_titles_and_open_ends_are_noted(read):
    (run,) = read("Résumé\nid,score\nq,1")
    assert noted(run, "title-rows-skipped", skipped=1, header_line=2)
    assert noted(run, "no-final-line-break", line=3)


def test_a_sheet_must_be_named_only_when_several_hold_tables(save):
    table = [["id", "score"], ["q", 1]]
    (run,) = read_runs(save(workbook(About=[["Read me"]], A=table)))
    assert noted(run, "sheet-chosen", sheet="A", ignored=["About"])

    path = save(workbook(First=table, Second=[["id", "score"], ["q", 0]]))
    assert "--sheet" in refusal(path)
    with refuses("unknown-sheet", InputError, suggestion="Did you mean 'Second'?"):
        runs_in(path, sheet="Secnd")
    assert scores(read_runs(path, options(sheet="Second"))[0]) == [("q", 0.0)]


def test_the_source_is_an_absolute_path_that_keeps_a_links_name(save, tmp_path, monkeypatch):
    (tmp_path / "cot.csv").symlink_to(save(CSV, "blob"))
    monkeypatch.chdir(tmp_path)
    assert read_runs("cot.csv")[0].source == str(tmp_path / "cot.csv")


@pytest.mark.parametrize(
    ("source", "variant"),
    [("/a/gpt-4.1.csv", "gpt-4.1"), ("cot.jsonl.GZ", "cot"), ("<stdin>", "default"), ("<rows>", "default")],
)
def test_the_default_variant_is_the_stem(source, variant):
    assert default_variant(source) == variant
