"""The `judge` command, which corrects a judge or draws answers to label."""

from typing import Any

import click

from evalledger.cli import flags
from evalledger.cli.app import emit, emit_ids, emit_rows, ledger, main, say


@main.command(
    epilog=("evalledger judge plain cot --draw 100 --output labels.csv\nevalledger judge plain cot")
)
@click.argument("variants", metavar="[VARIANT]...", nargs=-1)
@flags.of("evalledger.analyses.judge.options:JudgeOptions", "evalledger.analyses.judge.options:DrawOptions")
def judge(variants: tuple[str, ...], as_json: bool, **values: Any) -> None:
    """Correct a judge's scores with trusted labels.

    The judge's scores and the labels are two metrics of a variant, and the labels need only be on
    a random subset. It gives the judge's agreement, each variant's corrected mean, and the
    corrected gaps to the first one named. This explores, and is recorded as a look.
    """
    from evalledger.analyses.judge.options import DrawOptions, JudgeOptions

    given, draw = flags.given(values), values["n"]
    if misplaced := sorted(
        given.keys() - {each.keyword for each in (DrawOptions if draw else JudgeOptions).declared()}
    ):
        raise click.UsageError(f"--{misplaced[0]} {'does not go' if draw else 'only goes'} with --draw.")
    if not draw:
        emit(ledger().judge(*variants, **given), as_json=as_json)
        return
    drawn = ledger().draw_labels(*variants, **given)
    if as_json or drawn.sheet:
        emit(drawn, as_json=as_json)
        return
    if values["pooled"]:
        emit_rows(dict.fromkeys((each.variant, each.question) for each in drawn.answers))
    else:
        emit_ids(drawn.questions)
    for text in drawn.warnings:
        say(f"Warning: {text}")
