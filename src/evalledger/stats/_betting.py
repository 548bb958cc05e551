"""Intervals for a bounded mean by betting against each value that it might take.

A gambler who stakes a fixed share of their wealth on every unit exceeding `null` cannot expect to gain if
the mean is no higher, so by Ville's inequality the wealth ever reaches 1 / p with a chance of at most p.
That holds at any sample size and for any distribution within the bounds.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from evalledger.stats._checks import Bounds, Floats, Integers
from evalledger.stats._numerics import last_positive, last_true, normal_critical
from evalledger.stats._sample import Sample, group_totals

# Wealth is split among half, once and twice the planned bet, so that a wrong plan costs little power.
_MULTIPLES = np.array([0.5, 1.0, 2.0])
_LOG_WEIGHTS = np.log([0.2, 0.6, 0.2])
_MOST_AT_RISK = 0.9  # the share of wealth that the worst possible unit may take
_LEAST_DRIFT = 0.1  # keeps the bet positive when the planned power is below alpha / 2
_POOLS = 256
_MANY_KINDS = 300  # from here on, pooling them first is the quicker way to a limit
_NEARBY = 1e-7


def planned_bet(*, sd: float, n: float, alpha: float = 0.05, power: float = 0.8) -> float:
    """The bet that grows fastest at the effect that the plan can detect: that effect over the variance."""
    drift = max(normal_critical(alpha / 2) - normal_critical(power), _LEAST_DRIFT)
    return drift / (sd * math.sqrt(n))


def log_growth(excess: Floats, *, bet: float, null: float) -> Floats:
    """How a unit that lies `excess` above `null` changes the log of each bet's wealth: a row a bet."""
    stakes = bet * _MULTIPLES
    if null > -1:
        stakes = np.minimum(stakes, _MOST_AT_RISK / (1 + null))
    return np.asarray(np.log1p(np.outer(stakes, excess)))


def mixed(log_wealths: Floats) -> Floats:
    """The log of the total wealth, from that of each bet along the first axis."""
    return np.asarray(np.logaddexp.reduce(log_wealths.T + _LOG_WEIGHTS, axis=-1).T)


def log_wealth(totals: Floats, shares: Floats, counts: Floats, *, bet: float, null: float) -> Floats:
    """The log of the wealth from betting that a mean within -1 to 1 exceeds `null`.

    Each kind of unit has a size (`shares`, at most 1), a sum (`totals`, at most its size) and the number of
    times it was seen (`counts`). Leading axes of `counts` give a wealth each: one per look, say.
    """
    growth = log_growth(totals - null * shares, bet=bet, null=null)
    return mixed(np.einsum("su,...u->s...", growth, counts))


@dataclass(frozen=True, eq=False)
class Betting:
    """A sample mapped onto -1 to 1 by `(value - centre) / radius`, and the bet to place on it."""

    totals: Floats
    shares: Floats
    counts: Floats
    bet: float
    centre: float
    radius: float

    @classmethod
    def on(cls, sample: Sample, support: Bounds, bet: float) -> "Betting":
        """Stake `bet`, per point of score, on every question.

        A cluster is one unit, scaled by the largest so that none can lose more than is staked. Its payoff is
        its total less `null` times its size, which keeps the estimand the mean over questions.
        """
        centre, radius = (support[0] + support[1]) / 2, (support[1] - support[0]) / 2
        largest = float(sample.sizes.max())
        shares = sample.sizes / largest
        totals = np.clip((sample.totals / largest - centre * shares) / radius, -shares, shares)
        kinds, counts = np.unique(totals + 1j * shares, return_counts=True)
        return cls(kinds.real, kinds.imag, counts.astype(np.float64), bet * radius * largest, centre, radius)

    def p_above(self, null: float) -> float:
        return math.exp(-max(self._log_wealth((null - self.centre) / self.radius), 0.0))

    def running_p_above(self, null: float, seen: Integers) -> Floats:
        """`p_above` once so many of the kinds of unit have been seen, for each number in `seen`."""
        null = (null - self.centre) / self.radius
        growth = log_growth(self.totals - null * self.shares, bet=self.bet, null=null)
        log_wealths = np.cumsum(growth * self.counts, axis=1)[:, seen - 1]
        return np.where(seen > 0, np.exp(-np.maximum(mixed(log_wealths), 0.0)), 1.0)

    def lower_limit(self, tail: float) -> float:
        return self.centre + self.radius * self._last_rejected(-math.log(tail))

    def negated(self) -> "Betting":
        return replace(self, totals=-self.totals, centre=-self.centre)

    def _last_rejected(self, target: float) -> float:
        """The highest null against which the log wealth exceeds `target`.

        Each trial of a null goes through every kind of unit. Where there are many, a few dozen that stand for
        them tell where to look, and the answer is the same after a tenth as many trials.
        """
        if self.totals.size <= _MANY_KINDS:
            return last_true(lambda null: self._log_wealth(null) > target, -1.0, 1.0)
        rough = self._pooled()
        guess = last_true(lambda null: rough._log_wealth(null) > target, -1.0, 1.0)
        before, after = max(guess - _NEARBY, -1.0), min(guess + _NEARBY, 1.0)
        slope = (rough._log_wealth(after) - rough._log_wealth(before)) / (after - before)
        return last_positive(lambda null: self._log_wealth(null) - target, -1.0, 1.0, guess, slope)

    def _pooled(self) -> "Betting":
        """The sample with each unit replaced by the mean of those with about the same total."""
        pools = ((self.totals + 1) * (_POOLS / 2)).astype(np.intp)
        counts, totals, shares = (
            group_totals(each, pools)
            for each in (self.counts, self.counts * self.totals, self.counts * self.shares)
        )
        held = counts > 0
        counts = counts[held]
        return replace(self, totals=totals[held] / counts, shares=shares[held] / counts, counts=counts)

    def _log_wealth(self, null: float) -> float:
        return float(log_wealth(self.totals, self.shares, self.counts, bet=self.bet, null=null))
