"""Which of a variant's sets may hold a part of another set, and more besides."""

import contextlib

import pytest

from evalledger.store import Store, counterparts
from tests.lab import ids, passes


@pytest.fixture(autouse=True)
def asking_the_database(monkeypatch):
    monkeypatch.setattr(counterparts, "_SETS_QUICKER_TO_READ", 0)


def wider(lab):
    with contextlib.closing(Store(lab.location, author="test")) as store:
        return counterparts.wider_sets(store.snapshot(), "s", "base")


def log(lab, set, questions, text, variant="base"):
    columns = {"question": text} if text else {}
    return lab.log(variant, passes(questions, 0.5, len(set)), set=set, columns=columns)


ASKED, OTHERWISE = "What is {}?".format, "Why is {}?".format


@pytest.mark.parametrize(
    ("questions", "text", "is_wider"),
    [
        (ids(30), ASKED, True),
        (ids(30), None, True),
        (ids(20, start=10), ASKED, True),
        (ids(30, start=100), lambda id: ASKED(f"q{int(id[1:]) - 100}"), True),
        (ids(20), ASKED, False),
        (ids(10), None, False),
        (ids(30), OTHERWISE, False),
        (ids(30, start=50), ASKED, False),
    ],
)
def test_a_set_is_wider_if_it_shares_a_question_and_adds_another(lab, questions, text, is_wider):
    log(lab, "s", ids(20), ASKED)
    log(lab, "other", questions, text)
    assert wider(lab) == ["other"] * is_wider


def test_only_the_variants_sets_are_named(lab):
    log(lab, "s", ids(20), ASKED)
    log(lab, "other", ids(30), ASKED, variant="rival")
    assert wider(lab) == []


def test_questions_that_only_a_voided_run_answered_are_not_the_sets_own(lab):
    log(lab, "other", ids(30), ASKED)
    lab.api.void(log(lab, "s", ids(30), ASKED, variant="first"), reason="too many")
    log(lab, "s", ids(20), ASKED)
    assert wider(lab) == ["other"]


def test_an_open_store_sees_that_a_set_has_grown(lab):
    log(lab, "s", ids(20), ASKED)
    log(lab, "other", ids(20), ASKED)
    with contextlib.closing(Store(lab.location, author="test")) as store:
        before = store.snapshot()
        assert counterparts.wider_sets(before, "s", "base") == []
        log(lab, "other", ids(10, start=20), ASKED)
        assert counterparts.wider_sets(store.snapshot(), "s", "base") == ["other"]
        assert counterparts.wider_sets(before, "s", "base") == []
