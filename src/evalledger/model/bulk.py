"""Makes many frozen dataclasses at once."""

from collections import deque
from collections.abc import Iterable, Mapping
from itertools import repeat
from typing import TypeVar

T = TypeVar("T")


def from_columns(kind: type[T], count: int, columns: Mapping[str, Iterable[object]]) -> list[T]:
    """Makes `count` instances, given a column of values for each field.

    It fills the fields itself, because the `__init__` of a frozen dataclass is slow.
    """
    made = list(map(object.__new__, repeat(kind, count)))
    for name, column in columns.items():
        deque(map(object.__setattr__, made, repeat(name), column), maxlen=0)
    return made
