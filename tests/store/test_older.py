"""A store with an older schema is read as if it had been upgraded."""

from contextlib import closing

import pytest
import sqlalchemy as sa

from evalledger.store import migrate, older, schema
from evalledger.store.location import database_at
from tests.store.releases import KEPT

REVISIONS = sorted(path.name[:4] for path in (migrate._scripts() / "versions").glob("*.py"))


@pytest.fixture
def connection(lab):
    with closing(database_at(lab.location)) as database, database.locked() as connection:
        yield connection


def test_each_schema_has_a_kept_store():
    assert sorted(path.stem for path in KEPT.glob("*.json")) == REVISIONS
    assert REVISIONS[-1] == schema.REVISION


def test_every_column_that_a_migration_adds_is_listed(connection):
    found = {}
    for revision in REVISIONS:
        migrate.upgrade(connection, revision)
        tables = sa.inspect(connection).get_multi_columns()
        tables.pop((None, "leases"), None)  # Only writers read it, and they upgrade first.
        columns = {f"{table}.{each['name']}" for (_, table), columns in tables.items() for each in columns}
        found[revision] = columns.difference(*found.values())
    del found[REVISIONS[0]]
    assert found == {revision: set(map(str, columns)) for revision, columns in schema.ADDED.items()}


def test_a_later_column_is_null_and_a_later_table_is_empty(connection, monkeypatch):
    metadata = sa.MetaData()
    grown = sa.Table("grown", metadata, sa.Column("key", sa.Integer), sa.Column("later", sa.Integer))
    new = sa.Table("new", metadata, sa.Column("key", sa.Integer))
    monkeypatch.setattr(schema, "ADDED", {"9001": (grown.c.later, *new.c)})
    monkeypatch.setattr(older, "_stand_ins", older._stand_ins.__wrapped__)  # Without its cache.
    connection.exec_driver_sql('CREATE TABLE grown ("key" integer)')
    connection.exec_driver_sql("INSERT INTO grown VALUES (2), (1)")

    def answer(query):
        return connection.execute(older.adapted(query, "9000")).all()

    assert answer(sa.select(grown).order_by(grown.c.key)) == [(1, None), (2, None)]
    assert answer(sa.select(grown.c.key).where(grown.c.later > 0)) == []
    assert answer(sa.select(new).where(new.c.key.between(1, 2))) == []
    assert answer(sa.select(grown.c.key).where(grown.c.key.not_in(sa.select(new)), grown.c.key < 2)) == [(1,)]
