"""Writes a draw of answers as a sheet for labellers, which `log` reads back once it is filled in."""

import csv
import io
import json
import os
from dataclasses import replace
from pathlib import Path

from evalledger.analyses.judge.results import LabelDraw
from evalledger.errors import InputError, writing
from evalledger.model.notices import warning
from evalledger.output import files
from evalledger.output.spreadsheet import escape_formula

# `log` ignores these headers. Under its usual one, a question's text that a spreadsheet had altered would be
# logged as a new version of the question.
_SHOWN = ("question_shown", "output_shown")
_NAMES = ("question_id", "variant", "sample")


def write(drawn: LabelDraw, path: str | os.PathLike[str]) -> LabelDraw:
    """Writes a new .csv or .jsonl file. It holds no score of the judge's, which would sway the labeller."""
    target = Path(path)
    if target.suffix.lower() not in (".csv", ".jsonl"):
        raise InputError.of(
            "label-sheet-format",
            "A sheet is a .csv or a .jsonl file, and {name!r} is neither.",
            "Rename it.",
            name=target.name,
        )
    if drawn.labels in (*_NAMES, *_SHOWN):
        raise InputError.of(
            "labels-named-as-column",
            "The sheet has a column {labels!r} of its own.",
            "Give {--labels} another name.",
            labels=drawn.labels,
        )
    table = _table(drawn)
    if target.suffix.lower() == ".csv":
        text = _as_csv(table)
    else:
        text = "".join(f"{json.dumps(row)}\n" for row in table)
    with writing(path):
        if target.exists():
            raise InputError.of(
                "label-sheet-exists",
                "{path} exists, and may hold labels.",
                "Give {--output} a new file.",
                path=path,
            )
    with files.reserved(path) as fill:
        fill(text)
    notices = list(drawn.notices)
    if not any(answer.output for answer in drawn.answers):
        notices.append(warning("no-outputs-to-label", "No outputs were logged, so the sheet has none."))
    return replace(drawn, sheet=os.fspath(path), notices=tuple(notices))


def _table(drawn: LabelDraw) -> list[dict[str, str | None]]:
    """Returns a row for each answer, without the columns that would tell no two answers apart."""
    answers = drawn.answers
    needless = {
        "variant": len({each.variant for each in answers}) == 1,
        "sample": all(each.sample == "0" for each in answers),
    }
    headers = (*_NAMES, *_SHOWN, drawn.labels)
    cells = ((each.question, each.variant, each.sample, each.text, each.output, None) for each in answers)
    return [
        {key: cell for key, cell in zip(headers, row, strict=True) if not needless.get(key)} for row in cells
    ]


def _as_csv(table: list[dict[str, str | None]]) -> str:
    for name in (*table[0], *(row.get(key) or "" for row in table for key in _NAMES)):
        if escape_formula(name) != name:
            raise InputError.of(
                "name-would-run-as-formula",
                "A spreadsheet would run {name!r} as a formula, and made safe it would no longer be the same"
                " name.",
                "Write the sheet as .jsonl instead.",
                name=name,
            )
    text = io.StringIO()
    csv.writer(text).writerows(
        [list(table[0]), *([escape_formula(cell or "") for cell in row.values()] for row in table)]
    )
    return f"\ufeff{text.getvalue()}"  # Without the mark, Excel does not read it as UTF-8.
