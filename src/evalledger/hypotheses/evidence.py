"""Selects exactly the samples that a plan reads.

No other module of this package may read past the visibility filter. Whatever is computed from these samples
must reach the user only as the result of a planned look.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from evalledger.hypotheses.earlier_answers import EarlierAnswers
from evalledger.hypotheses.layout import Layout
from evalledger.hypotheses.lost_attempts import LostAttempts, removed_runs
from evalledger.metrics import pairing
from evalledger.metrics.choose import metric_column, metric_mismatch, metrics_of
from evalledger.model import masks, patterns, rows, vectors
from evalledger.model.logs import Status
from evalledger.model.masks import Mask
from evalledger.model.notices import Notice
from evalledger.model.plan import Plan
from evalledger.model.samples import SAMPLE, Samples, starts
from evalledger.runs.importing.fresh_baselines import not_fresh
from evalledger.store import Catalog, RunState, Snapshot, in_order, unfiltered

SampleKey = tuple[int, int]
"""A question's ordinal, and the number of a sample on that question."""


@dataclass(frozen=True, eq=False)
class Progress:
    """How much of the draw one variant has answered. It depends on no score, so it is safe to show."""

    variant: str
    column: str | None
    """The variant's name for the plan's metric, or None if it has no samples of that metric."""
    complete: Mask
    """The drawn questions on which it has all its samples."""
    errors: Sequence[SampleKey]
    """The samples that ended in an error, and that a retry would still replace."""
    partial: Sequence[SampleKey]
    """The samples that it has on questions that are not complete."""
    set_aside: Sequence[SampleKey]
    """Its samples from before the plan, if it is a baseline that must be fresh."""
    logged_in_vain: Mask
    """The questions that it still needs, although some of those samples were logged since the plan."""
    lacks_metric: bool
    """Whether it has runs, but none with the plan's metric."""
    metric_mismatch: str | None
    """Why its samples cannot be read as the plan's metric, if they are of another kind."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """A baseline's and a candidate's samples on the drawn questions that both have answered."""

    snapshot: Snapshot
    hypothesis: rows.Hypothesis
    layout: Layout
    candidate: str
    matched: pairing.Matched
    first_logged: pairing.Matched
    """The same, but with the logged error in the place of each retry."""
    progress: tuple[Progress, Progress]
    """The baseline's and the candidate's, in that order."""

    @cached_property
    def first_attempts(self) -> pairing.Matched:
        """The samples with an error in the place of each retry, logged or not. Hidden scores bear on it."""
        return self._with_lost_attempts(at_a_look=True)

    @property
    def retries_so_far(self) -> tuple[int, int]:
        """How many of each side's samples followed a failed attempt. It is safe to show."""
        return self.matched.retries(self._with_lost_attempts(at_a_look=False))

    @cached_property
    def complete(self) -> Mask:
        """The drawn questions on which both sides have all their samples."""
        return self.matched.questions

    @cached_property
    def prefix(self) -> int:
        """The number of questions from the start of the draw up to the first that is not complete."""
        return int(np.argmin(np.append(masks.holds(self.complete, self.layout.ordinals), False)))

    def within(self, questions: Mask) -> "Evidence":
        """Keeps only the samples on these questions. The progress stays that of the whole draw."""
        return replace(
            self, matched=self.matched.within(questions), first_logged=self.first_logged.within(questions)
        )

    def runs(self, read: pairing.Matched) -> list[RunState]:
        """Lists the runs that these samples came from."""
        numbers = read.batches
        return [run for run in self.all_runs if any(batch.number in numbers for batch in run.batches)]

    def baseline_answers(self, questions: Mask) -> Samples:
        """Selects the baseline's samples that a look at these questions would read, as far as it has them."""
        baseline = self.progress[0]
        logged = _LoggedSamples(self.snapshot, self.hypothesis, baseline.variant, baseline.column, questions)
        return logged.so_far()

    def unread_baseline(self) -> list[Notice]:
        """Warns of answers that were logged for a fresh baseline, and do not count as fresh."""
        questions = self.progress[0].logged_in_vain
        return [not_fresh(self.hypothesis, questions)] if questions else []

    def earlier_at_look(self, samples: Samples, read: Mask) -> NDArray[np.bool_]:
        """Marks the baseline's samples from before the plan. Hidden scores on `read` bear on it."""
        return EarlierAnswers(self.snapshot, self.hypothesis, read=read).among(samples)

    @cached_property
    def completed_at(self) -> NDArray[np.int64]:
        """For each prefix of the draw, the ledger entry at which it came to have its present samples.

        A look counts the tries as of that entry, since later ones cannot have shaped its data.
        """
        entries = self._assigned_at()
        arrived_at = {batch.number: entry for entry, batch in in_order(self.all_runs)}
        for samples in (self.matched.baseline, self.matched.candidate):
            arrivals = [arrived_at[number] for number in samples["batch"].tolist()]
            np.maximum.at(entries, self.layout.places(samples["question"]), arrivals)
        # Taking a run away lets later samples take the place of its own, which also changes the data.
        set = self.hypothesis.plan.set
        for entry, run in removed_runs(self.snapshot.catalog, set, [each.variant for each in self.progress]):
            affected = masks.holds(run.questions if run.set == set else masks.EVERY, self.layout.ordinals)
            entries[affected] = np.maximum(entries[affected], entry)
        return np.maximum.accumulate(entries)

    def _with_lost_attempts(self, *, at_a_look: bool) -> pairing.Matched:
        read = functools.partial(unfiltered.samples, self.snapshot)
        logged = (self.first_logged.baseline, self.first_logged.candidate)
        lost = (
            LostAttempts(self.snapshot.catalog, self.hypothesis, each.variant, each.column, read)
            for each in self.progress
        )
        return pairing.Matched(
            *(each.put_back(samples, at_a_look=at_a_look) for each, samples in zip(lost, logged, strict=True))
        )

    def _assigned_at(self) -> NDArray[np.int64]:
        """Gives each drawn question the entry by which it was drawn and the candidate had joined the plan."""
        catalog, name, plan = self.snapshot.catalog, self.hypothesis.name, self.hypothesis.plan
        joined = [
            row.entry for row in catalog.bindings_of(name) if catalog.canonical(row.variant) == self.candidate
        ]
        # A variant that the plan covers under another name joined when it was given that name.
        joined += [
            catalog.variants[alias].entry
            for alias in catalog.aliases(self.candidate)
            if any(patterns.matches(pattern, alias) for pattern in plan.candidates)
        ]
        parts = catalog.where(rows.Draw, hypothesis=name)
        return np.repeat([max([row.entry, *joined]) for row in parts], [len(row.ordinals) for row in parts])

    @cached_property
    def all_runs(self) -> list[RunState]:
        """The baseline's runs on the set, and then the candidate's."""
        catalog, plan = self.snapshot.catalog, self.hypothesis.plan
        return catalog.runs_of(plan.set, plan.baseline) + catalog.runs_of(plan.set, self.candidate)


