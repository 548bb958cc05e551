"""How much quicker `run` is with 32 workers than with one, on a scorer that sleeps for 100 ms.

    python -m benchmarks.workers [--n N]

Each figure is the time of a whole call, from its first read of the store to its verdict. The candidate is no
better than the baseline, so every design buys all n samples. One worker would take minutes over that many, so
it is timed on a tenth of them, and samples a second are compared.
"""

import argparse
import asyncio
import itertools
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import evalledger

SLEEP, WORKERS, TARGET = 0.1, 32, 25

COMMAND = [
    *(sys.executable, "-S", "-c"),
    f"""
import json, sys, time
for line in sys.stdin:
    time.sleep({SLEEP})
    question = json.loads(line)["question"]
    print(json.dumps({{"question": question, "score": int(question) % 2}}), flush=True)
""",
]


def function(task):
    time.sleep(SLEEP)
    return int(task.question) % 2


async def coroutine(task):
    await asyncio.sleep(SLEEP)
    return int(task.question) % 2


def on_executor(ledger, workers):
    with ThreadPoolExecutor(workers) as pool:
        return ledger.run("h", function, executor=pool)


WAYS = {
    "function": lambda ledger, workers: ledger.run("h", function, workers=workers),
    "arun": lambda ledger, workers: asyncio.run(ledger.arun("h", coroutine, workers=workers)),
    "executor": on_executor,
    "command": lambda ledger, workers: ledger.run("h", COMMAND, workers=workers),
    "--keep-alive": lambda ledger, workers: ledger.run("h", COMMAND, workers=workers, keep_alive=True),
}
CASES = [*((way, "fixed") for way in WAYS), ("function", "sequential"), ("function", "anytime")]


def samples_a_second(store, way, design, n, workers):
    with evalledger.open(store) as ledger:
        ledger.log([{"id": i, "score": i // 2 % 2} for i in range(n)], set="s", variant="base")
        ledger.register("h", baseline="base", candidates="new", n=n, design=design)
        began = time.perf_counter()
        ran = WAYS[way](ledger, workers)
        seconds = time.perf_counter() - began
    assert (ran.state, ran.bought) == ("finished", n)
    return n / seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--n", type=int, default=1600, help="samples for the 32 workers")
    n = parser.parse_args().n
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder
        stores = (str(Path(folder, f"{number}.db")) for number in itertools.count())
        samples_a_second(next(stores), "function", "fixed", WORKERS, WORKERS)  # It does the imports.
        print(f"{'scorer':<14}{'design':<12}{'1 worker':>10}{f'{WORKERS} workers':>12}{'ratio':>8}  target")
        for way, design in CASES:
            one = samples_a_second(next(stores), way, design, max(n // 10, 40), 1)
            many = samples_a_second(next(stores), way, design, n, WORKERS)
            verdict = f"{TARGET}x, {'met' if many >= TARGET * one else 'MISSED'}"
            print(
                f"{way:<14}{design:<12}{one:>8.1f}/s{many:>10.1f}/s{many / one:>7.1f}x  {verdict}", flush=True
            )


if __name__ == "__main__":
    main()
