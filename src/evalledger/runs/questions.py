"""`questions add` and `questions revise`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from evalledger import readers
from evalledger.errors import InputError
from evalledger.model import checks, masks, rows
from evalledger.model.logs import Question
from evalledger.model.notices import WithNotices
from evalledger.model.text import plural
from evalledger.output.blocks import Headline, Page, next_step, notice_lines
from evalledger.output.result import Result
from evalledger.runs.importing import question_matching, sources
from evalledger.runs.importing.battles import prompts
from evalledger.runs.options import AddQuestionsOptions, ReviseOptions
from evalledger.runs.workspace import OpenPlans, Workspace
from evalledger.store import Draft, Questions


@dataclass(frozen=True)
class QuestionsChanged(WithNotices, Result):
    """How many of a set's questions were added or changed."""

    set: str
    added: int
    revised: int
    """The questions that have a new version."""
    described: int
    """Those whose content, category or cluster was filled in or corrected, in the same version."""
    total: int

    def view(self) -> Page:
        counts = {"added": self.added, "given a new version": self.revised, "described anew": self.described}
        changes = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count) or "nothing new"
        yield Headline(f"{self.set!r} has {plural(self.total, 'question')}: {changes}.")
        yield from notice_lines(self.notices)
        if self.revised:
            yield next_step(
                "only equal versions pair, so run the baseline and the candidates on the revised questions."
                " An open hypothesis keeps the answers that both its sides have already given."
            )


def add_from(workspace: Workspace, source: readers.Source, options: AddQuestionsOptions) -> QuestionsChanged:
    """Adds a source's questions to a set, and fills in what was not known of those that it already has."""
    read = readers.read_question_list(source, options.for_readers(set=options.set))
    label = sources.label(source)
    changed = workspace.store.write(
        "questions", lambda draft: _add(draft, options.set, read.questions, label, workspace.open_plans)
    )
    return replace(changed, notices=read.notices)


def revise_from(
    workspace: Workspace, source: readers.Source | None, options: ReviseOptions
) -> QuestionsChanged:
    """Revises the questions that differ in the source, and those that the options name by id."""
    read = (
        None if source is None else readers.read_question_list(source, options.for_readers(set=options.set))
    )
    incoming = [*(read.questions if read else ()), *map(Question, options.ids)]
    changed = workspace.store.write(
        "revise", lambda draft: _revise(draft, options.set, incoming, options.reason)
    )
    return replace(changed, notices=read.notices if read else ())


def _add(
    draft: Draft, set: str | None, incoming: Sequence[Question], source: str, open_plans: OpenPlans
) -> QuestionsChanged:
    catalog = draft.catalog
    if set is not None:
        set = checks.text("set", set)
    else:
        set = catalog.choose_set(None) if catalog.sets else "default"
    prompts.refuse_mixing(draft, set, source, promptless=False)
    placement = question_matching.place(draft, set, incoming, source, declare=True)
    open_plans.update(draft, set)
    total = draft.catalog.sets[set].bit_count()
    return QuestionsChanged(set, total - catalog.sets.get(set, 0).bit_count(), 0, placement.described, total)


def _revise(draft: Draft, set: str | None, incoming: Sequence[Question], reason: str) -> QuestionsChanged:
    """Gives a new version to each question whose content differs, or that is named by its id alone.

    A new category or cluster is a correction to the same version, so its samples still pair.
    """
    catalog = draft.catalog
    set = catalog.choose_set(set)
    if not incoming:
        raise InputError.of(
            "nothing-to-revise", "Name the changed questions, in a file or with {--question ID}."
        )
    known = draft.questions(set)
    # An id alone cannot show whether its revision is on record, so a repeated command is known by its reason.
    revisions = (row for row in catalog.all(rows.Revision) if (row.set, row.reason) == (set, reason))
    already_revised = {*masks.members(masks.union(row.questions for row in revisions)).tolist()}
    changed, ordinals, versions, revised = [], [], [], 0
    for question in {each.id: each for each in reversed(incoming)}.values():
        ordinal = known.ordinal(question.id)
        old = _current(known, ordinal)
        rewritten = question.content_hash not in (None, old.content_hash) or (
            question == Question(question.id) and ordinal not in already_revised
        )
        content_hash = question.content_hash if rewritten else old.content_hash
        new = Question(
            old.id, content_hash, question.category or old.category, question.cluster or old.cluster
        )
        if rewritten or new != old:
            revised += rewritten
            changed.append(replace(new, text=question.text))
            ordinals.append(ordinal)
            versions.append(known.versions[ordinal] + rewritten)
    if changed:
        draft.add_questions(set, changed, ordinals, versions)
        draft.add(rows.Revision(set, masks.of(ordinals), reason))
    return QuestionsChanged(set, 0, revised, len(changed) - revised, catalog.sets[set].bit_count())


def _current(known: Questions, ordinal: int) -> Question:
    return Question(
        known.ids[ordinal], known.hashes[ordinal], known.categories[ordinal], known.clusters[ordinal]
    )
