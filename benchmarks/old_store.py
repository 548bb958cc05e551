"""Time everyday commands on a store of 50,000 small entries, against the same on one of 500.

    python -m benchmarks.old_store [--entries N] [--shape NAME]... [--repeats R] [--cpu]

Run it from the checkout. The stores are written through the Python API, one command at a time. They are kept
in `--folder`, so only a first run pays for them. Each command is timed as a program of its own, and as a call
on a ledger that stays open.
"""

import argparse
import itertools
import os
import platform
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np

import evalledger
from benchmarks.store import Bench, report
from evalledger.store import sqlite
from tests.store import shortcuts

YOUNG = 500
QUESTIONS = 40
SET = "current"


def answers(seed, questions=QUESTIONS):
    scores = np.random.default_rng(seed).random(questions).round(3).tolist()
    return [{"id": f"q{number}", "score": score} for number, score in enumerate(scores)]


def project(ledger, set, seeds):
    """Yields after each of 50 entries: variants that are logged and compared, and then a hypothesis."""
    yield ledger.log(answers(next(seeds)), variant="base", set=set)
    for number in range(23):
        yield ledger.log(answers(next(seeds)), variant=f"{set}-{number}", set=set)
        yield ledger.compare("base", f"{set}-{number}", set=set)
    yield ledger.register(set, baseline="base", candidates=f"{set}-final", set=set, n=QUESTIONS, untuned=True)
    yield ledger.log(answers(next(seeds)), variant=f"{set}-final", set=set)
    yield ledger.check(set)


def projects(ledger, seeds):
    """A team's year: one project after another, each on a set of its own."""
    for number in itertools.count():
        yield from project(ledger, f"set-{number}", seeds)


def live_runs(ledger, seeds):
    """Runs that are flushed a thousand times each, on the very set that the commands are then about."""
    for number in itertools.count():
        with ledger.start_run(set=SET, variant=f"v{number}") as run:
            for row in answers(next(seeds), 1000):
                run.log(row["id"], row["score"])
                yield run.flush()


def one_set(ledger, seeds):
    """Every entry is a new variant on that set, whose tries must all be counted. It is slow to write."""
    for number in itertools.count():
        yield ledger.log(answers(next(seeds)), variant=f"v{number}", set=SET)


SHAPES = {shape.__name__.replace("_", "-"): shape for shape in (projects, live_runs, one_set)}


def built(folder, shape, entries):
    """A store of about that many entries, of which the last two are the runs that `compare` reads."""
    path = folder / f"{shape}-{entries}-entries.db"
    if not path.exists():
        (partial := path.with_suffix(".partial")).unlink(missing_ok=True)
        configure, sqlite._configure = sqlite._configure, shortcuts._spare_the_disk
        with evalledger.open(str(partial)) as ledger:
            seeds, begun = itertools.count(), time.perf_counter()
            for _ in itertools.islice(SHAPES[shape](ledger, seeds), entries - 2):
                pass
            for variant in ("base", "rival"):
                ledger.log(answers(next(seeds)), variant=variant, set=SET)
        sqlite._configure = configure
        print(f"Wrote {entries:,} entries at {(time.perf_counter() - begun) / entries * 1000:.1f} ms each.")
        partial.rename(path)
    return path


class Commands:
    """Each method prepares one command, and gives its words and the call that does the same."""

    def __init__(self, bench, ledger):
        self.bench, self.ledger = bench, ledger

    def log(self):
        number = next(self.bench.numbers)
        file = self.bench.scratch / f"{number}.csv"
        lines = (f"{row['id']},{row['score']}\n" for row in answers(10**6 + number))
        file.write_text("id,score\n" + "".join(lines))
        words = ["log", file, "--variant", f"new-{number}", "--set", SET]
        return words, lambda: self.ledger.log(file, variant=f"new-{number}", set=SET)

    def history(self):
        return ["history"], lambda: self.ledger.history(last=50)

    def check(self):
        name = f"h{(number := next(self.bench.numbers))}"
        self.ledger.register(name, baseline="base", candidates=name, set=SET, n=QUESTIONS, untuned=True)
        drawn = zip(answers(10**6 + number), self.ledger.next(name, variant=name).questions, strict=True)
        self.ledger.log([row | {"id": id} for row, id in drawn], variant=name, set=SET)
        if owed := self.ledger.next(name, variant="base").questions:
            self.ledger.log(
                [{"id": id, "score": 0.5} for id in owed], variant="base", set=SET, run=f"{name}-base"
            )
        return ["check", name], lambda: self.ledger.check(name)

    def compare(self):
        words = ["compare", "base", "rival", "--set", SET]
        return words, lambda: self.ledger.compare("base", "rival", set=SET)


def measure(bench, shape):
    sizes = bench.options.entries, YOUNG
    stores = [shutil.copy(built(bench.options.folder, shape, size), bench.new_file()) for size in sizes]
    with evalledger.open(stores[0]) as old, evalledger.open(stores[1]) as young:
        for command in (Commands.log, Commands.history, Commands.check, Commands.compare):

            def as_program(store, ledger, command=command):
                return lambda: bench.command(store, *command(Commands(bench, ledger))[0])()

            def as_call(_, ledger, command=command):
                return lambda: bench.seconds(command(Commands(bench, ledger))[1])

            for how, timing in (("a program", as_program), ("a call", as_call)):
                seconds = bench.quickest(*map(timing, stores, (old, young)))
                report(f"{shape}: {command.__name__}, as {how}", *seconds, f"on {YOUNG} entries", 3)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--entries", type=int, default=50_000)
    parser.add_argument("--shape", choices=SHAPES, action="append")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cpu", action="store_true", help="count CPU time")
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "evalledger-benchmark"))
    options = parser.parse_args()
    options.folder = options.folder.absolute()
    options.folder.mkdir(exist_ok=True)
    print(f"{platform.machine()}, {os.cpu_count()} cores, SQLite, {options.entries:,} entries")
    print(f"{'CPU' if options.cpu else 'Wall'} time, quickest of {options.repeats}\n")
    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        for shape in options.shape or ["projects", "live-runs"]:
            measure(Bench(options, Path(scratch), None), shape)


if __name__ == "__main__":
    main()
