"""The crash study: racing writers, kills, a full disk and a crashing server, on both databases.

    python -m benchmarks.crashes [--database NAME] [--scenario NAME]... [--seed N] [--resume]

Run it from the checkout, as root if the disk is to be filled. The scenarios, and what each asserts, are in
`tests/store/crashes.py`. A lost or partial write stops the study with a failed assertion.
"""

import argparse
import contextlib
import json
import random
import tempfile
import time
from pathlib import Path

from tests.postgresql import Server
from tests.store import crashes

DATABASES = ("sqlite", "postgresql")

SCENARIOS = {
    "race": lambda new, _, __: crashes.race(new().location, processes=16, runs=160),
    "kill-logging": lambda new, _, rng: crashes.kill_logging(new, rng, kills=100),
    "kill-writing": lambda new, _, rng: crashes.kill_writing(new, rng, kills=100),
    "kill-checking": lambda new, _, rng: crashes.kill_checking(new, rng, kills=50),
    "kill-upgrading": lambda new, _, rng: crashes.kill_upgrading(new, rng, kills=50),
    "full-disk": lambda _, server, rng: crashes.fill_disk(
        "postgresql" if server else "sqlite", rng, times=10
    ),
    "restart": lambda _, server, rng: crashes.restart(server, rng, processes=4, times=10),
}

PROGRESS = Path(tempfile.gettempdir(), "evalledger-crash-study.json")


def run(database, scenario, seed):
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        server = stack.enter_context(Server(durable=True)) if database == "postgresql" else None
        counts = SCENARIOS[scenario](crashes.labs(folder, server), server, random.Random(seed))
    return ", ".join(f"{count:,} {what}" for what, count in sorted(counts.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--database", choices=DATABASES, action="append")
    parser.add_argument("--scenario", choices=SCENARIOS, action="append")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--resume", action="store_true", help="skip what the last study finished")
    chosen = parser.parse_args()
    passed = json.loads(PROGRESS.read_text()) if chosen.resume and PROGRESS.exists() else {}
    for database in chosen.database or DATABASES:
        for scenario in chosen.scenario or SCENARIOS:
            if (database, scenario) == ("sqlite", "restart"):
                continue
            if (key := f"{database} {scenario} {chosen.seed}") not in passed:
                begun = time.monotonic()
                try:
                    passed[key] = f"{run(database, scenario, chosen.seed)} ({time.monotonic() - begun:.0f} s)"
                except crashes.CannotMountError as error:
                    print(f"{database:<12}{scenario:<16}SKIPPED: {error}")
                    continue
                PROGRESS.write_text(json.dumps(passed))
            print(f"{database:<12}{scenario:<16}passed: {passed[key]}", flush=True)


if __name__ == "__main__":
    main()
