"""Turns the options of `plan` into those of the `register` command that freezes the same design."""

from collections.abc import Iterator

from evalledger.config import Config
from evalledger.hypotheses.methods import Method
from evalledger.hypotheses.options import PlanOptions
from evalledger.model import checks


def register_flags(options: PlanOptions, n: int, method: Method, config: Config) -> tuple[str, ...]:
    """Gives the flags for a plan of `n` questions, without those that would only repeat a default."""
    baseline, candidate = options.pilot or ("BASELINE", "CANDIDATE")
    values = {
        "--set": options.set,
        "--baseline": baseline,
        "--candidate": candidate,
        "--n": n,
        "--metric": options.metric,
        "--bounds": options.bounds and _numbers(options.bounds),
        "--claim": options.claim != "better" and options.claim,
        "--margin": options.margin,
        "--effect": options.effect,
        "--sd": options.sd,
        "--samples": options.samples,
        "--variants": options.variants > 1 and options.variants,
        "--alpha": options.alpha != config.alpha and options.alpha,
        "--power": options.power != config.power and options.power,
    }
    stated = (str(word) for flag, value in values.items() if value for word in (flag, value))
    return (*stated, *method.flags, *_schedule_flags(options))


def _schedule_flags(options: PlanOptions) -> Iterator[str]:
    if looks := options.looks:
        are_equal = looks == checks.looks("looks", len(looks))
        yield from ("--looks", str(len(looks)) if are_equal else _numbers(looks))
    if options.spending:
        yield from ("--spending", options.spending)
    if options.futility:
        yield "--futility"


def _numbers(values: tuple[float, ...]) -> str:
    return ",".join(f"{each:.15g}" for each in values)
