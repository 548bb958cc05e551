"""Recomputes the hash chain, and everything that is derived, from what is stored."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from evalledger.errors import InputError, StoreError
from evalledger.model import masks, rows
from evalledger.output.blocks import Page
from evalledger.output.result import Result
from evalledger.store import chain, schema, unfiltered, visible
from evalledger.store.catalog import Catalog
from evalledger.store.database import Database
from evalledger.store.notices import no_store
from evalledger.store.snapshot import Snapshot
from evalledger.store.store import Store

Link = Mapping[str, Any]
"""A row of `entries`."""


@dataclass(frozen=True)
class Verified(Result):
    """What `verify` checked, all of which was as it had been written."""

    entries: int
    samples: int
    head: str | None
    """The latest entry's hash."""
    looks: int = 0
    """The number of planned looks that were recomputed."""
    anchored: int | None = None
    """The entry that has the hash which was kept elsewhere, if one was given."""

    def view(self) -> Page:
        from evalledger.store.view import verified

        return verified(self)


def verify(
    store: Store, head: str | None = None, replay: Callable[[Snapshot], str | None] | None = None
) -> Verified:
    """Raises `StoreError` at the first thing that is not as it was written.

    `replay` recomputes the planned looks, and describes the first that it cannot reproduce.
    """
    # A shorter prefix could be matched on purpose.
    if head is not None and not re.fullmatch("[0-9a-f]{32,64}", head := head.strip().lower()):
        raise InputError.of(
            "bad-head", "A head is the 64 hexadecimal digits that `verify` prints, or at least the first 32."
        )
    if not store.database.holds_store():
        raise no_store(store.name, "verify")
    record = _Record(store.database)
    if finding := next(record.findings(), None):
        raise StoreError.of(
            "chain-broken",
            "The chain is broken: {finding}.",
            "Restore the store from a copy that verifies.",
            finding=finding,
        )
    anchored = next((link["seq"] for link in record.links if head and link["hash"].startswith(head)), None)
    snapshot = store.snapshot().as_of(len(record.links))
    if head and not anchored:
        raise _unknown_head(snapshot.catalog, head)
    if replay and (finding := replay(snapshot)):
        raise StoreError.of(
            "look-not-reproduced",
            "The chain holds, but {finding}.",
            "Do not rely on it; {evalledger audit} shows who took it.",
            finding=finding,
        )
    return Verified(
        entries=len(record.links),
        samples=sum(batch.samples for batch in snapshot.catalog.all(rows.Batch) if batch.copy_of is None),
        head=record.links[-1]["hash"] if record.links else None,
        looks=sum(bool(replay and look.hypothesis) for look in snapshot.catalog.all(rows.Look)),
        anchored=anchored,
    )


def _unknown_head(catalog: Catalog, head: str) -> InputError | StoreError:
    for hypothesis in catalog.hypotheses.values():
        if hypothesis.hash.startswith(head):
            return InputError.of(
                "head-is-a-plan-hash",
                "That is the hash of the plan of {hypothesis!r}.",
                "Give the ledger head instead.",
                hypothesis=hypothesis.name,
            )
    return StoreError.of(
        "head-not-in-chain",
        "No entry has the hash {head}: the chain has been shortened or rewritten since that was its head, or"
        " this is another store.",
        "Restore the store from a copy that has it.",
        head=head,
    )


class _Record:
    """The tables as they are stored. Nothing is decoded until its hash has been checked."""

    def __init__(self, database: Database) -> None:
        self._database = database
        # Read before the links, so that whatever an honest writer has added by then has its link.
        self._entries_in_use = [
            (table.name, entry)
            for table in schema.TABLES.values()
            for (entry,) in database.fetch(sa.select(table.c.entry).distinct())
        ]
        self._unclaimed_batches = self._batches_in_use()
        names = schema.entries.c.keys()
        stored = database.fetch(sa.select(schema.entries).order_by(schema.entries.c.seq))
        self.links: Sequence[Link] = [dict(zip(names, values, strict=True)) for values in stored]
        self._rows: dict[int, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
        for table in schema.TABLES.values():
            for row in database.fetch(schema.in_order(table)):
                self._rows[row[0]][table.name].append(row)

    def findings(self) -> Iterator[str]:
        """Describes what is wrong, earliest entry first. Later findings may only follow from the first."""
        previous = ""
        for seq, link in enumerate(self.links, start=1):
            where = f"entry {seq} ({link['kind']} by {link['author']!r} at {link['at']})"
            if link["seq"] != seq:
                yield f"entry {seq} is missing"
            if not chain.follows(link, previous):
                moved = (
                    other["seq"] for other in self.links if chain.follows({**other, "seq": seq}, previous)
                )
                to = next(moved, None)
                yield f"entry {seq} was moved to place {to}" if to else f"{where} was altered"
            tables = self._rows.pop(seq, {})
            if not chain.covers(link, {name: _columns(name, stored) for name, stored in tables.items()}):
                yield f"the rows of {where} were altered"
            for batch in schema.decode(rows.Batch, tables.get(schema.batches.name, ())):
                for part in self._altered(batch):
                    yield f"the {part} of run {batch.run!r} in {where} were altered"
            previous = link["hash"]
        for table, entry in self._entries_in_use:
            if entry not in range(1, len(self.links) + 1):
                yield f"entry {entry} is missing, though it has rows in {table}"
        for number in self._unclaimed_batches:
            yield f"batch {number} has samples, but no entry has that batch"

    def _altered(self, batch: rows.Batch) -> Iterator[str]:
        """Names the parts of a batch that are not as they were written: its samples, or its summaries."""
        try:
            content = unfiltered.content(Snapshot(self._database, Catalog()), batch)
            intact = content.digest() == batch.digest
        except (ValueError, TypeError, OverflowError):  # SQLite lets any value into any column.
            intact = False
        if not intact or not self._unclaimed_batches.pop(batch.number, set()) <= batch.metrics.keys():
            yield "samples"
        table = schema.summaries
        stored = self._database.fetch(sa.select(table).where(table.c.batch == batch.number))
        # Any split of the questions into the two parts gives the right means, so the stored one is taken.
        try:
            parts = _by_value(stored)
        except (ValueError, TypeError):
            yield "summaries"
            return
        sealed = masks.union(mask for _, _, part, mask, _ in parts if part)
        if parts != _by_value(row.values() for row in visible.summary_rows(batch, content, sealed)):
            yield "summaries"

    def _batches_in_use(self) -> dict[int, set[str]]:
        """Finds each batch number in the tables of samples, summaries and outputs, with its metrics."""
        metrics: dict[int, set[str]] = defaultdict(set)
        for table in (schema.samples, schema.summaries):
            for batch, metric in self._database.fetch(sa.select(table.c.batch, table.c.metric).distinct()):
                metrics[batch].add(metric)
        for (batch,) in self._database.fetch(sa.select(schema.outputs.c.batch).distinct()):
            metrics.setdefault(batch, set())
        return metrics


def _by_value(summaries: Iterable[Any]) -> set[tuple[Any, ...]]:
    """Decodes the masks of summaries, since the same questions may be stored compressed or plain."""
    return {(*key, masks.from_bytes(mask), total) for *key, mask, total in summaries}


def _columns(table: str, stored: Sequence[Any]) -> schema.Columns:
    columns = schema.by_column(schema.metadata.tables[table].c.keys(), stored)
    return {name: values for name, values in columns.items() if name not in ("entry", "item")}
