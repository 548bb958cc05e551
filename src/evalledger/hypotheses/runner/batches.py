"""Works out which samples to ask for next, or whether it is time for a look."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from evalledger.errors import RefusedError
from evalledger.hypotheses import evidence, looks
from evalledger.hypotheses.evidence import Evidence, Progress, SampleKey
from evalledger.hypotheses.runner.retries import Retries
from evalledger.model import masks, rows
from evalledger.store import Snapshot
from evalledger.tries.standing import standing


@dataclass(frozen=True)
class Batch:
    """The samples to ask of one variant in one call of the scorer."""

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


def next_round(
    snapshot: Snapshot, hypothesis: rows.Hypothesis, offered: Sequence[str], retries: Retries, batch_size: int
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
    to_ask: dict[str, dict[SampleKey, None]] = defaultdict(dict)
    columns, retrying = {}, False
    for pair in gathered:
        _refuse_if_blocked(pair)
        in_next_look = pair.layout.ordinals[: looks.next_size(pair)]
        for side in pair.progress:
            to_retry = [
                (question, sample)
                for question, sample in side.errors
                if pair.layout.places(question) < len(in_next_look)
                and retries.allowed(side.variant, ids[question], sample)
            ]
            retrying |= bool(to_retry)
            incomplete = in_next_look[~masks.holds(side.complete, in_next_look)][:batch_size].tolist()
            missing = itertools.islice(_missing(side, incomplete, plan.samples), batch_size)
            to_ask[side.variant] |= dict.fromkeys([*to_retry, *missing])
            columns[side.variant] = side.column or plan.metric.name
    baseline = catalog.canonical(plan.baseline)
    batches = [
        Batch(
            variant=variant,
            column=columns[variant],
            samples=list(samples)[:batch_size],
            starts_candidate=variant != baseline and not catalog.runs_of(plan.set, variant),
        )
        for variant, samples in to_ask.items()
        if samples
    ]
    must_wait = retrying or any(batch.starts_candidate for batch in batches)
    return Round(batches, look_is_due=not must_wait and any(map(looks.is_due, gathered)))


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
