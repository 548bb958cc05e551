"""Keeps hidden answers hidden, under whatever names they are logged again.

Nothing tells a copy from an honest run with the same results, such as that of a harmless change at
temperature 0. Showing a copy would give the hidden scores away, and refusing an honest run would block it. So
either is stored, and hidden for as long as the answers that it repeats. That says only that the two agree.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from evalledger.model import rows
from evalledger.model.logs import RunLog
from evalledger.model.masks import Mask
from evalledger.model.notices import Notice, warning
from evalledger.model.text import all_of
from evalledger.runs.importing.copy_matching import Match, NewBatch
from evalledger.runs.sameness.overlap import StoredBatches
from evalledger.runs.sameness.resemblance import StoredAnswers
from evalledger.store import Catalog, Draft, RunState, hiding, search


def hide(draft: Draft, added: Sequence[tuple[rows.Batch, RunLog]], *, dry_run: bool) -> list[Notice]:
    """Hides whatever the `added` batches would show of hidden answers, and warns of it."""
    catalog = draft.catalog
    hides: list[rows.Hide] = []
    notices = []
    for batch, match in _matches(draft, added, dry_run=dry_run):
        hides += match.hides
        notices.append(
            warning(
                "hidden-as-copy",
                "{source} may hold answers of {variant!r} that {hidden_by} hides, so they are hidden in run"
                " {run!r} too.",
                "If it was logged by mistake, {evalledger void} the run. Otherwise nothing is needed: it will"
                " be shown when they are.",
                source=batch.source,
                variant=match.originals[0].variant,
                hidden_by=all_of(hiding.causes(catalog, *match.originals)),
                run=batch.run,
            )
        )
    if hides:
        draft.add(*hides)
    return notices


def _matches(
    draft: Draft, added: Sequence[tuple[rows.Batch, RunLog]], *, dry_run: bool
) -> Iterator[tuple[rows.Batch, Match]]:
    """Compares each batch with each hidden variant, whose samples are read at most once."""
    catalog = draft.catalog
    for set in search.sets_with_hides(draft):
        exposed = [new for batch, log in added if (new := NewBatch(draft, batch, log, set)).is_exposed]
        for hidden in _hidden_by_variant(catalog, set) if exposed else ():
            # The batches of one draft are all of files, or all of one run writer.
            answers = StoredAnswers(StoredBatches(draft), exposed[0].compared_on(hidden))
            for new in exposed:
                if match := new.match(answers, dry_run=dry_run):
                    yield new.batch, match


def _hidden_by_variant(catalog: Catalog, set: str) -> Iterator[dict[RunState, Mask]]:
    """Yields each variant's hidden runs with their hidden questions, leaving aside those of copies."""
    by_variant = defaultdict[str, dict[RunState, Mask]](dict)
    for run, mask in hiding.hidden_runs(catalog, set).items():
        by_variant[run.variant][run] = mask
    yield from by_variant.values()
