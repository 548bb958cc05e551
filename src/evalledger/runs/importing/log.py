"""Carries out `log`: reads the sources, and stores their logs in one ledger entry."""

from collections.abc import Sequence

from evalledger import readers
from evalledger.model import rows
from evalledger.model.battles import BattleLog
from evalledger.model.logs import RunLog
from evalledger.runs.importing import copies, sources
from evalledger.runs.importing.importer import Importer
from evalledger.runs.importing.logged import Logged
from evalledger.runs.options import LogOptions
from evalledger.runs.workspace import Workspace
from evalledger.store import Draft, dating


@sources.collector_paused()
def log_sources(workspace: Workspace, given: Sequence[readers.Source], options: LogOptions) -> Logged:
    """Reads the sources, and stores them all in one ledger entry."""
    store = workspace.store
    how = options.for_readers(set=options.set, variant=options.variant)
    logs, git_commit = sources.read(given, how, store.snapshot(), options.hypothesis), sources.git_commit()

    def work(draft: Draft) -> Logged:
        return add(draft, logs, options, workspace, git_commit).result()

    return work(store.draft("log")) if options.dry_run else store.write("log", work)


def add(
    draft: Draft, logs: Sequence[RunLog], options: LogOptions, workspace: Workspace, git_commit: str | None
) -> Importer:
    """Adds logs to a draft, and brings the open hypotheses on their sets up to date."""
    several = len({(log.set, log.variant, *sorted(log.params.items())) for log in logs}) > 1
    importer = Importer(draft, options, workspace, git_commit, several)
    new_batches: list[tuple[rows.Batch, RunLog]] = []
    for log in logs:
        before = len(draft.drafted)
        if isinstance(log, BattleLog):
            importer.add_battles(log)
        else:
            importer.add_scores(log)
        added = map(draft.catalog.batch, list(draft.drafted)[before:])
        new_batches += [(batch, log) for batch in added if not dating.is_live(batch)]
    sets = dict.fromkeys(draft.catalog.runs[name].set for name, _ in importer.destinations)
    for set in sets:
        workspace.open_plans.update(draft, set)
    if new_batches:
        # Copies are sought last, since the original may have come in the same command.
        importer.notices += copies.hide(draft, new_batches, dry_run=options.dry_run)
        for set in sets:
            importer.notices += workspace.open_plans.unread_baselines(draft, set)
    return importer
