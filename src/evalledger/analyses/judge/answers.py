"""A variant's answers with the judge's scores and the trusted labels, and their means by question."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evalledger.analyses.selection import Side
from evalledger.metrics.kinds import kind_of
from evalledger.model.caching import cached_property
from evalledger.model.logs import Status
from evalledger.model.metrics import Metric
from evalledger.model.notices import Notice
from evalledger.model.samples import Samples, version_keys
from evalledger.model.words import FailurePolicy

AMBIGUOUS = -1
"""Stands for the answer of a label that could be of any of its question's answers."""


@dataclass(frozen=True, eq=False)
class QuestionMeans:
    """The judge's mean score and the mean label of each question, as the statistics take them."""

    keys: NDArray[np.int64]
    """Each question's ordinal and version, as `version_keys` packs them."""
    judge: NDArray[np.float64]
    labels: NDArray[np.float64]
    """NaN where there is no label."""
    all_failed: NDArray[np.bool_]
    """Marks the questions that have no output to label. Their label is known to be the worst value."""

    @classmethod
    def pooled(cls, variants: Sequence["QuestionMeans"]) -> "QuestionMeans":
        """Puts several variants' questions end to end."""
        return cls(
            np.concatenate([each.keys for each in variants]),
            np.concatenate([each.judge for each in variants]),
            np.concatenate([each.labels for each in variants]),
            np.concatenate([each.all_failed for each in variants]),
        )

    @property
    def questions(self) -> NDArray[np.intp]:
        return (self.keys >> 32).astype(np.intp)

    @property
    def labelled(self) -> NDArray[np.bool_]:
        """Marks the questions that a labeller has seen."""
        return ~np.isnan(self.labels) & ~self.all_failed

    def minus(self, baseline: "QuestionMeans") -> "QuestionMeans":
        """Returns the differences from a baseline, on the questions that both have."""
        keys, ours, theirs = np.intersect1d(self.keys, baseline.keys, True, return_indices=True)
        labels = self.labels[ours] - baseline.labels[theirs]
        we_failed, they_failed = self.all_failed[ours], baseline.all_failed[theirs]
        # Where one side failed, the other's label alone gives the difference; elsewhere it takes both. So
        # if one side has more labels, the other's failures would be over-represented. They are thinned by
        # the share of that side's labels that found no partner.
        rng, neither_failed = np.random.default_rng(0), ~(we_failed | they_failed)
        for labelled, other_failed in (
            (self.labelled[ours], they_failed),
            (baseline.labelled[theirs], we_failed),
        ):
            unpaired = np.isnan(labels[labelled & neither_failed])
            one_sided = rng.permutation(np.flatnonzero(labelled & other_failed))
            labels[one_sided[: round(unpaired.sum() / max(unpaired.size, 1) * one_sided.size)]] = np.nan
        return QuestionMeans(keys, self.judge[ours] - baseline.judge[theirs], labels, we_failed & they_failed)


@dataclass(frozen=True, kw_only=True, eq=False)
class JudgedVariant:
    """One variant's visible answers and labels."""

    side: Side
    answers: Samples
    """Their scores are the judge's."""
    labels: Samples
    answer_of: NDArray[np.intp]
    """For each label, the index of its answer, or `AMBIGUOUS`."""
    run_of: Mapping[int, str]
    """For each batch's number, the name of its run."""
    warnings: tuple[Notice, ...]

    @cached_property
    def gave_output(self) -> NDArray[np.bool_]:
        """Marks the answers that can be labelled: all but errors and timeouts, even if they are unscored."""
        return np.isin(self.answers["status"], (Status.OK, Status.UNSCORED))

    @property
    def failures(self) -> int:
        """The number of answers that have no score from the judge."""
        return int(np.isnan(self.answers["score"]).sum())

    def scored_labels(self) -> tuple[NDArray[np.intp], NDArray[np.float64], NDArray[np.float64]]:
        """Returns the question, the judge's score and the label, for each label of a scored answer."""
        matched = self.answer_of != AMBIGUOUS
        labels, answers = self.labels[matched], self.answers[self.answer_of[matched]]
        scored = ~np.isnan(answers["score"])
        return answers["question"][scored].astype(np.intp), answers["score"][scored], labels["score"][scored]

    def by_question(self, judge: Metric, labels: Metric, failures: FailurePolicy) -> QuestionMeans:
        """Averages each answer's labels, and then each question's answers."""
        counted = (
            np.ones(len(self.answers), bool) if failures == "worst" else ~np.isnan(self.answers["score"])
        )
        keys, index = np.unique(version_keys(self.answers[counted]), return_inverse=True)
        outputs = np.bincount(index, self.gave_output[counted], len(keys))
        output_share = outputs / np.bincount(index, None, len(keys))

        usable = (self.answer_of == AMBIGUOUS) | (counted & self.gave_output)[self.answer_of]
        usable &= np.isin(version_keys(self.labels), keys)
        places = np.searchsorted(keys, version_keys(self.labels[usable]))
        _, answer, votes = np.unique(
            places * (len(self.answers) + 1) + self.answer_of[usable], return_inverse=True, return_counts=True
        )
        weights = np.bincount(places, 1 / votes[answer], len(keys))
        totals = np.bincount(places, self.labels["score"][usable] / votes[answer], len(keys))
        means = np.divide(totals, weights, out=np.where(output_share > 0, np.nan, 0.0), where=weights > 0)
        return QuestionMeans(
            keys,
            kind_of(judge).average(self.answers, failures).values,
            output_share * means + (1 - output_share) * (labels.worst or 0.0),
            output_share == 0,
        )
