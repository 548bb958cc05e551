"""Shares a database's connections among the threads of a process, and keeps them from crossing a fork."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from weakref import WeakSet, WeakValueDictionary

import sqlalchemy as sa

from evalledger.store.turns import Turns

POOL_SIZE = 5
"""The most connections that one open store uses at a time."""

_FORK_SECONDS = 60
"""How long a fork waits for a connection that is in use."""


class _Thread(threading.local):
    """What the current thread holds."""

    connection: sa.Connection | None = None
    is_writing = False


class Connections:
    """A pool in which a thread holds one connection at most, so that none waits for a second."""

    def __init__(self, name: str, url: sa.URL, **engine_options: Any) -> None:
        self.engine = sa.create_engine(
            url,
            # Transactions are begun by hand. Left to itself, SQLite's driver begins them late and lets
            # CREATE TABLE outlive a rollback.
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,  # They may be hidden scores.
            pool_size=POOL_SIZE,
            max_overflow=-1,  # Threads wait in our own queue, which is fair.
            **engine_options,
        )
        self.thread = _Thread()
        self._users = Turns(POOL_SIZE)
        with _forking:
            self._writers = _writers_by_store.setdefault(name, Turns(1))
            _pools.add(self)

    @contextmanager
    def for_reading(self) -> Iterator[sa.Connection]:
        """Lends the connection that this thread already holds, or else the next that is free."""
        if self.thread.connection is not None:
            yield self.thread.connection
            return
        with self._users.take(), self.engine.connect() as connection:
            try:
                self.thread.connection = connection
                yield connection
            finally:
                self.thread.connection = None

    @contextmanager
    def for_writing(self, patience: float) -> Iterator[sa.Connection]:
        """Lends a connection to one writer at a time. The others wait without one."""
        with self._writers.take(patience), self.for_reading() as connection:
            try:
                self.thread.is_writing = True
                yield connection
            finally:
                self.thread.is_writing = False

    def close(self) -> None:
        """Closes the connections that are not in use. The pool opens new ones when it needs them."""
        self.engine.dispose()


_pools: WeakSet[Connections] = WeakSet()
_writers_by_store: WeakValueDictionary[str, Turns] = WeakValueDictionary()
"""One queue for each store, however many times this process has opened it."""
_forking = threading.RLock()
_paused = ExitStack()


def _before_fork() -> None:
    """Waits until no connection is in use, and closes them all.

    A child would share a server's socket with its parent, and take SQLite's locks for its own.
    """
    _forking.acquire()
    for pool in list(_pools):
        if pool.thread.connection is None:  # Or this thread would wait for itself.
            for _ in range(pool._users.places):
                _paused.enter_context(pool._users.take(_FORK_SECONDS))
            pool.close()


def _after_fork_in_parent() -> None:
    _paused.close()
    _forking.release()


def _after_fork_in_child() -> None:
    for pool in _pools:
        pool._users.clear()
        pool._writers.clear()
    _after_fork_in_parent()


if hasattr(os, "register_at_fork"):  # Windows does not fork.
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child
    )
