"""Tells which of a run writer's samples its run has already, by question and sample number alone.

It reads the numbers and statuses of hidden samples, and uses no score.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evalledger.model import masks, vectors
from evalledger.model.logs import Status
from evalledger.model.samples import SAMPLE, Samples
from evalledger.runs.sameness.overlap import StoredBatches
from evalledger.store import RunState, Snapshot

Key = tuple[int, int, int]
"""A question, its version and a sample number."""

_KEY = ["question", "version", "sample"]


@dataclass(frozen=True, eq=False)
class Numbered:
    """Some samples' numbers, and what their run has of them."""

    numbers: NDArray[np.int64]
    known: dict[str, NDArray[np.bool_]]
    """By metric, whether the run has each sample, or an earlier one of these does."""
    is_new: NDArray[np.bool_]
    """Whether each is a new sample or a retry, and not a repeat or a further metric."""


class Numbering:
    """Follows one run. It reads a batch once, and again only for a number that comes out of turn."""

    def __init__(self) -> None:
        self._next = np.zeros(0, np.int64)
        """By ordinal, one more than the highest sample number in the batches that were read."""
        self._read, self._last_read = 0, ""

    def number(
        self,
        snapshot: Snapshot,
        run: RunState,
        samples: Samples,
        given: Mapping[str, NDArray[np.bool_]],
        fails_on_all: NDArray[np.bool_],
    ) -> Numbered:
        """Gives each sample whose number is negative the next of its question, and finds the repeats.

        `given` says, by metric, which samples have it. An error is not final, so a sample may take its place.
        A repeat that `fails_on_all` the metrics adds none of them.
        """
        questions, numbers = samples["question"], samples["sample"].copy()
        held = masks.holds(run.questions, questions)
        if held.any():
            self._catch_up(snapshot, run)
        shared = np.flatnonzero(held | (np.bincount(questions)[questions] > 1))
        next_of = defaultdict(
            int, zip(questions[held].tolist(), self._next[questions[held]].tolist(), strict=True)
        )
        assigned, out_of_turn = [], set()
        for question, number in zip(questions[shared].tolist(), numbers[shared].tolist(), strict=True):
            if number < 0:
                number = next_of[question]
            if number < next_of[question]:
                out_of_turn.add(question)
            else:
                next_of[question] = number + 1
            assigned.append(number)
        numbers[shared] = assigned
        numbered = Numbered(
            numbers.clip(0),
            {name: np.zeros(len(samples), bool) for name in given},
            np.ones(len(samples), bool),
        )
        if out_of_turn:
            statuses = _statuses(snapshot, run, masks.of([*out_of_turn]))
            _mark_repeats(numbered, statuses, samples, given, fails_on_all)
        return numbered

    def _catch_up(self, snapshot: Snapshot, run: RunState) -> None:
        if self._last_read != "".join(batch.digest for batch in run.batches[: self._read][-1:]):
            self._next, self._read = (
                self._next[:0],
                0,
            )  # It was moved to another set, or restored from a copy.
        self._next = np.pad(self._next, (0, run.questions.bit_length() - len(self._next)))
        stored = StoredBatches(snapshot)
        for metric in run.metrics:
            samples = stored.samples(run.batches[self._read :], metric)
            np.maximum.at(self._next, samples["question"], samples["sample"] + 1)
        self._read, self._last_read = len(run.batches), run.batches[-1].digest


def answered(snapshot: Snapshot, run: RunState) -> dict[str, int]:
    """Counts the run's samples of each question's latest version, by id. An error is no answer."""
    questions, statuses = snapshot.questions(run.set), _statuses(snapshot, run, run.questions)
    return Counter(
        questions.ids[ordinal]
        for (ordinal, version, _), by_metric in statuses.items()
        if version == questions.versions[ordinal] and set(by_metric.values()) != {Status.ERROR}
    )


def failures(snapshot: Snapshot, run: RunState) -> Samples:
    """Gives the run's samples that have a score on no metric, and were not retried with success."""
    if not any(batch.failed for batch in run.batches):
        return np.empty(0, SAMPLE)
    stored = StoredBatches(snapshot)
    samples = np.concatenate([vectors.detached(stored.samples(run.batches, name)) for name in run.metrics])
    samples = samples[np.argsort(samples, order=["batch", "position"])]
    scored = set(samples[samples["status"] == Status.OK][_KEY].tolist())
    latest = {key: index for index, key in enumerate(samples[_KEY].tolist()) if key not in scored}
    return samples[list(latest.values())]


def keys(samples: Samples) -> set[Key]:
    """Gives what tells these samples from the rest of their run."""
    return set(samples[_KEY].tolist())


def among(samples: Samples, others: set[Key]) -> NDArray[np.bool_]:
    """Says of each sample whether its key is one of the others."""
    return np.array([key in others for key in samples[_KEY].tolist()], bool)


_Statuses = dict[Key, dict[str, int]]
"""Each sample's latest status on each metric."""


def _statuses(snapshot: Snapshot, run: RunState, questions: masks.Mask) -> _Statuses:
    statuses: _Statuses = defaultdict(dict)
    stored, batches = StoredBatches(snapshot), [each for each in run.batches if each.questions & questions]
    for metric in run.metrics:
        samples = stored.samples(batches, metric)
        samples = samples[masks.holds(questions, samples["question"])]
        for key, status in zip(samples[_KEY].tolist(), samples["status"].tolist(), strict=True):
            statuses[key][metric] = status
    return statuses


def _mark_repeats(
    numbered: Numbered,
    statuses: _Statuses,
    samples: Samples,
    given: Mapping[str, NDArray[np.bool_]],
    fails_on_all: NDArray[np.bool_],
) -> None:
    in_turn = zip(
        samples["question"].tolist(), samples["version"].tolist(), numbered.numbers.tolist(), strict=True
    )
    for index, (key, status) in enumerate(zip(in_turn, samples["status"].tolist(), strict=True)):
        old = statuses[key]
        is_retry = status != Status.ERROR and all(each == Status.ERROR for each in old.values())
        numbered.is_new[index] = is_new = not old or is_retry
        for metric in (name for name, has in given.items() if has[index]):
            is_further = metric not in old and not fails_on_all[index]
            if is_new or is_further or (status == Status.OK and old.get(metric) == Status.ERROR):
                old[metric] = status
            else:
                numbered.known[metric][index] = True
