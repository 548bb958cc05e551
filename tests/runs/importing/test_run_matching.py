"""Whether a log repeats a run, continues one, or is a new run."""

import os

import pytest

from evalledger import InputError, RefusedError
from tests.lab import ids, notices, passes, rows


@pytest.mark.parametrize("second_name", ["same.csv", "copy.csv"])
def test_a_log_that_has_grown_adds_only_its_new_samples(lab, second_name):
    table = rows(passes(ids(50), 0.5, 1))
    lab.run(f"log {lab.file(table[:20], 'same.csv')} --variant v")
    logged = lab.json(f"log {lab.file(table[::-1], second_name)} --variant v")
    assert (logged["added"], logged["already_logged"]) == (30, 20)
    assert [run.samples for run in lab.api.history().runs] == [50]
    assert lab.json(f"log {lab.file(table[5:30])} --variant v")["added"] == 0


def test_a_log_with_a_further_metric_adds_only_that(lab):
    file = lab.file(rows(passes(ids(10), 0.5, 1), judge=0.25))
    lab.run(f"log {file}")
    (run,) = lab.json(f"log {file} --column score=score --column score=judge")["runs"]
    assert (run["samples"], run["metrics"]["judge"]["mean"]) == (10, 0.25)


def test_a_file_with_other_content_is_another_file_whatever_its_date(lab):
    """An archive or `cp -p` gives a file its old date."""
    lab.log("base", passes(ids(100), 0.5, 1))
    lab.register(n=100)
    lab.api.log(lab.file(rows(passes(ids(100), 0.5, 2)), "out.csv"), variant="new", set="s")
    os.utime(lab.file(rows(passes(ids(100), 0.5, 3)), "out.csv"), (0, 0))
    assert lab.api.log("out.csv", variant="other", set="s").runs[0].hidden_questions == 0


def test_a_re_run_is_pooled_as_more_samples(lab):
    lab.log("base", dict.fromkeys(ids(40), 0))
    lab.log("new", dict.fromkeys(ids(40), 1))
    lab.log("new", dict.fromkeys(ids(40), 1) | dict.fromkeys(ids(20), 0))
    found = lab.api.compare("base", "new")
    assert (found.family_size, found.results[0].n, found.results[0].gap) == (1, 40, 0.75)


def test_equal_scores_with_other_outputs_are_a_re_run(lab):
    for output in ("first try", "second try"):
        lab.log("v", dict.fromkeys(ids(5), 1), columns={"output": output})
    assert len(lab.api.history().runs) == 2


def test_a_run_is_never_overwritten(lab):
    lab.log("v", {"a": 1, "b": 0}, run="job")
    file = lab.file(rows({"b": 1, "c": 1}))
    lab.refuses(f"log {file} --run job", "would-overwrite-sample", RefusedError, question="b")
    file = lab.file(rows({"c": 1}))
    lab.refuses(f"log {file} --run job --variant w", "run-name-taken", InputError, run_variant="v")
    lab.api.void("job", reason="r")
    lab.refuses(f"log {file} --run job", "cannot-add-to-voided-run", RefusedError)


def test_a_log_that_goes_beyond_a_voided_run_replaces_it_whole(lab):
    scores = passes(ids(20), 0.5, 1)
    lab.api.void(lab.log("v", {q: scores[q] for q in ids(10)}), reason="r")
    lab.log("v", scores)
    assert [run.samples for run in lab.api.history().runs] == [10, 20]


def test_each_training_seed_is_a_run_of_one_variant_however_alike_they_score(lab):
    table = [row for seed in (1, 2) for row in rows({"q1": 1, "q2": 0}, training_seed=seed)]
    for _ in range(2):
        lab.api.log(table, variant="recipe")
    lab.api.log(rows({"q1": 1, "q2": 0}), variant="recipe", params={"Training-Seed": 3})
    found = [(run.variant, run.settings) for run in lab.api.history().runs]
    assert found == [("recipe", {"training_seed": seed}) for seed in "123"]
    file = lab.file(rows({"q3": 1}, training_seed=2))
    lab.refuses(f"log {file} --variant recipe --run run-1", "run-has-other-training-seed", RefusedError)


def test_a_training_seed_is_never_dropped(lab):
    file = lab.file(rows({"q1": 1, "q2": 0}))
    lab.run(f"log {file} --variant recipe")
    for more in ("", "--run run-1"):
        lab.refuses(
            f"log {file} --variant recipe --param training_seed=1 {more}",
            "training-seed-too-late",
            RefusedError,
        )
    lab.run("void run-1 --reason 'no seed'")
    (run,) = lab.json(f"log {file} --variant recipe --param training_seed=1")["runs"]
    assert run["settings"] == {"training_seed": "1"}
    assert lab.json(f"log {file} --variant recipe")["added"] == 0
    own = lab.file(rows({"q1": 1}, training_seed=2))
    lab.refuses(
        f"log {own} --variant recipe --param training_seed=9", "training-seed-given-twice", InputError
    )


def test_pooling_with_another_authors_run_is_pointed_out(lab):
    lab.log("few-shot", passes(ids(50), 0.5, 1))
    file = lab.file(rows(passes(ids(50), 0.5, 2)))
    logged = lab.json(f"--author second log {file} --variant few-shot")
    assert notices(logged)["pooled-with-other-author"]["author"] == "first-author"
