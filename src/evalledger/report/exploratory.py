"""Makes a report's exploratory comparison. It is recorded as a look, like that of `compare`.

Writing a report must never add a try, so any variant for which the look would count as one is left out.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from evalledger import tries
from evalledger.analyses.compare.analysis import Compare
from evalledger.analyses.compare.options import CompareOptions
from evalledger.analyses.compare.results import Comparison
from evalledger.analyses.looks import PendingLook
from evalledger.analyses.selection import Side
from evalledger.config import Config
from evalledger.errors import HiddenError, InputError, NotFoundError
from evalledger.model import masks, rows
from evalledger.model.masks import Mask
from evalledger.model.metrics import Metric
from evalledger.model.notices import Notice, note
from evalledger.model.text import listing
from evalledger.report.subject import Subject, metric_filter, options_for
from evalledger.store import Catalog, Draft

_Family = tuple[frozenset[str] | None, str | None, Mask]
"""The experiments (None for all), the baseline and the questions by which tries are counted."""


def compare_options(subject: Subject, metric: Metric, config: Config) -> CompareOptions:
    """Uses the settings of a hypothesis's plan or, in the report of a set, those of the configuration."""
    plan = subject.hypothesis.plan if subject.hypothesis else None
    settings = plan or config
    return CompareOptions(
        set=subject.set,
        experiment=subject.experiment,
        **vars(options_for(metric)),
        correction=config.correction,
        alpha=settings.alpha,
        power=settings.power,
        failures=settings.failures,
        clusters=plan.clusters if plan else True,
        changed=0,
    )


def compare(
    draft: Draft, subject: Subject, metric: Metric, config: Config
) -> tuple[Comparison | None, list[Notice]]:
    """Compares with the baseline every variant that can be shown, and gives notes on the rest."""
    baseline = subject.baseline
    candidates = list(dict.fromkeys(run.variant for run in subject.runs if not run.void))
    if baseline not in candidates or len(candidates) < 2:
        return None, []
    candidates.remove(baseline)
    notes = []
    has_metric = metric_filter(draft.catalog, subject, metric)
    if lacking := [name for name in candidates if not has_metric(draft.catalog.runs_of(subject.set, name))]:
        candidates = [name for name in candidates if name not in lacking]
        notes.append(
            note(
                "variants-without-metric-left-out",
                "Left out, having no {metric!r} that pairs: {variants}.",
                metric=metric.name,
                variants=listing(lacking),
            )
        )
    if counted := _would_count_again(draft, subject, metric, baseline, candidates):
        candidates = [] if baseline in counted else [name for name in candidates if name not in counted]
        notes.append(
            note(
                "look-would-add-a-try",
                "Left out, since a look at {metric!r} would count as one more try: {variants}.",
                "{evalledger compare --metric} takes that look.",
                metric=metric.label,
                variants=listing(counted),
            )
        )
    if not candidates:
        return None, notes
    analysis = Compare(compare_options(subject, metric, config), config)
    try:
        comparison = analysis.run(draft, [baseline, *candidates])
    except (HiddenError, InputError, NotFoundError) as error:
        failure = note(
            "no-comparison-shown", "No exploratory comparison is shown. {cause}", cause=error.notice.text
        )
        return None, [*notes, failure]
    ranked = sorted(comparison.results, key=lambda each: (each.gap is None, -metric.sign * (each.gap or 0)))
    return replace(comparison, results=tuple(ranked)), notes


def _would_count_again(
    draft: Draft, subject: Subject, metric: Metric, baseline: str, candidates: Sequence[str]
) -> list[str]:
    """Names the variants, the baseline included, that the comparison would give another try in any family."""
    before, set = draft.catalog, subject.set
    explored = [look for look in before.where(rows.Look, set=set) if look.hypothesis is None]
    # Only a second metric can cost a try, so only a variant that has had one is at risk.
    other_metric = [look for look in explored if (look.metric, look.details.judge) != (metric.label, None)]
    at_risk = {before.runs[name].variant for look in other_metric for name in look.runs}
    for each in before.hypotheses_on(set):
        if each.plan.metric.label != metric.label:
            at_risk.update(tries.slots(before, each).candidates)
    at_risk &= {baseline, *candidates}
    if not at_risk:
        return []
    after = before.extended(
        replace(_look(before, set, baseline, name, metric), entry=draft.entry.seq) for name in candidates
    )
    waiting = [name for name in before.variants_in(set) if name in at_risk]
    risen: list[str] = []
    for family in dict.fromkeys(_families(before, set, baseline, explored)):
        then, now = (
            Counter(each.variant for each in tries.beyond_candidacies(catalog, set, *family, of=waiting))
            for catalog in (before, after)
        )
        risen += now - then
        waiting = [name for name in waiting if now[name] <= then[name]]
    return risen


def _families(catalog: Catalog, set: str, baseline: str, explored: Sequence[rows.Look]) -> Iterator[_Family]:
    """Yields the family of each plan and each look, and this baseline's in each experiment and in all."""
    uses = [(run.experiment, baseline, masks.EVERY) for run in catalog.runs_in(set)]
    for hypothesis in catalog.hypotheses_on(set):
        plan, questions = hypothesis.plan, tries.questions_of(catalog, hypothesis)
        yield frozenset(tries.experiments_of(catalog, hypothesis)), plan.baseline, questions
        uses.append((plan.experiment, plan.baseline, questions))
    uses += [(look.experiment, look.baseline, look.questions) for look in explored]
    for experiment, against, questions in uses:
        for experiments in (frozenset([experiment]), None):
            yield experiments, against or None, questions
            yield experiments, against or None, masks.EVERY


def _look(catalog: Catalog, set: str, baseline: str, candidate: str, metric: Metric) -> rows.Look:
    """Makes a look that covers at least what a comparison of the two would."""
    sides = [Side(name, name, catalog.runs_of(set, name)) for name in (baseline, candidate)]
    look = PendingLook(sides=sides, metric=metric.label, questions=sides[1].questions)
    return look.row(sides[1].runs[0].experiment)
