"""ZIP archives of JSON whose members may be packed with Zstandard, as Inspect writes them."""

import copy
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from evalledger.readers import limits
from evalledger.readers.files import size_of
from evalledger.readers.json_text import parse_json
from evalledger.readers.origin import Origin

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_ZSTANDARD = 93


class Archive:
    """A ZIP archive that has been checked against the limits on size."""

    def __init__(self, stream: IO[bytes], origin: Origin) -> None:
        self._origin, self._size = origin, size_of(stream)
        with self._refusing_damage():
            self._zip = zipfile.ZipFile(stream)
        self.members = {member.filename: member for member in self._zip.infolist()}
        """A name can recur, and then its last member counts."""
        sizes = [member.file_size for member in self.members.values()]
        most = limits.unpacked_bytes(self._size)
        for size, limit in ((sum(sizes), most), (max(sizes, default=0), limits.DOCUMENT_BYTES)):
            if size > limit:
                raise origin.refusal(
                    "file-too-large",
                    "the content passes the limit of {limit}.",
                    "Split the run into smaller ones.",
                    limit=limits.size(limit),
                )

    def json(self, name: str) -> Any:
        """Returns the JSON document in a member. Inspect always writes it in UTF-8."""
        member = self.members[name]
        with self._refusing_damage():
            content = self._unpack(member)
            if len(content) != member.file_size or zlib.crc32(content) != member.CRC:
                raise zipfile.BadZipFile(name)
            text = content.decode()
        if name.startswith("samples/"):
            self._origin.meter.reach(self._origin.name, member.header_offset, self._size)
        return parse_json(text.rstrip(), Origin(f"{self._origin.name}, member {name!r}"))

    def _unpack(self, member: zipfile.ZipInfo) -> bytes:
        if member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            with self._zip.open(member) as stream:
                return stream.read(member.file_size + 1)
        if member.compress_type != _ZSTANDARD:
            raise NotImplementedError(member.compress_type)
        # Where `zipfile` knows Zstandard at all it stops after one frame, so take the bytes as stored.
        raw: Any = copy.copy(member)
        raw.compress_type, raw.file_size, raw.CRC = zipfile.ZIP_STORED, member.compress_size, None
        with self._zip.open(raw) as packed, zstd.ZstdFile(packed) as unpacked:
            return unpacked.read(member.file_size + 1)

    @contextmanager
    def _refusing_damage(self) -> Iterator[None]:
        try:
            yield
        except (zipfile.BadZipFile, zlib.error, zstd.ZstdError, EOFError, RuntimeError, ValueError) as error:
            raise self._origin.refusal(
                "damaged-file",
                "the archive is cut short or damaged.",
                "Copy it again, once the run has stopped.",
            ) from error
