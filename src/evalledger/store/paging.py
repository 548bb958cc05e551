"""Reads a large table in pieces that fit in memory.

The table's key begins with the number of a batch or an entry. Each piece is a query of its own, found through
the key, so a slow consumer holds no lock and no connection, and the work is linear in what is read.
"""

import bisect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from evalledger.model import spool
from evalledger.store import schema

Fetch = Callable[[sa.Select[Any]], Sequence[Any]]

ROWS_PER_PAGE = 20_000
_NUMBERS_PER_QUERY = 500  # Databases limit the number of parameters in a statement.


def pages(
    fetch: Fetch, table: sa.Table, numbers: Sequence[int], *cells: sa.ColumnElement[Any]
) -> Iterator[Sequence[Any]]:
    """Yields the key and `cells` of the rows that have these ascending numbers, in the key's order.

    A page is bounded by its number of rows, so the cells must be short. A `range` of numbers takes the fewest
    queries.
    """
    number, *rest = key = list(table.primary_key)
    query = sa.select(*key, *cells).order_by(*key).limit(ROWS_PER_PAGE)
    done = 0
    step = len(numbers) if isinstance(numbers, range) else _NUMBERS_PER_QUERY
    while some := numbers[done : done + step]:
        page = fetch(query.where(_among(number, some)))
        done += len(some)
        while page:
            yield page
            if len(page) < ROWS_PER_PAGE:
                break
            last = page[-1][: len(key)]
            done = bisect.bisect_right(numbers, last[0])
            page = fetch(query.where(number == last[0], sa.tuple_(*rest) > last[1:])) if rest else ()


def pieces(fetch: Fetch, table: sa.Table, numbers: Sequence[int]) -> Iterator[Sequence[Any]]:
    """Yields the whole rows that have these ascending numbers, in the key's order and bounded by size."""
    number, *rest = key = list(table.primary_key)
    if table is schema.samples:  # Its rows are short, and too many to be measured first.
        yield from pages(fetch, table, numbers, *(each for each in table.c if not each.primary_key))
        return
    long = (each for each in table.c if isinstance(each.type, sa.Text | sa.LargeBinary))
    size = sum(
        (sa.func.coalesce(sa.func.length(each), 0) for each in long), sa.literal_column("0", sa.Integer)
    )
    query = sa.select(table).order_by(*key)
    for page in pages(fetch, table, numbers, size):
        for piece in spool.pieces([row[-1] for row in page]):
            first, last = page[piece.start][:-1], page[piece.stop - 1][:-1]
            some = numbers[bisect.bisect_left(numbers, first[0]) : bisect.bisect_right(numbers, last[0])]
            # SQLite seeks within one number's rows only if that number is given apart from the range.
            skip = int(first[0] == last[0] and bool(rest))
            ranged, among = sa.tuple_(*key[skip:]), number == first[0] if skip else _among(number, some)
            yield fetch(query.where(among, ranged >= first[skip:], ranged <= last[skip:]))


def _among(column: sa.ColumnElement[Any], numbers: Sequence[int]) -> sa.ColumnElement[bool]:
    if isinstance(numbers, range):
        return column.between(numbers.start, numbers.stop - 1)
    return column.in_(numbers)
