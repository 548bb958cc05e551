"""What `log` does for a plan that waits for its baseline to be run again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evalledger.model import masks, rows
from evalledger.model.logs import RunLog
from evalledger.model.masks import Mask
from evalledger.model.notices import Notice, warning
from evalledger.model.samples import Content
from evalledger.model.text import plural
from evalledger.runs.importing.source_files import came_from, rewritten_at
from evalledger.runs.options import LogOptions
from evalledger.runs.sameness.overlap import Overlap
from evalledger.runs.sameness.reruns import NAMED, REWRITTEN_AT, Origin, repeated_questions
from evalledger.store import Catalog, RunState, dating
from evalledger.tries.standing import standing


def without_coincidences(
    catalog: Catalog, log: RunLog, content: Content, overlaps: list[Overlap]
) -> list[Overlap]:
    """Leaves out the runs from before a plan whose results a re-run of its baseline only happens to share."""
    if not overlaps or not (hypothesis := _waiting(catalog, overlaps[0].run.set, overlaps[0].run.variant)):
        return overlaps
    earlier = [each for each in overlaps if each.run.row.entry < hypothesis.entry]
    origin = Origin(log.source, log.started_at, log.settings)
    if repeated_questions(content, origin, earlier, hypothesis.plan.n):
        return overlaps
    return [each for each in overlaps if each not in earlier]


def with_rerun_noted(
    catalog: Catalog, log: RunLog, set: str, variant: str, options: LogOptions, *, several: bool
) -> RunLog:
    """Records what suggests that a log without a clock of its own is a new run of the baseline.

    That is a --run, or its having replaced a file of the earlier answers. Without a --run the log must be all
    that its file holds, since a table of several variants is also rewritten to add to another.
    """
    if log.started_at or log.source == dating.LIVE or not (hypothesis := _waiting(catalog, set, variant)):
        return log
    if options.run:
        log = replace(log, settings={**log.settings, NAMED: "true"})
    elif several or options.where:
        return log
    runs = [run for run in catalog.runs_of(set, variant, voided=True) if came_from(run, log.source)]
    if not any(run.row.entry < hypothesis.entry for run in runs):
        return log
    if not (written := rewritten_at(catalog, runs, log)):
        return log
    return replace(log, settings={**log.settings, REWRITTEN_AT: written.isoformat(timespec="seconds")})


def repeat_warnings(catalog: Catalog, runs: Sequence[RunState]) -> Iterator[Notice]:
    """Warns if a log was found to repeat these runs, and a plan waits for newer answers than any of them."""
    hypothesis = _waiting(catalog, runs[0].set, runs[0].variant) if runs else None
    if hypothesis and all(run.row.entry < hypothesis.entry for run in runs):
        questions = masks.union(run.questions for run in runs) & catalog.draw(hypothesis.name).questions
        if questions:
            yield not_fresh(hypothesis, questions)


def not_fresh(hypothesis: rows.Hypothesis, questions: Mask) -> Notice:
    """Says that what was logged for the baseline on these questions will not be read."""
    return warning(
        "baseline-answers-not-fresh",
        "Hypothesis {hypothesis!r} does not read what was logged for {baseline!r} on {questions}: it was"
        " begun before the plan, came from a cache, or repeats earlier results.",
        "Run the baseline again, with no cache. If a new run gives the same results, log it from a new file"
        " with a new {--run NAME}, which states that it is a re-run. If its time stamp has no zone, log it"
        " again with {--timezone ZONE}.",
        hypothesis=hypothesis.name,
        baseline=hypothesis.plan.baseline,
        questions=plural(questions.bit_count(), "question"),
    )


def _waiting(catalog: Catalog, set: str, variant: str) -> rows.Hypothesis | None:
    """Finds the latest open hypothesis that wants fresh answers from this variant, as its baseline."""
    wanting = (
        hypothesis
        for hypothesis in reversed(catalog.hypotheses_on(set))
        if hypothesis.plan.fresh_baseline
        and catalog.canonical(hypothesis.plan.baseline) == catalog.canonical(variant)
        and not standing(catalog, hypothesis).ended
    )
    return next(wanting, None)
