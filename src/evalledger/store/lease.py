"""Lets one holder at a time do a named piece of work, among all the threads and machines that share a store.

A lease is a row that expires unless its holder renews it. Unlike a lock in the database, it needs no
connection meanwhile, so it passes through a pooler and outlasts a restart of the server.
"""

import os
import socket
import sqlite3
import tempfile
import threading
import time
import uuid
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import sqlalchemy as sa

from evalledger.errors import StoreBusyError, StoreError
from evalledger.store import schema
from evalledger.store.upgrade import Upgrade

if TYPE_CHECKING:
    from evalledger.store.store import Store

TERM_SECONDS: float = 90
"""How long a lease lasts without renewal, and so how long a dead holder keeps out other machines."""

RENEWAL_SECONDS: float = 20

# It is no part of the record, so it is neither hashed nor copied. Rows are only added, as elsewhere, so that
# a writer needs no further privilege. A name's latest row is the one that counts.
leases = sa.Table(
    "leases",
    sa.MetaData(naming_convention=schema.metadata.naming_convention),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("number", sa.BigInteger, primary_key=True),
    sa.Column("token", sa.Text, nullable=False),
    sa.Column("author", sa.Text, nullable=False),
    sa.Column("host", sa.Text, nullable=False),
    sa.Column("pid", sa.BigInteger, nullable=False),
    sa.Column("expires", sa.Double, nullable=False),  # In seconds since 1970, by the database's clock.
)


class _Holder(NamedTuple):
    """Who has a lease. While alive it locks a temporary file, which the system unlocks however it dies.

    A process id would not do: it is reused, outlives its process until reaped, and differs in a container.
    The lock is SQLite's, which works on every system and between threads, and which no child inherits.
    """

    token: str
    author: str
    host: str
    pid: int

    @property
    def lock_file(self) -> Path:
        return Path(tempfile.gettempdir(), f"evalledger-lease-{uuid.UUID(self.token)}")

    def lock(self) -> sqlite3.Connection:
        """Makes the file, and locks it until the connection is closed."""
        connection = sqlite3.connect(self.lock_file, isolation_level=None, check_same_thread=False)
        connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        return connection

    def has_died_here(self) -> bool:
        """Tells whether its file is on this machine and unlocked."""
        if self.host == socket.gethostname():
            with (
                suppress(sqlite3.Error),
                closing(sqlite3.connect(f"{self.lock_file.as_uri()}?mode=ro", uri=True, timeout=0)) as file,
            ):
                file.execute("PRAGMA schema_version")
                return True
        return False

    def remove_file(self) -> None:
        with suppress(OSError):  # It may be another user's.
            self.lock_file.unlink()


