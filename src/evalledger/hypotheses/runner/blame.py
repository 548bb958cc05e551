"""Works out which tasks of a batch failed, among those that brought no answer to log.

They will be asked again, and their answers are then retries. A task that may never have been begun is not
blamed, save one in a batch: a look can bear one wrong guess, but not a batch of them.
"""

from collections.abc import Sequence
from typing import Literal

from evalledger.hypotheses.runner.retries import OUTAGE
from evalledger.hypotheses.runner.tasks import TaskKey
from evalledger.model.logs import RunLog

Ending = Literal["finished", "failed", "stopped"]
"""How the scorer ended. It is `stopped` if it was interrupted or never started, which no task brought on."""


def unanswered(tasks: Sequence[TaskKey], answered: Sequence[TaskKey], ending: Ending) -> list[TaskKey]:
    """Blames the tasks that the scorer passed over, and the one at which it gave up.

    `answered` is in the order of the answers.
    """
    if ending == "stopped":
        return []
    places = {task: place for place, task in enumerate(tasks)}
    heard = [places[task] for task in answered]
    missing, last = sorted({*range(len(tasks))} - {*heard}), max(heard, default=-1)
    passed_over = sum(place < last for place in missing)
    # The gaps that a parallel command leaves when it dies are only work in flight.
    works_in_order = heard == sorted(heard) and passed_over < len(heard)
    blamed = missing[: passed_over + 1] if ending == "finished" or works_in_order else missing[:1]
    return [tasks[place] for place in blamed]


def unusable(answered: Sequence[TaskKey], usable: RunLog | None) -> list[TaskKey]:
    """Blames the tasks whose answers are not among the usable ones."""
    if not usable:  # The fault is in the scorer, as when a key is misspelt.
        return list(answered[:1])
    ids = (usable.questions[index].id for index in usable.question.tolist())
    kept = set(zip(ids, usable.sample.tolist(), strict=True))
    return [task for task in answered if (task.question, task.sample) not in kept]


def with_no_answer_at_all(failed: Sequence[TaskKey]) -> list[TaskKey]:
    """Blames one task if many workers failed and none ever answered, as a typo in the scorer makes them."""
    return list(failed[:1] if len(failed) >= OUTAGE else failed)
