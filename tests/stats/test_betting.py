"""The betting interval against its formula and in the cases that break t."""

import math

import numpy as np
import pytest
import scipy.stats

from evalledger import stats
from evalledger.stats import _betting, _numerics, sequential
from tests.stats.cases import noise


def test_the_p_value_is_one_over_the_wealth_of_three_bets():
    baseline, candidate = np.random.default_rng(0).random((2, 80))
    planned = (scipy.stats.norm.isf(0.005) + scipy.stats.norm.ppf(0.9)) / (0.3 * math.sqrt(400))
    result = stats.betting_test(
        baseline, candidate, bounds=(0, 1), sd=0.3, planned_n=400, alpha=0.01, power=0.9
    )
    for null, sign, alternative in [(-0.2, 1, "greater"), (0.25, -1, "less")]:
        wealth = sum(
            weight * np.prod(1 + sign * min(bet, 0.9 / (1 + sign * null)) * (candidate - baseline - null))
            for bet, weight in [(planned / 2, 0.2), (planned, 0.6), (2 * planned, 0.2)]
        )
        assert wealth > 1
        assert result.p_value(null, alternative=alternative) == pytest.approx(1 / wealth, rel=1e-9)


@pytest.mark.parametrize("sd", [0.02, 0.14, 0.5])
def test_rare_large_losses_do_not_fool_it_whatever_the_planned_sd(sd):
    # The mean is exactly 0, and every likely number of losses is enumerated.
    n, losses = 100, np.arange(20)
    chances = scipy.stats.binom.pmf(losses, n, 0.02)
    pairs = [(np.full(n, 0.98), np.repeat([0.0, 1.0], [lost, n - lost])) for lost in losses]
    results = [stats.betting_test(*pair, bounds=(0, 1), sd=sd) for pair in pairs]
    assert chances[0] > 0.13  # how often every question gains, which no variance estimate can see through
    assert chances[[result.interval()[0] > 0 for result in results]].sum() <= 0.025


def test_with_clusters_it_covers_the_mean_over_questions():
    # Small clusters gain and large ones lose: the mean over clusters is 0.24, over questions 0.
    rng, runs, rejections = np.random.default_rng(0), 400, []
    for _ in range(runs):
        large = rng.random(300) < 0.2
        clusters = np.repeat(np.arange(300), np.where(large, 4, 1))
        gaps = (np.where(large, -0.4, 0.4) + rng.uniform(-0.5, 0.5, 300))[clusters]
        result = stats.betting_test(
            np.maximum(-gaps, 0), np.maximum(gaps, 0), bounds=(0, 1), clusters=clusters
        )
        rejections.append((result.p < 0.05, result.p_value(0.24) < 0.05))
    at_the_truth, at_the_cluster_mean = np.mean(rejections, axis=0)
    assert at_the_truth <= 0.05 + noise(0.05, runs)
    assert at_the_cluster_mean > 0.9


def test_copies_within_a_cluster_add_no_evidence():
    baseline, candidate = np.random.default_rng(0).random((2, 60))
    single = stats.betting_test(baseline, candidate, bounds=(0, 1), sd=0.4)
    copied = stats.betting_test(
        baseline.repeat(4), candidate.repeat(4), bounds=(0, 1), sd=0.8, clusters=np.arange(60).repeat(4)
    )
    assert copied.interval() == pytest.approx(single.interval(), abs=1e-9)


def _scores(kind, n, rng):
    if kind == "pass/fail":
        return (rng.random((2, n)) < [[0.6], [0.7]]).astype(float)
    if kind == "one-sided":
        return np.zeros(n), np.ones(n)
    return rng.beta(4, 2, (2, n)) if kind == "fractional" else 0.5 + rng.normal(0, 1e-3, (2, n))


@pytest.mark.parametrize("kind", ["pass/fail", "fractional", "nearly equal", "one-sided"])
@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize(("sd", "horizon"), [(0.5, 3000), (0.002, 3000), (0.5, 10**9)])
def test_a_guided_search_gives_the_very_limits_that_bisection_does(monkeypatch, kind, clustered, sd, horizon):
    rng = np.random.default_rng(0)
    clusters = np.repeat(np.arange(3000), rng.integers(1, 6, 3000))[:3000] if clustered else None
    sequence = sequential.confidence_sequence(
        *_scores(kind, 3000, rng), bounds=(0, 1), sd=sd, horizon=horizon, clusters=clusters, largest_cluster=5
    )

    def intervals():
        return [sequence.interval(level, n=n) for level in (0.5, 0.95, 1 - 1e-9) for n in (1500, 3000)]

    guided = intervals()
    monkeypatch.setattr(_betting, "_MANY_KINDS", math.inf)
    assert guided == intervals()


@pytest.mark.parametrize("root", [-2, -1, -0.3, 0, 0.999, 2])
@pytest.mark.parametrize(
    ("guess", "slope"), [(0.0, -1.0), (-1.0, -1e-12), (1.0, -1e12), (0.5, 0.0), (9, 3.0)]
)
def test_a_poor_guess_does_not_change_a_limit(root, guess, slope):
    def falling(point):
        return math.exp(root) - math.exp(point)

    expected = _numerics.last_true(lambda point: falling(point) > 0, -1.0, 1.0)
    assert _numerics.last_positive(falling, -1.0, 1.0, guess, slope) == expected


@pytest.mark.parametrize("alternative", ["greater", "less", "two-sided"])
def test_p_values_at_some_prefixes_are_those_at_all(alternative):
    baseline, candidate = np.random.default_rng(0).random((2, 50))
    sequence = sequential.confidence_sequence(baseline, candidate, bounds=(0, 1), sd=0.3, horizon=50)
    null = 0.3 if alternative == "less" else -0.3
    every = sequence.p_values(null, alternative=alternative)
    assert every[-1] < 0.1
    some = sequence.p_values(null, alternative=alternative, units=[0, 1, 30, 50])
    assert some.tolist() == [1.0, every[0], every[29], every[49]]
