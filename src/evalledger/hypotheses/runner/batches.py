"""Works out which samples to ask for next, or whether it is time for a look."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from evalledger.errors import RefusedError
from evalledger.hypotheses import evidence, looks
from evalledger.hypotheses.evidence import Evidence, Progress, SampleKey
from evalledger.hypotheses.methods import method_for
from evalledger.hypotheses.runner.retries import Retries
from evalledger.hypotheses.runner.workers import Reach
from evalledger.model import masks, rows
from evalledger.model.plan import Plan
from evalledger.store import Snapshot
from evalledger.tries.standing import standing


@dataclass(frozen=True)
class Batch:
    """The samples to ask of one variant next. Some may be under way already."""

    variant: str
    column: str
    """The variant's name for the plan's metric."""
    samples: Sequence[SampleKey]
    starts_candidate: bool
    """Whether the variant is a candidate that has no run on the set yet."""


@dataclass(frozen=True)
class Round:
    """What the loop does next: it takes a look if one is due, and otherwise asks for the batches."""

    batches: Sequence[Batch]
    """At most one for each variant, so that the variants advance together."""
    look_is_due: bool
    """Whether a look is due, with no error still to retry and no candidate still to start."""
    samples_left: int
    """How many samples are lacking if no look stops early."""


def next_round(
    snapshot: Snapshot, hypothesis: rows.Hypothesis, offered: Sequence[str], retries: Retries, reach: Reach
) -> Round:
    """Finds the first samples, in the order of the draw, that the next look lacks.

    Nothing past that look is asked for, since it may settle the claim. The `offered` variants take any
    empty slots, in order.
    """
    catalog, plan = snapshot.catalog, hypothesis.plan
    ids, state = snapshot.questions(plan.set).ids, standing(catalog, hypothesis)
    newcomers = [name for name in map(catalog.canonical, offered) if name not in state.candidates]
    joining = [] if state.ended else newcomers[: state.slots.empty]
    gathered = evidence.gather(snapshot, hypothesis, [*state.pending, *joining])
    to_retry: dict[str, list[SampleKey]] = defaultdict(list)
    missing: dict[str, list[SampleKey]] = defaultdict(list)
    columns, left = {}, {}
    for pair in gathered:
        _refuse_if_blocked(pair)
        in_reach = pair.layout.ordinals[: _questions_in_reach(pair, reach)]
        for side in pair.progress:
            to_retry[side.variant] += [
                (question, sample)
                for question, sample in side.errors
                if pair.layout.places(question) < len(in_reach)
                and retries.allowed(side.variant, ids[question], sample)
            ]
            incomplete = in_reach[~masks.holds(side.complete, in_reach)][: reach.at_once].tolist()
            missing[side.variant] += itertools.islice(_missing(side, incomplete, plan.samples), reach.at_once)
            columns[side.variant] = column_of(side, plan)
            questions_left = len(pair.layout.ordinals) - side.complete.bit_count()
            left[side.variant] = questions_left * plan.samples - len(side.partial)
    has_data, baseline = any(map(looks.is_due, gathered)), catalog.canonical(plan.baseline)
    retrying, batches = any(to_retry.values()), []
    for variant, column in columns.items():
        starts = variant != baseline and not catalog.runs_of(plan.set, variant)
        # New samples would bring new errors, and a look that waits for retries might then wait for ever.
        new = missing[variant] if starts or not (has_data and retrying) else []
        if samples := list(dict.fromkeys([*to_retry[variant], *new]))[: reach.at_once]:
            batches.append(Batch(variant, column, samples, starts))
    must_wait = retrying or any(batch.starts_candidate for batch in batches)
    return Round(batches, look_is_due=has_data and not must_wait, samples_left=sum(left.values()))


def column_of(side: Progress, plan: Plan) -> str:
    """Gives the name under which a variant's answers are logged."""
    return side.column or plan.metric.name


def _questions_in_reach(pair: Evidence, reach: Reach) -> int:
    """Says how far into the draw to ask: to the next look, or a little ahead if one may come anywhere."""
    plan, layout, size = pair.hypothesis.plan, pair.layout, looks.next_size(pair)
    looks_between_sizes = method_for(plan).due_size(layout, 0, layout.sizes[0] - 1) is not None
    return min(size, pair.prefix + math.ceil(reach.ahead / plan.samples)) if looks_between_sizes else size


def _missing(side: Progress, questions: Sequence[int], k: int) -> Iterator[SampleKey]:
    """Yields the samples that would bring each question up to `k`, under the lowest numbers that are free.

    The number of a sample that was set aside is not free: a scorer that seeds or caches by it would give the
    old answer again.
    """
    logged, taken = Counter(question for question, _ in side.partial), {*side.partial, *side.set_aside}
    for question in questions:
        keys = zip(itertools.repeat(question), itertools.count())
        yield from itertools.islice((key for key in keys if key not in taken), max(0, k - logged[question]))


def _refuse_if_blocked(pair: Evidence) -> None:
    """Refuses to pay for samples that no look could read."""
    if blocker := next(looks.blockers(pair), None):
        raise RefusedError.from_notice(replace(blocker, kind="refusal"))
