"""What a registered plan can detect, and the warnings if that is too little."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace

from evalledger.hypotheses.methods import Assumptions, Method, Sizing
from evalledger.model.caching import cached_property
from evalledger.model.notices import Notice, warning
from evalledger.model.text import plural

_ROUNDING = 0.005  # A power that rounds to its target has met it.


@dataclass(frozen=True, kw_only=True)
class Power:
    """The power of a design on `n` questions. It knows no store, and works each figure out once."""

    method: Method
    assumed: Assumptions
    n: int
    effect: float | None
    gates: tuple[tuple[str, int], ...]
    """Each gate's category, with its number of drawn questions."""
    gate_margin: float | None

    @cached_property
    def mde(self) -> float | None:
        """The minimum detectable effect, if the design can find any gap."""
        return self._sizing.mde(self.n)

    @cached_property
    def chance_if_equal(self) -> float | None:
        """The chance that a candidate as good as the baseline passes, for a claim with a margin."""
        return self._sizing.power(self.n, 0.0) if self.assumed.margin else None

    @cached_property
    def warnings(self) -> tuple[Notice, ...]:
        return (*self._sizing.warnings(self.n, self.effect), *self._claim_warnings(), *self._gate_warnings())

    @cached_property
    def _sizing(self) -> Sizing:
        return self.method.sizing(self.assumed)

    def _claim_warnings(self) -> Iterator[Notice]:
        sizing, target = self._sizing, self.assumed.power
        if self.mde is None:
            yield warning(
                "plan-detects-no-gap",
                "{questions} are too few for this design to find any gap.",
                questions=plural(self.n, "question"),
            )
        effect = 0.0 if self.assumed.margin else self.effect
        if effect is None or (power := sizing.power(self.n, effect)) >= target - _ROUNDING:
            return
        if self.assumed.margin:
            yield warning(
                "low-power-at-margin",
                "An equally good candidate passes only {power:.0%} of the time; {target:.0%} takes n ="
                " {n:,}.",
                power=power,
                target=target,
                n=sizing.n(effect),
            )
        else:
            yield warning(
                "low-power",
                "This plan cannot reliably see an effect of {effect:g}: its power is {power:.0%}, and"
                " {target:.0%} takes n = {n:,}.",
                effect=effect,
                power=power,
                target=target,
                n=sizing.n(effect),
            )

    def _gate_warnings(self) -> Iterator[Notice]:
        """Warns of a small category, which can hold up a claim that has all the power it needs."""
        assumed = self._sizing.assumed
        schedule = replace(assumed.schedule, futility=False)
        gate = self.method.sizing(
            replace(assumed, claim="no-worse", margin=self.gate_margin, schedule=schedule)
        )
        for category, n in self.gates:
            if (power := gate.power(n, 0.0) if n else 0.0) < assumed.power - _ROUNDING:
                yield warning(
                    "low-power-in-gate",
                    "The gate {category!r} has {questions}, on which an equally good candidate passes only"
                    " {power:.0%} of the time; {target:.0%} takes {needed:,} of them.",
                    category=category,
                    questions=plural(n, "question"),
                    power=power,
                    target=assumed.power,
                    needed=gate.n(0.0),
                )


@functools.lru_cache(maxsize=16)
def remembered(power: Power) -> Power:
    """Gives an equal one that was lately asked for, with the figures that it has already worked out.

    They can take seconds. A registration that another writer got ahead of is made again under the store's
    lock, and would otherwise keep every writer waiting for them.
    """
    return power
