"""A store in a PostgreSQL schema."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import psycopg
import sqlalchemy as sa

from evalledger.errors import StoreError
from evalledger.store import database

LOCK = int.from_bytes(b"evalledg")
"""The key of the advisory lock that every writer takes."""

_DEFAULTS = {
    "application_name": "evalledger",
    "connect_timeout": "10",
    "keepalives_idle": "30",  # Notices a server that has vanished.
}


class _BinaryCursor(psycopg.Cursor[Any]):
    """Receives scores bit for bit. A server may be set to round those that it sends as text."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.format = psycopg.pq.Format.BINARY


class PostgreSQL(database.Database):
    """A schema on a server, which many machines can share. An advisory lock is the write lock.

    Nothing is set or locked for longer than a transaction, since a pooler may then change the session.
    """

    def __init__(self, url: sa.URL, *, must_exist: bool) -> None:
        # The name leaves out the password, and also the query, where one may be given instead.
        name = sa.URL.create("postgresql", url.username, None, url.host, url.port, url.database)
        super().__init__(
            name.render_as_string(),
            url.set(drivername="postgresql+psycopg", query={**_DEFAULTS, **url.query}),
            must_exist=must_exist,
            connect_args={
                "client_encoding": "utf8",
                "prepare_threshold": None,  # Prepared statements do not pass through every pooler.
                "cursor_factory": _BinaryCursor,
            },
            use_native_hstore=False,  # Saves a query on connecting.
        )
        self._has_connected = False
        sa.event.listen(self._connections.engine, "connect", self._note_connection)

    def insert(self, connection: sa.Connection, table: str, columns: Mapping[str, Sequence[Any]]) -> None:
        names = ", ".join(f'"{name}"' for name in columns)
        driver = connection.connection.driver_connection
        assert isinstance(driver, psycopg.Connection)
        with driver.cursor() as cursor, cursor.copy(f"COPY {table} ({names}) FROM STDIN") as copy:
            for row in zip(*columns.values(), strict=True):
                copy.write_row(row)

    def clock(self) -> sa.ColumnElement[float]:
        return sa.func.date_part("epoch", sa.func.clock_timestamp(), type_=sa.Double)

    def _note_connection(self, *_: object) -> None:
        self._has_connected = True

    def _begin(self, *, rebuilding: bool) -> Sequence[str]:
        return (
            # At a stricter level the transaction would not see what was committed while it waited.
            "BEGIN ISOLATION LEVEL READ COMMITTED",
            f"SET LOCAL lock_timeout = {round(database.BUSY_SECONDS * 1000)}",
            "SET LOCAL tcp_keepalives_idle = 30",  # Or a writer whose machine dies holds the lock for hours.
            # What is acknowledged must be on disk, whatever the server's default.
            "SELECT set_config('synchronous_commit', 'on', true)"
            " WHERE current_setting('synchronous_commit') = 'off'",
            f"SELECT pg_advisory_xact_lock({LOCK})",
        )

    def _triggers(self, tables: Sequence[str]) -> Iterator[str]:
        yield (
            "CREATE OR REPLACE FUNCTION append_only() RETURNS trigger LANGUAGE plpgsql AS "
            f"$$ BEGIN RAISE EXCEPTION '{database.APPEND_ONLY}'; END $$"
        )
        for table in tables:
            yield (
                f"CREATE OR REPLACE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON {table} "
                "EXECUTE FUNCTION append_only()"
            )

    def _translate(self, error: BaseException) -> StoreError:
        errors = psycopg.errors
        # Only the first line: the rest may quote a row, and so a hidden score.
        cause = str(error).partition("\n")[0].rstrip(".")
        match error:
            case errors.LockNotAvailable():
                return self._busy()
            case errors.ReadOnlySqlTransaction():
                return self._read_only()
            case errors.InsufficientPrivilege():
                return database.ReadOnlyError.of(
                    "store-access-denied",
                    "Cannot use the store {store}: {cause}.",
                    "Ask its owner to grant you access.",
                    store=self.name,
                    cause=cause,
                )
            case errors.DiskFull():
                return self._full()
            case psycopg.OperationalError() if not self._has_connected:
                return StoreError.of(
                    "cannot-connect",
                    "Cannot connect to {store}: {cause}.",
                    "Check the URL and the server.",
                    store=self.name,
                    cause=cause,
                )
            # A lost connection, a rollback by the server, or its shutdown.
            case psycopg.OperationalError(sqlstate=state) if (state or "08").startswith(("08", "40", "57P")):
                return database.TransientError.of(
                    "connection-lost",
                    "Lost the connection to {store}: {cause}.",
                    "Try again.",
                    store=self.name,
                    cause=cause,
                )
        return self._failed(cause)
