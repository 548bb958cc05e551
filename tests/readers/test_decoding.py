"""Every reader of text gives the right characters, or refuses and names `--encoding`."""

# ruff: noqa: RUF001

import gzip
import json

import pytest

from evalledger.errors import InputError
from evalledger.readers import limits, read_question_list
from tests.lab import notices, refuses
from tests.readers import logs
from tests.readers.support import noted, only, runs_in, texts

RUSSIAN = ["вопрос1", "столица Франции", "сколько будет дважды два"]
FRENCH = ["café", "où est la bibliothèque", "ça coûte très cher à Noël"]
JAPANESE = ["質問1", "日本の首都はどこですか", "これはテストの問題です"]
CHINESE = ["问题1", "中国的首都是哪里", "这是一个测试的问题"]
MIXED = ["café", "вопрос1", "問題"]

SAVED = {
    "windows-1251": (RUSSIAN, "", "cp1251"),
    "windows-1252": (FRENCH, "", "cp1252"),
    "shift-jis": (JAPANESE, "", "shift_jis"),
    "gb18030": (CHINESE, "", "gb18030"),
    **{
        encoding + " with a mark" * len(mark): (MIXED, mark, encoding)
        for encoding in ("utf-8", "utf-16-le", "utf-16-be")
        for mark in ("", "\ufeff")
    },
}
"""The words, the byte-order mark and the encoding."""


def as_json(value):
    return json.dumps(value, ensure_ascii=False)


TABLES = {
    "csv": lambda ids: "id,score\n" + "".join(f"{id},1\n" for id in ids),
    "jsonl": lambda ids: "".join(as_json({"id": id, "score": 1}) + "\n" for id in ids),
    "json": lambda ids: as_json([{"id": id, "score": 1} for id in ids]),
}


@pytest.fixture(params=SAVED)
def form(request):
    return request.param


@pytest.fixture
def words(form):
    return SAVED[form][0]


@pytest.fixture
def encode(form):
    _, mark, encoding = SAVED[form]
    return lambda text: (mark + text).encode(encoding)


def ids(run):
    return [question.id for question in run.questions]


def guesses(run):
    """The files whose encoding the run has a note about."""
    return [note.values["source"] for note in run.notices if note.code == "encoding-guessed"]


def noted_unless_utf8(form, *paths):
    return [] if form.startswith("utf-8") else list(map(str, paths))


@pytest.mark.parametrize("table", TABLES)
def test_a_table(table, form, words, encode, save):
    path = save(encode(TABLES[table](words)), "results")
    run = only(path)
    assert (ids(run), guesses(run)) == (words, noted_unless_utf8(form, path))


def test_a_packed_table_on_standard_input(words, encode, pipe):
    assert ids(only(pipe(gzip.compress(encode(TABLES["csv"](words)))))) == words


def test_a_list_of_ids(form, words, encode, save):
    path = save(encode("\r\n".join(words) + "\r\n"), "ids.txt")
    listed = read_question_list(path)
    assert (ids(listed), guesses(listed)) == (words, noted_unless_utf8(form, path))


def test_outputs_and_references_each_have_their_own_encoding(form, words, encode, save):
    lines = "\n".join(words) + "\n"
    plain, other = save(lines, "plain.txt"), save(encode(lines), "other.txt")
    expected = only(plain, references=(str(plain),), tokenizer="char").vectors["chrf"].tolist()
    for outputs, references in ((plain, other), (other, plain)):
        run = only(outputs, references=(str(references),), tokenizer="char")
        assert (list(run.outputs), run.vectors["chrf"].tolist()) == (words, expected)
        assert guesses(run) == noted_unless_utf8(form, other)


def test_a_harness_log_by_itself_or_in_a_folder(form, words, encode, save, tmp_path):
    path = save(
        encode(as_json([{"instruction": w, "generator_2": "m", "preference": 2} for w in words])), "a.json"
    )
    save("id,score\nq,1\n".encode("utf-16"), "unread.csv")
    for run in only(path), only(tmp_path), read_question_list(path):
        assert [question.text for question in run.questions] == words
        assert guesses(run) == noted_unless_utf8(form, path)


def test_the_note_names_a_file_that_was_found_beside_the_source(tmp_path):
    folder = logs.lm_eval(tmp_path, {"quiz": [1]})
    (samples,), (results,) = folder.glob("samples*"), folder.glob("results*")
    samples.write_bytes(samples.read_text().encode("utf-16"))
    assert f"Read {samples} as utf-16; if it is not, pass --encoding." in texts(only(results))


def test_a_guess_is_noted_unless_it_is_ascii_or_the_user_named_the_encoding(save):
    path = save(TABLES["csv"](RUSSIAN[:1]).encode("cp1251"))
    assert ids(only(path)) == ["вопрос1"]
    assert noted(only(path), "encoding-guessed", encoding="windows-1251")
    assert texts(only(path))[0] == "Read the text as windows-1251; if it is not, pass --encoding."

    named = only(path, encoding="cp1252")
    assert (ids(named), guesses(named)) == (["âîïðîñ1"], [])
    assert "encoding-guessed" not in notices(only(save("id,score\nq,1\n")))


FILLER = "x" * 3 * limits.MIB
LATE = {
    "csv": f"id,score,output\nq,1,{FILLER}\né,0,\n",
    "jsonl": f'{{"id": "p", "score": 1}}\n{{"id": "q", "output": "{FILLER}"}}\n{{"id": "é", "score": 0}}\n',
    "json": f'[{{"id": "q", "output": "{FILLER}"}}, {{"id": "é", "score": 0}}]',
    "list": f"{FILLER}\né\n",
}


@pytest.mark.parametrize("table", LATE)
def test_utf8_after_megabytes_of_ascii(table, save):
    assert (
        read_question_list(save(LATE[table], "late.txt" if table == "list" else "late")).questions[-1].id
        == "é"
    )


def test_utf8_after_megabytes_of_ascii_in_a_reference(save):
    outputs, references = save("a\né\n", "outputs.txt"), save(f"a{' ' * len(FILLER)}\né\n", "references.txt")
    run = only(outputs, references=(str(references),))
    assert run.vectors["chrf"].tolist() == only(outputs, references=(str(outputs),)).vectors["chrf"].tolist()
    assert not guesses(run)


def test_utf8_after_the_examined_part_is_refused_until_it_is_named(save, monkeypatch):
    monkeypatch.setattr(limits, "DETECTION_BYTES", limits.MIB)
    path = save(LATE["csv"])
    with refuses("undecodable-text", InputError, line=3, encoding="ascii") as raised:
        runs_in(path)
    assert "--encoding" in raised.value.notice.remedy
    assert ids(only(path, encoding="utf-8")) == ["q", "é"]


@pytest.mark.parametrize(
    ("content", "encoding", "line"),
    [
        (b"id,score\ncaf\xe9,1\n", "utf-8", 2),
        ("id,score\nq,1\n".encode("utf-16") + b"x", None, None),
        (bytes(range(32)) * 8, None, None),
    ],
    ids=["wrongly named", "cut short", "not text"],
)
def test_undecodable_bytes_are_refused(content, encoding, line, save):
    with refuses("undecodable-text", InputError, line=line) as raised:
        runs_in(save(content), encoding=encoding)
    assert "--encoding" in raised.value.notice.remedy
