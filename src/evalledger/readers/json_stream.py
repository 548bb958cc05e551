"""Parses a JSON document that may not fit in memory, by taking its long arrays an element at a time."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from evalledger.errors import InputError
from evalledger.model.spool import Texts, TextWriter
from evalledger.readers import limits
from evalledger.readers.decoding import DecodedText
from evalledger.readers.json_text import DECODER, FAULTS, Value, is_in_string, json_refusal, unique_keys
from evalledger.readers.origin import Origin

_TOKEN = re.compile(r"[^ \t\n\r]")

_LONGEST_TOKEN = 16
"""Strings apart, a cut through valid JSON can spoil only so many characters before it."""


@dataclass(frozen=True)
class SpooledArray:
    """An array whose elements wait in a spool, and are parsed each time that it is gone through."""

    _texts: Texts

    def __len__(self) -> int:
        return len(self._texts)

    def __iter__(self) -> Iterator[Any]:
        return (value for _, _, value in self.numbered())

    def numbered(self) -> Iterator[Value]:
        """Yields the elements as `json_elements` does."""
        for number, text in enumerate(filter(None, self._texts), 1):
            yield number, len(text), DECODER.raw_decode(text)[0]


def json_elements(decoded: DecodedText, origin: Origin) -> Iterator[Value]:
    """Yields the elements of a document whose `head` opens an array."""
    with _parsing(decoded, origin) as parser:
        for number, (text, value) in enumerate(parser.elements(), 1):
            yield number, len(text), value


def json_document(decoded: DecodedText, origin: Origin, long: Collection[str]) -> object:
    """Returns the value of a document, with a `SpooledArray` for any array at one of the paths `long`.

    A path is keys joined by dots, in which `*` stands for any key or element: `reductions.*.samples`.
    """
    with _parsing(decoded, origin) as parser:
        return parser.value([path.split(".") for path in long])


@contextmanager
def _parsing(decoded: DecodedText, origin: Origin) -> Iterator["_Parser"]:
    origin = replace(origin, unit="line")  # Whatever the elements are called, bad JSON is found by its line.
    window = _Window(decoded.blocks(), origin)
    try:
        yield _Parser(window)
        if window.peek():
            raise window.fault("Extra data")
    except InputError:
        raise
    except FAULTS as error:
        raise json_refusal(window.placed(error), origin, None) from None  # The cause holds the text.


class _Parser:
    """Walks the arrays and objects that may be long, and leaves all else to the `json` module."""

    def __init__(self, window: "_Window") -> None:
        self._window = window

    def value(self, long: Collection[list[str]]) -> object:
        """Reads the next value. `long` has what is left of each path that leads here."""
        opening = self._window.peek()
        if opening == "[" and [] in long:
            texts = TextWriter()
            for text, _ in self.elements():
                texts.append(text)
            return SpooledArray(texts.finish())
        if opening == "[" and (within := _following(long, "*")):
            return [self.value(within) for _ in self._parts("]")]
        if opening == "{" and any(long):
            keys = (self._key() for _ in self._parts("}"))
            return unique_keys([(key, self.value(_following(long, key))) for key in keys])
        return self._window.read()[1]

    def elements(self) -> Iterator[tuple[str, object]]:
        """Yields the text and the value of each element of the array that comes next."""
        self._window.peek()
        held = self._window.held
        for _ in self._parts("]"):
            yield self._window.read()
            self._window.held = held

    def _parts(self, closing: str) -> Iterator[None]:
        """Steps through an array or an object, and pauses wherever the caller is to read a part of it."""
        window = self._window
        window.skip("[{")
        if window.skip(closing):
            return
        yield
        while window.skip(","):
            yield
        if not window.skip(closing):
            raise window.fault("Expecting ',' delimiter")

    def _key(self) -> str:
        if self._window.peek() != '"':
            raise self._window.fault("Expecting property name enclosed in double quotes")
        key = str(self._window.read()[1])
        if not self._window.skip(":"):
            raise self._window.fault("Expecting ':' delimiter")
        return key


def _following(paths: Collection[list[str]], key: str) -> list[list[str]]:
    return [path[1:] for path in paths if path and path[0] in (key, "*")]


class _Window:
    """The part of the text that is being read, which moves on through the file."""

    def __init__(self, blocks: Iterator[str], origin: Origin) -> None:
        self._blocks, self._origin = blocks, origin
        self._text, self._at, self._is_last = "", 0, False
        self._lines_before = self._columns_before = 0
        self.held = 0
        """The characters of the values that have been read and are still in memory."""

    def peek(self) -> str:
        """Moves to the next character that is not a space, and returns it. At the end there is none."""
        while not (token := _TOKEN.search(self._text, self._at)):
            if self._is_last:
                return ""
            self._move_on()
        self._at = token.start()
        return token[0]

    def skip(self, marks: str) -> bool:
        """Moves past the next character if it is one of `marks`, and tells whether it was."""
        found = (mark := self.peek()) != "" and mark in marks
        self._at += found
        return found

    def read(self) -> tuple[str, object]:
        """Reads the next value whole, and returns it after its text."""
        self.peek()
        while not (parsed := self._parse()):
            self._move_on()
        start, (value, self._at) = self._at, parsed
        self.held += self._at - start
        return self._text[start : self._at], value

    def fault(self, message: str) -> json.JSONDecodeError:
        return json.JSONDecodeError(message, self._text, self._at)

    def placed(self, error: Exception) -> Exception:
        """Moves a fault's line and column from the window to the file."""
        if isinstance(error, json.JSONDecodeError):
            error.colno += self._columns_before if error.lineno == 1 else 0
            error.lineno += self._lines_before
        return error

    def _parse(self) -> tuple[object, int] | None:
        """Returns the next value and its end, or None if that depends on the text after the window."""
        if self._is_last:
            return DECODER.raw_decode(self._text, self._at)
        safe = len(self._text) - _LONGEST_TOKEN
        try:
            value, end = DECODER.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            if error.pos < safe and not is_in_string(error):
                raise
            return None
        return (value, end) if end < safe else None

    def _move_on(self) -> None:
        """Drops what has been read, and doubles the rest, so that a long value is parsed only a few times."""
        read, parts = self._text[: self._at], [self._text[self._at :]]
        if (room := limits.DOCUMENT_BYTES - self.held - len(parts[0])) < 0:
            raise self._origin.refusal(
                "file-too-large",
                "a part of the JSON that must be read whole passes the limit of {limit}.",
                "Write an array with one element a sample, or JSON Lines.",
                limit=limits.size(limits.DOCUMENT_BYTES),
            )
        wanted = min(len(parts[0]), room)
        while wanted >= 0 and (block := next(self._blocks, None)) is not None:
            parts.append(block)
            wanted -= len(block)
        self._lines_before += read.count("\n")
        _, line_break, last_line = read.rpartition("\n")
        self._columns_before = len(last_line) + (0 if line_break else self._columns_before)
        self._text, self._at, self._is_last = "".join(parts), 0, wanted >= 0
        if self._is_last:
            self._text = self._text.rstrip()  # So that a fault at the end is put on a line that has text.
