"""Bounds far above real use, so that a wrong file is refused before it fills the machine."""

from evalledger.model.text import phrase

MIB = 2**20

FILE_BYTES = 16 * 1024 * MIB
"""Any source, as stored and once unpacked."""

DOCUMENT_BYTES = 512 * MIB
"""What is held whole: an unpacked workbook, or a JSON document apart from its arrays of samples."""

PARQUET_BYTES = 2048 * MIB
"""The memory in which DuckDB unpacks a Parquet file, of which it holds whole pages and up to 2,048 rows."""

DETECTION_BYTES = 64 * MIB
"""How much of a file's start is examined to detect its text encoding."""

EXPANSION = 500
"""How many times its stored size an archive may unpack to, beyond `FREE_EXPANSION_BYTES`."""

FREE_EXPANSION_BYTES = 64 * MIB

LINE_CHARACTERS = 64 * MIB
"""A line, or a quoted cell of several lines."""

COLUMNS = 10_000

SHEET_CELLS = 50_000_000
"""The rectangle from a sheet's first cell to its last, which is held in memory whole."""


def unpacked_bytes(stored: int) -> int:
    """Returns the most that an archive of `stored` bytes may unpack to."""
    return min(max(EXPANSION * stored, FREE_EXPANSION_BYTES), FILE_BYTES)


def size(count: int) -> str:
    """Words a limit in bytes for a message."""
    return phrase(f"{count / MIB:,g} MiB", count)
