"""One file of a harness's output: a look at its start, then its content within the limits."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

from evalledger.errors import InputError
from evalledger.model.caching import cached_property
from evalledger.model.notices import notice
from evalledger.readers.decoding import DecodedText
from evalledger.readers.files import BLOCK, open_bytes, peek, unpacked_name
from evalledger.readers.json_stream import json_document, json_elements
from evalledger.readers.json_text import json_lines
from evalledger.readers.origin import STDIN, Origin

_Item = TypeVar("_Item")

_TOKEN = re.compile(r'"((?:[^"\\]++|\\.)*+)(?:"\s*(:)?|\\?\Z)|[{}]', re.DOTALL)
_SHAPE_ERRORS = (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError)


class LogFile:
    """A file that may be gzipped, or be standard input. JSON fractions are read as `Decimal`."""

    def __init__(self, origin: Origin, encoding: str | None = None, stream: IO[bytes] | None = None) -> None:
        self.origin = origin
        self.path = Path(origin.name)
        self.name = unpacked_name(origin.name).name
        """The file's name without its folder or a final `.gz`."""
        self.position: int | None = None
        """The line or entry that is being read, for messages."""
        self._encoding, self._stream = encoding, stream

    @cached_property
    def start(self) -> bytes:
        """The first 256 KiB."""
        with self.open() as stream:
            return peek(stream, BLOCK)

    @cached_property
    def head(self) -> str:
        """The start as text, or nothing if the file is ZIP or Parquet."""
        if self.start.startswith((b"PK\x03\x04", b"PAR1")):
            return ""
        with self.open() as stream, closing(DecodedText(stream, self.origin, self._encoding)) as text:
            return text.head.lstrip()

    @cached_property
    def keys(self) -> frozenset[str]:
        """The keys of the first JSON object, as far as `head` goes; none if the file is not JSON."""
        keys, depth = set(), 0
        for token in _TOKEN.finditer(self.head if re.match(r"\[?\s*\{", self.head) else ""):
            depth += {"{": 1, "}": -1}.get(token[0], 0)
            if depth == 0:
                break
            if depth == 1 and token[2]:
                keys.add(token[1])
        return frozenset(keys)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Opens the content, unpacked and seekable."""
        if self._stream is None:
            with open_bytes(self.origin) as stream:
                yield stream
        else:
            self._stream.seek(0)
            yield self._stream

    @contextmanager
    def text(self) -> Iterator[DecodedText]:
        """Opens the content as text."""
        with self.open() as stream, closing(DecodedText(stream, self.origin, self._encoding)) as text:
            yield text

    def json(self, *, long: Collection[str] = ()) -> Any:
        """Returns the whole file as one JSON document.

        `long` names the arrays that may not fit in memory, by paths such as `results.*.samples`. Each of
        those is not a list, but has a length and can be gone through.
        """
        with self.text() as text:
            if not long:
                text.check_fits_in_memory()
            return json_document(text, self.origin, long)

    def rows(self) -> Iterator[Any]:
        """Yields the values of JSON Lines or the elements of a JSON array, one at a time."""
        if is_array := self.head.startswith("["):
            self.origin.unit = "entry"
        with self.text() as text:
            for position, _, row in (json_elements if is_array else json_lines)(text, self.origin):
                self.position = position
                yield row
        self.position = None

    def each(self, entries: Iterable[_Item]) -> Iterator[_Item]:
        """Yields `entries`, counting them so that a refusal can say which one is at fault."""
        self.origin.unit = "entry"
        for count, entry in enumerate(entries, 1):
            self.position = count
            yield entry
        self.position = None

    def find(self, pattern: str, folder: Path | None = None) -> list["LogFile"]:
        """Returns the files, gzipped or not, that match a glob in `folder`, by default this file's."""
        if self.origin.name == STDIN:
            return []
        folder = folder or self.path.parent
        paths = sorted([*folder.glob(pattern), *folder.glob(f"{pattern}.gz")])
        return [LogFile(self.origin.companion(str(path)), self._encoding) for path in paths]

    def error(self, message: str) -> InputError:
        """Returns the error to raise. `message` is plain text: the cause, then what to do, and no score."""
        return self.refusal("plug-in-refusal", "{text}", text=message)

    def refusal(self, code: str, message: str, remedy: str | None = None, /, **values: object) -> InputError:
        """Returns a refusal that points at the entry being read. See `Origin.refusal`."""
        return self.origin.locate(notice("refusal", code, message, remedy, **values), self.position)

    @contextmanager
    def expecting(self, what: str) -> Iterator[None]:
        """Turns a missing field or a value of the wrong type into a refusal that names this file.

        A reader can then index into the log without checking each step.
        """
        try:
            yield
        except InputError:
            raise
        except _SHAPE_ERRORS as error:
            fault = f"{error} is missing" if isinstance(error, KeyError) else "a field has the wrong form"
            raise self.refusal(
                "malformed-log",
                "this is not laid out like {expected}: {fault}.",
                "Use the file as the harness wrote it or, if it is something else, name its format with"
                " {--format}.",
                expected=what,
                fault=fault,
            ) from None  # The cause may quote a score or a key.
