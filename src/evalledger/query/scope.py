"""The part of a store that a query or an export covers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evalledger.model import rows
from evalledger.model.caching import cached_property
from evalledger.model.masks import Mask
from evalledger.store import RunState, Snapshot, hiding


@dataclass(frozen=True)
class Scope:
    """One question set of a store, or all of them, as they stood at one moment."""

    snapshot: Snapshot
    only: str | None

    @classmethod
    def of(cls, snapshot: Snapshot, set: str | None) -> "Scope":
        """Covers the named set, or every set if none is named."""
        return cls(snapshot, None if set is None else snapshot.catalog.choose_set(set))

    def and_the_others(self) -> Iterator["Scope"]:
        """Yields this scope, and then every other that a query of the same snapshot could have."""
        yield self
        every = Scope(self.snapshot, None)
        if self.only is not None:
            yield every
        yield from (Scope(self.snapshot, set) for set in every.sets if set != self.only)

    def covers(self, set: str) -> bool:
        return self.only in (None, set)

    @cached_property
    def sets(self) -> Sequence[str]:
        return list(self.snapshot.catalog.sets) if self.only is None else [self.only]

    @cached_property
    def runs(self) -> Sequence[RunState]:
        """All the runs on these sets, including those that are hidden or voided."""
        catalog = self.snapshot.catalog
        return list(catalog.runs.values()) if self.only is None else catalog.runs_in(self.only)

    @cached_property
    def shown(self) -> dict[RunState, Mask]:
        """The runs that have rows in the views of scores, each with its visible questions."""
        catalog = self.snapshot.catalog
        catalog.read_ahead(rows.Hide, set=self.sets)
        catalog.read_ahead(rows.Hide, copy=(run.name for run in self.runs))
        shown = {run: hiding.shown(catalog, run) for run in self.runs if not run.void}
        return {run: questions for run, questions in shown.items() if questions}
