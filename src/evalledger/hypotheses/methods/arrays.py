"""Judges a plan on plain arrays, by the code that `check` uses. It is for simulations."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from evalledger.errors import InputError
from evalledger.hypotheses.layout import Layout
from evalledger.hypotheses.methods.base import CandidateData, Provenance
from evalledger.hypotheses.methods.registry import method_for
from evalledger.hypotheses.verdict import CandidateVerdict
from evalledger.metrics.kinds import kind_of
from evalledger.metrics.pairing import Matched, as_errors
from evalledger.model import checks
from evalledger.model.logs import Status
from evalledger.model.plan import Plan
from evalledger.model.samples import SAMPLE, Samples
from evalledger.model.text import plural


def judge_arrays(
    plan: Plan,
    baseline: ArrayLike,
    candidate: ArrayLike,
    *,
    clusters: Sequence[object] | None = None,
    categories: Sequence[str | None] | None = None,
    retried: tuple[ArrayLike, ArrayLike] | None = None,
    family_size: int = 1,
    outcome_only: bool = False,
) -> tuple[CandidateVerdict, ...]:
    """Returns the result of each look that the plan takes. The last has the outcome.

    The draw is taken to be the whole set, with fresh questions, answered before `check` is first called.

    Args:
        plan: Its metric must be a mean of scores.
        baseline, candidate: A score for each question of the draw, in its order, or a row of `plan.samples`
            scores. One that is not finite is a failed sample. There are `plan.n` questions, or the fewest
            whole clusters that hold so many.
        clusters: Each question's cluster, or None for a question by itself. A cluster's are adjacent.
        categories: Each question's category, for the plan's gates.
        retried: For the baseline and then the candidate, whether each score is a retry of an error.
        family_size: The number of tries that share alpha, at registration and at every look.
        outcome_only: Leave out the figures that do not bear on the outcome, which is several times quicker.
    """
    method = method_for(plan)
    checks.count("family_size", family_size)
    if not kind_of(plan.metric).is_mean:
        raise InputError.of(
            "arrays-need-a-mean",
            "{metric!r} is not a mean of scores, so it cannot be judged from arrays of them.",
            metric=plan.metric.name,
        )
    method.check_metric(plan.metric, (plan.margin, plan.gate_margin))
    layout = Layout.of_labels(plan, family_size, clusters, categories)
    method.check_draw(layout)
    n = layout.sizes[-1]
    samples = Matched(_samples(baseline, n, plan.samples), _samples(candidate, n, plan.samples))
    first_attempts = samples
    if retried is not None:
        first_attempts = Matched(*map(_before_retries, (samples.baseline, samples.candidate), retried))
    data = CandidateData(
        candidate=plan.candidates[0],
        layout=layout,
        samples=samples,
        first_attempts=first_attempts,
        complete=n,
        family_size=lambda size: family_size,
        stale=lambda: 0,
        provenance=lambda read: Provenance(),
        outcome_only=outcome_only,
    )
    return tuple(look.result for look in method.take_looks(data))


def _samples(given: ArrayLike, n: int, per_question: int) -> Samples:
    scores = np.asarray(given, dtype=float)
    if scores.shape not in ((n, per_question), (n * per_question,)) or scores.shape[0] != n:
        raise InputError.of(
            "scores-do-not-fit-draw",
            "The plan reads {samples} of each of {n:,} questions, and the scores have the shape {shape}.",
            samples=plural(per_question, "sample"),
            n=n,
            shape=scores.shape,
        )
    samples = np.zeros(scores.size, SAMPLE)
    samples["question"], samples["sample"] = np.divmod(np.arange(scores.size), per_question)
    samples["position"], samples["score"] = np.arange(scores.size), scores.ravel()
    samples["status"] = np.where(np.isfinite(samples["score"]), Status.OK, Status.UNSCORED)
    samples["score"][samples["status"] != Status.OK] = np.nan
    return samples


def _before_retries(samples: Samples, retried: ArrayLike) -> Samples:
    is_retry = np.asarray(retried, dtype=bool).ravel()
    if len(is_retry) != len(samples):
        raise InputError.of(
            "retries-do-not-fit-scores",
            "There are {scores:,} scores a side, and `retried` marks {marks:,}.",
            scores=len(samples),
            marks=len(is_retry),
        )
    return as_errors(samples, np.flatnonzero(is_retry).tolist())
