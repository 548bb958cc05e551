"""Warnings, notes and refusals. Each has a stable code, the values that it speaks of, and any remedy."""

import logging
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Literal

from evalledger.model.terms import Term
from evalledger.model.text import Phrase, Text, Wording, in_python, text

Kind = Literal["warning", "note", "refusal"]


@dataclass(frozen=True)
class Notice:
    """A warning, a note or a refusal. Programs should test its `code`, since the wording may change."""

    code: str
    kind: Kind
    message: str
    remedy: str | None = None
    """What to do about it, in the command line's flags and commands."""
    values: Mapping[str, object] = field(default_factory=dict, compare=False)
    """The names and numbers in the message and the remedy."""

    @property
    def text(self) -> str:
        """The message and the remedy, as `warnings` and `notes` list them."""
        return Text.of(self.message, " ", self.remedy) if self.remedy else self.message

    @property
    def python_remedy(self) -> str | None:
        """The remedy in the keywords and calls of the Python API."""
        return self.remedy and in_python(self.remedy)


@dataclass(frozen=True, kw_only=True)
class WithNotices:
    """The base of a result that has notices. `warnings` and `notes` are their texts.

    The texts are arguments too, since programs may build a result from them, but notices override them. So
    to take away a result's last notice with `replace`, clear its texts as well.
    """

    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    notices: tuple[Notice, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if self.notices:
            object.__setattr__(self, "warnings", _texts(self.notices, "warning"))
            object.__setattr__(self, "notes", _texts(self.notices, "note"))


def tell(notice: Notice) -> None:
    """Logs a notice that cannot wait for a result. Unless a program sets logging up, it goes to stderr."""
    logging.getLogger("evalledger").warning("%s", notice.text, extra={"notice": notice})


def warning(code: str, message: str, remedy: str | None = None, /, **values: object) -> Notice:
    """Something that bears on whether a result can be trusted. The arguments are those of `notice`."""
    return notice("warning", code, message, remedy, **values)


def note(code: str, message: str, remedy: str | None = None, /, **values: object) -> Notice:
    """Something that was assumed, left out or done for the user. The arguments are those of `notice`."""
    return notice("note", code, message, remedy, **values)


def notice(kind: Kind, code: str, message: str, remedy: str | None = None, /, **values: object) -> Notice:
    """The message and the remedy are templates for `text`, which fills them with the values.

    The values reach JSON, so like the message they must never hold a hidden score.
    """
    reported = {
        name: _plain(value) for name, value in values.items() if not isinstance(value, Term | Wording)
    }
    return Notice(code, kind, text(message, **values), text(remedy, **values) if remedy else None, reported)


def _texts(notices: Iterable[Notice], kind: Kind) -> tuple[str, ...]:
    return tuple(str(each.text) for each in notices if each.kind == kind)


def _plain(value: object) -> object:
    """The value as JSON can hold it."""
    match value:
        case Phrase():
            return _plain(value.value)
        case None | bool():
            return value
        case Integral():
            return int(value)
        case Real():
            return float(value) if math.isfinite(value) else None
        case list() | tuple():
            return [_plain(each) for each in value]
    return str(value)
