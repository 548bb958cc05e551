"""Time an anytime `run` to its horizon and its `verify`, and weigh its store, at sizes tenfold apart.

    python -m benchmarks.anytime [--case NAME]... [--sizes SMALL LARGE] [--wall]

The candidate is as good as the baseline, and the claim is that it is better, so no look ends the run early.
Times are taken within one process, so that the start of Python does not flatter the ratios. For the same
reason `added` leaves out what the store held before the run. The small size has the median of three runs.
"""

import argparse
import platform
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import evalledger


@dataclass(frozen=True)
class Case:
    fractional: bool = False
    cluster_size: int = 1
    samples: int = 1
    batch_size: int = 50
    baseline_logged: bool = False
    """Whether the baseline has its answers before the plan, so that `run` asks only the candidate."""
    error_rate: float = 0.0
    """The share of first attempts that end in an error, and are retried."""


CASES = {
    "pass-fail": Case(),
    "fractional": Case(fractional=True),
    "logged-baseline": Case(baseline_logged=True),
    "clusters": Case(fractional=True, cluster_size=5),
    "samples": Case(samples=3, batch_size=150),
    "errors": Case(error_rate=0.02),
    "small-batches": Case(batch_size=10),
}
USUAL = ("pass-fail", "fractional", "logged-baseline", "errors")
ROW = "{:16}{:8,}{:7,.0f}{:8.2f} s{:8.2f} s{:8.2f} MB{:8.2f} MB"


class Scorer:
    """Two models with the same scores, swapped between neighbours in the draw, so the gap stays near 0."""

    def __init__(self, case, drawn):
        rng, shape = np.random.default_rng(0), (len(drawn), case.samples)
        scores = rng.beta(4, 2, shape) if case.fractional else (rng.random(shape) < 0.7).astype(float)
        self.scores = {"base": scores.tolist(), "new": scores[np.arange(len(drawn)) ^ 1].tolist()}
        self.places = {question: place for place, question in enumerate(drawn)}
        self.failing = {question for question in drawn if rng.random() < case.error_rate}

    def __call__(self, task):
        if task.variant == "new" and task.question in self.failing:
            self.failing.remove(task.question)
            return {"status": "error"}
        return self.scores[task.variant][self.places[task.question]][task.sample]


def register(ledger, case, n):
    """Registers the hypothesis on a set of n questions, and returns their scorer."""
    questions = [{"id": f"q{number}"} for number in range(n)]
    if case.cluster_size > 1:
        for number, question in enumerate(questions):
            question["cluster"] = f"c{number // case.cluster_size}"
    ledger.add_questions(questions, set="s")
    plan = {"design": "anytime", "n": n, "samples": case.samples, "bounds": (0, 1), "seed": 1}
    ledger.register("h", baseline="base", candidates="new", set="s", **plan)
    scorer = Scorer(case, ledger.next("h").questions)
    if case.baseline_logged:
        answers = zip(scorer.places, scorer.scores["base"], strict=True)
        ledger.log([{"id": id, "score": score} for id, (score,) in answers], variant="base", set="s")
    return scorer


def measure(case, n, clock):
    """Returns the looks, the seconds of `run` and `verify`, and the megabytes stored and added by the run."""
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "evalledger.db")
        with evalledger.open(str(store)) as ledger:
            scorer = register(ledger, case, n)
        before = store.stat().st_size
        with evalledger.open(str(store)) as ledger:
            begun = clock()
            (result,) = ledger.run("h", scorer, batch_size=case.batch_size).results
            running = clock() - begun
        assert (result.outcome, result.n) == ("inconclusive", n), "The run did not reach its horizon."
        with evalledger.open(str(store)) as ledger:
            begun = clock()
            verified = ledger.verify()
            verifying = clock() - begun
        assert verified.looks == len(result.path)
        size = store.stat().st_size
        return verified.looks, running, verifying, size / 1e6, (size - before) / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--case", choices=CASES, action="append", help=f"by default {', '.join(USUAL)}")
    parser.add_argument("--sizes", nargs=2, type=int, default=[1_000, 10_000], metavar=("SMALL", "LARGE"))
    parser.add_argument("--wall", action="store_true", help="count wall time, and not CPU time")
    options = parser.parse_args()
    clock, (small, large) = time.perf_counter if options.wall else time.process_time, options.sizes
    print(f"{platform.machine()}, SQLite, {'wall' if options.wall else 'CPU'} time")
    print(f"The target is linear growth: {large / small:.1f}x\n")
    print(f"{'':16}{'n':>8}{'looks':>7}{'run':>10}{'verify':>10}{'store':>11}{'added':>11}")
    for name in options.case or USUAL:
        measure(case := CASES[name], 200, clock)  # This loads the code.
        before = np.median([measure(case, small, clock) for _ in range(3)], axis=0)
        after = np.array(measure(case, large, clock))
        print(ROW.format(name, small, *before), ROW.format("", large, *after), sep="\n")
        print("{:>31}{:9.1f}x{:9.1f}x{:10.1f}x{:10.1f}x".format("growth", *(after / before)[1:]), flush=True)


if __name__ == "__main__":
    main()
