"""Standard output and error, whose device may be full or closed, and whose encoding may lack a character."""

import io
import os
import sys
from typing import Any, TextIO

from evalledger.errors import InputError


class _Device(io.RawIOBase):
    """Passes bytes on until that fails, and then drops them, or Python would fail again as it exits."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream  # It would close its file if it were collected.
        self._raw: Any = getattr(stream.buffer, "raw", stream.buffer)
        self._has_failed = False

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._stream.isatty()

    def fileno(self) -> int:
        return self._stream.fileno()

    def write(self, data: Any) -> int | None:
        if not self._has_failed:
            try:
                written: int | None = self._raw.write(data)
                return written
            except OSError as error:
                self._has_failed = True
                self._report(error)
        return len(data)

    def _report(self, error: OSError) -> None:
        """A message that cannot be shown must not stop the work, or change its exit code."""


class _DataDevice(_Device):
    def _report(self, error: OSError) -> None:
        if isinstance(error, BrokenPipeError):
            raise error  # The reader has seen enough, as `head` has, and click then exits quietly.
        raise InputError.of(
            "cannot-print",
            "Cannot write to standard output: {cause}.",
            "The output is incomplete. Whatever the command recorded is still in the store.",
            cause=error.strerror or error,
        ) from error


def guard() -> None:
    """Replaces this process's two streams, so that no way of printing needs checks of its own."""
    sys.stdout, sys.stderr = _guarded(sys.stdout, _DataDevice), _guarded(sys.stderr, _Device)


def _guarded(stream: TextIO | None, device: type[_Device]) -> TextIO:
    stream = stream or open(os.devnull, "w")  # noqa: SIM115, PTH123 - It was closed before Python began.
    return io.TextIOWrapper(
        io.BufferedWriter(device(stream)), stream.encoding, errors="backslashreplace", line_buffering=True
    )
