"""A queue in which the threads of one process wait for something scarce, in the order of their arrival."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice


class QueueStalledError(Exception):
    """Nobody ahead in the queue has finished for too long."""


class Turns:
    """A fair semaphore. With `threading`'s own, a thread that comes straight back overtakes the rest."""

    def __init__(self, places: int) -> None:
        self.places = places
        self.clear()

    def clear(self) -> None:
        """Forgets every thread, as the child of a fork must."""
        self._mutex = threading.Lock()
        self._queue: deque[threading.Event] = deque()
        """The threads that have a place, followed by those that wait."""
        self._last_finished = time.monotonic()

    @contextmanager
    def take(self, patience: float | None = None) -> Iterator[None]:
        """Waits for a place, however long the queue, unless nobody finishes for `patience` seconds."""
        called = threading.Event()
        try:
            with self._mutex:
                self._queue.append(called)
                self._call_next()
            since = time.monotonic()
            while not called.wait(None if patience is None else since + patience - time.monotonic()):
                if self._last_finished <= since:
                    raise QueueStalledError
                since = self._last_finished
            yield
            self._last_finished = time.monotonic()
        finally:
            with self._mutex:
                if called in self._queue:
                    self._queue.remove(called)
                self._call_next()

    def _call_next(self) -> None:
        for called in islice(self._queue, self.places):
            called.set()
