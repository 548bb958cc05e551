"""The betting interval, which holds for any bounded scores at any number of looks."""

import math
from dataclasses import replace

from evalledger.hypotheses.methods.shared.claims import Criterion
from evalledger.hypotheses.methods.shared.inference import Inference, NoBounds, Stage
from evalledger.hypotheses.verdict import CandidateVerdict, Step
from evalledger.metrics.scores import Pairs
from evalledger.model.words import Interval
from evalledger.stats import sequential


def confidence_sequence(
    pairs: Pairs, criterion: Criterion, stage: Stage
) -> sequential.ConfidenceSequence | None:
    """Bets on the pairs in their order. It returns None without bounds or without pairs.

    The bets are fixed by the plan. A gate's are sized for its category's share of the draw.
    """
    if (bounds := stage.metric.bounds) is None or not len(pairs):
        return None
    plan, layout, gate = stage.plan, stage.layout, criterion.gate
    categories = layout.questions.categories
    share = categories.count(gate) / len(categories) if gate and plan.order == "random" else 1.0
    return sequential.confidence_sequence(
        pairs.baseline.values,
        pairs.candidate.values,
        bounds=bounds,
        sd=(plan.sd or (bounds[1] - bounds[0]) / 2) * math.sqrt(plan.design_effect),
        horizon=max(1, round(layout.sizes[-1] * share)),
        alpha=layout.level,
        power=plan.power,
        clusters=layout.clusters(pairs.questions),
        largest_cluster=layout.largest_cluster,
    )


class BettingInference(Inference):
    """The evidence from betting. A design with only one look keeps no path."""

    test = "betting"

    def __init__(self, pairs: Pairs, criterion: Criterion, stage: Stage, *, keeps_path: bool = True) -> None:
        self._criterion, self._stage, self._keeps_path = criterion, stage, keeps_path
        self._sequence = confidence_sequence(pairs, criterion, stage)
        self.interval = self._interval(stage.level)
        if stage.metric.bounds is None:
            self.reason, self.is_hopeless = NoBounds.reason, True

    def p_for(self) -> float | None:
        return self._p_for(self._criterion)

    def path(self, gap: float | None) -> tuple[Step, ...]:
        step = Step(n=self._stage.size, gap=gap, ci_adjusted=self.interval)
        return (*self._stage.earlier, step) if self._keeps_path else ()

    def fill_in(self, result: CandidateVerdict) -> CandidateVerdict:
        stage, criterion = self._stage, self._criterion
        if criterion.margin is None:  # Then the p-value shown is the two-sided one, for a gap of 0.
            criterion = replace(criterion, claim="different")
        return replace(
            result.with_p(self._p_for(criterion)), test=self.test, ci=self._interval(stage.plan.alpha)
        )

    def _p_for(self, criterion: Criterion) -> float | None:
        if (sequence := self._sequence) is None:
            return None
        every = [len(sequence.sizes)]
        return float(
            criterion.p_for(lambda null, side: sequence.p_values(null, alternative=side, units=every)[0])
        )

    def _interval(self, alpha: float) -> Interval | None:
        return None if self._sequence is None else self._sequence.interval(1 - alpha)
