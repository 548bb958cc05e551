"""The record's rows as of one entry, with any that a draft adds, and what has been derived from them."""

import functools
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from evalledger.model import rows
from evalledger.model.caching import cached_property
from evalledger.store.record import Record, grouped

R = TypeVar("R", bound=rows.Row)
T = TypeVar("T", bound="Tables")
V = TypeVar("V")
P = ParamSpec("P")

_SOURCES: dict[Callable[..., Any], frozenset[type[rows.Row]]] = {}
"""For each method that is `derived_from` some tables, those tables."""


def derived_from(
    *kinds: type[rows.Row],
) -> Callable[[Callable[Concatenate[T, P], V]], Callable[Concatenate[T, P], V]]:
    """Keeps a method's results, and shares them with later entries until one adds a row of these kinds."""

    def decorate(method: Callable[Concatenate[T, P], V]) -> Callable[Concatenate[T, P], V]:
        _SOURCES[method] = frozenset(kinds)

        @functools.wraps(method)
        def kept(self: T, /, *arguments: P.args, **keywords: P.kwargs) -> V:
            results: dict[Hashable, V] = self._derived.setdefault(method, {})
            if keywords:
                return method(self, *arguments, **keywords)
            if arguments in results:
                return results[arguments]
            return results.setdefault(arguments, method(self, *arguments, **keywords))

        return kept

    return decorate


class Tables:
    """An immutable view of the record. Making one costs next to nothing, as rows are read on demand."""

    def __init__(self, record: Record | None = None, stored_head: int | None = None) -> None:
        self._record = record or Record()
        self._stored_head = self._record.head if stored_head is None else stored_head
        self._drafted: Mapping[type[rows.Row], Sequence[Any]] = {}
        self._drafted_entries: Sequence[rows.Entry] = ()
        self._drafted_indexes: dict[tuple[type[rows.Row], str], Mapping[Any, Sequence[Any]]] = {}
        self._derived: dict[Callable[..., Any], dict[Hashable, Any]] = {each: {} for each in [*_SOURCES]}
        self._later: Self | None = None

    @property
    def latest(self) -> Self:
        """The view from which `as_of` went back to this one, or else this one.

        An index that serves for every earlier entry is best derived from it, and so only once.
        """
        return self._later or self

    @property
    def head(self) -> int:
        """The number of the latest entry; 0 for an empty store."""
        return self._stored_head + len(self._drafted_entries)

    def entry(self, seq: int) -> rows.Entry:
        """Gives the entry with this number, counting from 1."""
        if seq > self._stored_head:
            return self._drafted_entries[seq - self._stored_head - 1]
        return self._record.entry(seq)

    def all(self, kind: type[R]) -> Sequence[R]:
        """Lists every row of one kind, in ledger order. It reads the whole table, which `where` need not."""
        stored = self._record.all(kind, self._stored_head)
        return [*stored, *self._drafted[kind]] if kind in self._drafted else stored

    def count(self, kind: type[rows.Row]) -> int:
        """Counts the rows of one kind."""
        return self._record.count(kind, self._stored_head) + len(self._drafted.get(kind, ()))

    def where(self, kind: type[R], /, **key: Hashable) -> Sequence[R]:
        """Lists the rows with one value in one column, in ledger order: `where(rows.Look, set="gsm8k")`."""
        ((column, value),) = key.items()
        stored = self._record.where(kind, column, value, self._stored_head)
        return [*stored, *self._drafted_by(kind, column).get(value, ())] if kind in self._drafted else stored

    def read_ahead(self, kind: type[rows.Row], /, **keys: Iterable[Hashable]) -> None:
        """Reads in one query what `where` will be asked for, with each of several values in one column."""
        ((column, values),) = keys.items()
        self._record.read_ahead(kind, column, values)

    def extended(self, added: Iterable[rows.Row], entries: Sequence[rows.Entry] = ()) -> Self:
        """Makes a view that also has these rows and entries, which are not stored."""
        by_kind = grouped(added, "__class__")
        later = self._with(self._stored_head, by_kind.keys())
        later._drafted = {
            **self._drafted,
            **{kind: (*self._drafted.get(kind, ()), *new) for kind, new in by_kind.items()},
        }
        later._drafted_entries = (*self._drafted_entries, *entries)
        later._drafted_indexes = {
            key: index for key, index in self._drafted_indexes.items() if key[0] not in by_kind
        }
        return later

    def as_of(self, seq: int) -> Self:
        """Gives the view as it stood when entry `seq` was the latest."""
        if seq >= self.head:
            return self
        earlier = type(self)(self._record, min(seq, self._stored_head))
        drafted = [row for table in self._drafted.values() for row in table if row.entry <= seq]
        entries = [entry for entry in self._drafted_entries if entry.seq <= seq]
        if drafted or entries:
            earlier = earlier.extended(drafted, entries)
        earlier._later = self.latest
        return earlier

    def caught_up(self) -> Self | None:
        """Gives the view of the store as it now stands, or None if it has been restored from a copy."""
        if not self._record.catch_up():
            return None
        if (head := self._record.head) == self._stored_head:
            return self
        return self._with(head, self._record.kinds_added_after(self._stored_head))

    def _with(self, stored_head: int, changed: Iterable[type[rows.Row]]) -> Self:
        """Starts a view that shares with this one whatever is derived from the tables that are the same."""
        other, kinds = type(self)(self._record, stored_head), set(changed)
        other._derived |= {
            method: kept for method, kept in self._derived.copy().items() if not _SOURCES[method] & kinds
        }
        return other

    def _drafted_by(self, kind: type[R], column: str) -> Mapping[Any, Sequence[R]]:
        if (kind, column) not in self._drafted_indexes:
            self._drafted_indexes[kind, column] = grouped(self._drafted.get(kind, ()), column)
        return self._drafted_indexes[kind, column]


class Lookup(Mapping[str, V]):
    """A mapping that finds a value when asked for it, and its keys only if they are gone through.

    `find` gives None for a name that is not there, and `names` may include such names, and repeat some.
    `count` and `has` are for where there is a quicker way than through those two.
    """

    def __init__(
        self,
        find: Callable[[str], V | None],
        names: Callable[[], Iterable[str]],
        count: Callable[[], int] | None = None,
        has: Callable[[str], bool] | None = None,
    ) -> None:
        self._find, self._names, self._count, self._has = find, names, count, has

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and (self._has(name) if self._has else self._find(name) is not None)

    def __getitem__(self, name: str) -> V:
        if not isinstance(name, str) or (self._has and not self._has(name)):
            raise KeyError(name)
        if (found := self._find(name)) is None:
            raise KeyError(name)
        return found

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return self._count() if self._count else len(self._keys)

    @cached_property
    def _keys(self) -> list[str]:
        return [name for name in dict.fromkeys(self._names()) if name in self]
