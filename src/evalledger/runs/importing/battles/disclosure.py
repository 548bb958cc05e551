"""Refuses to log a file of battles again in a way that would show its hidden outcomes.

Battles are hidden by set and question. So the same file would be visible in another set, or if another
column were read as its question ids.
"""

from collections.abc import Sequence

import numpy as np

from evalledger.errors import HiddenError
from evalledger.model import masks
from evalledger.model.battles import BattleLog
from evalledger.model.text import all_of
from evalledger.runs.importing.battles import prompts, tournaments
from evalledger.runs.importing.battles.tournament_matching import IncomingBattles
from evalledger.runs.importing.source_files import came_from
from evalledger.store import RunState, hiding, search


def refuse_hidden_file(incoming: IncomingBattles, as_read: BattleLog) -> None:
    """Refuses a log that would show battles from the same file. `as_read` is the log with the file's own ids.

    With --run the user says that these are other battles. A dry run shows no outcome, and could otherwise use
    this refusal to test guesses at hidden ones.
    """
    catalog, source = incoming.draft.catalog, as_read.source
    if incoming.options.dry_run or incoming.options.run:
        return
    for set in search.sets_with_hides(incoming.draft):
        for runs in tournaments.in_set(incoming.draft, set).values():
            causes = hiding.causes(catalog, *(run for run in runs if came_from(run, source)))
            if causes and _would_show(incoming, runs, as_read):
                raise HiddenError.of(
                    "hidden-battles-repeated",
                    "{source} has been logged in {set!r}, where {hidden_by} hides some of its battles.",
                    "Log it with the same {--set} and {--column} as then. If these are others with the same"
                    " results, give them a {--run} of their own.",
                    source=source,
                    set=set,
                    hidden_by=all_of(causes),
                )


def _would_show(incoming: IncomingBattles, runs: Sequence[RunState], as_read: BattleLog) -> bool:
    """Whether the log has a tournament's battles, and would put some where they are not hidden."""
    draft, hidden_set = incoming.draft, runs[0].set
    same_set = hidden_set == incoming.set
    log = incoming.log if same_set else prompts.with_ids_of_set(draft, hidden_set, as_read)
    known = draft.questions(hidden_set).ordinals
    ordinals = [known.get(question.id, len(known)) for question in log.questions] or [len(known)]
    if same_set:
        # A log that still has every hidden question will be hidden on them as before.
        avoids_hidden_questions = log.questions and any(
            hiding.hidden(draft.catalog, run) & ~masks.of(ordinals) for run in runs
        )
        return bool(avoids_hidden_questions) and incoming.has_same_rows(runs)
    battles = log.battles.copy()
    battles["question"] = np.array(ordinals)[battles["question"]]
    shared = incoming.overlap(runs, battles)
    return (shared.repeats_a_batch and not shared.conflict) or incoming.has_same_rows(runs)
