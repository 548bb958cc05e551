import json

import pytest

from evalledger.errors import InputError
from evalledger.model.logs import Scale
from evalledger.readers import read_runs
from tests.lab import refuses
from tests.readers import logs
from tests.readers.logs import lm_eval, lm_eval_rows
from tests.readers.support import noted, only, refusal, runs_in, scores, summary

TWO_FILTERS = lm_eval_rows([0, 0, 1], filter=None) + lm_eval_rows([1, 0, 1], filter=None)
FILTER_LIST = {"filter_list": [{"name": "strict"}, {"name": "loose"}]}


@pytest.mark.parametrize("order", [range(6), [0, 2, 3, 5, 1, 4]], ids=["one-gpu", "two-gpus"])
def test_rows_without_a_filter_field_are_metrics_and_not_repeats(tmp_path, order):
    run = only(lm_eval(tmp_path, {"quiz": [TWO_FILTERS[i] for i in order]}, task_config=FILTER_LIST))
    assert (summary(run, "acc,strict"), summary(run, "acc,loose")) == ((3, 3, 1 / 3), (3, 3, 2 / 3))
    assert not noted(run, "ids-out-of-order")


def test_the_task_is_read_from_a_name_whose_extension_is_in_capitals(tmp_path):
    path = logs.write(tmp_path / f"samples_quiz_{logs.STAMP}.jsonl", lm_eval_rows([1]))
    assert scores(only(path.rename(path.with_suffix(".JSONL"))), "acc") == [("quiz/0", 1)]


def test_filters_are_numbered_without_the_results_file(tmp_path):
    run = only(logs.write(tmp_path / "samples.jsonl", TWO_FILTERS))
    assert (summary(run, "acc,#1"), summary(run, "acc,#2")) == ((3, 3, 1 / 3), (3, 3, 2 / 3))
    assert noted(run, "no-results-file")


@pytest.mark.parametrize("filter", ["none", None])
def test_one_repeated_id_is_refused(tmp_path, filter):
    rows = lm_eval_rows([(id, 1) for id in (0, 1, 2, 3, 4, 0)], filter=filter)
    with refuses("not-one-row-per-filter", InputError, doc_id=0):
        runs_in(logs.write(tmp_path / "samples.jsonl", rows))
    with refuses("not-one-row-per-filter", InputError):
        runs_in(lm_eval(tmp_path / "run", {"quiz": rows}))


def test_a_file_cut_between_filters_is_refused(tmp_path):
    with refuses("not-one-row-per-filter", InputError):
        runs_in(lm_eval(tmp_path, {"quiz": TWO_FILTERS[:3]}, task_config=FILTER_LIST))


def test_row_order_changes_no_score(tmp_path):
    first = only(lm_eval(tmp_path / "a", {"quiz": {0: 1, 2: 0, 1: 1, 3: 0}}))
    second = only(lm_eval(tmp_path / "b", {"quiz": [1, 1, 0, 0]}))
    assert sorted(scores(first, "acc")) == scores(second, "acc")
    assert set(first.questions) == set(second.questions)


def test_an_unsorted_samples_list_is_pointed_out(tmp_path):
    assert noted(only(lm_eval(tmp_path, {"quiz": {7: 1, 2: 0, 5: 1}})), "ids-out-of-order")


def test_hashes_follow_the_content_and_not_the_id(tmp_path):
    def hashes(name, *texts):
        rows = lm_eval_rows([1, 0], contents=dict(enumerate(texts)))
        return [each.content_hash for each in only(lm_eval(tmp_path / name, {"quiz": rows})).questions]

    first = hashes("a", "x", "y")
    assert first == hashes("b", "y", "x")[::-1] != first[::-1]


@pytest.mark.parametrize(("figure", "matches"), [(0.5, True), (19 / 110, True), (0.4, False)])
def test_subtasks_keep_their_questions_apart(tmp_path, figure, matches):
    tasks = {"small": [1] * 9 + [0], "large": [1] * 10 + [0] * 90}
    run = only(lm_eval(tmp_path, tasks, group=("both", figure)))
    assert (run.set, summary(run)) == ("both", (110, 110, 19 / 110))
    assert {each.category for each in run.questions} == {"small", "large"}
    (check,) = (each for each in run.checks if each.scope is None)
    assert (check.reported, check.matches) == (figure, matches)
    assert "same weight" in check.explanation


