"""Refuses a new name that PostgreSQL could not index.

A row of such an index holds about 2,700 bytes. A name that the store already has stays usable at any length.
"""

from collections.abc import Iterable, Iterator

from evalledger.errors import InputError
from evalledger.model import rows
from evalledger.store.catalog import Catalog

MOST_BYTES = {"hypothesis": 500, "variant": 2000, "run": 2600, "metric": 2600}
"""A hypothesis and its candidate share a row of an index, and the name of the run that answers for them."""


def check(added: Iterable[rows.Row], stored: Catalog) -> None:
    """Raises `name-too-long` if the rows bring such a name to the store."""
    for row in added:
        for kind, name in _indexed_names(row):
            if (error := too_long(kind, name)) and not _is_stored(kind, name, stored):
                raise error


def too_long(kind: str, name: str) -> InputError | None:
    """Gives the error for a new name of this kind, if it is too long."""
    if (size := len(name.encode(errors="replace"))) <= MOST_BYTES[kind]:
        return None
    return InputError.of(
        "name-too-long",
        "A {what}'s name may have {most:,} bytes, and one that begins {start!r} has {size:,}.",
        "Give it a shorter one.",
        what=kind,
        start=name[:40],
        size=size,
        most=MOST_BYTES[kind],
    )


def _indexed_names(row: rows.Row) -> Iterator[tuple[str, str]]:
    match row:
        case rows.Run():
            yield "run", row.name
        case rows.Variant():
            yield "variant", row.name
        case rows.Binding():
            yield "variant", row.variant
        case rows.Batch():
            yield from (("metric", name) for name in row.metrics)
        case rows.Hypothesis():  # With what it awaits, or those answers would be paid for and then refused.
            yield "hypothesis", row.name
            yield from (("variant", name) for name in (row.plan.baseline, *row.plan.candidates))


def _is_stored(kind: str, name: str, stored: Catalog) -> bool:
    if kind == "metric":
        return any(name in batch.metrics for batch in stored.all(rows.Batch))
    return kind == "variant" and name in stored.variants  # A run or a hypothesis is added only once.
