import pytest

from evalledger.runs.writer import writer


@pytest.fixture(autouse=True)
def only_explicit_flushes(monkeypatch):
    """Leaves it to each test which samples are stored together."""
    monkeypatch.setattr(writer, "FLUSH_SECONDS", 3600)
