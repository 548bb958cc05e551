"""Measure the peak memory of each command that handles transcripts, against their size.

    python -m benchmarks.transcripts [--megabytes M] [--kilobytes K] [--format NAME]... [--then COMMAND...]
                                     [--postgresql]

Run it from the checkout. Each command has a process of its own. The temporary folder needs room for about
six times the transcripts. The peak leaves out a PostgreSQL server's own memory.
"""

import argparse
import contextlib
import csv
import itertools
import json
import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from tests.postgresql import Server
from tests.readers import logs

LIMIT = 1e9
QUERY = "SELECT count(output) AS samples, sum(length(output)) AS characters FROM outputs"


def samples(count, characters):
    """Transcripts that all differ, and that compress about as well as prose."""
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=rng.randint(2, 9))) for _ in range(5000)]
    words += ['"quoted",', "naïve", "end.\n"] * 30
    prose = " ".join(rng.choices(words, k=2_000_000 + characters))
    for number in range(count):
        start = rng.randrange(len(prose) - characters)
        output = f"{number}: {prose[start : start + characters]}"[:characters]
        yield {"id": f"q{number}", "score": rng.randrange(2), "output": output}


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["id", "score", "output"])
        writer.writeheader()
        writer.writerows(rows)


def write_lines(path, rows):
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows)


def write_array(path, rows, before="", after=""):
    with path.open("w") as file:
        file.write(before)
        file.writelines(f"{',' if n else '['}{json.dumps(row)}" for n, row in enumerate(rows))
        file.write(f"]{after}")


def write_parquet(path, rows):
    import duckdb

    write_lines(lines := path.with_suffix(".lines"), rows)
    duckdb.read_json(str(lines)).write_parquet(str(path))
    lines.unlink()


def write_lm_eval(path, rows):
    def document(number, row):
        (usual,) = logs.lm_eval_rows({number: row["score"]})
        return usual | {"resps": [[row["output"]]]}

    write_lines(path, itertools.starmap(document, enumerate(rows)))


def write_inspect(path, rows):
    def sample(row):
        (usual,) = logs.inspect_log({row["id"]: row["score"]})["samples"]
        return usual | {"output": {"completion": row["output"]}}

    header = json.dumps({key: value for key, value in logs.inspect_log([]).items() if key != "samples"})
    if path.suffix == ".json":
        write_array(path, map(sample, rows), f'{header[:-1]}, "samples": ', "}")
        return
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("header.json", header)
        for row in rows:
            archive.writestr(f"samples/{row['id']}_epoch_1.json", json.dumps(sample(row)))


def write_promptfoo(path, rows):
    usual = {"promptIdx": 0, "provider": {"id": "model"}, "prompt": {"label": "Answer {{q}}"}}

    def result(row):
        return {"vars": {"q": row["id"]}, "response": {"output": row["output"]}, "success": row["score"] == 1}

    write_array(path, (usual | result(row) for row in rows), '{"results": {"results": ', "}}")


FORMATS = {
    "csv": ("transcripts.csv", write_csv),
    "json": ("transcripts.json", write_array),
    "parquet": ("transcripts.parquet", write_parquet),
    "lm-eval": (f"samples_quiz_{logs.STAMP}.jsonl", write_lm_eval),
    "inspect": ("quiz.eval", write_inspect),
    "inspect-json": ("quiz.json", write_inspect),
    "promptfoo": ("results.json", write_promptfoo),
    "jsonl": ("transcripts.jsonl", write_lines),
}


def write(format, path, count, characters):
    FORMATS[format][1](path, samples(count, characters))


class Bench:
    def __init__(self, folder, count, characters):
        self.folder, self.count, self.characters = folder, count, characters

    def file(self, format):
        """Written by another process, since a child's peak starts from its parent's."""
        path = self.folder / FORMATS[format][0]
        writer = multiprocessing.Process(target=write, args=(format, path, self.count, self.characters))
        writer.start()
        writer.join()
        assert writer.exitcode == 0
        return path

    def measure(self, what, store, *arguments):
        """Runs a command, prints its peak, and returns what it printed."""
        command = [sys.executable, "-m", "evalledger", "--store", store, *arguments]
        environment = os.environ | {"XDG_CACHE_HOME": str(self.folder / "cache")}
        with subprocess.Popen(command, cwd=self.folder, env=environment, stdout=subprocess.PIPE) as child:
            printed = child.stdout.read().decode()
            _, status, usage = os.wait4(child.pid, 0)
        assert os.waitstatus_to_exitcode(status) == 0, what
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(
            f"{what:<28}{peak / 1e6:8,.0f} MB{peak / self.count / self.characters:8.2f}x"
            f"{usage.ru_utime + usage.ru_stime:9.1f} s  {'holds' if peak < LIMIT else 'MISSED'}",
            flush=True,
        )
        return printed


def log(bench, store, formats, server):
    for format in formats:
        store.unlink(missing_ok=True)
        command = "log", (path := bench.file(format)), "--set", "s", "--variant", "v", "--json"
        assert json.loads(bench.measure(f"log, {format}", store, *command))["added"] == bench.count
        if format == formats[-1]:
            assert json.loads(bench.measure("log, the same again", store, *command))["added"] == 0
            if server:
                bench.measure("log, into PostgreSQL", server.new_store(), *command)
        path.unlink()


def export(bench, store, _):
    bench.measure("export", store, "export", folder := bench.folder / "exported")
    assert any((folder / "outputs").rglob("*.parquet"))
    shutil.rmtree(folder)


def sql(bench, store, _):
    totals = bench.measure("sql", store, "sql", "--csv", QUERY).split()[-1]
    assert totals == f"{bench.count},{bench.count * bench.characters}"


def verify(bench, store, _):
    assert json.loads(bench.measure("verify", store, "verify", "--json"))["samples"] == bench.count


def copy(bench, store, server):
    if server:
        source, store = store, server.new_store()
        bench.measure("db copy, to PostgreSQL", source, "db", "copy", store)
        bench.measure("verify, on PostgreSQL", store, "verify")
    bench.measure(f"db copy, {'from PostgreSQL' if server else 'to SQLite'}", store, "db", "copy", "copy.db")


AFTER_LOG = {command.__name__: command for command in (export, sql, verify, copy)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megabytes", type=int, default=2000, help="the size of all the transcripts")
    parser.add_argument("--kilobytes", type=float, default=20, help="the size of each")
    parser.add_argument("--format", choices=[*FORMATS, "all"], action="append", help="by default, jsonl")
    parser.add_argument("--then", choices=AFTER_LOG, nargs="*", help="what follows log; by default, all")
    parser.add_argument("--postgresql", action="store_true", help="log, copy and verify there as well")
    options = parser.parse_args()
    formats = list(FORMATS) if "all" in (options.format or ()) else options.format or ["jsonl"]
    characters = round(options.kilobytes * 1000)
    count = options.megabytes * 10**6 // characters
    print(f"{count:,} transcripts of {options.kilobytes:,g} kB, in one file of {options.megabytes:,} MB")
    print(f"Peak memory, its ratio to the transcripts, CPU time, and the limit of {LIMIT / 1e6:,.0f} MB\n")
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        server = stack.enter_context(Server()) if options.postgresql else None
        bench, store = Bench(Path(folder), count, characters), Path(folder, "store.db")
        log(bench, store, formats, server)
        for name in AFTER_LOG if options.then is None else options.then:
            AFTER_LOG[name](bench, store, server)


if __name__ == "__main__":
    main()
