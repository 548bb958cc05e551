"""Finds the questions of one set in another, which numbers them differently."""

from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from evalledger.model import masks, rows
from evalledger.model.masks import Mask
from evalledger.store import schema
from evalledger.store.snapshot import Snapshot

_SETS_QUICKER_TO_READ = 3


class Counterparts:
    """For some or all of a set's questions, the same questions in another set.

    A question is known by its id, unless the sets give that id different contents, and else by its content.
    With `reworded`, one that is still not found is known by its id after all. With `by_content_alone` an
    id proves nothing, as between sets that may be unrelated, and the content must be distinctive in both.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        set: str,
        other_set: str,
        among: Mask = masks.EVERY,
        *,
        reworded: bool = False,
        by_content_alone: bool = False,
    ) -> None:
        here, there = snapshot.questions(set), snapshot.questions(other_set)
        self.ordinals: NDArray[np.intp] = np.arange(len(here.ids))
        """By a question's ordinal, its ordinal in the other set, or -1."""
        if set == other_set:
            return
        wanted = self.ordinals[masks.holds(among, self.ordinals)].tolist()
        if by_content_alone:
            shared = here.distinctive & there.distinctive
            wanted = [ordinal for ordinal in wanted if here.hashes[ordinal] in shared]
        self.ordinals[:] = -1
        by_id_alone = {}
        for ordinal in wanted:
            content, namesake = here.hashes[ordinal], there.ordinals.get(here.ids[ordinal])
            agreeing = (content,) if by_content_alone else (None, content)
            if namesake is not None and (content is None or there.hashes[namesake] in agreeing):
                self.ordinals[ordinal] = namesake
            elif content in there.by_content:
                self.ordinals[ordinal] = there.by_content[content]
            elif reworded and namesake is not None:
                by_id_alone[namesake] = ordinal
        for namesake in by_id_alone.keys() - self.ordinals.tolist() if by_id_alone else ():
            self.ordinals[by_id_alone[namesake]] = namesake

    def there(self, questions: Mask) -> Mask:
        """Gives the other set's mask for these questions."""
        found = self.ordinals[masks.members(questions)]
        return masks.of(found[found >= 0])

    def here(self, questions: Mask) -> Mask:
        """Gives this set's mask for these questions of the other set."""
        return masks.of(np.flatnonzero((self.ordinals >= 0) & masks.holds(questions, self.ordinals.clip(0))))


def wider_sets(snapshot: Snapshot, set: str, variant: str) -> list[str]:
    """Names at least those of a variant's other sets that have some of this set's questions, and more.

    A baseline may have run on a thousand sets, so the database rules out the rest without their being read.
    """
    catalog = snapshot.catalog
    others = {label.set for label in catalog.where(rows.Label, variant=variant)} - {set}
    # The database does not have a draft's questions.
    if len(others) > _SETS_QUICKER_TO_READ and not snapshot.new_questions["set"]:
        # A question that only voided runs have answered is stored with the set, but is not one of its own.
        has_all_stored = catalog.sets.get(set, 0).bit_count() == len(snapshot.questions(set).ids)
        key = "overlaps", set, frozenset(others)
        overlaps = snapshot.search_questions(key, _overlaps(set, variant, catalog.head))
        others -= {name for name, shares, adds in overlaps if not shares or (has_all_stored and not adds)}
    return sorted(others)


def _overlaps(set: str, variant: str, upto: int) -> sa.Select[Any]:
    """Asks of each of the variant's sets whether, in any versions, it shares a question and adds one."""
    table, changes, labels = schema.questions.c, schema.question_sets.c, schema.TABLES[rows.Label].c

    def questions_in(sets: list[str] | sa.Select[str]) -> sa.Subquery:
        entries = sa.select(changes.entry).where(changes.name.in_(sets), changes.entry <= upto)
        described = sa.select(table.set, table.id, table.content_hash)
        return described.where(table.entry.in_(entries), table.set.in_(sets)).subquery()

    ours, theirs = questions_in([set]), questions_in(sa.select(labels.set).where(labels.variant == variant))
    # The table has no index of ids. DISTINCT makes SQLite keep these rows apart, and build one.
    namesakes = sa.select(ours.c.id, ours.c.content_hash).distinct().subquery()
    differs = namesakes.c.id.is_(None) | (namesakes.c.content_hash != theirs.c.content_hash)
    has_our_content = theirs.c.content_hash.in_(sa.select(ours.c.content_hash))
    shares = sa.func.max(sa.case((has_our_content, 1), (differs, 0), else_=1))
    adds = sa.func.max(sa.case((differs, 1), else_=0))
    joined = theirs.outerjoin(namesakes, namesakes.c.id == theirs.c.id)
    columns: list[sa.ColumnElement[Any]] = [theirs.c.set, shares, adds]
    return sa.select(*columns).select_from(joined).group_by(theirs.c.set)
