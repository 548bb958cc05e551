"""Reports progress and recorded verdicts. Nothing here takes a look."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from evalledger import tries
from evalledger.errors import NotFoundError
from evalledger.hypotheses import dependence, evidence, looks, stored_looks
from evalledger.hypotheses.evidence import Evidence, Progress
from evalledger.hypotheses.layout import sizes_of
from evalledger.hypotheses.methods import method_for
from evalledger.hypotheses.review import reviewed
from evalledger.hypotheses.verdict import CandidateVerdict, Needed, Statuses, Verdict
from evalledger.model import masks, rows
from evalledger.model.masks import Mask
from evalledger.model.notices import Notice
from evalledger.runs import predating
from evalledger.store import Snapshot
from evalledger.tries import standing


def statuses(snapshot: Snapshot, name: str | None) -> Statuses:
    """Returns where the named hypothesis stands, or where they all do.

    The list of them all shows no notices, and so spares the work of reviewing each old verdict.
    """
    catalog = snapshot.catalog
    if name is not None:
        return Statuses((verdict(snapshot, catalog.hypothesis(name)),))
    return Statuses(tuple(verdict(snapshot, each, review=False) for each in catalog.hypotheses.values()))


def verdict(
    snapshot: Snapshot,
    hypothesis: rows.Hypothesis,
    *,
    review: bool = True,
) -> Verdict:
    """Returns where a hypothesis stands."""
    catalog, plan = snapshot.catalog, hypothesis.plan
    method = method_for(plan)
    state, entry = standing.standing(catalog, hypothesis), catalog.entry(hypothesis.entry)
    waiting = {each.candidate: each for each in evidence.gather(snapshot, hypothesis, state.pending)}
    sizes = sizes_of(catalog, hypothesis)
    return Verdict(
        hypothesis=hypothesis.name,
        hash=hypothesis.hash,
        state=state.state,
        plan=plan,
        author=entry.author,
        registered_at=entry.at,
        family_size=standing.family_size(catalog, hypothesis, state),
        looks=sizes,
        boundaries=method.boundaries(plan, sizes, plan.alpha / hypothesis.family_size),
        mde=hypothesis.mde,
        other_tries=tries.in_other_experiments(catalog, hypothesis, state.counted_at or catalog.head),
        empty_slots=state.slots.empty,
        withdrawn=state.withdrawal.reason if state.withdrawal else None,
        results=tuple(
            _with_progress(on_record(snapshot, hypothesis, name, candidacy, review=review), waiting.get(name))
            for name, candidacy in state.candidates.items()
        ),
    )


def needed(snapshot: Snapshot, name: str, variant: str | None) -> Needed:
    """Lists the questions that the next look waits for, from one variant or from any."""
    catalog = snapshot.catalog
    hypothesis = catalog.hypothesis(name)
    state, plan = standing.standing(catalog, hypothesis), hypothesis.plan
    variant = variant and catalog.canonical(variant)
    known, waiting = [catalog.canonical(plan.baseline), *state.candidates], state.pending
    if state.slots.empty and not state.ended:
        # Whoever takes an empty slot will need everything, so its pattern stands in for it.
        patterns = [each for each in plan.candidates if each not in plan.named]
        waiting.append(variant if variant and variant not in known else [*patterns, "*"][0])
    if variant and variant not in (*known, *waiting):
        raise NotFoundError.among(f"variant in {name!r} called", variant, known)
    lacking: dict[str, Mask] = defaultdict(int)
    errors: dict[str, Mask] = defaultdict(int)
    unread: list[Notice] = []
    for gathered in evidence.gather(snapshot, hypothesis, waiting):
        unread = gathered.unread_baseline()
        horizon = gathered.layout.prefix(looks.next_size(gathered))
        for side in (side for side in gathered.progress if variant in (None, side.variant)):
            lacking[side.variant] |= horizon & ~side.complete
            errors[side.variant] |= horizon & _with_errors(side)

    draw, questions = catalog.draw(name), snapshot.questions(plan.set)
    ordinals = np.array(draw.ordinals, dtype=np.intp)

    def ids(mask: Mask) -> tuple[str, ...]:
        return questions.named(ordinals[masks.holds(mask, ordinals)])

    return Needed(
        hypothesis=name,
        questions=ids(masks.union(lacking.values())),
        variants={key: ids(mask) for key, mask in lacking.items()},
        errors={key: ids(mask) for key, mask in errors.items() if mask},
        undrawn=0 if draw.looks or state.ended else plan.n - len(draw.ordinals),
        state=state.state,
        notices=tuple(unread),
    )


def _with_errors(side: Progress) -> Mask:
    return masks.of([question for question, _ in side.errors])


def on_record(
    snapshot: Snapshot,
    hypothesis: rows.Hypothesis,
    name: str,
    candidacy: standing.Candidacy,
    *,
    review: bool = True,
) -> CandidateVerdict:
    """Returns a candidate's latest look under its present outcome, or no figures if it has had none."""
    catalog = snapshot.catalog
    if not candidacy.looks:
        drawn = catalog.draw(hypothesis.name).questions
        stale = tries.stale(snapshot, hypothesis, name, among=drawn).bit_count()
        return CandidateVerdict(
            candidate=name, outcome=candidacy.outcome, fresh_questions=not stale, stale_questions=stale
        )
    look = candidacy.looks[-1]
    recorded = stored_looks.latest_result(candidacy.looks)
    result = replace(
        recorded,
        outcome=candidacy.outcome,
        reason=candidacy.cause or recorded.reason,
        looked_at=catalog.entry(look.entry).at,
        complete=look.questions.bit_count(),
    )
    return reviewed(snapshot, hypothesis, look, result) if review else result


def _with_progress(result: CandidateVerdict, gathered: Evidence | None) -> CandidateVerdict:
    """Adds how far a pending candidate has come. The others have no evidence gathered."""
    if gathered is None:
        return result
    complete, blockers = gathered.complete.bit_count(), tuple(looks.blockers(gathered))
    catalog, samples = gathered.snapshot.catalog, gathered.matched.candidate
    ages = predating.in_samples(catalog, gathered.hypothesis, gathered.candidate, samples)
    too_early = (warning for signs in ages for warning in signs.warnings())
    unclustered = dependence.late_clusters(
        gathered.snapshot.questions(gathered.layout.plan.set), gathered.layout
    )
    retries = gathered.retries_so_far
    return replace(
        result,
        n=result.n if result.looked_at else complete,
        complete=complete,
        candidate_complete=gathered.progress[1].complete.bit_count(),
        next_look=looks.next_size(gathered),
        ready=looks.is_due(gathered),
        baseline_retried=retries[0],
        retried=retries[1],
        errors=masks.union(map(_with_errors, gathered.progress)).bit_count(),
        blocked=bool(blockers),
        notices=(*result.notices, *blockers, *too_early, *unclustered, *gathered.unread_baseline()),
    )
