"""Finds and names tournaments. A tournament has no row of its own: its runs name it in their settings."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence

from evalledger.model.battles import METRIC, TOURNAMENT
from evalledger.store import Catalog, Draft, RunState, search


def in_set(draft: Draft, set: str) -> Mapping[str, Sequence[RunState]]:
    """Groups a set's runs of battles, voided ones too, by the name of their tournament."""
    tournaments = defaultdict(list)
    for run in _runs_of_battles(draft, set):
        tournaments[run.row.settings[TOURNAMENT]].append(run)
    return dict(tournaments)


def runs_of(draft: Draft, name: str) -> list[RunState]:
    """Lists the runs of the tournament with this name. There are none if no tournament has it."""
    return [run for run in _runs_of_battles(draft) if run.row.settings[TOURNAMENT] == name]


def next_name(draft: Draft) -> str:
    """Makes a name of the form `battles-2` that no tournament has."""
    taken = {run.row.settings[TOURNAMENT] for run in _runs_of_battles(draft)}
    numbered = (f"battles-{number}" for number in itertools.count(1))
    return next(name for name in numbered if name not in taken)


def next_run_name(catalog: Catalog, tournament: str, variant: str) -> str:
    """Makes a name of the form `tournament/variant` that no run has, with a number after it if need be."""
    plain = f"{tournament}/{variant}"
    names = itertools.chain([plain], (f"{plain}/{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in catalog.runs)


def next_battle_number(draft: Draft) -> int:
    """Counts the battles ever logged. They are numbered from 0 across the store, and each is two samples."""
    halves = (
        batch.samples
        for run in _runs_of_battles(draft)
        for batch in run.in_every_set
        if batch.metrics.get(METRIC, {}).get("kind") == "battle" and batch.copy_of is None
    )
    return sum(halves) // 2


def _runs_of_battles(draft: Draft, set: str | None = None) -> list[RunState]:
    return [run for run in search.runs_with_vectors(draft, set) if run.of_battles]
