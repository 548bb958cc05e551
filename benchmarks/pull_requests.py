"""Time the commands of a team that registers a hypothesis for each pull request, at two sizes of its store.

    python -m benchmarks.pull_requests [--sizes SMALL LARGE] [--shape NAME]... [--repeats R] [--folder DIR]

Each command runs on a newly opened copy of the store, and is timed in CPU seconds. `growth` is the ratio of
its times over that of the sizes, so it is about 1 for a command that is linear. Most of the benchmark's
time goes on building the stores, which are kept in `--folder`, so only a first run pays for them.
"""

import argparse
import functools
import shutil
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import evalledger
from evalledger.output import terminal
from evalledger.report.views import document

QUESTIONS = [f"q{number}" for number in range(500)]
DRAWN = 100

SHAPES = {
    "gate": "an experiment for each pull request",
    "shared": "one experiment, so that each pull request is a try against the later ones",
}


def answers(questions, seed):
    passed = np.random.default_rng(seed).random(len(questions)) < 0.7
    return [{"id": question, "score": int(score)} for question, score in zip(questions, passed, strict=True)]


def register(ledger, shape, number):
    name = f"pr-{number}"
    experiment = name if shape == "gate" else "shared"
    ledger.register(name, set="suite", baseline="main", candidates=[name], experiment=experiment, n=DRAWN)


def answer(ledger, number):
    name = f"pr-{number}"
    ledger.log(answers(ledger.next(name).questions, number + 1), variant=name, hypothesis=name)


def pull_request(ledger, shape, number):
    """Of every twenty, one is withdrawn before it has data and one is left open, as by a cancelled job."""
    register(ledger, shape, number)
    if number % 20 == 5:
        ledger.withdraw(f"pr-{number}", reason="closed")
    elif number % 20 != 15:
        answer(ledger, number)
        ledger.check(f"pr-{number}")


def build(folder, shape, sizes):
    """Grows one store, and keeps a copy of it at each size."""
    stores = [folder / f"{shape}-{size}.db" for size in sizes]
    growing, done = folder / f"{shape}-growing.db", 0
    if not all(store.exists() for store in stores):
        growing.unlink(missing_ok=True)
        for size, store in zip(sizes, stores, strict=True):
            with evalledger.open(growing) as ledger:
                if not done:
                    ledger.log(answers(QUESTIONS, 0), variant="main", set="suite", experiment="baselines")
                for number in range(done, size):
                    pull_request(ledger, shape, number)
            shutil.copy(growing, store)
            done = size
    return stores


def commands(shape, size):
    """By name, each command with the steps that come before it."""
    one_more = functools.partial(register, shape=shape, number=size)
    return {
        "status": [lambda ledger: terminal.plain(ledger.status().view())],
        "compare BASE": [lambda ledger: terminal.plain(ledger.compare("main").view())],
        "report of the set": [lambda ledger: document.render(ledger.report(set="suite"), "html")],
        "audit": [lambda ledger: terminal.plain(ledger.audit().view())],
        "register one more": [one_more],
        "check one more": [
            one_more,
            lambda ledger: answer(ledger, size),
            lambda ledger: ledger.check(f"pr-{size}"),
        ],
    }


def seconds(store, steps):
    """Times the last of the steps. Each opens the store anew, as a command does."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copy(store, scratch)
        for step in steps:
            begun = time.process_time()
            with evalledger.open(copy) as ledger:
                step(ledger)
        return time.process_time() - begun


def measure(stores, shape, sizes, repeats):
    small, large = sizes
    print(f"\n{shape}: {SHAPES[shape]}")
    print(f"{'':20}{small:>9,}{large:>9,}{'ratio':>8}{'growth':>8}")
    for name in commands(shape, small):
        seconds(stores[0], commands(shape, small)[name])  # The first call also pays for its imports.
        times = [
            min(seconds(store, commands(shape, size)[name]) for _ in range(repeats))
            for store, size in zip(stores, sizes, strict=True)
        ]
        ratio = times[1] / times[0]
        print(
            f"{name:20}{times[0]:8.2f}s{times[1]:8.2f}s{ratio:7.1f}x{ratio * small / large:8.2f}", flush=True
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", nargs=2, type=int, default=[100, 1000], metavar=("SMALL", "LARGE"))
    parser.add_argument("--shape", action="append", choices=list(SHAPES))
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "evalledger-benchmark"))
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    shapes = options.shape or list(SHAPES)
    with ProcessPoolExecutor() as pool:
        built = list(pool.map(functools.partial(build, options.folder, sizes=options.sizes), shapes))
    for shape, stores in zip(shapes, built, strict=True):
        measure(stores, shape, options.sizes, options.repeats)


if __name__ == "__main__":
    main()
