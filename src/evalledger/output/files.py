"""Checks that a file can be written before the work that fills it, since that work may go on record."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TextIO

from evalledger.errors import InputError, writing

Destination = str | os.PathLike[str] | TextIO

_SQLITE_HEADER = b"SQLite format 3\0"


@contextlib.contextmanager
def reserved(output: Destination, *, append: bool = False) -> Iterator[Callable[[str], object]]:
    """Gives a function that writes text to a file or stream, having first checked that it can be opened.

    An existing file stays as it was until that function is called. A new one is removed if the block fails.
    """
    if not isinstance(output, str | os.PathLike):
        yield output.write
        return
    path = Path(output)
    with writing(path):
        existed = path.exists()
        if path.is_file():
            with path.open("rb") as file:
                if file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER:
                    raise InputError.of(
                        "output-is-a-database",
                        "{path} is a database, which would be lost.",
                        "Give another file.",
                        path=path,
                    )
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_file() or path.is_dir() or not existed:  # Opening a pipe twice would end it.
            path.open("a").close()

    def write(text: str) -> None:
        with writing(path):
            kept = path.stat().st_size if append else 0
            try:
                with path.open("a" if append else "w", encoding="utf-8", newline="\n") as file:
                    # Without a blank line, Markdown would run on from whatever the file ends with.
                    file.write(f"\n\n{text}" if kept else text)
            except OSError:
                if path.is_file():
                    os.truncate(path, kept)  # A part could be taken for the whole.
                raise

    try:
        yield write
    except BaseException:
        if not existed:
            path.unlink(missing_ok=True)
        raise
