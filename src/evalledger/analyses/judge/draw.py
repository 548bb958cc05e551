"""Draws the answers to label next. The draw never reads how they scored, so it is not a look."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evalledger.analyses.judge import notices, sheet
from evalledger.analyses.judge.answers import JudgedVariant
from evalledger.analyses.judge.matching import qualified_sample, read_variant
from evalledger.analyses.judge.options import DrawOptions
from evalledger.analyses.judge.results import Answer, LabelDraw
from evalledger.analyses.judge.variants import choose_sides, judge_metric
from evalledger.config import Config
from evalledger.metrics.options import MetricOptions
from evalledger.model import canonical
from evalledger.store import Snapshot, visible

_LARGEST_NUMBER = 10**9  # A spreadsheet would round a much longer one.


class _Pick(NamedTuple):
    """One answer: the index of its variant, and then the fields of its sample."""

    variant: int
    batch: int
    position: int
    question: int
    version: int
    sample: int


def draw_labels(snapshot: Snapshot, names: Sequence[str], options: DrawOptions, config: Config) -> LabelDraw:
    """Draws the answers to n questions that have no label yet, and writes a sheet if `output` is given."""
    set = snapshot.catalog.choose_set(options.set, holding=names)
    if not (sides := choose_sides(snapshot.catalog, set, names, options.labels)):
        raise notices.no_runs(set)
    judge = judge_metric(sides, MetricOptions(metric=options.metric), options.labels, config)
    variants = [read_variant(snapshot, side, judge, options.labels) for side in sides]
    if not (unlabelled := _unlabelled(variants, snapshot.questions(set).ids, options)):
        raise notices.nothing_to_draw(options.labels)
    # Variants come in a fresh order for each question, lest the labeller learn which is which.
    picks = [
        pick
        for key in sorted(unlabelled)[: options.n]
        for pick in sorted(unlabelled[key], key=lambda pick: canonical.digest([key.hex(), pick.variant]))
    ]
    answers = tuple(_answers(snapshot, set, variants, picks))
    warnings = [warning for variant in variants for warning in variant.warnings]
    if len(unlabelled) < options.n:
        warnings.append(notices.fewer_than_requested(len(unlabelled)))
    experiment = sides[-1].runs[0].experiment
    drawn = LabelDraw(
        set=set,
        labels=options.labels,
        experiment=None if experiment == config.experiment else experiment,
        seed=options.seed,
        questions=tuple(dict.fromkeys(answer.question for answer in answers)),
        answers=answers,
        notices=tuple(dict.fromkeys(warnings)),
    )
    return drawn if options.output is None else sheet.write(drawn, options.output)


def _unlabelled(
    variants: Sequence[JudgedVariant], ids: Sequence[str], options: DrawOptions
) -> dict[bytes, list[_Pick]]:
    """Returns the answers to each unlabelled question, under the hash that gives its place in the draw.

    Only the seed and the question's id go into the hash. So every variant gets the same questions, which a
    gap needs, and a later draw continues an earlier one. A pooled draw also hashes the variant's name,
    which spreads the labels over more questions.
    """
    by_hash: dict[bytes, list[_Pick]] = {}
    for index, variant in enumerate(variants):
        needs_label = variant.gave_output & ~np.isin(variant.answers["question"], variant.labels["question"])
        name = variant.side.variant if options.pooled else ""
        for fields in variant.answers[list(_Pick._fields[1:])][needs_label].tolist():
            pick = _Pick(index, *fields)
            key = hashlib.sha256(f"{options.seed}\0{name}\0{ids[pick.question]}".encode()).digest()
            by_hash.setdefault(key, []).append(pick)
    return by_hash


def _answers(
    snapshot: Snapshot, set: str, variants: Sequence[JudgedVariant], picks: Sequence[_Pick]
) -> Iterator[Answer]:
    """Yields each answer with its texts, under a name by which its label can be matched to it later."""
    ids, texts = snapshot.questions(set).ids, snapshot.texts(set)
    runs = [run for variant in variants for run in variant.side.runs]
    outputs = visible.outputs_at(snapshot, runs, [(pick.batch, pick.position) for pick in picks])
    repeats = Counter((pick.variant, pick.question, pick.sample) for pick in picks)
    for pick in picks:
        variant = variants[pick.variant]
        is_unique = repeats[pick.variant, pick.question, pick.sample] == 1 and not variant.side.picked
        if is_unique and pick.sample < _LARGEST_NUMBER:
            sample = str(pick.sample)
        else:
            sample = qualified_sample(variant.run_of[pick.batch], pick.sample)
        yield Answer(
            variant=variant.side.variant,
            question=ids[pick.question],
            sample=sample,
            text=texts.get((pick.question, pick.version)),
            output=outputs.get((pick.batch, pick.position)),
        )
