"""Takes a hypothesis's answers and failed attempts into the store, whether fresh or from the journal."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from evalledger.errors import InputError, RefusedError
from evalledger.hypotheses import evidence
from evalledger.hypotheses.evidence import Progress, SampleKey
from evalledger.hypotheses.runner import answers, blame
from evalledger.hypotheses.runner.batches import column_of
from evalledger.hypotheses.runner.tasks import Attempt, TaskKey
from evalledger.model import rows
from evalledger.model.logs import RunLog, Status
from evalledger.model.notices import Notice, warning
from evalledger.runs.importing import log, plan_checks, sources
from evalledger.runs.options import LogOptions
from evalledger.runs.workspace import Workspace
from evalledger.store import Catalog, Draft, Snapshot
from evalledger.tries.standing import standing

_Read = tuple[RunLog, answers.Answers]
"""The usable part of one variant's answers, and all of them as they came."""


class Intake:
    """The attempts that have been read, until they are logged."""

    def __init__(self, workspace: Workspace, hypothesis: rows.Hypothesis) -> None:
        self._workspace, self._hypothesis, self._plan = workspace, hypothesis, hypothesis.plan
        self._git_commit = sources.git_commit()
        self.columns: dict[str, str] = {}
        """Each variant's name for the plan's metric. It must be set before its answers are read."""
        self.logged = 0
        self.warning: Notice | None = None
        self._logs: list[_Read] = []
        self._failed: list[TaskKey] = []
        self._versions_asked: dict[TaskKey, int] = {}

    @property
    def variants(self) -> set[str]:
        """The variants that have answers in hand."""
        return {usable.variant or "" for usable, _ in self._logs}

    def expect(self, snapshot: Snapshot, tasks: Iterable[TaskKey]) -> None:
        """Notes which version of its question each task asks, unless the task may be under way already."""
        questions = snapshot.questions(self._plan.set)
        for task in tasks:
            self._versions_asked.setdefault(task, questions.versions[questions.ordinals[task.question]])

    def read(self, catalog: Catalog, attempts: Iterable[Attempt]) -> tuple[list[RunLog], InputError | None]:
        """Keeps attempts for `log`. Gives each variant's usable answers, and the first fault in others."""
        by_variant: dict[str, dict[TaskKey, Mapping[str, object]]] = defaultdict(dict)
        for task, answer in attempts:
            if answer is None:
                self._failed.append(task)
            else:
                by_variant[task.variant][task] = answer
        logs, first_problem = [], None
        for variant, answered in by_variant.items():
            usable, problem = self._as_log(catalog, variant, answered)
            self._failed += blame.unusable(list(answered), usable)
            first_problem = first_problem or problem
            if usable:
                logs.append(usable)
                self._logs.append((usable, answered))
        return logs, first_problem

    def log(self) -> None:
        """Writes the answers and the failed attempts in hand as one ledger entry."""
        in_hand, failed, self._logs, self._failed = self._logs, self._failed, [], []
        if not in_hand and not failed:
            return
        if not in_hand and not self.logged:
            failed = blame.with_no_answer_at_all(failed)

        def add(draft: Draft, *, further_metrics: bool) -> int:
            logs = [
                self._with_further_metrics(draft.catalog, usable, answered) if further_metrics else usable
                for usable, answered in self._without_revised(draft, in_hand)
            ]
            self._add(logs, [task for task in failed if self._is_current(draft, task)], draft)
            return sum(len(each.status) for each in logs)

        try:
            self.logged += self._workspace.store.write("run", functools.partial(add, further_metrics=True))
        except (InputError, RefusedError) as error:
            # A figure that nobody asked for must not cost the answers that it came with.
            self.logged += self._workspace.store.write("run", functools.partial(add, further_metrics=False))
            self.warning = warning(
                "further-metrics-not-kept",
                "Some answers were logged without their further metrics: {cause}",
                cause=error.notice.text,
            )
        for task in itertools.chain(failed, *(answered for _, answered in in_hand)):
            self._versions_asked.pop(task, None)

    def still_lacking(self, snapshot: Snapshot, journalled: Sequence[tuple[int, Attempt]]) -> list[Attempt]:
        """Picks the journal's attempts that the store lacks, given the entry as of which each was asked for.

        An attempt is out of date if its run has since been voided or relabelled, or its question revised.
        """
        catalog, plan, now = snapshot.catalog, self._plan, snapshot.questions(self._plan.set)
        sides = self._sides(snapshot, {attempt.task.variant for _, attempt in journalled})
        self.columns |= {variant: column_of(side, plan) for variant, side in sides.items()}

        @functools.cache
        def versions_then(entry: int, variant: str) -> Sequence[int] | None:
            if entry > catalog.head:  # The store has been restored from an earlier backup.
                return None
            names = {run_name(each, self._hypothesis, variant) for each in (catalog, catalog.as_of(entry))}
            return snapshot.questions(plan.set, as_of=entry).versions if len(names) == 1 else None

        def is_lacking(entry: int, task: TaskKey) -> bool:
            if task.variant not in sides or not (versions := versions_then(entry, task.variant)):
                return False
            ordinal = now.ordinals[task.question]
            is_current = versions[ordinal] == now.versions[ordinal]
            return is_current and _lacks(sides[task.variant], (ordinal, task.sample))

        return [attempt for entry, attempt in journalled if is_lacking(entry, attempt.task)]

    def _as_log(
        self, catalog: Catalog, variant: str, answered: answers.Answers
    ) -> tuple[RunLog | None, InputError | None]:
        declared = self._workspace.config.metrics.get(column := self.columns[variant])
        scales = list(filter(None, (declared, plan_checks.enforced_scale(catalog, self._hypothesis))))
        return answers.read(answered, column, self._plan.metric, scales)

    def _without_revised(self, snapshot: Snapshot, in_hand: Iterable[_Read]) -> Iterator[_Read]:
        """Leaves out the answers to questions that were revised meanwhile, which are then asked again."""
        for usable, answered in in_hand:
            current = {task: answer for task, answer in answered.items() if self._is_current(snapshot, task)}
            if len(current) == len(answered):
                yield usable, answered
            elif rest := self._as_log(snapshot.catalog, usable.variant or "", current)[0]:
                yield rest, current

    def _is_current(self, snapshot: Snapshot, task: TaskKey) -> bool:
        questions = snapshot.questions(self._plan.set)
        version = questions.versions[questions.ordinals[task.question]]
        return self._versions_asked.get(task, version) == version

    def _sides(self, snapshot: Snapshot, variants: Iterable[str]) -> dict[str, Progress]:
        """Gives the progress of the baseline and of these variants, which need not be candidates yet."""
        catalog, plan = snapshot.catalog, self._plan
        named = {*map(catalog.canonical, variants), *standing(catalog, self._hypothesis).candidates}
        candidates = sorted(named - {catalog.canonical(plan.baseline)}) or plan.candidates[:1]
        pairs = evidence.gather(snapshot, self._hypothesis, candidates)
        return {side.variant: side for pair in pairs for side in pair.progress}

    def _with_further_metrics(self, catalog: Catalog, usable: RunLog, answered: answers.Answers) -> RunLog:
        run = catalog.runs.get(run_name(catalog, self._hypothesis, usable.variant or ""))
        latest = run.batches[-1].metrics if run else {}
        earlier = [name for name, facts in latest.items() if facts.get("incidental")]
        return answers.with_further_metrics(usable, answered, self._plan.metric, earlier)

    def _add(self, logs: Sequence[RunLog], failed: Sequence[TaskKey], draft: Draft) -> None:
        if self._plan.follows("lost-attempts-count"):
            draft.add(*self._as_rows(draft, failed))
        for batch in logs:
            run = run_name(draft.catalog, self._hypothesis, batch.variant or "")
            options = LogOptions(hypothesis=self._hypothesis.name, run=run, variant=batch.variant)
            added = log.add(draft, [batch], options, self._workspace, self._git_commit).added
            # A repeated error adds nothing, but its retries run out. Anything else would loop for ever.
            if not added and np.any(batch.status != Status.ERROR):
                raise InputError.of(
                    "answers-add-nothing",
                    "The answers added nothing to the record, so asking again would not either.",
                )

    def _as_rows(self, snapshot: Snapshot, failed: Sequence[TaskKey]) -> Iterator[rows.FailedAttempt]:
        questions = snapshot.questions(self._plan.set)
        for task in failed:
            ordinal = questions.ordinals[task.question]
            run = run_name(snapshot.catalog, self._hypothesis, task.variant)
            yield rows.FailedAttempt(
                self._plan.set, task.variant, run, ordinal, questions.versions[ordinal], task.sample
            )


def run_name(catalog: Catalog, hypothesis: rows.Hypothesis, variant: str) -> str:
    """Names the run that takes a variant's answers: `HYPOTHESIS/VARIANT`, so that a later call adds to it.

    If that run was voided or relabelled, a number is appended.
    """

    def is_usable(name: str) -> bool:
        run = catalog.runs.get(name)
        return run is None or (not run.void and (run.set, run.variant) == (hypothesis.plan.set, variant))

    stem = f"{hypothesis.name}/{variant}"
    names = (stem if number == 1 else f"{stem}/{number}" for number in itertools.count(1))
    return next(filter(is_usable, names))


def _lacks(side: Progress, sample: SampleKey) -> bool:
    """Whether the variant has nothing for this sample, or only an error that a retry would replace."""
    return sample in side.errors or not (side.complete >> sample[0] & 1 or sample in side.partial)
