"""Several candidates against one baseline: the correction and the bias that come from picking the best."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evalledger.errors import InputError
from evalledger.stats import _checks
from evalledger.stats._checks import Floats, Seed

_SIGNS_PER_BATCH = 2**20
_TIE = 1e-9  # between score statistics, which have unit variance


@dataclass(frozen=True, kw_only=True)
class Winner:
    """The candidate with the largest gap.

    Attributes:
        index: Its position among the candidates.
        gap: Its gap as observed.
        bias: How much of that is expected from its having been picked.
        corrected_gap: `gap - bias`.
        reason: Why there is no correction; None when there is.
    """

    index: int
    gap: float
    bias: float | None = None
    corrected_gap: float | None = None
    reason: str | None = None


def max_t(
    baseline: ArrayLike,
    candidates: ArrayLike,
    *,
    clusters: ArrayLike | None = None,
    family_size: int | None = None,
    p_values: ArrayLike | None = None,
    resamples: int = 10_000,
    rng: Seed = None,
) -> Floats:
    """Two-sided p-values corrected by Westfall and Young's step-down max-T.

    It bounds the chance of any false claim as Holm does, and has more power when the candidates make the
    same mistakes. The statistic is sum(d) / sqrt(sum(d^2)) over questions or cluster totals, and each draw
    flips one sign per question or cluster for all candidates. With a shared baseline that is approximate.

    Args:
        baseline: One score per question.
        candidates: A row of scores for each candidate, with NaN for the questions that it lacks.
        clusters: A label per question.
        family_size: The number of candidates tried. Each one beyond those given adds the raw p-value once
            more, a union bound that holds even if those given are the best of the family.
        p_values: The raw p-values, if they are reported from another test. No result then falls below its
            own. By default they are the sign-flip p-values of the same draws.
        resamples: The number of draws. No result is below 1 / (resamples + 1).
        rng: A generator or a seed.

    Example:
        >>> twin = [1] * 9 + [0]
        >>> max_t([0] * 9 + [1], [twin, twin], rng=1).round(2).tolist()
        [0.02, 0.02]
    """
    totals, _ = _by_unit(baseline, candidates, clusters)
    columns = totals.shape[1]
    family = columns if family_size is None else _checks.whole("family_size", family_size, least=columns)
    resamples = _checks.whole("resamples", resamples)
    norms = np.sqrt((totals**2).sum(axis=0))
    scaled = totals / np.where(norms > 0, norms, 1)
    observed = np.abs(scaled.sum(axis=0))
    order = np.argsort(observed)  # weakest first, so that a running maximum spans the hypotheses left
    bar = observed[order] - _TIE

    alone, jointly = np.ones(columns), np.ones(columns)
    for sums in _flipped_sums(scaled[:, order], resamples, _checks.generator(rng)):
        statistics = np.abs(sums)
        alone += (statistics >= bar).sum(axis=0)
        jointly += (np.maximum.accumulate(statistics, axis=1) >= bar).sum(axis=0)

    raw = alone / (resamples + 1) if p_values is None else _raw_p_values(p_values, columns)[order]
    corrected = np.maximum(jointly / (resamples + 1), raw) + (family - columns) * raw
    stepped = np.maximum.accumulate(corrected[::-1])[::-1]
    return np.minimum(stepped, 1.0)[np.argsort(order)]


def winners_curse(
    baseline: ArrayLike,
    candidates: ArrayLike,
    *,
    clusters: ArrayLike | None = None,
    resamples: int = 2_000,
    rng: Seed = None,
) -> Winner:
    """The largest gap, less the luck that it took to come first.

    Each draw perturbs all the gaps together by flipping the signs of the centred differences, and picks the
    winner again; the bias is the winners' average perturbation. It removes most of the bias among equal
    candidates, not all, and knows nothing of candidates that are not given. The arguments are those of
    `max_t`. Negate the scores if lower is better.

    Example:
        >>> winner = winners_curse([0, 0, 1, 1], [[1, 1, 1, 0], [1, 0, 0, 1]], rng=1)
        >>> winner.index, winner.corrected_gap < winner.gap
        (0, True)
    """
    totals, sizes = _by_unit(baseline, candidates, clusters)
    resamples = _checks.whole("resamples", resamples)
    questions = sizes.sum(axis=0)
    if not questions.any():
        raise InputError("No candidate shares a question with the baseline, so there is no winner.")
    entered = np.flatnonzero(questions)
    totals, sizes, questions = totals[:, entered], sizes[:, entered], questions[entered]
    gaps = totals.sum(axis=0) / questions
    best = int(gaps.argmax())
    index, gap = int(entered[best]), float(gaps[best])
    if np.count_nonzero(sizes[:, best]) < 2:
        unit = "question" if clusters is None else "cluster"
        return Winner(index=index, gap=gap, reason=f"The winner has one {unit}, so its luck is unknown.")

    luck = 0.0
    for shifts in _flipped_sums((totals - gaps * sizes) / questions, resamples, _checks.generator(rng)):
        # Using each draw with its mirror image cancels the noise that has nothing to do with selection.
        draws = np.arange(len(shifts))
        luck += (shifts[draws, _first_best(gaps + shifts)] - shifts[draws, _first_best(gaps - shifts)]).sum()
    bias = float(luck) / (2 * resamples)
    return Winner(index=index, gap=gap, bias=bias, corrected_gap=gap - bias)


def _first_best(gaps: Floats) -> NDArray[np.intp]:
    """Picks each row's winner. Of those that tie it takes the first, since processors round differently."""
    is_best = gaps >= gaps.max(axis=1, keepdims=True) - _checks.rounding(gaps)
    return np.asarray(is_best.argmax(axis=1), dtype=np.intp)


