"""A confidence sequence: p-values and intervals that may be read after every question."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from evalledger.errors import InputError
from evalledger.stats import _checks
from evalledger.stats._betting import Betting, planned_bet
from evalledger.stats._checks import Bounds, Floats, Integers
from evalledger.stats._result import two_sided_interval
from evalledger.stats._sample import Sample


@dataclass(frozen=True, eq=False, kw_only=True)
class ConfidenceSequence:
    """The evidence at every prefix of the draw that ends with a whole unit: a question, or a cluster.

    Each prefix speaks for itself, so a p-value can rise again and an interval can widen. The chance that a
    true null's p-value is *ever* below alpha is at most alpha, so the first crossing is a valid verdict.

    Attributes:
        sizes: The number of questions in each prefix.
        gaps: Candidate minus baseline on each prefix.
    """

    sizes: Integers
    gaps: Floats
    _betting: Betting = field(repr=False)

    def p_values(
        self, null: float = 0.0, *, alternative: str = "two-sided", units: ArrayLike | None = None
    ) -> Floats:
        """The p-value at each prefix for a gap of `null`, against "two-sided", "greater" or "less".

        A one-sided value is below alpha / 2 just when the interval at 1 - alpha lies on that side of `null`.
        `units` picks some of the prefixes, by the number of units in each, which may be 0.
        """
        _checks.one_of("alternative", alternative, ("two-sided", "greater", "less"))
        widest = self._betting.radius
        if abs(_checks.finite("null", null)) >= widest:
            raise InputError(f"null must lie strictly between {-widest:g} and {widest:g}, not {null!r}.")
        seen = np.arange(1, self.sizes.size + 1) if units is None else np.asarray(units, dtype=np.intp)
        if alternative == "greater":
            return self._betting.running_p_above(null, seen)
        less = self._betting.negated().running_p_above(-null, seen)
        if alternative == "less":
            return less
        return np.asarray(np.minimum(1.0, 2 * np.minimum(less, self._betting.running_p_above(null, seen))))

    def interval(self, confidence_level: float = 0.95, *, n: int | None = None) -> tuple[float, float]:
        """The interval at the longest prefix of at most `n` questions; by default, at the last."""
        _checks.probability("confidence_level", confidence_level)
        units = self.sizes.size if n is None else (self.sizes <= _checks.whole("n", n, least=0)).sum()
        whole = self._betting
        prefix = replace(
            whole, totals=whole.totals[:units], shares=whole.shares[:units], counts=whole.counts[:units]
        )
        support = (-whole.radius, whole.radius)
        return two_sided_interval(prefix, confidence_level, support) or support


def confidence_sequence(
    baseline: ArrayLike,
    candidate: ArrayLike,
    *,
    bounds: Bounds,
    sd: float,
    horizon: int,
    alpha: float = 0.05,
    power: float = 0.8,
    clusters: ArrayLike | None = None,
    largest_cluster: int | None = None,
) -> ConfidenceSequence:
    """Bet on the differences, one unit after another, with a mixture of three fixed bets.

    This keeps its level for any bounded scores, provided that the units are independent and in random order.
    `sd`, `horizon`, `alpha` and `power` only size the bets. Wrong values cost power and never validity, but
    they and `largest_cluster` must be fixed beforehand and be the same in every call.

    Args:
        baseline: One score per question, in the order drawn.
        candidate: Scores on the same questions, in the same order.
        bounds: The lowest and highest score that the metric can give.
        sd: The planned standard deviation of the differences, times the square root of any design effect.
        horizon: The planned largest number of questions.
        alpha: The planned two-sided level.
        power: The planned power.
        clusters: A label per question. Each cluster must be complete, with its questions next to each other.
            The gap is still the mean over questions.
        largest_cluster: The size of the largest cluster that could have been drawn. A draw can miss the
            large ones, so take it from the whole set.

    Example:
        >>> scores = [0, 1, 1, 1, 0] * 60, [1, 1, 0, 1, 1] * 60
        >>> sequence = confidence_sequence(*scores, bounds=(0, 1), sd=0.7, horizon=300)
        >>> n = int(sequence.sizes[sequence.p_values(alternative="greater") < 0.025][0])
        >>> n, sequence.interval(n=n)[0] > 0
        (126, True)
    """
    low, high = _checks.known_bounds(bounds)
    sample = Sample.of_differences(baseline, candidate, clusters, bounds)
    bet = planned_bet(
        sd=_checks.positive("sd", sd),
        n=_checks.whole("horizon", horizon),
        alpha=_checks.probability("alpha", alpha),
        power=_checks.probability("power", power),
    )
    order = _draw_order(sample)
    sizes, totals = sample.sizes[order], sample.totals[order]
    largest = 1 if clusters is None else _largest(largest_cluster, sizes)
    scale = (high - low) * largest
    betting = Betting(totals / scale, sizes / largest, np.ones(sizes.size), bet * scale, 0.0, high - low)
    seen = np.cumsum(sizes)
    return ConfidenceSequence(sizes=seen.astype(np.intp), gaps=np.cumsum(totals) / seen, _betting=betting)


def _draw_order(sample: Sample) -> Integers:
    """The units in the order of their first question."""
    if sample.clusters is None:
        return np.arange(sample.n)
    order: Integers = sample.clusters[np.diff(sample.clusters, prepend=-1) != 0]
    if order.size != sample.sizes.size:
        raise InputError(
            "Each cluster's questions must be next to each other. Draw whole clusters, in order."
        )
    return order


def _largest(largest_cluster: int | None, sizes: Floats) -> int:
    if largest_cluster is None:
        raise InputError("With clusters, give largest_cluster: the size of the largest in the whole set.")
    return _checks.whole("largest_cluster", largest_cluster, least=int(sizes.max(initial=1)))
