"""Reads Excel workbooks through python-calamine."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import islice
from typing import IO

from evalledger.errors import InputError
from evalledger.model.reading import ReadOptions
from evalledger.model.text import listing, plural, suggest
from evalledger.readers import limits
from evalledger.readers.header_row import TOP_ROWS, Row, find_header, likeliest_header, table_below
from evalledger.readers.origin import Origin
from evalledger.readers.table import Table, as_cell

_CELL_REFERENCE = re.compile(rb"""\br=["']([A-Za-z]+)(\d+)["']""")

_Sheet = Sequence[Sequence[object]]


def read_workbook(stream: IO[bytes], origin: Origin, options: ReadOptions) -> Table:
    """Returns the table on the sheet that was named, or on the only sheet that has one."""
    sheets = _load(stream, origin)
    tops = {name: list(islice(_rows(sheet), TOP_ROWS)) for name, sheet in sheets.items()}
    if options.sheet is None:
        names = [name for name, top in tops.items() if find_header(top, options)]
        names = names or [name for name, top in tops.items() if top]
        if not names:
            raise origin.refusal("no-rows", "the workbook is empty.", "Check that the export finished.")
        if len(names) > 1:
            raise origin.refusal(
                "several-sheets",
                "there are several sheets: {sheets}.",
                "Choose one with {--sheet NAME}.",
                sheets=listing(names),
            )
        name = names[0]
        if others := [other for other, top in tops.items() if top and other != name]:
            origin.note(
                "sheet-chosen",
                "Read the sheet {sheet!r}, and ignored {ignored}.",
                sheet=name,
                ignored=listing(others),
            )
    elif (name := options.sheet) not in sheets:
        raise origin.refusal(
            "unknown-sheet",
            "there is no sheet {sheet!r}.",
            "{suggestion}",
            sheet=name,
            suggestion=suggest(name, sheets),
        )
    return table_below(likeliest_header(tops[name], options), _rows(sheets[name]), origin)


def _rows(sheet: _Sheet) -> Iterator[Row]:
    for line, values in enumerate(sheet, 1):
        # Excel has floats only, and shows the id 7 as 7, not as 7.0.
        yield line, [as_cell(v).removesuffix(".0") if isinstance(v, float) else as_cell(v) for v in values]


def _load(stream: IO[bytes], origin: Origin) -> dict[str, _Sheet]:
    from python_calamine import CalamineWorkbook

    try:
        _inspect(stream, origin)
        stream.seek(0)
        with CalamineWorkbook.from_filelike(stream) as book:
            return {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in book.sheet_names
            }
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in calamine's Rust is not an `Exception`.
        raise origin.refusal(
            "damaged-file",
            "this is not an xlsx workbook, or it is damaged.",
            "Unpack it if it is an archive, or save it again as xlsx or CSV.",
        ) from error


def _inspect(stream: IO[bytes], origin: Origin) -> None:
    """Enforces the limits before loading, since calamine aborts the process if it runs out of memory."""
    with zipfile.ZipFile(stream) as archive:
        archive.getinfo("xl/workbook.xml")  # calamine opens other kinds too, which are not measured here.
        if sum(member.file_size for member in archive.infolist()) > limits.DOCUMENT_BYTES:
            raise origin.refusal(
                "file-too-large",
                "the workbook unpacks to over {limit}.",
                "Save it as CSV.",
                limit=limits.size(limits.DOCUMENT_BYTES),
            )
        errors = 0
        for member in archive.infolist():
            if "sheet" not in member.filename.lower():
                continue
            content = archive.read(member)
            errors += content.count(b' t="e"')
            height, letters = 0, set()
            for reference in _CELL_REFERENCE.finditer(content):
                letters.add(reference[1])
                height = max(height, int(reference[2]))
            if height * max(map(_column_number, letters), default=0) > limits.SHEET_CELLS:
                raise origin.refusal(
                    "sheet-too-large",
                    "a sheet spans over {limit:,} cells.",
                    "Delete stray cells far from the table, or save it as CSV.",
                    limit=limits.SHEET_CELLS,
                )
    if errors:
        origin.note(
            "error-cells",
            "The workbook has {cells} with an error value, read as empty.",
            cells=plural(errors, "cell"),
        )


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: number * 26 + letter - ord("A") + 1, letters.upper()[:8], 0)
