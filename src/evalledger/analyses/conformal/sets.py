"""Prediction sets on arrays: splits the questions, sets thresholds on one part, and measures the other."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from evalledger.analyses.conformal.results import SetFigures
from evalledger.model.caching import cached_property
from evalledger.stats import conformal_threshold
from evalledger.stats._conformal import rate_interval

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Labels = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Answers:
    """One variant's samples. Each array has an element, or a row, for each sample."""

    scores: Floats
    """Every option's nonconformity."""
    gold: Labels
    """The index of the right option."""
    top: Floats
    """1 if the most probable option is the right one, and otherwise 0."""
    question: Labels
    cluster: Labels | None
    category: Labels
    """Questions, clusters and categories are each numbered from 0 without gaps."""

    @property
    def unit(self) -> Labels:
        """Each sample's cluster, or else its question. A split keeps these independent units whole."""
        return self.question if self.cluster is None else self.cluster

    @cached_property
    def units(self) -> int:
        return int(self.unit.max()) + 1

    @cached_property
    def gold_scores(self) -> Floats:
        return self.scores[np.arange(len(self.gold)), self.gold]

    def count_questions(self, among: Flags) -> int:
        """Counts the questions that some of the samples answer."""
        return len(np.unique(self.question[among]))

    def split(self, size: int, rng: "np.random.Generator") -> Flags:
        """Marks the samples of `size` random units."""
        return (rng.permutation(self.units) < size)[self.unit]

    def threshold(self, among: Flags, alpha: float) -> float | None:
        """Returns the threshold that some of the samples set, or None if they are too few for alpha."""
        return conformal_threshold(
            self.gold_scores[among], alpha=alpha, questions=self.question[among], clusters=self.unit[among]
        )

    def thresholds(self, among: Flags, alpha: float, *, per_category: bool) -> Mapping[int, float | None]:
        """Returns the threshold for each category. Unless `per_category`, all have the same one."""
        categories = range(int(self.category.max()) + 1)
        if per_category:
            return {each: self.threshold(among & (self.category == each), alpha) for each in categories}
        return dict.fromkeys(categories, self.threshold(among, alpha))

    def sets(self, thresholds: Mapping[int, float | None]) -> Flags:
        """Marks the options in each sample's set. Where there is no threshold, a set holds them all."""
        limits = np.array([math.inf if each is None else each for each in thresholds.values()])
        included: Flags = self.scores <= limits[self.category, None]
        return included

    def figures(self, sets: Flags, among: Flags, confidence_level: float | None) -> SetFigures:
        """Measures the sets of some of the samples. Without a `confidence_level`, it gives no intervals."""
        if not among.any():
            return SetFigures()
        _, first, question = np.unique(self.question[among], return_index=True, return_inverse=True)
        counts = np.bincount(question)
        clusters = None if self.cluster is None else self.cluster[among][first]
        sizes, holds = sets[among].sum(axis=1), sets[among, self.gold[among]]
        covered, size, single, empty, right, top = (
            np.bincount(question, weights=each) / counts
            for each in (holds, sizes, sizes == 1, sizes == 0, holds & (sizes == 1), self.top[among])
        )
        ci = accuracy_ci = None
        if confidence_level:
            interval = partial(rate_interval, clusters=clusters, confidence_level=confidence_level)
            ci = interval(covered, np.ones(len(counts)), samples=len(sizes))
            accuracy_ci = interval(right, single, samples=int(np.sum(sizes == 1)))
        return SetFigures(
            n=len(counts),
            coverage=float(covered.mean()),
            ci=ci,
            set_size=float(size.mean()),
            escalated=float(1 - single.mean()),
            empty=float(empty.mean()),
            accuracy=float(right.sum() / single.sum()) if single.any() else None,
            accuracy_ci=accuracy_ci,
            top_accuracy=float(top.mean()),
        )