def gather(snapshot: Snapshot, hypothesis: rows.Hypothesis, candidates: Sequence[str]) -> list[Evidence]:
    """Pairs each candidate with the baseline, on the planned number of samples of each drawn question."""
    if not candidates:
        return []
    catalog, plan, layout = snapshot.catalog, hypothesis.plan, Layout.of(snapshot, hypothesis)
    baseline, all_looks = catalog.canonical(plan.baseline), catalog.looks_of(hypothesis.name)
    drawn = catalog.draw(hypothesis.name).questions
    baseline_by_column: dict[str | None, _LoggedSamples] = {}
    gathered = []
    for candidate in candidates:
        looks = [look for look in all_looks if look.candidate == candidate]
        # Metrics that are logged after the first look, such as labels, must not change what is read.
        at_first_look = catalog.as_of(looks[0].entry) if looks else catalog
        column = _column(at_first_look, plan, baseline, beside=candidate)
        if column not in baseline_by_column:
            baseline_by_column[column] = _LoggedSamples(snapshot, hypothesis, baseline, column, drawn)
        of_baseline = baseline_by_column[column]
        of_candidate = _LoggedSamples(
            snapshot, hypothesis, candidate, _column(at_first_look, plan, candidate, beside=baseline), drawn
        )
        baseline_samples, baseline_first = of_baseline.planned(looks)
        candidate_samples, candidate_first = of_candidate.planned(looks)
        # The first version that both answered stands, so revising a question gives no second chance.
        matched = pairing.match(baseline_samples, candidate_samples, prefer_latest=False)
        first_logged = matched
        if baseline_first is not baseline_samples or candidate_first is not candidate_samples:
            first_logged = pairing.match(baseline_first, candidate_first, prefer_latest=False)
        looked_at = masks.union(look.questions for look in looks)
        progress = (
            of_baseline.progress(baseline_samples, matched.baseline, looked_at),
            of_candidate.progress(candidate_samples, matched.candidate, looked_at),
        )
        gathered.append(Evidence(snapshot, hypothesis, layout, candidate, matched, first_logged, progress))
    return gathered


