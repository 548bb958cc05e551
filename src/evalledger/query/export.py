"""Writes the views to a folder of files, laid out as Hive, Spark and warehouses expect."""

import errno
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import duckdb
import numpy as np

from evalledger.errors import InputError
from evalledger.model.notices import WithNotices
from evalledger.output.blocks import Page
from evalledger.output.result import Result
from evalledger.query import catalog_rows, disclosure, engine, parts, pieces, score_rows
from evalledger.query.pieces import Records
from evalledger.query.schema import COLUMNS, SCORE_VIEWS
from evalledger.query.scope import Scope
from evalledger.query.view import export_summary
from evalledger.store import Store
from evalledger.store.catalog import empty_store

_SETS_AT_ONCE = 256  # DuckDB keeps a buffer for each.


@dataclass(frozen=True)
class Exported(WithNotices, Result):
    """What an export wrote. Its notes say which samples were left out."""

    folder: str
    format: str
    rows: Mapping[str, int]
    """The number of rows in each view. Each view has a folder of its own."""

    def view(self) -> Page:
        return export_summary(self)


def export(store: Store, folder: str | os.PathLike[str], format: str, set: str | None) -> Exported:
    """Writes the files to a temporary folder, records the look, and only then moves the folder into place."""
    scope, target = Scope.of(store.snapshot(), set), Path(folder).resolve()
    if not scope.sets:
        raise empty_store()
    try:
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise InputError.of(
                "folder-in-use",
                "{folder} is in use, and old files would mix with new.",
                "Give a new folder.",
                folder=folder,
            )
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".evalledger-", dir=target.parent) as scratch:
            staged = Path(scratch, "export")
            counts = _write_views(scope, staged, format)
            store.write("export", lambda draft: disclosure.record_look(draft, scope))
            staged.replace(target)
    except (OSError, duckdb.Error) as error:
        raise InputError.of(
            "export-failed", "Cannot write {folder}: {cause}.", folder=folder, cause=engine.cause(error)
        ) from error
    return Exported(os.fspath(folder), format, counts, notices=tuple(disclosure.omissions(scope)))


def _write_views(scope: Scope, folder: Path, format: str) -> dict[str, int]:
    """Writes each view to a folder of its name, and returns the numbers of rows."""
    counts, reader = dict.fromkeys(COLUMNS, 0), score_rows.Reader(scope.snapshot)
    # With each set's runs together, a set is in few pieces and so gets few files.
    runs = [run for of_set in parts.by_set(scope.runs) for run in of_set]

    def read(view: str) -> Iterator[Records]:
        if view in SCORE_VIEWS:
            found = (piece for part in parts.split(scope, view, runs) for piece in reader.pieces(part))
            yield from (counted(view, piece) for piece in found)
        else:
            yield from (counted(view, piece) for piece in catalog_rows.pieces_of(scope, view))
            if not counts[view]:
                yield pieces.empty(view)  # Its file still names the columns.

    def counted(view: str, piece: Records) -> Records:
        counts[view] += len(piece)
        return piece

    folder.mkdir()
    with closing(engine.connect()) as connection:
        for view in COLUMNS:
            if view in SCORE_VIEWS:
                sets = dict.fromkeys(run.set for part in parts.split(scope, view, runs) for run in part.runs)
                _write_partitioned(connection, view, sets, read(view), folder / view, format)
            else:
                engine.write_pieces(connection, view, read(view), folder / view, format)
    return counts


def _write_partitioned(
    connection: engine.Connection,
    view: str,
    all_sets: Iterable[str],
    found: Iterable[Records],
    folder: Path,
    format: str,
) -> None:
    """Makes a folder that holds a folder of files for each set. One without rows gets an empty file."""
    # The set is in the folder's name, and some readers refuse to find it in the file as well.
    columns = {name: type for name, type in COLUMNS[view].items() if name != "set"}
    files_of = Counter[str]()
    folder.mkdir()
    partitions = {set: _make_partition(folder, set) for set in all_sets}
    for piece in found:
        numbers: dict[str, int] = {}
        groups = np.array([numbers.setdefault(set, len(numbers)) for set in piece["set"].tolist()], np.intp)
        sets = list(numbers)
        for first in range(0, len(sets), _SETS_AT_ONCE):
            chosen = (first <= groups) & (groups < first + _SETS_AT_ONCE)
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                written = engine.write_groups(
                    connection, columns, piece[chosen], groups[chosen], Path(scratch), format
                )
                for set, path in ((sets[number], path) for number in written for path in written[number]):
                    path.rename(partitions[set] / engine.file_name(files_of[set], format))
                    files_of[set] += 1
    if empty := [path / engine.file_name(0, format) for set, path in partitions.items() if not files_of[set]]:
        engine.write_empty(connection, columns, empty[0], format)
        for path in empty[1:]:
            shutil.copyfile(empty[0], path)


def _make_partition(folder: Path, set: str) -> Path:
    partition = folder / f"set={_escaped(set)}"
    try:
        partition.mkdir()
    except OSError as error:
        # It exists if the file system ignores case, and another set's name differs only in that.
        if error.errno not in (errno.ENAMETOOLONG, errno.EEXIST):
            raise
        raise InputError.of(
            "set-name-unfit-for-folder",
            "A folder cannot be named after the set {set!r}: {cause}. Nothing was exported.",
            "Read its rows with {evalledger sql}, and export each other set with {--set}.",
            set=set,
            cause=engine.cause(error),
        ) from error
    return partition


def _escaped(name: str) -> str:
    """Only ASCII is percent-encoded, since Spark would take each byte of any other character for a letter."""
    return "".join(quote(each, safe="") if each.isascii() else each for each in name)
