"""Corpus metrics as they are read: against sacrebleu itself, and against scikit-learn's figures."""

import sys

import numpy as np
import pytest
import sacrebleu

from evalledger.errors import InputError
from evalledger.model import corpus
from evalledger.model.logs import Status
from evalledger.readers import ngrams
from tests.corpora import BINARY, CLASSES, labelled, reference, translation, translations
from tests.lab import refuses
from tests.readers import logs
from tests.readers.support import FIRST, OUTPUTS, SECOND, noted, only, refusal, runs_in, value


def lines(path, texts, end="\n"):
    path.write_bytes("".join(text + end for text in texts).encode())
    return str(path)


def named(*metrics):
    return tuple((name, None) for name in metrics)


class TestTranslations:
    @pytest.mark.parametrize(("tokenizer", "lowercase"), [(None, False), ("char", False), ("intl", True)])
    def test_values_are_sacrebleus(self, tmp_path, tokenizer, lowercase):
        run = only(
            lines(tmp_path / "hyp.de", OUTPUTS, "\r\n"),
            references=(lines(tmp_path / "a", FIRST), lines(tmp_path / "b", SECOND)),
            compute=named("bleu", "chrf", "chrf++"),
            tokenizer=tokenizer,
            lowercase=lowercase,
        )
        for name, metric in {
            "bleu": sacrebleu.BLEU(tokenize=tokenizer, lowercase=lowercase),
            "chrf": sacrebleu.CHRF(lowercase=lowercase),
            "chrf++": sacrebleu.CHRF(lowercase=lowercase, word_order=2),
        }.items():
            assert value(run, name) == pytest.approx(
                metric.corpus_score(OUTPUTS, [FIRST, SECOND]).score, 1e-13
            )
        assert [each.id for each in run.questions] == ["1", "2", "3", "4"]

    def test_short_and_unmatched_segments_are_scored_as_sacrebleu_does(self):
        outputs = [" ".join(translation(n, n % 5 / 4, 1).split()[: n % 8]) for n in range(80)]
        references = [[reference(n)] for n in range(80)]
        for name, ours, theirs in (
            ("bleu", corpus.bleu, sacrebleu.BLEU()),
            ("chrf", corpus.chrf, sacrebleu.CHRF()),
        ):
            expected = [theirs.corpus_score([a], [b]).score for a, b in zip(outputs, references, strict=True)]
            assert ours(ngrams.counts(ngrams.scale(name), outputs, references)[:, 1:]) == pytest.approx(
                expected
            )

    def test_references_may_be_columns_or_a_list_in_any_order(self):
        rows = list(zip(OUTPUTS, FIRST, [*SECOND[:3], None], strict=True))
        columns = only([{"id": i, "Hypothesis": a, "ref1": b, "ref2": c} for i, (a, b, c) in enumerate(rows)])
        listed = only(
            [
                {"id": i, "prediction": a, "references": [*filter(None, (c, b))]}
                for i, (a, b, c) in enumerate(rows)
            ]
        )
        outputs, *references = zip(*(row for row in rows if row[0]), strict=True)
        expected = sacrebleu.corpus_bleu(outputs, references).score
        assert value(columns, "bleu") == pytest.approx(expected)
        assert np.array_equal(columns.vectors["bleu"], listed.vectors["bleu"], equal_nan=True)

    @pytest.mark.parametrize(
        ("output", "cell", "texts"),
        [
            ("it's a cat", str(["it's a cat", "a\xa0dog"]), ["it's a cat", "a dog"]),
            ("it's a cat", str(np.array(["it's a cat", "a dog"])), ["it's a cat", "a dog"]),
            (["it's a cat"], [None, "it's a cat"], ["it's a cat"]),
            ('["it\'s a cat"]', "['a dog', nan]", ["a dog"]),
            ("it's a cat", "[Applause]", ["[Applause]"]),
            ("it's a cat", '["Cats" plays]', ['["Cats" plays]']),
            ("it's a cat", "[1]", ["[1]"]),
        ],
    )
    def test_a_list_is_read_however_it_was_written(self, output, cell, texts):
        run = only([{"id": 1, "output": output, "reference": cell}])
        expected = ngrams.counts(ngrams.scale("chrf"), ["it's a cat"], [texts])
        assert np.array_equal(run.vectors["chrf"], expected)

    def test_a_list_that_is_no_answer_is_refused(self):
        with refuses("several-values-in-cell", InputError, count=2):
            runs_in([{"id": 1, "output": ["a", "b"], "reference": "a"}])
        for cell in ([["a"]], ["a", 1], [{"text": "a"}], '["\\ud800"]'):
            with refuses("bad-list-cell", InputError):
                runs_in([{"id": 1, "output": "a", "reference": cell}])

    def test_an_empty_output_is_a_failure_in_a_table(self):
        cells = [("a", "ok"), (None, "ok"), (" ", None), ([], "ok"), (None, "timeout")]
        run = only([{"id": i, "output": a, "status": b, "reference": "a"} for i, (a, b) in enumerate(cells)])
        assert run.status.tolist() == [Status.OK, *[Status.UNSCORED] * 3, Status.TIMEOUT]
        assert noted(run, "empty-outputs-unscored", outputs=3)

    def test_lines_of_plain_text_stand_as_they_are(self, tmp_path):
        outputs, references = ['["a", "b"]', ""], ['["a", "c"]', "d"]
        run = only(lines(tmp_path / "a", outputs), references=(lines(tmp_path / "b", references),))
        assert value(run, "chrf") == pytest.approx(sacrebleu.corpus_chrf(outputs, [references]).score)
        assert noted(run, "empty-lines-scored", lines=1)

    def test_a_table_with_scores_gains_metrics_only_when_asked(self):
        table = translations(range(3), 0.5, 1, score=lambda n: 1)
        assert list(only(table).scores) == ["score"]
        assert list(only(table, compute=named("chrf")).scores) == ["score", "chrf"]

    def test_only_a_line_feed_ends_a_line(self, tmp_path):
        texts = ["one\rtwo\u2028three\x0cfour", "five"]
        assert (
            list(only(lines(tmp_path / "a", texts), references=(lines(tmp_path / "b", texts),)).outputs)
            == texts
        )

    def test_what_cannot_be_scored_is_refused(self, tmp_path):
        table, references = translations(range(3), 0.5, 1), (lines(tmp_path / "ref.txt", FIRST),)
        with refuses("line-counts-differ", InputError, lines=3):
            runs_in(lines(tmp_path / "a", OUTPUTS[:3]), references=references)
        with refuses("reference-needs-plain-text", InputError):
            runs_in(lines(tmp_path / "a.csv", OUTPUTS), references=references)
        with refuses("unknown-tokenizer", InputError, suggestion="Did you mean 'intl'?"):
            runs_in(table, tokenizer="int")
        with refuses("unknown-corpus-metric", InputError, suggestion="Did you mean 'bleu'?"):
            runs_in(table, compute=named("blue"))
        assert "--positive applies to no metric" in refusal(table, positive="1")
        assert "--column output=" in refusal([{"id": 1, "mine": "a", "reference": "a"}])
        with refuses("no-references", InputError):
            runs_in([{"id": 1, "output": "a", "reference": ""}])
        assert "--tokenizer" in refusal([{"id": 1, "output": "今天下雨", "reference": "今天在下雨"}])

    def test_no_model_is_downloaded(self, tmp_path, monkeypatch):
        monkeypatch.setattr("sacrebleu.utils.SACREBLEU_DIR", str(tmp_path))
        monkeypatch.setattr("sacrebleu.tokenizers.tokenizer_spm.download_file", pytest.fail)
        with refuses("tokenizer-model-missing", InputError):
            runs_in(translations([1], 1, 1), tokenizer="flores200")

    def test_without_sacrebleu_the_extra_is_named(self, tmp_path, monkeypatch):
        for module in ("sacrebleu", "sacrebleu.metrics"):
            monkeypatch.setitem(sys.modules, module, None)
        ngrams._scorer.cache_clear()
        assert "pip install sacrebleu" in refusal(translations([1], 1, 1))
        rows = logs.lm_eval_rows([["a", "b"]], metric="bleu")
        assert "pip install sacrebleu" in refusal(logs.lm_eval(tmp_path, {"quiz": rows}))


