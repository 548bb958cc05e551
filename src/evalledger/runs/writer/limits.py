"""What the store allows of a run's samples, as it stood when the writer started."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from evalledger.errors import HiddenError, InputError
from evalledger.metrics.choose import main_metrics, metric_column, metrics_of
from evalledger.metrics.kinds.scalar import check_scale
from evalledger.model import masks
from evalledger.model.logs import Question
from evalledger.model.metrics import Metric
from evalledger.model.text import all_of
from evalledger.runs.importing import plan_checks, question_matching
from evalledger.store import Draft, RunState, dating, hiding, name_lengths, search
from evalledger.tries.standing import open_plans


class Limits:
    """Refuses a score or a question that a flush would. Once made, it reads nothing from the store."""

    def __init__(self, draft: Draft, run: RunState, declared: Mapping[str, Metric]) -> None:
        catalog = draft.catalog
        self._set, self._declared = run.set, declared
        self._logged = metrics_of(catalog.runs_of(run.set, run.variant))
        self._main = main_metrics(self._logged)
        plans = list(open_plans(catalog, run, masks.EVERY))
        self._planned = [scale for each in plans if (scale := plan_checks.enforced_scale(catalog, each))]
        self.not_scores = {each.plan.metric.name for each in plans if each.plan.metric.corpus} | {
            name
            for other in search.runs_with_vectors(draft, run.set)
            for name in other.metrics
            if not other.void and other.kind(name) not in (None, "options")
        }
        """The names of battles and corpus metrics, which a writer cannot add to."""
        self._scales: dict[tuple[str, ...], list[tuple[str, Metric]]] = {}
        self._questions = draft.questions(run.set)
        self._described: dict[str, Question] = {}
        self._hidden_by = list(hiding.awaiting(catalog, run.set, run.variant))

    def range_of(self, metric: str) -> tuple[float, float]:
        """Gives the range within which any score of the metric passes, when it is a call's only one."""
        scales = [scale for _, scale in self._scales_of((metric,))]
        if any(scale.passes for scale in scales):
            return math.inf, -math.inf
        most = np.finfo(float).max.item()
        return max([-most, *(s.limits[0] for s in scales)]), min([most, *(s.limits[1] for s in scales)])

    def check_scores(self, scores: Mapping[str, float]) -> None:
        """Refuses a metric that cannot be given as a score, and a score that is not on its metric's scale."""
        for name, scale in self._scales_of(tuple(scores)):
            low, high = scale.limits
            if scale.passes or not low <= scores[name] <= high:
                check_scale(np.array([scores[name]]), scale, "This sample")

    def completed(self, question: Question) -> Question:
        """Checks a question against its set and the earlier calls, and adds what those said of it."""
        known = self._questions
        question_matching.refuse_contradiction(known, question, self._set, dating.WRITER)
        if (
            self._hidden_by
            and question.id not in known.ordinals
            and question.content_hash in known.distinctive
        ):
            raise HiddenError.of(
                "hidden-question-under-other-id",
                "Question {question!r} has the text of {known!r} in {set!r}. That could show what {hidden_by}"
                " hides.",
                "Log it under that id. If it is another question, leave its text out.",
                question=question.id,
                known=known.ids[known.by_content[question.content_hash]],
                set=self._set,
                hidden_by=all_of(self._hidden_by),
            )
        earlier, facts = self._described.get(question.id), []
        for name, field in (("text", "content_hash"), ("category", "category"), ("cluster", "cluster")):
            old, new = getattr(earlier, field, None), getattr(question, field)
            if old and new and old != new:
                raise InputError.of(
                    "question-changed-in-run",
                    "Question {question!r} had another {field} in an earlier call.",
                    "Give different questions different ids.",
                    question=question.id,
                    field=name,
                )
            facts.append(old or new)
        described = self._described[question.id] = Question(question.id, *facts)
        return replace(described, text=question.text)

    def _scales_of(self, names: tuple[str, ...]) -> list[tuple[str, Metric]]:
        if names not in self._scales:
            for name in self.not_scores.intersection(names):
                raise InputError.of(
                    "metric-is-not-a-score",
                    "In {set!r}, {metric!r} is not a score for each sample.",
                    "Log it from a table with {evalledger log}, or give these scores another name.",
                    set=self._set,
                    metric=name,
                )
            for name in names:
                if name not in self._logged and (too_long := name_lengths.refusal("metric", name)):
                    raise too_long
            scales = [(name, self._declared[name]) for name in names if name in self._declared]
            own = tuple(dict.fromkeys([*self._main, *names]))
            columns = ((metric_column(scale.name, own, ()), scale) for scale in self._planned)
            self._scales[names] = scales + [(name, scale) for name, scale in columns if name in names]
        return self._scales[names]
