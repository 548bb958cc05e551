"""What a batch keeps of its samples beside their scores: the model's outputs, and what they cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evalledger.model import spool
from evalledger.model.caching import cached_property
from evalledger.model.spool import Texts

Output = tuple[int, str | None, float | None]
"""A sample's position, output and cost."""


@dataclass(frozen=True, eq=False)
class Outputs:
    """The samples of one batch that have an output or a cost. The texts are read only when asked for."""

    positions: NDArray[np.int32]
    """Ascending."""
    texts: Texts
    costs: NDArray[np.float64]
    """NaN where it is unknown."""

    @classmethod
    def of(cls, texts: Sequence[str | None] | None, costs: NDArray[np.float64] | None) -> "Outputs":
        """Takes the text and the cost of every sample of a log, as far as it has either."""
        if texts is None:
            if costs is None:
                return NO_OUTPUTS
            texts = [None] * len(costs)
        # Adding 0.0 turns -0.0 into 0.0, so that the batch's digest does not depend on the sign of a zero.
        costs = np.full(len(texts), np.nan) if costs is None else costs + 0.0
        every = cls(np.arange(len(texts), dtype=np.int32), Texts.of(texts), costs)
        return every.take(every.texts.present | ~np.isnan(costs))

    def __len__(self) -> int:
        return len(self.positions)

    def take(self, which: Any) -> Self:
        """Selects by a slice or by flags."""
        return type(self)(self.positions[which], self.texts.take(which), self.costs[which])

    def pieces(self) -> Iterator[list[Output]]:
        """Reads the outputs in pieces that fit in memory."""
        for piece in map(self.take, spool.pieces(self.texts.sizes) if len(self) else ()):
            costs = np.where(np.isnan(piece.costs), None, piece.costs)  # type: ignore[call-overload]
            yield list(zip(piece.positions.tolist(), piece.texts.read(), costs.tolist(), strict=True))

    @cached_property
    def hashes(self) -> NDArray[np.int64]:
        """A number for each text, equal for equal texts in one process, and 0 for none or an empty one."""
        return np.fromiter((hash(text) if text else 0 for text in self.texts), np.int64, len(self))

    def at(self, positions: NDArray[np.int32], values: NDArray[Any], absent: float) -> NDArray[Any]:
        """Given a value for each output, finds those of the samples at `positions`, which may have none."""
        places = np.searchsorted(self.positions, positions)
        places[places == np.searchsorted(self.positions, positions, side="right")] = len(self)
        found: NDArray[Any] = np.append(values, absent)[places]
        return found


_NONE = np.empty(0, np.int64)
NO_OUTPUTS = Outputs(_NONE.astype(np.int32), Texts(spool.Spool(), _NONE, _NONE, _NONE > 0), np.empty(0))
