"""A file is checked before the work, and is harmed by no failure of that work."""

import sqlite3
from contextlib import closing

import pytest

from evalledger import InputError
from evalledger.output import files
from tests.lab import refuses


def test_a_failure_keeps_an_old_file_and_leaves_no_new_one(tmp_path):
    (tmp_path / "old").write_text("kept")
    for name in ("old", "new"):
        with pytest.raises(KeyboardInterrupt), files.reserved(tmp_path / name):
            raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old": "kept"}


def test_appended_text_follows_a_blank_line_unless_it_is_the_first(tmp_path):
    for text in ("first", "second"):
        with files.reserved(tmp_path / "new" / "file", append=True) as write:
            write(text)
    assert (tmp_path / "new" / "file").read_text() == "first\n\nsecond"


def test_a_database_is_never_overwritten(tmp_path):
    path = tmp_path / "store"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE t (a)")
    with refuses("output-is-a-database", InputError, path=str(path)), files.reserved(path):
        pass


@pytest.mark.parametrize(("append", "left"), [(True, "old"), (False, "")])
def test_a_file_that_fills_up_keeps_no_part_of_the_text(tmp_path, append, left):
    resource = pytest.importorskip("resource")
    path, limits = tmp_path / "file", resource.getrlimit(resource.RLIMIT_FSIZE)
    path.write_text("old")
    with refuses("cannot-write", InputError), files.reserved(path, append=append) as write:
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        try:
            write("new" * 100)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_text() == left
