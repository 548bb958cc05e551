"""Testing every pair at once gives what `paired_test` gives for each."""

import itertools

import numpy as np
import pytest

from evalledger.stats import _all_pairs, paired_test
from evalledger.stats._all_pairs import pair_p_values


def variants(n):
    """Scores in 0 to 1, with each kind of pair that `paired_test` treats in its own way."""
    rng = np.random.default_rng(0)
    passes, grades = 1.0 * (rng.random((3, n)) < [[0.2], [0.5], [0.9]]), 0.8 * rng.random((3, n))
    near = [
        grades[0] + gap + noise * rng.random(n) for gap in (0, 0.1) for noise in (0, 1e-11, 3e-9, 1e-6, 1e-2)
    ]
    return [*passes, passes[0], np.zeros(n), np.ones(n), np.full(n, 0.3), *grades, *near]


@pytest.mark.parametrize(("scale", "bounds"), [(1, None), (1, (0, 1)), (1, (0, 10)), (1e80, None)])
@pytest.mark.parametrize(
    ("n", "clusters"),
    [(0, None), (1, None), (2, None), (60, None), (60, np.sqrt(np.arange(60)).astype(int)), (9, [0] * 9)],
    ids=["none", "one", "two", "many", "clustered", "one cluster"],
)
def test_each_pair_has_the_p_value_of_its_own_test(n, clusters, scale, bounds):
    scores = [scale * each for each in variants(n)]
    expected = np.ones((len(scores), len(scores)))
    for first, second in itertools.combinations(range(len(scores)), 2):
        p = paired_test(scores[second], scores[first], clusters=clusters, bounds=bounds).p
        expected[first, second] = 1 if p is None else p
    # Differences of a billionth of the scores have only seven digits, and a far tail magnifies their error.
    assert pair_p_values(scores, clusters=clusters, bounds=bounds) == pytest.approx(expected, 1e-5, 1e-300)


def test_equal_variants_are_tested_once_and_the_others_not_one_by_one(monkeypatch):
    calls = []
    monkeypatch.setattr(_all_pairs, "paired_test", lambda *a, **k: calls.append(a) or paired_test(*a, **k))
    rng = np.random.default_rng(0)
    scores = 1000 * rng.random(50) + rng.random((20, 50))
    pair_p_values([*scores, *[scores[0]] * 10])
    assert len(calls) == 1
