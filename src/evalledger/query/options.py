"""The options of `sql` and `export`."""

from typing import Literal

from evalledger.model import options
from evalledger.model.options import Options, count, one_of, option


class ScopeOptions(Options):
    """Which part of the store the views hold."""

    set: str | None = options.question_set("Only this question set.")


class QueryOptions(ScopeOptions):
    """Which part of the store a query sees, and how much memory it may take."""

    memory: int = option(1000, count(least=500, most=10**8), "About the most memory to use.", "MB")


class ExportOptions(ScopeOptions):
    """Which part of the store is exported, and in what format."""

    format: str = option("parquet", one_of(Literal["parquet", "csv"]), "")
