"""Time `sql` and `export` over many sets against one set, and `rank` against an earlier commit.

    python -m benchmarks.many_sets [--sets N] [--variants N] [--against COMMIT] [--only queries|rank] [--cpu]

Run it from the checkout. Each time is that of a whole command, in a process of its own.
"""

import argparse
import io
import json
import math
import os
import resource
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np

import evalledger

CHECKOUT = Path(__file__).parents[1]
QUERY = "SELECT variant, count(*), sum(score) FROM samples GROUP BY ALL ORDER BY ALL"
SAMPLES_PER_SET = 100
QUESTIONS_RANKED = 200
REPEATS = 3


class Commands:
    """Runs one checkout's commands in a folder of their own."""

    def __init__(self, checkout, folder, cpu):
        self.folder, self.cpu = folder, cpu
        self.environment = os.environ | {
            "PYTHONPATH": str(checkout / "src"),
            "XDG_CACHE_HOME": str(folder / "cache"),
        }
        folder.mkdir()

    def clock(self):
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) if self.cpu else time.perf_counter()

    def run(self, *arguments):
        """Returns the seconds that the command took, and its JSON."""
        command, start = [sys.executable, "-m", "evalledger", *arguments, "--json"], self.clock()
        printed = subprocess.check_output(command, cwd=self.folder, env=self.environment)
        return self.clock() - start, json.loads(printed)

    def log(self, rows):
        (self.folder / "rows.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        self.run("log", "rows.jsonl", "--set", "s")


def report(what, before, after, ratio, holds):
    print(
        f"{what:<26}{before:9.2f} s{after:9.2f} s{ratio:8.1f}x  {'holds' if holds else 'MISSED'}", flush=True
    )


def time_queries(commands, samples, sets):
    """Gives each command's least time and what it answered, with the samples divided among the sets."""
    with evalledger.open(commands.folder / "evalledger.db") as ledger:
        for number, questions in enumerate(np.array_split(np.arange(samples), sets)):
            rows = [{"id": f"q{n}", "score": n % 3 / 2, "output": f"It is {n}."} for n in questions.tolist()]
            ledger.log(rows, set=f"set-{number}", variant="v")
    times, answers = {}, {}
    for _ in range(REPEATS):
        for name in ("cache", "parquet", "csv"):
            shutil.rmtree(commands.folder / name, ignore_errors=True)
        for what, *arguments in (
            ("sql, cold cache", "sql", QUERY),
            ("sql, warm cache", "sql", QUERY),
            ("export, Parquet", "export", "parquet"),
            ("export, CSV", "export", "csv", "--format", "csv"),
        ):
            seconds, printed = commands.run(*arguments)
            times[what] = min(seconds, times.get(what, math.inf))
            answers[what] = printed["rows"] if arguments[0] == "sql" else printed["rows"]["samples"]
    return times, answers


def queries(folder, options):
    samples = options.sets * SAMPLES_PER_SET
    print(f"{samples:,} samples with outputs. Target: within 2x")
    print(f"{'':<26}{'one set':>11}{f'{options.sets} sets':>11}")
    (one, expected), (many, found) = (
        time_queries(Commands(CHECKOUT, folder / name, options.cpu), samples, sets)
        for name, sets in (("one", 1), ("many", options.sets))
    )
    assert found == expected
    for what in one:
        report(what, one[what], many[what], many[what] / one[what], many[what] <= 2 * one[what])


def leaderboards(variants):
    """Yields each kind of score that has a test of its own, with its rows."""
    rng = np.random.default_rng(0)
    skills = rng.normal(0, 0.7, variants)
    margins = skills[:, None] + rng.logistic(size=(variants, QUESTIONS_RANKED))
    for kind, scores in (("pass or fail", 1 * (margins > 0)), ("graded", 1 / (1 + np.exp(-margins)))):
        cells = np.ndenumerate(scores)
        yield kind, [{"model": f"v{v}", "id": f"q{q}", "score": score.item()} for (v, q), score in cells]


def same(first, second):
    """Whether two rankings are equal, apart from rounding in the last digits."""
    if isinstance(first, dict):
        return all(same(value, second[key]) for key, value in first.items())
    if isinstance(first, list):
        return len(first) == len(second) and all(map(same, first, second))
    return math.isclose(first, second, rel_tol=1e-9) if isinstance(first, float) else first == second


def rank(folder, options):
    archive = subprocess.check_output(["git", "archive", options.against, "src", "migrations"], cwd=CHECKOUT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder / "earlier", filter="data")
    print(f"\nrank of {options.variants} variants. Target: 5x quicker, with the same figures")
    print(f"{'':<26}{options.against:>11}{'this':>11}")
    for kind, rows in leaderboards(options.variants):
        results = []
        for checkout in (folder / "earlier", CHECKOUT):
            commands = Commands(checkout, folder / f"{kind} {len(results)}", options.cpu)
            commands.log(rows)
            results.append(commands.run("rank"))
        (before, expected), (after, found) = results
        assert same(expected, found), kind
        report(kind, before, after, before / after, before >= 5 * after)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sets", type=int, default=200)
    parser.add_argument("--variants", type=int, default=500)
    parser.add_argument("--against", default="932d4db", help="the commit whose rank is compared")
    parser.add_argument("--only", choices=["queries", "rank"])
    parser.add_argument("--cpu", action="store_true", help="count CPU time, which suits a busy machine")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for part in (queries, rank):
            if options.only in (None, part.__name__):
                part(Path(folder), options)


if __name__ == "__main__":
    main()
