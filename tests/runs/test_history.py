"""`history` and its filters."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.lab import notices

TODAY = datetime.now(UTC).date()


@pytest.mark.parametrize(
    ("flags", "runs"),
    [
        ("", [1, 2, 3, 4]),
        ("--set other", [4]),
        ("--variant base", [1, 4]),
        ("--variant 'cot-*'", [2, 3]),
        ("--experiment scale", [3]),
        ("--param template=cot --param model=small", [2]),
        ("--author second-author", [4]),
        ("--author nobody", []),
        (f"--since {TODAY} --until {TODAY + timedelta(days=1)}", [1, 2, 3, 4]),
        (f"--since {TODAY + timedelta(days=2)}", []),
        (f"--until {TODAY - timedelta(days=1)}T23:59", []),
    ],
)
def test_history_filters(four_runs, flags, runs):
    assert [run["run"] for run in four_runs.json(f"history {flags}")["runs"]] == [
        f"run-{number}" for number in runs
    ]


def test_an_empty_history_says_why(lab):
    assert "history-has-no-store" in notices(lab.api.history())
    assert "no store here" in lab.text("history")
    lab.log("v", {"q": 1})
    assert notices(lab.api.history(author="first-autor"))["filter-matches-no-run"]["name"] == "first-autor"


def test_last_keeps_the_latest_of_the_runs_that_fit_and_counts_them_all(four_runs):
    found = four_runs.json("history --variant 'cot-*' --last 1")
    assert [run["run"] for run in found["runs"]] == ["run-3"]
    assert found["found"] == {"runs": 2, "variants": 2, "sets": [found["runs"][0]["set"]]}
    assert len(four_runs.api.history(last=9).runs) == 4


def test_text_lists_the_latest_fifty_runs_unless_asked_for_more(lab):
    lab.api.log([{"variant": f"v{n:02}", "id": "q", "score": n / 60} for n in range(60)], set="s")
    text = lab.text("history")
    assert "60 runs of 60 variants" in text
    assert ("v09" in text, "v10" in text) == (False, True)
    longer = lab.text("history --last 55")
    assert ("v05" in longer, "--last 60" in longer) == (True, True)
    assert len(lab.json("history")["runs"]) == 60