class TestLabels:
    """Expected values: scikit-learn 1.9.1, `f1_score(gold, predicted, ...)` with the arguments given."""

    def test_two_classes(self):
        run = only(labelled(*BINARY))
        assert value(run, "f1") == pytest.approx(0.7692307692307693)
        assert value(run, "macro-f1") == pytest.approx(0.7596153846153846)  # average="macro"
        assert run.scores["accuracy"].mean() == 0.76
        assert value(only(labelled(*BINARY), positive="0"), "f1") == 0.75  # pos_label=0

    def test_the_classes_are_the_gold_labels(self):
        run = only(labelled(*CLASSES))
        assert list(run.scores) == ["accuracy", "macro-f1"]
        # average="macro", labels=list("abcd"); then average=None, labels=["b"]
        assert value(run, "macro-f1") == pytest.approx(0.5152243589743589)
        assert value(only(labelled(*CLASSES), positive="b"), "f1") == pytest.approx(0.7692307692307693)

    def test_a_label_is_the_same_however_a_frame_typed_it(self):
        run = only(labelled([True, False, True], ["1.0", "0.00E+00", None]))
        assert (value(run, "f1"), run.status.tolist()) == (1, [Status.OK, Status.OK, Status.UNSCORED])

    def test_a_label_may_be_a_list_of_one(self):
        assert only(labelled(["a", "1"], [["a"], [1]])).scores["accuracy"].tolist() == [1, 1]
        with refuses("several-values-in-cell", InputError, count=2):
            runs_in(labelled("01", [[0, 1], [1]]))

    def test_a_third_class_late_in_the_file_leaves_f1_out(self):
        labels = "01" * 400 + "2"
        assert "f1" not in only(labelled(labels, labels)).scores

    def test_what_are_not_labels_is_refused(self):
        assert "--positive" in refusal(labelled("ab", "ab"), compute=named("f1"))
        assert noted(only(labelled("ab", "ab")), "positive-label-needed")
        assert noted(
            only(labelled(["spam", "ham"], "ab"), positive="Spam"),
            "positive-label-absent",
            suggestion="Did you mean 'spam'?",
        )
        assert noted(only(labelled(["0", "1", "#N/A"], "011")), "words-among-numeric-labels", labels=["#N/A"])
        with refuses("prediction-not-a-label", InputError):
            runs_in(labelled("01", [0.2, 0.9]))
        with refuses("empty-gold-label", InputError):
            runs_in(labelled(["1", ""], "11"))
        texts = list(map(reference, range(30)))
        assert "--column reference=gold" in refusal(labelled(texts, texts))


class TestFormulas:
    def test_its_columns_have_no_other_role_and_a_gap_is_a_failure(self):
        table = [{"id": n, "correct": correct, "total": 4} for n, correct in enumerate([3, 2, None])]
        run = only(table, compute=(("share", "correct / total"),))
        assert (list(run.scores), value(run, "share"), run.status[2]) == (["share"], 5 / 8, Status.UNSCORED)
