"""Shows a query's result as a table, as CSV or as JSON, and sums up an export."""

import csv
import itertools
import json
from collections.abc import Iterator, Mapping
from datetime import date, time
from decimal import Decimal
from typing import TYPE_CHECKING

from evalledger.model.text import plural
from evalledger.output import as_json
from evalledger.output.blocks import Headline, Line, Page, Right, Table, notice_lines
from evalledger.output.spreadsheet import escape_formula
from evalledger.output.terminal import printable
from evalledger.query.schema import Row

if TYPE_CHECKING:
    from evalledger.query.export import Exported
    from evalledger.query.sql import QueryResult, QueryStream

_MOST_ROWS = 1000
_MOST_CHARACTERS = 1_000_000
_MOST_COUNTED = 1_000_000


def query_table(result: "QueryResult | QueryStream") -> Page:
    """Shows the first rows, and says so if there are more. It holds no others, and counts only so many."""
    shown: list[Row] = []
    count = characters = 0
    for count, row in enumerate(itertools.islice(result.rows, _MOST_COUNTED + 1), start=1):
        if count <= _MOST_ROWS and (characters := characters + len(str(row))) <= _MOST_CHARACTERS:
            shown.append(row)
    yield Headline(
        f"More than {_MOST_COUNTED:,} rows." if count > _MOST_COUNTED else f"{plural(count, 'row')}."
    )
    headers = [
        Right(name) if any(_is_figure(row[index]) for row in shown) else name
        for index, name in enumerate(result.columns)
    ]
    yield Table(headers, [["NULL" if value is None else str(value) for value in row] for row in shown])
    if count > len(shown):
        which = f"These are the first {len(shown):,}." if shown else "The first is too long to show."
        yield Line(f"{which} --csv and --json give them all.", "unsure")
    yield from notice_lines(result.notices)


class _Lines:
    """A file that hands back what is written to it, so that a CSV writer returns each line."""

    def write(self, line: str) -> str:
        return line


def csv_lines(result: "QueryStream", *, for_terminal: bool) -> Iterator[str]:
    """Yields every row, with any text that a spreadsheet would run as a formula escaped.

    For a terminal, which would obey them, control characters are spelled out as well.
    """

    def cell(value: object) -> object:
        if value is None or _is_figure(value):
            return value
        return printable(escape_formula(str(value))) if for_terminal else escape_formula(str(value))

    writer = csv.writer(_Lines())
    return (writer.writerow(map(cell, row)) for row in itertools.chain([result.columns], result.rows))


def json_lines(result: "QueryStream") -> Iterator[str]:
    """Yields the JSON that a `QueryResult` would have, with a line for each row."""
    fields = {name: getattr(result, name) for name in ("columns", "rows", "warnings", "notes", "notices")}
    before, opening, after = as_json.dumps(fields | {"rows": []}).partition('\n  "rows": [')
    yield before + opening
    for count, row in enumerate(result.rows):
        yield f"{',' if count else ''}\n    {json.dumps(as_json.plain(json_value(row)))}"
    yield f"\n  {after}\n"


def json_value(value: object) -> object:
    """Turns a value from DuckDB into the nearest that JSON has."""
    match value:
        case None | str() | int() | float():
            return value
        case Decimal():
            return float(value)
        case date() | time():
            return value.isoformat()
        case Mapping():
            return {str(key): json_value(each) for key, each in value.items()}
        case list() | tuple():
            return list(map(json_value, value))
    return str(value)


def export_summary(result: "Exported") -> Page:
    """Shows how many rows of each view were written."""
    yield Headline(f"Exported {plural(result.rows['samples'], 'sample row')} to {result.folder}.", "good")
    yield Table(["folder", Right("rows")], [(view, f"{count:,}") for view, count in result.rows.items()])
    yield from notice_lines(result.notices)


def _is_figure(value: object) -> bool:
    return isinstance(value, int | float | Decimal)
