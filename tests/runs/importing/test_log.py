"""Logging: every format gives the same run, bad input stores nothing, and repeating a command is safe."""

import gc
import json
import subprocess

import duckdb
import pytest

from evalledger import InputError
from tests.lab import ids, notices, passes, refuses, rows

TABLE = [{"id": "007", "score": 1}, {"id": "7", "score": 0}, {"id": "1.10", "score": 0.5}]


def summary(run):
    return run["questions"], run["samples"], run["failed"], run["metrics"]["score"]["mean"]


@pytest.mark.parametrize("format", ["csv", "tsv", "jsonl", "json", "parquet", "stdin"])
def test_every_format_gives_the_same_run(lab, format):
    path, as_csv = lab.folder / f"t.{format}", "id,score\n007,1\n7,0\n1.10,0.5\n"
    if format == "parquet":
        duckdb.sql("SELECT * FROM (VALUES ('007', 1), ('7', 0), ('1.10', 0.5)) t(id, score)").write_parquet(
            str(path)
        )
    else:
        lines = "".join(json.dumps(row) + "\n" for row in TABLE)
        path.write_text(
            {"tsv": as_csv.replace(",", "\t"), "jsonl": lines, "json": json.dumps(TABLE)}.get(format, as_csv)
        )
    logged = lab.run(["log", "-" if format == "stdin" else path, "--json"], input=as_csv)
    assert summary(json.loads(logged.stdout)["runs"][0]) == (3, 3, 0, 0.5)
    assert lab.api.list_questions().questions == ("007", "7", "1.10")


def test_the_output_says_what_it_assumed(lab):
    file = lab.file(TABLE, "my run.csv")
    assert "Assumed: the variant is 'my run'." in lab.text(["log", file, "--dry-run"])
    assumed = notices(lab.api.log(file))
    assert (assumed["assumed-set"], assumed["assumed-variant"]) == ({"set": "default"}, {"variant": "my run"})


def test_the_mean_weighs_questions_equally_and_leaves_out_failures(lab):
    table = [
        ("a", 0, 1, "ok"),
        ("a", 1, 1, "ok"),
        ("a", 2, 1, "ok"),
        ("b", 0, 0, "ok"),
        ("b", 1, "", "timeout"),
        ("c", 0, "", "error"),
    ]
    file = lab.file([dict(zip(("id", "sample", "score", "status"), row, strict=True)) for row in table])
    assert summary(lab.json(f"log {file}")["runs"][0]) == (3, 6, 2, 0.5)
    lab.run(f"log {lab.file([{'id': 'b', 'sample': 2, 'score': 1}])} --run run-1")
    assert summary(lab.json("history")["runs"][0]) == (3, 7, 2, 0.75)


def test_several_variants_in_one_file_share_its_parameters_and_stay_apart(lab):
    file = lab.file([*rows(passes(ids(9), 0.5, 1), model="a"), *rows(passes(ids(9), 0.5, 1), model="b")])
    logged = lab.json(f"log {file} --param temperature=0 --param batch_size=8 --run nightly")["runs"]
    assert [(run["run"], run["params"], run["settings"]) for run in logged] == [
        (f"nightly/{name}", {"model": name, "temperature": "0"}, {"batch_size": "8"}) for name in "ab"
    ]
    more = lab.file(rows(passes(ids(3, start=9), 0.5, 1), model="b"))
    assert [(run["run"], run["samples"]) for run in lab.json(f"log {more} --run nightly")["runs"]] == [
        ("nightly/b", 12)
    ]


@pytest.mark.parametrize(
    "command",
    [
        "log a.csv",
        "log a.csv --run named --variant v",
        "questions add a.csv",
        "questions revise --question q1 --reason r",
        "questions split --baseline a",
        "register h --baseline a --candidate b --n 10",
        "tried others --count 3",
        "void run-1 --reason r",
        "relabel run-1 --variant b --reason r",
    ],
)
def test_repeating_a_command_changes_nothing(lab, command):
    lab.run(f"log {lab.file(rows(passes(ids(40), 0.5, 1)), 'a.csv')}")
    lab.run(command)
    before = lab.dump()
    assert "nothing new" in lab.text(command).lower()
    assert lab.dump() == before


