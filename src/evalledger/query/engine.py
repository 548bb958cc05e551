"""Opens and confines an in-memory DuckDB, writes rows to files with it, and makes views of those."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from evalledger.output import spreadsheet
from evalledger.query.pieces import Records
from evalledger.query.schema import COLUMNS

Connection = duckdb.DuckDBPyConnection

_MEGABYTES_PER_THREAD = 100
_FORMATS = {"parquet": "FORMAT parquet", "csv": "FORMAT csv, HEADER"}


def connect() -> Connection:
    """Opens an empty database that installs no extension. This is slow, so reuse the connection."""
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,  # Or a query could name a variable of ours as a table.
            "temp_directory": "",  # The default is in the working folder, and queries may read it.
            "threads": 1,  # The same rows then make the same files.
        }
    )
    connection.execute(
        "SET enable_progress_bar = false; SET TimeZone = 'UTC';"
        " SET pandas_analyze_sample = 0"  # An array of objects is read as text, with no guess at a type.
    ).fetchall()
    return connection


def confine(connection: Connection, files: Sequence[Path], megabytes: int, spill: Path) -> None:
    """Limits the connection to these files and this memory, past which it spills. That cannot be undone."""
    with suppress(duckdb.CatalogException):  # The setting came with DuckDB 2.
        # Or a join or a filter gathers 2,048 rows, however long, in memory that the limit does not count.
        connection.execute("SET enable_caching_operators = false").fetchall()
    threads = min(os.cpu_count() or 1, megabytes // _MEGABYTES_PER_THREAD)
    connection.execute(
        f"SET threads = {threads}; SET memory_limit = '{megabytes}MB'; SET temp_directory = {literal(spill)};"
        f" SET allowed_paths = {_paths(files)}; SET enable_external_access = false;"
        " SET lock_configuration = true"
    ).fetchall()


def write_pieces(
    connection: Connection, view: str, pieces: Iterable[Records], folder: Path, format: str = "parquet"
) -> list[Path]:
    """Makes a folder with a file for each piece, and returns the files."""
    folder.mkdir()
    paths: list[Path] = []
    for piece in pieces:
        paths.append(folder / file_name(len(paths), format))
        _copy(connection, {name: piece[name] for name in COLUMNS[view]}, COLUMNS[view], paths[-1], format)
    return paths


def write_groups(
    connection: Connection,
    columns: Mapping[str, str],
    piece: Records,
    groups: NDArray[np.intp],
    folder: Path,
    format: str,
) -> dict[int, list[Path]]:
    """Writes these columns of each group of rows to files of its own, somewhere in an empty folder.

    One statement for all the groups is several times quicker than one for each.
    """
    arrays = {name: piece[name] for name in columns} | {"number": groups}
    _copy(connection, arrays, {**columns, "number": "BIGINT"}, folder, format, "PARTITION_BY (number)")
    return {
        number: sorted((folder / f"number={number}").iterdir(), key=lambda path: (len(path.name), path.name))
        for number in np.unique(groups).tolist()
    }


def write_empty(connection: Connection, columns: Mapping[str, str], target: Path, format: str) -> None:
    """Writes a file that only names these columns."""
    _copy(connection, {name: np.empty(0, object) for name in columns}, columns, target, format)


def file_name(number: int, format: str) -> str:
    """Names one of the files in a view's folder."""
    return f"part-{number:05}.{format}"


def _copy(
    connection: Connection,
    arrays: Mapping[str, NDArray[Any]],
    types: Mapping[str, str],
    target: Path,
    format: str,
    *options: str,
) -> None:
    def cell(name: str) -> str:
        if format == "csv" and types[name] == "VARCHAR":
            return spreadsheet.escape_formula_sql(f'"{name}"')
        return f'"{name}"::{types[name]}'

    cells = ", ".join(f'{cell(name)} AS "{name}"' for name in arrays)
    connection.register("piece", {name: np.ascontiguousarray(each) for name, each in arrays.items()})
    connection.execute(
        f"COPY (SELECT {cells} FROM piece) TO {literal(target)} ({', '.join([_FORMATS[format], *options])})"
    ).fetchall()
    connection.unregister("piece")


def attach(connection: Connection, view: str, files: Sequence[Path]) -> None:
    """Makes a view of Parquet files."""
    source = f"FROM read_parquet({_paths(files)}, hive_partitioning = false)"
    connection.execute(
        f"CREATE VIEW {view} AS {source if files else _select_nulls(view, 'false')}"
    ).fetchall()


def declare(connection: Connection, views: Iterable[str]) -> None:
    """Makes views that can be listed and described. Reading one is an error, never an empty answer."""
    refusal = "error('Name the view in the query, after FROM or JOIN.')"
    if statements := [f"CREATE VIEW {view} AS {_select_nulls(view, refusal)}" for view in views]:
        connection.execute(";".join(statements)).fetchall()


def literal(text: object) -> str:
    """Quotes text as an SQL string."""
    return "'{}'".format(str(text).replace("'", "''"))


def error_message(error: Exception) -> str:
    """Gives DuckDB's message on one line, without its excerpt of the query."""
    return " ".join(str(error).partition("\n\nLINE ")[0].split())


def cause(error: OSError | duckdb.Error) -> str:
    """Says why a file could not be written, whether by Python or by DuckDB."""
    return error_message(error) if isinstance(error, duckdb.Error) else error.strerror or str(error)


def _select_nulls(view: str, condition: str) -> str:
    columns = ", ".join(f'NULL::{type} AS "{name}"' for name, type in COLUMNS[view].items())
    return f"SELECT {columns} WHERE {condition}"


def _paths(files: Sequence[Path]) -> str:
    return f"[{', '.join(map(literal, files))}]"
