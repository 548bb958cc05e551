"""Upgrades a store's schema, and copies a store to another database."""

from contextlib import closing
from dataclasses import dataclass

import sqlalchemy as sa

from evalledger.errors import StoreError
from evalledger.output.blocks import Page
from evalledger.output.result import Result
from evalledger.store import paging, schema
from evalledger.store.database import ReadOnlyError
from evalledger.store.notices import no_store
from evalledger.store.store import Store
from evalledger.store.upgrade import Upgrade
from evalledger.store.verify import verify


@dataclass(frozen=True)
class Upgraded(Result):
    """What `db upgrade` did."""

    previous: str
    """The schema that the store had. It equals `schema` if there was nothing to do."""
    schema: str
    backup: str | None
    """The file that holds a SQLite store as it was."""

    def view(self) -> Page:
        from evalledger.store.view import upgraded

        return upgraded(self)


@dataclass(frozen=True)
class Copied(Result):
    """What `db copy` copied. Both stores have been verified."""

    destination: str
    """Its path or URL, without any password."""
    entries: int
    samples: int
    head: str | None
    """The latest entry's hash, which is the same in both stores."""

    def view(self) -> Page:
        from evalledger.store.view import copied

        return copied(self)


def upgrade(store: Store) -> Upgraded:
    """Brings the store to this release's schema in one transaction."""
    database = store.database
    if not database.holds_store():
        raise no_store(store.name, "upgrade")
    change = Upgrade(database, requested=True)
    try:
        if database.is_older:
            with change:
                database.write(change.apply)
    except ReadOnlyError as error:
        raise ReadOnlyError.of(
            "upgrade-not-permitted",
            "You may not change the schema of {store}. It can be read and verified as it is.",
            "An upgrade takes the owner of a PostgreSQL store's tables, or write access to a SQLite file and"
            " its folder.",
            store=store.name,
        ) from error
    backup = str(change.backup) if change.backup else None
    return Upgraded(change.previous or schema.REVISION, schema.REVISION, backup)


def copy(source: Store, destination: str) -> Copied:
    """Copies every row into an empty database in one transaction, and verifies both stores."""
    with closing(Store(destination, author="")) as target:
        if not (original := verify(source)).entries:
            raise no_store(source.name, "copy")
        # Entries and batches are numbered from 1. Any added since the source was verified stay behind.
        batches = sa.select(sa.func.count()).where(schema.batches.c.entry <= original.entries)
        ((last_batch,),) = source.database.fetch(batches)

        def fill(connection: sa.Connection, upgrade: Upgrade) -> None:
            head = connection.scalar(schema.HEAD)
            if head == original.head:
                return
            if head:
                raise StoreError.of(
                    "destination-not-empty",
                    "{store} already holds another record.",
                    "Copy to a new store.",
                    store=target.name,
                )
            upgrade.apply(connection)
            for table in schema.metadata.sorted_tables:
                last = last_batch if table.primary_key.columns[0].name == "batch" else original.entries
                for piece in paging.pieces(source.database.fetch, table, range(1, last + 1)):
                    target.database.insert(connection, table.name, schema.by_column(table.c.keys(), piece))

        target.transact(fill)
        verify(target, original.head)
        return Copied(target.name, original.entries, original.samples, original.head)
