"""Keeps two open hypotheses from disclosing each other's hidden scores."""

from collections.abc import Sequence

from evalledger import tries
from evalledger.errors import RefusedError
from evalledger.model import masks, patterns, rows
from evalledger.model.masks import Mask
from evalledger.model.text import phrase, plural
from evalledger.store import Catalog, hiding
from evalledger.tries.index import grouped
from evalledger.tries.standing import standing, still_open


def refuse_disclosure(catalog: Catalog, new: rows.Hypothesis) -> None:
    """Refuses a new hypothesis whose looks would read what an open one hides, or the other way round."""
    hides = grouped(catalog.hides.get(new.plan.set, ()), lambda hide: [hide.key])
    others = (each for each in catalog.hypotheses_on(new.plan.set) if each.name != new.name)
    for other in still_open(catalog, others):
        state = standing(catalog, other)
        open_patterns = [name for name in other.plan.candidates if name not in other.plan.named]
        for reader, variants, hider in (
            (new, [new.plan.baseline, *new.plan.candidates], other),
            (other, [other.plan.baseline, *state.pending, *open_patterns], new),
        ):
            if disclosure := _first_disclosure(catalog, reader, variants, hides.get(hider.key, ())):
                variant, questions = disclosure
                raise RefusedError.of(
                    "hypotheses-conflict",
                    "A look at {reader!r} would disclose scores of {variant!r} that {hider!r} hides, on"
                    " {questions}.",
                    "Finish hypothesis {open_hypothesis!r} first, or end it with {evalledger withdraw}.",
                    reader=reader.name,
                    variant=variant,
                    hider=hider.name,
                    questions=_counted(questions),
                    open_hypothesis=other.name,
                )


def _first_disclosure(
    catalog: Catalog, reader: rows.Hypothesis, variants: Sequence[str], hides: Sequence[rows.Hide]
) -> tuple[str, Mask] | None:
    """Finds one of the variants or patterns that the hides cover on questions which `reader` reads."""
    questions_read = tries.questions_of(catalog, reader) if catalog.draw(reader.name).looks else masks.EVERY
    for hide in hides:
        for name in variants:
            variant = catalog.canonical(name)
            if patterns.is_pattern(name):
                is_hidden = any(patterns.overlap(name, hidden) for hidden in hide.variants)
            else:
                is_hidden = hiding.applies(catalog, hide, variant)
            if is_hidden and (questions := hiding.in_force(catalog, hide, variant) & questions_read):
                return name, questions
    return None


def _counted(questions: Mask) -> str:
    """A negative mask has no end: it also covers the questions that have yet to be added."""
    if questions < 0:
        return phrase("the questions to come", None)
    return plural(questions.bit_count(), "question")
