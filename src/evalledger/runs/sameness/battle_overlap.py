"""Finds which of a log's battles are already on record. Hidden ones are treated as in `overlap`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from evalledger.model import battles, masks
from evalledger.model.battles import Battles
from evalledger.runs.importing.source_files import batches_from
from evalledger.runs.sameness.overlap import StoredBatches, packed, question_keys
from evalledger.store import RunState, Snapshot, hiding


@dataclass(frozen=True, eq=False)
class BattleOverlap:
    """What a log of battles and a tournament have in common."""

    known: NDArray[np.bool_]
    """Whether the tournament has each of the log's battles, with the same outcome."""
    shares_votes: bool
    """Whether the log has some vote that is on record and not voided, whatever its outcome."""
    conflict: bool
    """Whether some vote has another outcome on record, or a hidden one that may not be compared."""
    repeats_a_batch: bool
    """Whether the log has all the votes that some one command logged."""
    includes_voided: bool
    """Whether some of the known battles are only in voided runs."""


def battle_overlap(
    snapshot: Snapshot,
    runs: Sequence[RunState],
    incoming: Battles,
    contestants: Sequence[str],
    *,
    by_question: bool,
    any_version: bool,
    dry_run: bool,
) -> BattleOverlap:
    """Compares a log's battles with a tournament's, vote by vote.

    A vote is known by its two contestants, its number and, if `by_question`, its question. A battle is hidden
    or voided if either contestant's half of it is.
    """
    old = battles.joined([StoredBatches(snapshot).samples(run.batches, battles.METRIC) for run in runs])
    hidden, void = np.zeros((2, len(old)), dtype=bool)
    for index, run in enumerate(runs):
        if (hidden_questions := hiding.hidden(snapshot.catalog, run)) or run.void:
            fought = (old["left"] == index) | (old["right"] == index)
            hidden[fought] |= masks.holds(hidden_questions, old["question"][fought])
            void[fought] |= bool(run.void)
    numbers = {name: number for number, name in enumerate([*contestants, *(run.variant for run in runs)])}

    def vote_keys(some: Battles, names: Sequence[str]) -> NDArray[np.void]:
        numbered = np.array([numbers[name] for name in names])
        pair = numbered[some["left"]] << 32 | numbered[some["right"]]
        return packed(question_keys(some, any_version) * by_question, pair, some["vote"])

    both = np.concatenate([vote_keys(old, [run.variant for run in runs]), vote_keys(incoming, contestants)])
    old_votes, new_votes = np.split(np.unique(both, return_inverse=True)[1], [len(old)])
    outcomes, outcome = np.unique(np.concatenate([old["outcome"], incoming["outcome"]]), return_inverse=True)
    old_results = old_votes * len(outcomes) + outcome[: len(old)]
    new_results = new_votes * len(outcomes) + outcome[len(old) :]
    # One command's battles lie in a batch for each contestant, so its ledger entry stands for the batch.
    batch_numbers, places = np.unique(old["batch"], return_inverse=True)
    entry_of = {batch.number: batch.entry for run in runs for batch in run.batches}
    entries = np.array([entry_of[number] for number in batch_numbers.tolist()], np.intp)[places]
    in_log = np.isin(old_votes, new_votes)
    may_not_compare = in_log & hidden & (np.isin(entries, entries[~in_log]) | dry_run)

    def among(subset: NDArray[np.bool_], *, includes_voided: bool) -> BattleOverlap:
        known, on_record = np.isin(new_results, old_results[subset]), np.isin(new_votes, old_votes[subset])
        conflict = bool(np.any(on_record & ~known) or np.any(may_not_compare & subset))
        repeats_a_batch = bool(np.setdiff1d(entries[subset], entries[subset & ~in_log]).size)
        return BattleOverlap(known, bool(np.any(in_log & ~void)), conflict, repeats_a_batch, includes_voided)

    live = among(~void, includes_voided=False)
    if live.known.all() or not void.any():
        return live
    # Voided battles count as known, so that logging the file again does not bring them back. A log that
    # corrects some of them is their replacement, and then none counts as known.
    everything = among(np.ones_like(void), includes_voided=True)
    if everything.conflict or not np.any(everything.known & ~live.known):
        return live
    return replace(everything, repeats_a_batch=everything.repeats_a_batch or live.repeats_a_batch)


def same_rows(
    snapshot: Snapshot, runs: Sequence[RunState], incoming: Battles, contestants: Sequence[str], source: str
) -> bool:
    """Whether the log begins or ends with all the battles that the runs have from its file, in their order.

    Only contestants and outcomes are compared, so this recognises a file read with other question ids.
    """
    halves = [StoredBatches(snapshot).samples(batches_from([run], source), battles.METRIC) for run in runs]
    old = battles.joined(halves)
    old_names, new_names = np.array([run.variant for run in runs]), np.array(contestants)
    return 0 < len(old) <= len(incoming) and any(
        np.array_equal(old["outcome"], new["outcome"])
        and all(np.array_equal(old_names[old[side]], new_names[new[side]]) for side in ("left", "right"))
        for new in (incoming[: len(old)], incoming[-len(old) :])
    )
