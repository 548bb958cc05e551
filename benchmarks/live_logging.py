"""Time single calls of `run.log` against one bulk `log` and against MLflow's `log_metric`.

    python -m benchmarks.live_logging [--samples N] [--database NAME] [--mlflow PYTHON] [--repeats R] [--cpu]

Run it from the checkout. `--mlflow` is an interpreter that has MLflow, which is no dependency of ours. Every
timing starts on a store that is made and empty, ends when all is durable, and is the best of the repeats.
"""

import argparse
import asyncio
import contextlib
import itertools
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import evalledger
from tests.postgresql import Server

WORKERS = 32
NAMES = {"set": "s", "variant": "v"}

MLFLOW = """
import sys, time
from mlflow import MlflowClient

client = MlflowClient(f"sqlite:///{sys.argv[1]}")
run, calls, clock = client.create_run("0").info.run_id, int(sys.argv[2]), getattr(time, sys.argv[3])
client.log_metric(run, "warm", 0)
begun = clock()
for step in range(calls):
    client.log_metric(run, "score", step % 2, step=step)
print((clock() - begun) / calls)
"""


def in_bulk(ledger, rows):
    ledger.log(rows, **NAMES)


def log_each(run, rows):
    for row in rows:
        run.log(row["id"], row["score"])


def one_by_one(ledger, rows):
    with ledger.start_run(**NAMES) as run:
        log_each(run, rows)


def from_threads(ledger, rows):
    with ledger.start_run(**NAMES) as run, ThreadPoolExecutor(WORKERS) as pool:
        list(pool.map(lambda first: log_each(run, rows[first::WORKERS]), range(WORKERS)))


def from_coroutines(ledger, rows):
    async def work(run, first):
        log_each(run, rows[first::WORKERS])

    async def evaluate():
        async with ledger.start_run(**NAMES) as run:
            await asyncio.gather(*(work(run, first) for first in range(WORKERS)))

    asyncio.run(evaluate())


WAYS = {
    "one bulk log": in_bulk,
    "run.log": one_by_one,
    f"run.log, {WORKERS} threads": from_threads,
    f"run.log, {WORKERS} coroutines": from_coroutines,
}


def seconds(way, location, rows, clock):
    with evalledger.open(location) as ledger:
        ledger.tried("warm", set="other")
        begun = clock()
        way(ledger, rows)
        taken = clock() - begun
        (run,) = ledger.history().runs
    assert run.samples == len(rows)
    assert np.isclose(run.metrics["score"].mean, statistics.fmean(row["score"] for row in rows))
    return taken


def flush_times(location, rows, clock, flushes=1000):
    """The median time of the first and of the last tenth of a run's flushes."""
    times = []
    with evalledger.open(location) as ledger, ledger.start_run(**NAMES) as run:
        size = max(1, len(rows) // flushes)
        for start in range(0, len(rows), size):
            log_each(run, rows[start : start + size])
            begun = clock()
            run.flush()
            times.append(clock() - begun)
    tenth = max(1, len(times) // 10)
    return len(times), statistics.median(times[:tenth]), statistics.median(times[-tenth:])


def mlflow_call(python, folder, clock, calls=300):
    command = [python, "-c", MLFLOW, Path(folder, "mlflow.db"), str(calls), clock.__name__]
    return float(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout.split()[-1])


def verdict(is_met):
    return "met" if is_met else "MISSED"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--samples", type=int, default=100_000)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--mlflow", metavar="PYTHON")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cpu", action="store_true", help="time the processor and not the clock")
    chosen = parser.parse_args()
    clock = time.process_time if chosen.cpu else time.perf_counter
    scores = np.random.default_rng(0).random(chosen.samples).tolist()
    rows = [{"id": f"q{number}", "score": score} for number, score in enumerate(scores)]
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        server = stack.enter_context(Server(durable=True)) if chosen.database == "postgresql" else None
        paths = (Path(folder, f"{number}.db") for number in itertools.count())
        new_store = server.new_store if server else paths.__next__
        for way in WAYS.values():
            seconds(way, new_store(), rows[:100], clock)  # Imports what each needs.
        rounds = [
            [seconds(way, new_store(), rows, clock) for way in WAYS.values()] for _ in range(chosen.repeats)
        ]
        (_, bulk), *live = zip(WAYS, np.min(rounds, axis=0), strict=True)
        mlflow = chosen.mlflow and mlflow_call(chosen.mlflow, folder, clock)
        flushes, first, last = flush_times(new_store(), rows, clock)

    print(f"{len(rows):,} samples on {chosen.database}\n{'one bulk log':<26}{bulk:6.2f} s")
    print(f"MLflow's log_metric: {f'{mlflow * 1e3:.1f} ms a call' if mlflow else 'SKIPPED without --mlflow'}")
    for name, taken in live:
        ratio = taken / bulk
        line = f"{name:<26}{taken:6.2f} s  {ratio:.2f}x of bulk (at most 3x: {verdict(ratio <= 3)})"
        if mlflow:
            gain = mlflow * len(rows) / taken
            line += f"  {gain:,.0f}x MLflow (at least 100x: {verdict(gain >= 100)})"
        print(line)
    print(f"Of {flushes:,} flushes, the first take {first * 1e3:.1f} ms and the last {last * 1e3:.1f} ms.")


if __name__ == "__main__":
    main()
