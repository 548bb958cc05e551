"""`run` may store one sample at a time, and logging a guess at it must not tell whether that is right."""

import pytest

from tests.lab import ids, passes, refuses, rows


@pytest.mark.parametrize("guess", [0, 1])
def test_a_batch_of_one_sample_confirms_no_guess_at_its_score(lab, guess):
    lab.log("base", passes(ids(100), 0.5, 1))
    lab.register(n=100)
    asked = []

    def answer(task):
        asked.append(task.question)
        return {"score": 1, "cost": 1}

    lab.api.run("h", answer, batch_size=1, max_cost=5)
    (run,) = lab.api.history(variant="new").runs
    assert run.hidden_questions == len(asked) >= 3
    with refuses("would-overwrite-sample"):
        lab.api.log(rows({asked[0]: guess}), set="s", variant="new", run=run.run)