def _by_unit(baseline: ArrayLike, candidates: ArrayLike, clusters: ArrayLike | None) -> tuple[Floats, Floats]:
    """Total differences and numbers of questions: a row per question or cluster, a column per candidate."""
    before = _checks.numbers("baseline", baseline, missing=True)
    after = _checks.numbers("candidates", candidates, ndim=2, missing=True).T
    _checks.same_length(baseline=before, candidates=after)
    matrix = after - before[:, np.newaxis]
    totals, sizes = np.nan_to_num(matrix), (~np.isnan(matrix)).astype(np.float64)
    if clusters is not None:
        labels = _checks.labels("clusters", clusters, len(matrix))
        order = np.argsort(labels, kind="stable")
        starts = np.flatnonzero(np.diff(labels[order], prepend=-1))
        totals, sizes = np.add.reduceat(totals[order], starts), np.add.reduceat(sizes[order], starts)
    # The statistic has no scale, so rounding left in differences that should be 0 would pass for evidence.
    totals[np.abs(totals) <= _checks.rounding(before, after)] = 0
    return totals, sizes


def _raw_p_values(p_values: ArrayLike, columns: int) -> Floats:
    raw = _checks.scores("p_values", p_values, (0.0, 1.0))
    if raw.size != columns:
        raise InputError(
            f"p_values must have one value for each of {columns:,} candidates, not {raw.size:,}."
        )
    return raw


def _flipped_sums(rows: Floats, resamples: int, rng: "np.random.Generator") -> Iterator[Floats]:
    """Column sums under random signs, one sign per row, in batches of bounded size."""
    rows = rows[rows.any(axis=1)]
    total = rows.sum(axis=0)
    batch = max(16, _SIGNS_PER_BATCH // max(*rows.shape, 1))
    for done in range(0, resamples, batch):
        coins = rng.integers(256, size=(min(batch, resamples - done), -(-len(rows) // 8)), dtype=np.uint8)
        flipped = np.unpackbits(coins, axis=1, count=len(rows)).astype(np.float64)
        yield total - 2 * (flipped @ rows)
