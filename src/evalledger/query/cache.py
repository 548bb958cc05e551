"""Keeps the parts of the views on disk between queries, each as a folder of Parquet files.

A part's folder is named after everything that decides its rows, visibility included, so it is never out
of date: when a run grows, moves, or is hidden or shown, its part has another name. It holds the checksums of
its files, since a damaged Parquet file may be read without an error and give a wrong number.
"""

import os
import shutil
import tempfile
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from evalledger.model import canonical, masks
from evalledger.query import engine, parts, score_rows
from evalledger.query.schema import COLUMNS, SCORE_VIEWS
from evalledger.query.scope import Scope

_FORMAT = 2  # Raise it whenever the same runs would give other rows.
_UNUSED_SECONDS = 14 * 24 * 3600
_CHECKSUMS = "checksums"


def folder() -> Path:
    """The cache's folder, which is safe to delete."""
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "evalledger")  # noqa: PTH111


@contextmanager
def private_folder() -> Iterator[Path]:
    """Gives a temporary folder for one query, which only its user can read."""
    try:
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        private = tempfile.TemporaryDirectory(dir=folder())
    except OSError:  # With no cache, each query starts afresh.
        private = tempfile.TemporaryDirectory()
    with private as name:
        yield Path(name)


def files(
    connection: engine.Connection, scope: Scope, views: Sequence[str], private: Path
) -> dict[str, list[Path]]:
    """Gives the files of each view, writing the parts that are not in the cache or are damaged there.

    The paths are hard links in `private`, so another process may prune the cache while they are being read.
    """
    if not views or not scope.sets:
        return {view: [] for view in views}
    named = {view: _named_parts(scope, view) for view in views}
    _prune(scope, named)
    reader = score_rows.Reader(scope.snapshot)
    paths: dict[str, list[Path]] = {view: [] for view in views}
    for view in views:
        for name, part in named[view].items():
            if not _take(folder() / name, private / name):
                engine.write_pieces(connection, view, reader.pieces(part), private / name)
                _keep(private / name, folder() / name)
            paths[view] += _pieces_in(private / name)
    return paths


def _take(cached: Path, own: Path) -> bool:
    """Links a cached part into a folder of our own, and tells whether it was there and whole."""
    with suppress(OSError):
        _link(cached, own)
        if (own / _CHECKSUMS).read_bytes() == _checksums(own):
            os.utime(cached)
            return True
    _remove(own)
    _remove(cached)
    return False


def _keep(own: Path, cached: Path) -> None:
    """Adds a part to the cache, unless there is no cache or another process was first."""
    with suppress(OSError):
        (own / _CHECKSUMS).write_bytes(_checksums(own))
        _link(own, staged := own.with_suffix(".staged"))
        staged.rename(cached)


def _link(source: Path, target: Path) -> None:
    target.mkdir()
    for path in source.iterdir():
        os.link(path, target / path.name)


def _pieces_in(part: Path) -> list[Path]:
    return sorted(part.glob("*.parquet"))


def _checksums(part: Path) -> bytes:
    return " ".join([part.name, *(str(zlib.crc32(path.read_bytes())) for path in _pieces_in(part))]).encode()


def _named_parts(scope: Scope, view: str) -> dict[str, parts.Part]:
    prefix = _prefix(scope, view)
    return {f"{prefix}-{_fingerprint(scope, part)}": part for part in parts.split(scope, view, scope.runs)}


def _store_key(scope: Scope) -> str:
    return scope.snapshot.catalog.entry(1).hash[:16]


def _prefix(scope: Scope, view: str) -> str:
    """The start of the name of every part that was ever made for this store, view and choice of sets."""
    return f"{_store_key(scope)}-{view}-{canonical.digest(scope.only)[:16]}"


def _fingerprint(scope: Scope, part: parts.Part) -> str:
    """A digest of everything that decides the part's rows."""
    # An entry's hash stands for all that came before it. Unlike a batch's digest, it is salted.
    latest = scope.snapshot.catalog.entry(max(run.changed_at for run in part.runs)).hash
    runs = [(run.name, masks.to_bytes(run.questions & ~scope.shown[run])) for run in part.runs]
    return canonical.digest([_FORMAT, COLUMNS[part.view], latest, runs])[:32]


def _prune(scope: Scope, named: dict[str, dict[str, parts.Part]]) -> None:
    """Removes all this store's outdated parts, which may hold scores now hidden, and any long unused."""
    paths = list(folder().glob("*"))
    others = {path.name for path in paths if path.name.startswith(_store_key(scope))}
    others.difference_update(*named.values())
    outdated = _outdated(scope, others) if others else others
    for path in paths:
        with suppress(OSError):
            if path.name in outdated or path.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                _remove(path)


def _outdated(scope: Scope, names: set[str]) -> set[str]:
    """Finds the parts that no query would use. The scope at hand often accounts for them all."""
    by_prefix: dict[str, set[str]] = {}
    for name in names:
        by_prefix.setdefault(name.rpartition("-")[0], set()).add(name)
    outdated: set[str] = set()
    for each in scope.and_the_others():
        for view in SCORE_VIEWS:
            if found := by_prefix.pop(_prefix(each, view), None):
                outdated |= found - _named_parts(each, view).keys()
        if not by_prefix:
            break
    return outdated.union(*by_prefix.values())


def _remove(path: Path) -> None:
    with suppress(OSError):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
