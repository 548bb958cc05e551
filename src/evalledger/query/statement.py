"""Checks a query before it runs, and finds which views it reads."""

import json
from collections.abc import Iterator
from typing import Any

import duckdb

from evalledger.errors import InputError
from evalledger.model.text import listing
from evalledger.query import engine
from evalledger.query.schema import COLUMNS

_ALLOWED_TABLE_FUNCTIONS = {"generate_series", "json_each", "json_tree", "range", "unnest"}
"""These make their rows from their arguments alone, so they can read nothing."""

_READING_NODES = {"SELECT_NODE", "SET_OPERATION_NODE", "CTE_NODE", "RECURSIVE_CTE_NODE"}
"""DuckDB takes a statement for a SELECT even if a WITH in it holds a DELETE or a COPY."""


def views_read(connection: engine.Connection, query: str) -> set[str]:
    """Names the views whose rows the query reads, and refuses anything but one statement that only reads."""
    parsed = _parse(connection, query)
    if len(parsed.get("statements", ())) != 1 or "\0" in query:
        raise _not_one_reading_statement()
    if any("cte_map" in node and node.get("type") not in _READING_NODES for node in _nodes(parsed)):
        raise _not_one_reading_statement()  # Every statement, however deep, has that key.
    tables = set()
    for node in _nodes(parsed, skipping="DESCRIBE"):  # It reads no rows.
        if node.get("type") == "BASE_TABLE":
            tables.add(node["table_name"].lower())
        elif node.get("type") == "TABLE_FUNCTION":
            name = node["function"].get("function_name", "")
            if name.lower() not in _ALLOWED_TABLE_FUNCTIONS:
                raise reads_outside_views(f"{name}()")
    return tables & COLUMNS.keys()


def reads_outside_views(source: str) -> InputError:
    """The refusal of a query that reads from anything but the views."""
    return InputError.of(
        "query-outside-views",
        "A query cannot read from {source}, only from the views {views}.",
        "To join other data, {evalledger export} these.",
        source=source,
        views=listing(COLUMNS),
    )


def _not_one_reading_statement() -> InputError:
    return InputError.of(
        "not-one-reading-statement",
        "Give one statement that only reads: SELECT, FROM, WITH, DESCRIBE, SUMMARIZE, SHOW TABLES, or "
        "PIVOT with its values listed after IN.",
        "{evalledger export} writes files.",
    )


def _parse(connection: engine.Connection, query: str) -> dict[str, Any]:
    """Gives DuckDB's parse tree, without running the query."""
    try:
        query.encode()  # Some releases of DuckDB raise no error of their own for text that is not Unicode.
        ((serialised,),) = connection.execute("SELECT json_serialize_sql(?)", [query]).fetchall()
        parsed: dict[str, Any] = json.loads(serialised)
    except (duckdb.Error, UnicodeError) as error:
        raise InputError.of(
            "query-unreadable", "The query cannot be parsed. {cause}", cause=engine.error_message(error)
        ) from error
    except RecursionError:
        raise InputError.of(
            "query-too-deep", "The query is nested too deeply.", "Shorten a long chain of ORs with IN."
        ) from None
    if parsed.get("error_type") == "parser":
        raise InputError.of(
            "query-syntax", "The query cannot be parsed: {cause}.", cause=parsed["error_message"]
        )
    return parsed


def _nodes(tree: object, skipping: str = "") -> Iterator[dict[str, Any]]:
    """Walks every node of a parse tree, except those under a SHOW of the kind to skip."""
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, list):
            waiting += node
        elif isinstance(node, dict) and node.get("show_type") != skipping:
            yield node
            waiting += node.values()