class Lease:
    """The sole right to `name` within a `with` block. A thread renews it meanwhile.

    Entering is a write: it is refused as one would be, and with `lease-held` if someone else has the lease.
    """

    def __init__(self, store: "Store", name: str, author: str) -> None:
        self._store, self._name = store, name
        self._holder = _Holder(uuid.uuid4().hex, author, socket.gethostname(), os.getpid())
        self._certain_until = 0.0
        """By this machine's wall clock, which unlike the monotonic one goes on while a laptop sleeps."""
        self._predecessor: _Holder | None = None
        self._taken_over: StoreError | None = None
        self._ending = threading.Event()
        self._renewer = threading.Thread(target=self._keep_renewing, name="evalledger-lease", daemon=True)

    @property
    def held(self) -> bool:
        """Whether nobody else can have the lease now. It does not ask the store.

        An outage that outlasts the term makes it false, until the store is back and the lease not `lost`.
        """
        return not self.lost and time.time() < self._certain_until

    @property
    def lost(self) -> bool:
        """Whether another holder is known to have taken the lease after it expired. That is for good."""
        return self._taken_over is not None

    def require(self) -> None:
        """Raises `lease-lost` or the store's failure, unless the lease is `held` or can be renewed."""
        if self._taken_over:
            raise self._taken_over
        if not self.held:
            self._extend(TERM_SECONDS)

    def __enter__(self) -> Self:
        self._store.database.holds_store()  # Refuses to make a store that must already exist.
        try:
            self._file_lock = self._holder.lock()
        except (OSError, sqlite3.Error) as error:
            raise StoreError.of(
                "lease-needs-temporary-file",
                "Cannot make a temporary file: {cause}.",
                "Set TMPDIR to a folder that you can write.",
                cause=error,
            ) from error
        try:
            began = time.time()
            self._store.transact(self._acquire)
            self._certain_until = began + TERM_SECONDS
            self._renewer.start()
        except BaseException as error:
            self._file_lock.close()
            if isinstance(error, StoreError):  # Unlike an interrupt, which may follow the commit.
                self._holder.remove_file()
            raise
        if self._predecessor:
            self._predecessor.remove_file()
        return self

    def __exit__(self, *_: object) -> None:
        if os.getpid() != self._holder.pid:
            return  # The child of a fork must leave it to its parent.
        self._ending.set()
        try:
            self._renewer.join()
            self._extend(0)
        except StoreError:
            if not self.lost:
                return  # It will expire, and until then the unlocked file frees it on this machine.
        finally:
            self._certain_until = 0
            self._file_lock.close()
        self._holder.remove_file()

    def _acquire(self, connection: sa.Connection, upgrade: Upgrade) -> None:
        upgrade.apply(connection)
        number, holder, seconds_left = self._latest(connection)
        if holder and holder != self._holder:  # It is this one if a commit's answer was lost.
            if seconds_left > 0 and not holder.has_died_here():
                raise StoreBusyError.of(
                    "lease-held",
                    "{name!r} is already being run by {author!r}, in process {pid} on {host}.",
                    "Wait for it to end. If it has died, try again in {seconds} seconds.",
                    name=self._name,
                    author=holder.author,
                    pid=holder.pid,
                    host=holder.host,
                    seconds=round(seconds_left) + 1,
                )
            self._predecessor = holder
        self._add(connection, number + 1, TERM_SECONDS)

    def _keep_renewing(self) -> None:
        while not (self._ending.wait(RENEWAL_SECONDS) or self.lost):
            with suppress(StoreError):  # The store may be back by the next time.
                self._extend(TERM_SECONDS)

    def _extend(self, seconds: float) -> None:
        """Makes the lease end that long from now. It may have expired, as long as nobody else has had it."""

        def extend(connection: sa.Connection) -> None:
            number, holder, _ = self._latest(connection)
            if holder and holder != self._holder:
                self._taken_over = StoreBusyError.of(
                    "lease-lost",
                    "This process was out of touch with the store for too long, and {author!r} has taken"
                    " over {name!r} in process {pid} on {host}.",
                    name=self._name,
                    author=holder.author,
                    pid=holder.pid,
                    host=holder.host,
                )
                raise self._taken_over
            self._add(connection, number + 1, seconds)

        began = time.time()
        self._store.database.write(extend)
        self._certain_until = began + seconds

    def _latest(self, connection: sa.Connection) -> tuple[int, _Holder | None, float]:
        """Reads the number of the name's latest row, its holder, and the seconds until it expires."""
        left = leases.c.expires - self._store.database.clock()
        query = sa.select(leases.c.number, left, *leases.c[_Holder._fields]).where(
            leases.c.name == self._name
        )
        row = connection.execute(query.order_by(leases.c.number.desc()).limit(1)).first()
        return (row[0], _Holder(*row[2:]), row[1]) if row else (0, None, 0)

    def _add(self, connection: sa.Connection, number: int, seconds: float) -> None:
        expires = self._store.database.clock() + seconds
        row = {"name": self._name, "number": number, "expires": expires, **self._holder._asdict()}
        connection.execute(leases.insert().values(row))
