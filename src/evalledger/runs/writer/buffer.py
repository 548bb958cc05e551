"""Holds a run writer's calls until they are stored, in memory that does not grow if the store is away."""

import pickle
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from evalledger.model import spool
from evalledger.runs.writer.calls import Call
from evalledger.runs.writer.destination import Saved


@dataclass(frozen=True, eq=False)
class Piece:
    """Calls that are stored as one ledger entry. It never changes, so that storing it again is harmless."""

    read: Callable[[], list[Call]]
    attempts: dict[tuple[int, datetime], Saved] = field(default_factory=dict)
    """What came of each entry that was drafted for it, by number and time. Any may have been committed."""


class Buffer:
    """The latest calls, behind a queue of pieces. The caller keeps two threads from changing it at once."""

    def __init__(self) -> None:
        self.pieces: deque[Piece] = deque()
        self._latest: list[Call] = []
        self._size = 0
        self._spool = spool.Spool()

    def add(self, call: Call, size: int) -> None:
        """Takes a call of about `size` bytes, unless it raises."""
        if self._size >= spool.PIECE_BYTES:
            self.cut()
        self._latest.append(call)
        self._size += size

    def cut(self) -> None:
        """Makes a piece of the latest calls. One that has to wait behind another is spooled."""
        if not (calls := self._latest):
            return
        if self.pieces:
            data, file = pickle.dumps(calls), self._spool
            span = file.append(data), len(data)
            piece = Piece(lambda: pickle.loads(file.read(*span)))
        else:
            piece, self._spool = Piece(lambda: calls), spool.Spool()
        self._latest, self._size = [], 0
        self.pieces.append(piece)

    def __bool__(self) -> bool:
        return bool(self.pieces or self._latest)

    def __iter__(self) -> Iterator[Call]:
        for piece in list(self.pieces):
            yield from piece.read()
        yield from self._latest
