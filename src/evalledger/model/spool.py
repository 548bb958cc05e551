"""Keeps text that may not fit in memory, such as transcripts, and gives it back a piece at a time."""

import io
import itertools
import os
import pickle
import tempfile
import threading
import weakref
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evalledger.errors import StoreError

T = TypeVar("T")

PIECE_BYTES = 8 * 2**20
"""How much is handled at once, wherever the whole may be too large."""

MEMORY_BYTES = 16 * 2**20
"""A spool of no more than this needs no file."""

_ROW_BYTES = 200  # What Python's objects add to a row's text.
_SHARED_BYTES = 256 * 2**20


def pieces(sizes: ArrayLike) -> Iterator[slice]:
    """Cuts rows of these sizes into pieces. Without its last row, each has less than `PIECE_BYTES`."""
    weights = np.asarray(sizes, np.int64) + _ROW_BYTES
    numbers = (np.cumsum(weights) - weights) // PIECE_BYTES
    firsts = np.flatnonzero(np.diff(numbers, prepend=-1)).tolist()
    return itertools.starmap(slice, itertools.pairwise([*firsts, len(weights)]))


@contextmanager
def writing_temporary_file() -> Iterator[None]:
    """Turns a failure to write in the temporary folder into a refusal."""
    try:
        yield
    except OSError as error:
        raise StoreError.of(
            "no-temporary-space",
            "Cannot write a temporary file in {folder}: {cause}. Nothing was written to the store.",
            "Free some space there, or set TMPDIR to a folder that has more.",
            folder=tempfile.tempdir or "any folder",
            cause=error.strerror or error,
        ) from error


class Spool:
    """Bytes that are only added to, in memory while they are few and then in a temporary file.

    The file has no name, so it goes with the spool or the process, and nobody finds a hidden output in it.
    A write that fails leaves what was there intact, which `tempfile.SpooledTemporaryFile` does not.
    """

    def __init__(self) -> None:
        self.size = 0
        self._file: IO[bytes] = io.BytesIO()
        self._lock = threading.Lock()

    def append(self, data: bytes) -> int:
        """Adds the bytes, and returns where they start."""
        with self._lock, writing_temporary_file():
            start = self.size
            if isinstance(self._file, io.BytesIO) and start + len(data) > MEMORY_BYTES:
                file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                # Not at exit, when a run writer may have yet to read it.
                weakref.finalize(self, file.close).atexit = False
                _write(file, 0, self._file.getvalue())
                self._file = file
            _write(self._file, start, data)
            self.size += len(data)
        return start

    def read(self, start: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)


def _write(file: IO[bytes], start: int, data: bytes) -> None:
    file.seek(start)
    while data:  # A disk that fills up takes a part, and only then fails.
        data = data[file.write(data) :]


_in_use: weakref.WeakValueDictionary[int, Spool] = weakref.WeakValueDictionary()
"""By process, since one that was forked must not write in its parent's file."""


def _shared_spool() -> Spool:
    """Gives the spool that other texts are in, so that a thousand logs take no more memory than one.

    A large one is left to those texts, or a process that always holds some would never get its space back.
    """
    spool = _in_use.get(os.getpid())
    if spool is None or spool.size > _SHARED_BYTES:
        spool = _in_use[os.getpid()] = Spool()
    return spool


class Spooled(Generic[T]):
    """A value that is put aside until it is needed.

    >>> Spooled({"output": "yes"}).read()
    {'output': 'yes'}
    """

    __slots__ = ("_size", "_spool", "_start")

    def __init__(self, value: T, spool: Spool | None = None) -> None:
        """In a `spool` of their own, values give their space back as soon as they are dropped."""
        data = pickle.dumps(value)
        self._spool = spool or _shared_spool()
        self._start, self._size = self._spool.append(data), len(data)

    def read(self) -> T:
        value: T = pickle.loads(self._spool.read(self._start, self._size))
        return value


@dataclass(frozen=True, eq=False)
class Texts(Sequence[str | None]):
    """Texts in a spool, any of which may be missing. They can be read any number of times.

    >>> texts = Texts.of(["yes", None, "", "naïve"])
    >>> texts[3], list(texts.take([2, 1, 0]))
    ('naïve', ['', None, 'yes'])
    """

    _spool: Spool
    _starts: NDArray[np.int64]
    sizes: NDArray[np.int64]
    """The length of each in bytes."""
    present: NDArray[np.bool_]

    @staticmethod
    def of(texts: Sequence[str | None]) -> "Texts":
        """Spools the texts, unless they are spooled already."""
        if isinstance(texts, Texts):
            return texts
        writer = TextWriter()
        writer.extend(texts)
        return writer.finish()

    def take(self, which: Any) -> "Texts":
        """Selects texts as NumPy would, by a slice, indexes or flags, and reads none."""
        return Texts(self._spool, self._starts[which], self.sizes[which], self.present[which])

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, index: Any) -> Any:
        return self.take(index) if isinstance(index, slice) else self.take([index]).read()[0]

    def __iter__(self) -> Iterator[str | None]:
        return itertools.chain.from_iterable(self.take(piece).read() for piece in pieces(self.sizes))

    def read(self) -> list[str | None]:
        """Reads them all into memory, with one read for each stretch that lies together."""
        starts, ends = self._starts, self._starts + self.sizes
        apart = np.ones(len(self) + 1, dtype=bool)
        apart[1:-1] = starts[1:] != ends[:-1]
        firsts, lasts = starts[apart[:-1]], ends[apart[1:]]
        data = io.BytesIO(b"".join(map(self._spool.read, firsts.tolist(), (lasts - firsts).tolist())))
        return [
            data.read(size).decode("utf-8", "surrogatepass") if present else None
            for size, present in zip(self.sizes.tolist(), self.present.tolist(), strict=True)
        ]


class TextWriter:
    """Gathers `Texts`, spooling each as it comes."""

    def __init__(self) -> None:
        self._spool = _shared_spool()
        self._starts, self._sizes, self._present = array("q"), array("q"), bytearray()

    def __len__(self) -> int:
        return len(self._sizes)

    def append(self, text: str | None) -> None:
        data = _encoded(text)
        self._starts.append(self._spool.append(data) if data else 0)
        self._sizes.append(len(data))
        self._present.append(text is not None)

    def extend(self, texts: Iterable[str | None]) -> None:
        texts = list(texts)
        self._present.extend([text is not None for text in texts])
        for piece in pieces([len(text) if text else 0 for text in texts]):
            encoded = list(map(_encoded, texts[piece]))
            sizes = list(map(len, encoded))
            start = self._spool.append(b"".join(encoded))
            self._starts.extend(itertools.accumulate(sizes[:-1], initial=start))
            self._sizes.extend(sizes)

    def finish(self) -> Texts:
        """Returns the texts, after which none can be added."""
        starts, sizes = (np.frombuffer(each, np.int64) for each in (self._starts, self._sizes))
        return Texts(self._spool, starts, sizes, np.frombuffer(self._present, bool))


def _encoded(text: str | None) -> bytes:
    return text.encode("utf-8", "surrogatepass") if text else b""
