"""Cuts a view's rows into pieces that fit in memory. Each piece becomes one file."""

import itertools
from collections.abc import Iterable, Iterator
from operator import itemgetter, length_hint

import numpy as np
from numpy.typing import NDArray

from evalledger.query.schema import COLUMNS, Row

Records = NDArray[np.void]
"""Some rows of a view, with a field for each column. NULL is None, or NaN in a field of floats."""

PIECE_SIZE = 16 * 2**20
"""In characters. DuckDB reads up to 2,048 rows of a file at once, so this bounds a query's memory too."""

_ROW_SIZE = 100  # What a row takes besides its text.
_ROWS_AT_ONCE = 64  # Before their size is known.


def regrouped(view: str, blocks: Iterable[Records]) -> Iterator[Records]:
    """Joins and cuts blocks of rows into pieces. Without its last row, each is smaller than `PIECE_SIZE`.

    The cuts depend on these rows alone. The blocks' own ends may tell the length of a hidden output.
    """
    for _, stretches in itertools.groupby(_numbered(view, blocks), itemgetter(0)):
        yield np.concatenate([stretch for _, stretch in stretches])


def of_rows(view: str, rows: Iterable[Row]) -> Iterator[Records]:
    """Gathers rows into pieces. Their values stay Python's objects, since any may be None."""
    dtype, remaining = np.dtype([(name, object) for name in COLUMNS[view]]), iter(rows)
    blocks = iter(lambda: list(itertools.islice(remaining, _ROWS_AT_ONCE)), [])
    return regrouped(view, (np.array(block, dtype) for block in blocks))


def empty(view: str) -> Records:
    """Gives a piece with no rows."""
    return np.empty(0, [(name, object) for name in COLUMNS[view]])


def _numbered(view: str, blocks: Iterable[Records]) -> Iterator[tuple[int, Records]]:
    """Yields each stretch of a block with the number of the piece that it falls in."""
    texts, total = [name for name, type in COLUMNS[view].items() if type == "VARCHAR"], 0
    for block in blocks:
        cells = itertools.chain.from_iterable(block[name].tolist() for name in texts)
        sizes = _ROW_SIZE + np.fromiter(map(length_hint, cells), np.int64).reshape(len(texts), -1).sum(axis=0)
        numbers, firsts = np.unique((total + np.cumsum(sizes) - sizes) // PIECE_SIZE, return_index=True)
        yield from zip(numbers.tolist(), np.split(block, firsts[1:]), strict=False)
        total += int(sizes.sum())
