"""Checks that all the runs in a set compute a metric in the same way, against the same references.

Otherwise runs with different settings of a corpus metric, or different gold labels, would be pooled.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from evalledger.errors import InputError
from evalledger.metrics.choose import as_logged, metric_mismatch
from evalledger.metrics.kinds import kind_of
from evalledger.model import masks, rows
from evalledger.model.logs import Status
from evalledger.model.metrics import Metric
from evalledger.model.samples import Content, Samples, version_keys
from evalledger.store import Draft, RunState, search, visible


def refuse_inconsistent(draft: Draft, batch: rows.Batch, content: Content) -> None:
    """Refuses a batch, just added to the draft, whose metrics disagree with those of the set's other runs."""
    catalog, run, set = draft.catalog, batch.run, batch.set
    # Plain scores can disagree only with a metric that has vectors.
    has_vectors = any("kind" in facts for facts in batch.metrics.values())
    rivals = catalog.runs_in(set) if has_vectors else search.runs_with_vectors(draft, set)
    if rivals and (own := catalog.runs[run]) not in rivals:
        rivals = [*rivals, own]
    live_runs = [each for each in rivals if not each.void]
    for name, samples in content.samples.items():
        runs = [each for each in live_runs if name in each.metrics]
        metric = as_logged(runs, name) or Metric(name)
        problem = metric_mismatch(metric, runs, name)
        if not kind_of(metric).is_mean and not problem:
            earlier = _earlier_answers(draft, runs, catalog.runs[run].variant, name, samples)
            conflict = kind_of(metric).conflict((samples, *earlier))
            problem = conflict and f"it and earlier runs have {conflict}"
        if problem:
            raise InputError.of(
                "metric-does-not-fit-set",
                "{source} does not fit the set {set!r}: {problem}.",
                "Log it as they were, or under a {--set} of its own. If the questions were corrected, run"
                " {evalledger questions revise} first.",
                source=batch.source,
                set=set,
                problem=problem,
            )


def _earlier_answers(
    draft: Draft, runs: Sequence[RunState], variant: str, metric: str, new: Samples
) -> Iterator[Samples]:
    """Yields visible answers to the same questions: all the variant's own, and at least one other for each.

    One is enough, because the rest were checked against it when they were logged.
    """
    new_keys, unchecked = version_keys(new), new[new["status"] == Status.OK]
    unchecked_questions = masks.of(unchecked["question"])
    for run in runs:
        if run.variant != variant and not run.questions & unchecked_questions:
            continue
        answers = visible.samples(draft, [run], metric)
        answers = answers[(answers["status"] == Status.OK) & np.isin(version_keys(answers), new_keys)]
        yield answers
        if run.variant != variant:
            unchecked = unchecked[~np.isin(version_keys(unchecked), version_keys(answers))]
            unchecked_questions = masks.of(unchecked["question"])