def for_baseline(snapshot: Snapshot, hypothesis: rows.Hypothesis) -> Evidence:
    """Gathers the baseline's side. The first candidate, which may be a mere pattern, stands on the other."""
    return gather(snapshot, hypothesis, hypothesis.plan.candidates[:1])[0]


def logged_order(snapshot: Snapshot, batch: rows.Batch) -> list[int]:
    """Lists the question of each of the batch's samples, in the order of its file."""
    samples = vectors.joined([unfiltered.samples(snapshot, [batch], metric) for metric in batch.metrics])
    ordinals: list[int] = samples["question"][np.argsort(samples["position"], kind="stable")].tolist()
    return ordinals


def costs(snapshot: Snapshot, runs: Sequence[RunState]) -> tuple[float, int]:
    """Gives the total cost of the runs' samples, and how many report a cost, whether hidden or not."""
    reported = unfiltered.costs(snapshot, (batch for run in runs for batch in run.batches)).values()
    return math.fsum(reported), len(reported)


def scores_are_costs(snapshot: Snapshot, run: RunState) -> bool:
    """Whether some metric of the run only repeats its costs.

    Scores of 0 and 1 could do so by chance, and the answer would then disclose them, so they never count.
    """
    cost_of = unfiltered.costs(snapshot, run.batches)
    for metric in run.metrics:
        samples = unfiltered.samples(snapshot, run.batches, metric)
        paid = np.array([cost_of.get(key) for key in samples[["batch", "position"]].tolist()], dtype=float)
        scores = samples["score"][known := ~np.isnan(paid + samples["score"])]
        if not np.isin(scores, (0, 1)).all() and np.allclose(scores, paid[known], atol=0):
            return True
    return False


def _column(catalog: Catalog, plan: Plan, variant: str, *, beside: str) -> str | None:
    """Finds which of the variant's metrics is the plan's.

    Two variants with one metric each pair whatever it is called, as long as the plan or one of them calls
    it `score`, or one of them calls it what the plan does. Otherwise both have logged some other metric.
    """
    name = plan.metric.name
    metrics, other_metrics = (metrics_of(catalog.runs_of(plan.set, side)) for side in (variant, beside))
    column = metric_column(name, metrics, other_metrics)
    if not other_metrics or name == "score" or {name, "score"} & {column, *other_metrics}:
        return column
    return None


