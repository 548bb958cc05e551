import resource
from contextlib import contextmanager

import pytest

from evalledger.query import engine
from tests.lab import ids, passes


@pytest.fixture
def logged(lab):
    """Two variants on the set `s`, and one on a set with an awkward name, where it also has battles."""
    columns = {"category": lambda q: f"c{q[-1]}", "output": lambda q: f"about {q}", "cost": 0.25}
    lab.log("base", passes(ids(100), 0.5, 1), columns=columns, params={"model": "small"})
    lab.log("new", passes(ids(100), 0.7, 2) | {"q0": "timeout"})
    lab.log("base", {"007": 0.25, "7": 0.5}, set="a/b c'=", experiment="aside", params={"model": "small"})
    battles = [{"prompt": "007", "left": "base", "right": "it's", "winner": each} for each in ("left", "tie")]
    lab.api.log(battles, set="a/b c'=", experiment="aside")
    return lab


@pytest.fixture
def small_files(monkeypatch):
    """Gives a block in which DuckDB's writes fail part of the way through a file, as on a full disk."""
    copy, limits = engine._copy, resource.getrlimit(resource.RLIMIT_FSIZE)

    def limited(*given):
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        try:
            copy(*given)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    @contextmanager
    def block():
        with monkeypatch.context() as patch:
            patch.setattr(engine, "_copy", limited)
            yield

    return block
