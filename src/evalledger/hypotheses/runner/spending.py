"""Reads what `run` has spent on a hypothesis, and tells whether that would give away hidden scores."""

from collections.abc import Sequence

from evalledger.errors import RefusedError
from evalledger.hypotheses import evidence
from evalledger.hypotheses.runner.batches import Batch
from evalledger.hypotheses.runner.budget import Spending
from evalledger.model import rows
from evalledger.store import Catalog, RunState, Snapshot, hiding

_COST = "cost"
"""An answer gives the score of a metric with this name under the same key as its cost."""


def by_variant(snapshot: Snapshot, hypothesis: rows.Hypothesis) -> dict[str, Spending]:
    """Adds up the cost of the hypothesis's runs."""
    runs = _runs(snapshot.catalog, hypothesis)
    return {
        variant: Spending(*evidence.costs(snapshot, [run for run in runs if run.variant == variant]))
        for variant in {run.variant for run in runs}
    }


def is_hidden(snapshot: Snapshot, hypothesis: rows.Hypothesis) -> bool:
    """Whether the total includes costs that are also hidden scores."""
    catalog, lower_is_better = snapshot.catalog, hypothesis.plan.metric.direction == "lower"
    return any(
        _COST in run.metrics or (lower_is_better and evidence.scores_are_costs(snapshot, run))
        for run in _runs(catalog, hypothesis)
        if hiding.hidden(catalog, run)
    )


def refuse_telling_cap(snapshot: Snapshot, hypothesis: rows.Hypothesis, batches: Sequence[Batch]) -> None:
    """Refuses a cap on costs that are hidden scores: the number of samples that it buys gives their mean."""
    catalog, plan = snapshot.catalog, hypothesis.plan
    drawn = catalog.draw(hypothesis.name).questions
    would_be_hidden = any(
        questions & drawn
        for batch in batches
        if batch.column == _COST
        for questions in hiding.awaiting(catalog, plan.set, batch.variant).values()
    )
    if would_be_hidden or is_hidden(snapshot, hypothesis):
        raise RefusedError.of(
            "cap-would-disclose",
            "The plan's metric is the cost, so the point at which {--max-cost} stops would give away the"
            " hidden mean.",
            "Leave it out: the plan's n limits what is bought. To watch the cost, register with"
            " {--design anytime}, which hides nothing.",
        )


def _runs(catalog: Catalog, hypothesis: rows.Hypothesis) -> list[RunState]:
    """Lists the runs that `run` has named for this hypothesis."""
    return [
        run
        for run in catalog.runs_ever_in(hypothesis.plan.set)
        if run.name.startswith(f"{hypothesis.name}/") and run.row.entry > hypothesis.entry
    ]
