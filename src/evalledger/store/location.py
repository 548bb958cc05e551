"""Finds the database that a path or a URL names. A URL may hold a password, so no notice here has values."""

import os
import re
from pathlib import Path

from evalledger.errors import StoreError
from evalledger.store import address
from evalledger.store.database import Database
from evalledger.store.sqlite import SQLite


def database_at(location: str, *, must_exist: bool = False) -> Database:
    """Gives the database at a path or a URL. Nothing is opened or made until it is used."""
    scheme, is_url, rest = location.partition("://")
    if scheme in ("postgresql", "postgres", "postgresql+psycopg") and is_url:
        return _postgresql(address.settings_of(rest), must_exist)
    if scheme == "sqlite" and rest.startswith("/"):
        return SQLite(Path(rest[1:]).absolute(), must_exist=must_exist)
    # A mistyped URL would otherwise become a file, with the password in its name.
    if is_url or re.search(r"(^|/)postgres[\w+]*:|\bpassword\s*=|:[^/\\]*@", location):
        raise StoreError.of(
            "unsupported-store-address",
            "Cannot open a store at this kind of address.",
            "Give a file's path, sqlite:///PATH or postgresql://USER@HOST:PORT/DATABASE.",
        )
    # Like a shell, and unlike `Path`, this leaves the name of an unknown user as it is.
    return SQLite(Path(os.path.expanduser(location)).absolute(), must_exist=must_exist)  # noqa: PTH111


def _postgresql(settings: dict[str, str], must_exist: bool) -> Database:
    try:
        from evalledger.store.postgresql import PostgreSQL
    except ImportError as error:
        raise StoreError.of(
            "psycopg-missing",
            "A PostgreSQL store needs psycopg.",
            "Install evalledger with its `postgresql` extra, or run `pip install 'psycopg[binary]'`.",
        ) from error
    return PostgreSQL(settings, must_exist=must_exist)