class _LoggedSamples:
    """Every sample of the plan's metric that one variant has logged on the drawn questions."""

    def __init__(
        self, snapshot: Snapshot, hypothesis: rows.Hypothesis, variant: str, column: str | None, drawn: Mask
    ) -> None:
        catalog, plan = snapshot.catalog, hypothesis.plan
        runs, is_baseline = catalog.runs_of(plan.set, variant), variant == catalog.canonical(plan.baseline)
        self._variant, self._column, self._k = variant, column, plan.samples
        self._lacks_metric = bool(runs) and not column
        self._metric_mismatch = metric_mismatch(plan.metric, runs, column)
        self._latest_version = np.array(snapshot.questions(plan.set).versions, dtype=np.int32)
        # Samples are read oldest first, except the baseline's from before the plan.
        self._newest_first_before = hypothesis.entry if is_baseline else 0

        arrivals = [(entry, batch) for entry, batch in in_order(runs) if batch.questions & drawn]
        batches = [batch for _, batch in arrivals]
        numbers = [batch.number for batch in batches]
        # By batch number: its place in the order of arrival, and the entry at which it arrived.
        self._rank, self._entry = np.zeros((2, max(numbers, default=0) + 1), dtype=np.intp)
        self._rank[numbers], self._entry[numbers] = range(len(numbers)), [entry for entry, _ in arrivals]

        logged = unfiltered.samples(snapshot, batches, column) if column else np.empty(0, SAMPLE)
        # Versions that were superseded before the plan play no part. The 0 is for questions added since.
        oldest_version = np.array([*snapshot.questions(plan.set, as_of=hypothesis.entry).versions, 0])
        is_recent = logged["version"] >= oldest_version.take(logged["question"], mode="clip")
        logged = logged[masks.holds(drawn, logged["question"]) & is_recent]
        self._set_aside = logged[:0]
        if is_baseline and plan.fresh_baseline:
            is_earlier = EarlierAnswers(snapshot, hypothesis).among(logged)
            logged, self._set_aside = logged[~is_earlier], logged[is_earlier]
        # Within a batch samples go by their numbers, since a file may list them in the order of finishing.
        self._logged = logged[np.lexsort((logged["sample"], self._rank[logged["batch"]]))]

    def planned(self, looks: Sequence[rows.Look]) -> tuple[Samples, Samples]:
        """Selects the plan's k samples of each version of a question that has that many.

        A look fixes the samples of the questions that it read, so a retry logged after it is left out.
        The second array has the first attempts at those samples. Without errors it is the first itself.
        """
        logged = self._logged
        for look in looks:
            if (is_late := self._entry[logged["batch"]] > look.entry).any():
                logged = logged[~(is_late & masks.holds(look.questions, logged["question"]))]
        positions, samples = pairing.retries_in_place(logged)
        older = np.count_nonzero(self._entry[logged["batch"]] < self._newest_first_before)
        preference = np.where(positions < older, older - 1 - positions, positions)
        order = np.lexsort((preference, samples["version"], samples["question"]))
        are_read, came_first = self._first_k(samples := samples[order])
        read = np.compress(are_read, samples)
        if not np.any(logged["status"] == Status.ERROR):
            return read, read
        return read, logged[positions[order][came_first]]

    def so_far(self) -> Samples:
        """Selects the planned samples, and those of the questions that are still short of k."""
        planned = self._of_latest_version(self.planned(())[0])
        return np.concatenate([planned, self._partial(masks.of(planned["question"]))])

    def progress(self, planned: Samples, paired: Samples, looked_at: Mask) -> Progress:
        """Works out what the variant has done, and what it should retry.

        A question is complete if it is paired, or is answered in the version that the other side will get.
        """
        unpaired = self._of_latest_version(planned[~np.isin(planned["question"], paired["question"])])
        usable = np.concatenate([paired, unpaired])
        complete = masks.of(usable["question"])
        partial = self._partial(complete)
        errors = np.concatenate(
            [
                usable[(usable["status"] == Status.ERROR) & ~masks.holds(looked_at, usable["question"])],
                partial[partial["status"] == Status.ERROR],
            ]
        )
        logged_since = self._set_aside[self._entry[self._set_aside["batch"]] > self._newest_first_before]
        return Progress(
            variant=self._variant,
            column=self._column,
            complete=complete,
            errors=errors[["question", "sample"]].tolist(),
            partial=partial[["question", "sample"]].tolist(),
            set_aside=self._set_aside[["question", "sample"]].tolist(),
            logged_in_vain=masks.of(logged_since["question"]) & ~complete,
            lacks_metric=self._lacks_metric,
            metric_mismatch=self._metric_mismatch,
        )

    def _partial(self, complete: Mask) -> Samples:
        others = self._logged[~masks.holds(complete, self._logged["question"])]
        return pairing.without_retried(self._of_latest_version(others))

    def _of_latest_version(self, samples: Samples) -> Samples:
        return np.compress(samples["version"] == self._latest_version[samples["question"]], samples)

    def _first_k(self, samples: Samples) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Marks the k samples to read in each group that has k, and then the k that came first.

        The samples come grouped by question and version.
        """
        k, rank = self._k, self._rank[samples["batch"]]
        starts_group = starts(samples["question"], samples["version"])
        group = np.cumsum(starts_group) - 1
        offsets, sizes = np.flatnonzero(starts_group)[group], np.bincount(group)[group]
        first = (np.arange(len(samples)) - offsets < k) & (sizes >= k)
        keep, is_error = first.copy(), samples["status"] == Status.ERROR
        # A retry from a file that numbers its samples afresh shows up as a spare sample in a later batch.
        for index in np.flatnonzero(keep & is_error & (sizes > k)).tolist():
            spare = np.arange(offsets[index] + k, offsets[index] + sizes[index])
            if len(retries := spare[(rank[spare] > rank[index]) & ~keep[spare] & ~is_error[spare]]):
                keep[[index, retries[0]]] = False, True
        return keep, first