@pytest.mark.parametrize(
    ("name", "content", "code", "values", "advice"),
    [
        ("bad.csv", "name,score\na,1\n", "no-id-column", {"line": 1}, "--column question="),
        ("bad.csv", "id,note\na,fine\n", "no-score-column", {"line": 1}, "--column score="),
        ("bad.csv", "id,score\na,1\nb,good\n", "bad-number", {"line": 3, "cell": "good"}, "Correct it"),
        ("bad.csv", "id,score\na,1\nb,0\na,0\n", "duplicate-sample", {"line": 4, "question": "a"}, "sample"),
        ("bad.csv", "id,category,score\na,x,1\nb,x", "ragged-row", {"line": 3}, "truncated"),
        ("bad.jsonl", '{"id": "a", "score": 1}\n{"id": "b", "sco', "invalid-json", {"line": 2}, "truncated"),
        ("bad.csv", "id,score\na,inf\n", "bad-number", {"line": 2}, "Correct it"),
    ],
)
@pytest.mark.parametrize("store_exists", [False, True])
def test_a_bad_file_is_refused_with_file_line_and_cause(
    lab, name, content, code, values, advice, store_exists
):
    if store_exists:
        lab.log("earlier", {"a": 1})
    (lab.folder / name).write_text(content)
    refusal = lab.refuses(f"log {lab.file(TABLE)} {name}", code, source=name, **values)
    assert f"{name}, line {values['line']}" in refusal.text
    assert advice in refusal.remedy


def test_a_score_outside_declared_bounds_is_refused(lab):
    (lab.folder / "config.toml").write_text("[evalledger.metrics.score]\nbounds = [1, 5]\n")
    file = lab.file(rows({"a": 3, "b": 0}))
    lab.refuses(f"log {file}", "scores-out-of-bounds", InputError, outside=1, metric="score", low=1, high=5)


def test_a_dry_run_stores_nothing_and_shows_no_result(lab):
    (run,) = lab.json(f"log {lab.file(TABLE)} --dry-run")["runs"]
    assert summary(run) == (3, 3, 0, None)
    assert not lab.store.exists()


def test_a_run_keeps_its_source_author_and_commit(lab):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "first"], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    (run,) = lab.json(f"--author second-author log {lab.file(TABLE, 't.csv')}")["runs"]
    assert (run["sources"], run["author"], run["git_commit"]) == (
        [str(lab.folder / "t.csv")],
        "second-author",
        commit,
    )


@pytest.mark.only_on("sqlite")
def test_logging_leaves_the_garbage_collector_as_it_was(lab):
    before = gc.get_threshold()
    gc.set_threshold(500)
    try:
        with pytest.raises(InputError):
            lab.api.log("missing.csv")
        assert gc.get_threshold() == (500, *before[1:])
    finally:
        gc.set_threshold(*before)


@pytest.mark.parametrize(("hider", "step"), [("holdout", "compare"), ("hypothesis", "status")])
def test_the_next_step_follows_what_hides_the_run(lab, hider, step):
    lab.log("base", passes(ids(40), 0.5, 1))
    if hider == "holdout":
        lab.api.split_questions(baseline="base")
    else:
        lab.register(n=40)
    command = f"log {lab.file(rows(passes(ids(40), 0.5, 2)))} --variant new"
    assert f"Next: `evalledger {step}" in lab.text(command)
    assert lab.json(command)["hidden_by_hypothesis"] == (hider == "hypothesis")


def test_scores_too_large_to_add_up_are_refused(lab):
    with refuses("too-large-to-add", metric="score"):
        lab.log("v", {"a": 1e308, "b": 1e308})
