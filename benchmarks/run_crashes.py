"""The crash study of `run`: kills at random moments and a crashing server, on both databases.

    python -m benchmarks.run_crashes [--kills N] [--database NAME] [--seed N]

The scenarios, and what each asserts, are in `tests/hypotheses/run_crashes.py`. An answer that reached the
journal and is then lost, doubled or bought again stops the study with a failed assertion.
"""

import argparse
import contextlib
import random
import tempfile

from tests.hypotheses import run_crashes
from tests.postgresql import Server
from tests.store.crashes import labs

DATABASES = ("sqlite", "postgresql")


def scenarios(new_lab, server, rng, kills):
    for way in ("function", "command"):
        yield f"kill, {way}", run_crashes.kill(new_lab, rng, kills=kills, way=way)
    if server:
        yield "server crash", run_crashes.lose_server(new_lab, server, rng, times=max(2, kills // 5))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--database", choices=DATABASES, action="append")
    parser.add_argument("--kills", type=int, default=40, help="for each database and kind of scorer")
    parser.add_argument("--seed", type=int, default=0)
    chosen = parser.parse_args()
    for database in chosen.database or DATABASES:
        with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
            server = stack.enter_context(Server(durable=True)) if database == "postgresql" else None
            for name, counts in scenarios(
                labs(folder, server), server, random.Random(chosen.seed), chosen.kills
            ):
                found = ", ".join(f"{count:,} {what}" for what, count in sorted(counts.items()))
                print(f"{database:<12}{name:<16}passed: {found}", flush=True)


if __name__ == "__main__":
    main()