def test_a_log_of_some_subtasks_is_the_same_variant_with_the_same_ids(tmp_path):
    whole = only(lm_eval(tmp_path / "a", {"world_history": [1, 0], "law": [1]}, group=("exam", 2 / 3)))
    config = {
        "limit": 1,
        "batch_size": 8,
        "model_args": {"pretrained": "org/model", "device": "cpu", "seed": 3},
    }
    part = only(lm_eval(tmp_path / "b", {"world_history": {1: 0}}, config=config), set="exam")
    assert (part.params, part.set, part.questions[0].id) == (whole.params, "exam", "world_history/1")
    assert part.settings.items() >= {"limit": "1", "batch_size": "8", "model.device": "cpu"}.items()


@pytest.mark.parametrize(
    "change",
    [
        {"task_config": {"doc_to_text": "Question: {{question}}"}},
        {"task_config": {"num_fewshot": 5}},
        {"task_config": {"generation_kwargs": {"temperature": 0.7}}},
        {"config": {"model_args": "pretrained=org/model,revision=step2"}},
        {"chat_template": "{{ messages }}"},
        {"system_instruction": "Think."},
    ],
)
def test_what_can_change_a_score_changes_the_variant_and_not_the_questions(tmp_path, change):
    first, second = (
        only(lm_eval(tmp_path / "a", {"quiz": [1]})),
        only(lm_eval(tmp_path / "b", {"quiz": [1]}, **change)),
    )
    assert first.params != second.params
    assert (first.variant, first.questions) == (second.variant, second.questions)


def test_a_folder_holds_runs_and_a_run_holds_sets(tmp_path):
    lm_eval(tmp_path, {"quiz": [1], "quiz_hard": [0]})
    lm_eval(tmp_path, {"quiz": [0, 0]}, stamp="2025-04-01T10-00-00.5")
    found = [(run.set, scores(run, "acc")) for run in read_runs(tmp_path)]
    assert found == [
        ("quiz", [("quiz/0", 1)]),
        ("quiz_hard", [("quiz_hard/0", 0)]),
        ("quiz", [("quiz/0", 0), ("quiz/1", 0)]),
    ]


def test_any_file_of_a_run_gives_that_run(tmp_path):
    whole = only(lm_eval(tmp_path, {"quiz": [1, 0]}))
    for run in map(only, tmp_path.iterdir()):
        assert (run.source, run.params, scores(run, "acc")) == (
            whole.source,
            whole.params,
            scores(whole, "acc"),
        )
    assert whole.scales == {"acc": Scale(direction="higher")}


def test_the_first_releases_wrote_an_array_and_no_time_stamp(tmp_path):
    new = only(lm_eval(tmp_path, {"my_quiz": [1, 0]}))
    (tmp_path / f"results_{logs.STAMP}.json").rename(tmp_path / "results.json")
    (tmp_path / f"samples_my_quiz_{logs.STAMP}.jsonl").unlink()
    rows = lm_eval_rows([1, 0], task="my_quiz", filter=None)
    (tmp_path / "pretrained__org__model_my_quiz.jsonl").write_text(json.dumps(rows, indent=2))
    old = only(tmp_path)
    assert (old.params, old.questions, scores(old, "acc")) == (new.params, new.questions, scores(new, "acc"))


@pytest.mark.parametrize(("metric", "value"), [("ter", ["a", "b"]), ("f1", [2, 0]), ("bypass", 999)])
def test_values_that_are_not_scores_are_never_averaged(tmp_path, metric, value):
    rows = lm_eval_rows([value], metric=metric)
    with refuses("no-metric-to-average", InputError, metrics=[metric]):
        runs_in(lm_eval(tmp_path / "a", {"quiz": rows}))
    run = only(
        lm_eval(tmp_path / "b", {"quiz": [rows[0] | {"acc": 1, "metrics": ["acc", metric]}], "other": rows})
    )
    assert list(run.scores) == ["acc"]
    assert noted(run, "metrics-left-out", metrics=[metric])
    assert noted(run, "run-left-out", run="other")


def test_an_aggregation_other_than_the_mean_is_believed(tmp_path):
    config = {"metric_list": [{"metric": "acc", "aggregation": "median"}]}
    with refuses("no-metric-to-average", InputError):
        runs_in(lm_eval(tmp_path, {"quiz": [1]}, task_config=config))


def test_totals_without_samples_name_the_flag(tmp_path):
    next(lm_eval(tmp_path, {"quiz": [1]}).glob("samples*")).unlink()
    assert "--log_samples" in refusal(tmp_path)


def test_a_document_longer_than_the_head_is_recognised(tmp_path):
    rows = lm_eval_rows([1], contents={0: "long " * 60_000})
    assert only(logs.write(tmp_path / "samples.jsonl", rows)).harness == "lm-eval"
