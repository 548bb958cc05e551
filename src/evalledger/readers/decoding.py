"""Turns a source's bytes into text, in the encoding that the user names or that chardet detects."""

import io
from collections.abc import Container, Iterator
from itertools import chain
from typing import IO

from evalledger.errors import InputError
from evalledger.model.checks import find_unstorable
from evalledger.model.notices import Notice, note
from evalledger.model.text import phrase
from evalledger.readers import limits
from evalledger.readers.files import BLOCK, check_size, peek, size_of
from evalledger.readers.origin import Origin


class DecodedText:
    """A seekable stream of bytes as text. Look at `head`, then make one pass through the rest."""

    def __init__(self, stream: IO[bytes], origin: Origin, encoding: str | None = None) -> None:
        self._stream = stream
        self._origin = origin
        self.tail = ""
        """The latest lines to have been read: after the pass, the end of the text."""
        self._size = size_of(stream)
        head = peek(stream, BLOCK)
        self._encoding = encoding or _detected_encoding(stream, origin)
        try:
            # Bad bytes are let through as surrogates, so that the error can name their line.
            self._text = io.TextIOWrapper(stream, self._encoding, "surrogateescape")
            self.head = head.decode(self._encoding, "replace").removeprefix("\ufeff")
            """The start of the text, for telling formats apart. It may end in mid-line."""
        except (LookupError, ValueError) as error:
            raise origin.refusal(
                "unknown-encoding",
                "{encoding!r} is not a text encoding.",
                "Try {--encoding utf-8} or {--encoding windows-1252}.",
                encoding=self._encoding,
            ) from error

    def close(self) -> None:
        """Releases the stream, which stays open for its owner."""
        if not self._stream.closed:
            self._text.detach()

    def lines(self, *, newline: str | None = None) -> Iterator[str]:
        """Returns the lines with their ends. `newline` is as for `open`."""
        self._text.reconfigure(newline=newline)
        return chain.from_iterable(map(io.StringIO, self.blocks(whole_lines=True)))

    def check_fits_in_memory(self) -> None:
        """Refuses a text that is too long to be held whole."""
        check_size(self._stream, limits.DOCUMENT_BYTES, self._origin)

    def blocks(self, *, whole_lines: bool = False) -> Iterator[str]:
        """Yields much text at a time, so that the checks do not slow down each line."""
        line, longest, mark = 1, limits.LINE_CHARACTERS, "\ufeff"
        try:
            while block := self._text.read(BLOCK):
                rest = self._text.readline(longest) if whole_lines else ""
                if len(rest) == longest:
                    raise self._origin.refusal(
                        "line-too-long",
                        "the line passes the limit of {limit:,} characters.",
                        "Write one row a line.",
                        limit=longest,
                        line=line + block.count("\n"),
                    )
                block += rest
                if (at := find_unstorable(block)) is not None:
                    raise self._not_text(line + block.count("\n", 0, at))
                self.tail, mark = block.removeprefix(mark), ""
                self._origin.meter.reach(self._origin.name, self._stream.tell(), self._size)
                yield self.tail
                line += block.count("\n")
        except UnicodeError as error:
            raise self._not_text(None) from error

    def _not_text(self, line: int | None) -> InputError:
        return self._origin.refusal(
            "undecodable-text",
            "found a NUL or bytes that are not {encoding} text.",
            "Export the table again or, if it is in another encoding, name that, as in"
            " {--encoding windows-1252}.",
            encoding=self._encoding,
            line=line,
        )


def _detected_encoding(stream: IO[bytes], origin: Origin) -> str:
    """Returns chardet's guess. It is kept, since a file is opened for its format and again to be read."""
    if origin.name not in origin.encodings:
        import chardet  # Slow to import, and most commands read no text.

        # By default chardet would look at only 200 kB, and many a file is plain ASCII for longer than that.
        sample = peek(stream, min(size_of(stream), limits.DETECTION_BYTES))
        encoding = chardet.detect(sample, max_bytes=limits.DETECTION_BYTES)["encoding"]
        if encoding is None:
            raise origin.refusal(
                "undecodable-text",
                "found a NUL or bytes that are not text in any known encoding.",
                "Export the table again or, if it is text, name its encoding, as in {--encoding utf-8}.",
            )
        origin.encodings[origin.name] = encoding.lower()
    return origin.encodings[origin.name]


def encoding_notes(origin: Origin, *, only: Container[str] | None = None) -> list[Notice]:
    """Returns a note for the source, and for each companion file, that was not taken for UTF-8 or ASCII.

    `only` names the files that were read, where others were merely looked at.
    """
    return [
        note(
            "encoding-guessed",
            "Read {source} as {encoding}; if it is not, pass {--encoding}.",
            source=phrase("the text", name) if name == origin.name else name,
            encoding=encoding,
        )
        for name, encoding in origin.encodings.items()
        if encoding not in ("ascii", "utf-8", "utf-8-sig") and (only is None or name in only)
    ]
