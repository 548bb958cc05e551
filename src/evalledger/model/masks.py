"""Sets of questions as bitmaps.

Bit i of a mask stands for the question with ordinal i in its set. A mask is a Python integer, so
`&`, `|` and `~` are the set operations, and a negative mask also holds every question yet to come.
"""

import functools
import operator
import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

Mask = int

EVERY: Mask = -1

_COMPRESSED = b"\0\0"
"""Ends a compressed mask. No plain one ends so, since it has at most one byte more than its bits need."""


def of(ordinals: ArrayLike) -> Mask:
    """The mask of these questions."""
    indexes = np.asarray(ordinals, dtype=np.intp)
    bits = np.zeros(indexes.max(initial=-1) + 1, dtype=bool)
    bits[indexes] = True
    return int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little")


def union(parts: Iterable[Mask]) -> Mask:
    return functools.reduce(operator.or_, parts, 0)


def holds(mask: Mask, ordinals: ArrayLike) -> NDArray[np.bool_]:
    """For each of these questions, whether the mask has it."""
    indexes = np.asarray(ordinals, dtype=np.intp)
    return _bits(mask, int(indexes.max(initial=-1)) + 1)[indexes]


def members(mask: Mask) -> NDArray[np.intp]:
    """The ordinals in a finite mask, ascending."""
    return np.flatnonzero(_bits(mask, mask.bit_length()))


def to_bytes(mask: Mask) -> bytes:
    """The mask as it is stored: its bits, compressed if that makes them fewer.

    Uncompressed, a run that is logged one question at a time would take space in the square of its length.
    """
    plain = mask.to_bytes(mask.bit_length() // 8 + 1, "little", signed=True)
    return plain if len(plain) < 32 else min(plain, zlib.compress(plain) + _COMPRESSED, key=len)


def from_bytes(data: bytes) -> Mask:
    if data[-2:] == _COMPRESSED:
        try:
            data = zlib.decompress(data[:-2])
        except zlib.error as error:
            raise ValueError("The mask is damaged.") from error
    return int.from_bytes(data, "little", signed=True)


def _bits(mask: Mask, size: int) -> NDArray[np.bool_]:
    packed = (mask & ((1 << size) - 1)).to_bytes(-(-size // 8), "little")
    return np.unpackbits(np.frombuffer(packed, np.uint8), count=size, bitorder="little").view(bool)
