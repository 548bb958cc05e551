"""The shape of a hypothesis's draw: its order, clusters and planned sizes. None of it depends on a score."""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evalledger.errors import InputError
from evalledger.hypotheses import order
from evalledger.metrics.scores import Pairs
from evalledger.model import masks, rows
from evalledger.model.caching import cached_property
from evalledger.model.masks import Mask
from evalledger.model.plan import Plan
from evalledger.store import Catalog, Questions, Snapshot

_CLOSEST_LOOKS = 1.002  # Looks nearer than this are numerically one.


def planned_sizes(fractions: Sequence[float], ends: Sequence[int]) -> tuple[int, ...]:
    """Returns each look's size: the first at which a cluster ends, at or after its share of the draw."""
    sizes = [ends[-1]]
    for size in (ends[bisect.bisect_left(ends, share * ends[-1] - 1e-9)] for share in reversed(fractions)):
        if size * _CLOSEST_LOOKS < sizes[0]:
            sizes.insert(0, size)
    return tuple(sizes)


def sizes_of(catalog: Catalog, hypothesis: rows.Hypothesis) -> tuple[int, ...]:
    """Returns the planned sizes. While the draw waits, they are those that it would have without clusters."""
    return catalog.draw(hypothesis.name).looks or planned_sizes(
        hypothesis.plan.looks, range(1, hypothesis.plan.n + 1)
    )


@dataclass(frozen=True)
class Layout:
    """A plan with its drawn questions, and the sizes at which it looks at them."""

    plan: Plan
    level: float
    """Alpha over the registered family size. Bets and futility are tuned to it, and stay so if that rises."""
    draw: tuple[int, ...]
    """The drawn questions, in order."""
    sizes: tuple[int, ...]
    questions: Questions
    """As they were described when the draw was made."""
    members: Mask
    """The set's questions at that time."""

    @classmethod
    def of(cls, snapshot: Snapshot, hypothesis: rows.Hypothesis, *, last: Self | None = None) -> Self:
        """Returns the layout of a registered hypothesis, which is the `last` one if nothing has changed."""
        plan, draw = hypothesis.plan, snapshot.catalog.draw(hypothesis.name)
        questions = snapshot.questions(plan.set, as_of=draw.entry or hypothesis.entry)
        layout = cls(
            plan=plan,
            level=plan.alpha / hypothesis.family_size,
            draw=draw.ordinals,
            sizes=sizes_of(snapshot.catalog, hypothesis),
            questions=questions,
            members=snapshot.catalog.sets.get(plan.set, 0) & ((1 << len(questions.ids)) - 1),
        )
        return last if last is not None and last == layout else layout

    @classmethod
    def of_labels(
        cls,
        plan: Plan,
        family_size: int,
        clusters: Sequence[object] | None = None,
        categories: Sequence[str | None] | None = None,
    ) -> Self:
        """Returns the layout of a set that is drawn whole, from its questions' labels in draw order."""
        if clusters is None or not plan.clusters:
            clusters = [None] * plan.n
        if categories is None:
            categories = [None] * len(clusters)
        if len(categories) != len(clusters):
            raise InputError.of(
                "labels-do-not-fit-draw",
                "The draw has {questions:,} questions, and there are {categories:,} categories.",
                questions=len(clusters),
                categories=len(categories),
            )
        questions = Questions.of(
            (ordinal, str(ordinal), 1, None, category, None if cluster is None else str(cluster))
            for ordinal, (category, cluster) in enumerate(zip(categories, clusters, strict=True))
        )
        ordinals = np.arange(len(clusters))
        labels = questions.cluster_labels(ordinals)
        ends = _ends(labels, len(ordinals)).tolist()
        scattered = labels is not None and np.any(np.diff(labels) < 0)
        if scattered or bisect.bisect_left(ends, plan.n) != len(ends) - 1:
            raise InputError.of(
                "clusters-do-not-fit-draw",
                "A draw is the fewest whole clusters that hold {n:,} questions, one cluster after another.",
                n=plan.n,
            )
        return cls(
            plan=plan,
            level=plan.alpha / family_size,
            draw=tuple(range(len(ordinals))),
            sizes=planned_sizes(plan.looks, ends),
            questions=questions,
            members=masks.of(ordinals),
        )

    def prefix(self, size: int) -> Mask:
        """Returns the first `size` questions of the draw."""
        return masks.of(self.ordinals[:size])

    def places(self, ordinals: NDArray[np.integer] | int) -> NDArray[np.intp]:
        """Returns the places of drawn questions in the draw, from 0."""
        return np.asarray(self._places[ordinals])

    def clusters(self, ordinals: NDArray[np.intp]) -> NDArray[np.intp] | None:
        """Returns the cluster numbers of drawn questions, or None if the plan uses no clusters."""
        return None if self._labels is None else self._labels[self.places(ordinals)]

    def in_order(self, pairs: Pairs) -> Pairs:
        """Puts pairs in the order of the draw, with each cluster's questions together."""
        places, clusters = self.places(pairs.questions), self.clusters(pairs.questions)
        return pairs.take(np.argsort(places) if clusters is None else np.lexsort((places, clusters)))

    @cached_property
    def ordinals(self) -> NDArray[np.intp]:
        """The drawn questions, in order, as an array."""
        return np.array(self.draw, dtype=np.intp)

    @cached_property
    def drawn(self) -> Mask:
        """The drawn questions, as a mask."""
        return masks.of(self.ordinals)

    @cached_property
    def ends(self) -> NDArray[np.intp]:
        """The prefix sizes that end with a whole cluster."""
        return _ends(self._labels, len(self.ordinals))

    @cached_property
    def cluster_sizes(self) -> tuple[int, ...] | None:
        """The sizes of all the set's clusters, since a draw can miss the few large ones. None without any."""
        if self._labels is None:
            return None
        among = self.members | self.drawn
        return tuple(sorted(map(len, order.units(self.questions, among, clusters=True))))

    @property
    def largest_cluster(self) -> int | None:
        """The size of the largest cluster that could have been drawn, if there are clusters."""
        return self.cluster_sizes[-1] if self.cluster_sizes else None

    @cached_property
    def _labels(self) -> NDArray[np.intp] | None:
        return self.questions.cluster_labels(self.ordinals) if self.plan.clusters else None

    @cached_property
    def _places(self) -> NDArray[np.intp]:
        places = np.zeros(self.ordinals.max(initial=0) + 1, dtype=np.intp)
        places[self.ordinals] = np.arange(len(self.ordinals))
        return places


def _ends(clusters: NDArray[np.intp] | None, n: int) -> NDArray[np.intp]:
    return np.arange(1, n + 1) if clusters is None else np.cumsum(np.bincount(clusters))
