"""`howsure study report`: analyse a study, a table of ratings or a Label Studio export."""

from pathlib import Path
from typing import Annotated

import typer

from howsure._cli.delivery import (
    DEFAULT_OUTPUT,
    Opens,
    Paper,
    checked_outputs,
    deliver,
    flag,
    outputs_flag,
)


def report(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...",
            help="A study, a table or a Label Studio export. Several are joined on the item.",
        ),
    ],
    item: Annotated[
        list[str] | None, flag("--item", "COL", "What was rated: a prompt or case. Repeatable.")
    ] = None,
    rater: Annotated[str | None, flag("--rater", "COL", "Who answered.")] = None,
    group: Annotated[
        str | None, flag("--group", "COL", "Items that were sampled together.")
    ] = None,
    rating: Annotated[
        list[str] | None,
        flag("--rating", "COL", "One for each criterion or, with no rater, for each rater."),
    ] = None,
    system: Annotated[str | None, flag("--system", "COL", "Whose output was rated.")] = None,
    criterion: Annotated[str | None, flag("--criterion", "COL", "What it was rated on.")] = None,
    scale: Annotated[
        str | None, flag("--scale", "KIND", "nominal, ordinal, interval or ratio.")
    ] = None,
    levels: Annotated[
        str | None, flag("--levels", "A,B,C", "The points of the scale, from the lowest up.")
    ] = None,
    bounds: Annotated[
        tuple[float, float] | None, flag("--bounds", "LOW HIGH", "The ends of a sliding scale.")
    ] = None,
    baseline: Annotated[
        str | None, flag("--baseline", "NAME", "The system to hold the others against.")
    ] = None,
    better: Annotated[
        str | None, flag("--better", "higher|lower", "Which ratings are good.  [default: higher]")
    ] = None,
    left: Annotated[str | None, flag("--left", "COL", "The system on the left.")] = None,
    right: Annotated[str | None, flag("--right", "COL", "The system on the right.")] = None,
    winner: Annotated[
        str | None, flag("--winner", "COL", "left, right, tie or a system's name.")
    ] = None,
    left_length: Annotated[
        str | None, flag("--left-length", "COL", "The length of the left output.")
    ] = None,
    right_length: Annotated[
        str | None, flag("--right-length", "COL", "The length of the right output.")
    ] = None,
    answer: Annotated[str | None, flag("--answer", "COL", "The person's answer to a task.")] = None,
    label: Annotated[str | None, flag("--label", "COL", "The right answer.")] = None,
    advice: Annotated[str | None, flag("--advice", "COL", "The model's answer.")] = None,
    arm: Annotated[str | None, flag("--arm", "COL", "What help the person had.")] = None,
    unaided: Annotated[str | None, flag("--unaided", "NAME", "The arm without advice.")] = None,
    seconds: Annotated[str | None, flag("--seconds", "COL", "The time an answer took.")] = None,
    understanding: Annotated[
        str | None, flag("--understanding", "COL", "A score for understanding the advice.")
    ] = None,
    metric: Annotated[
        str | None, flag("--metric", "NAME", "How a task is scored.  [default: accuracy]")
    ] = None,
    positive: Annotated[
        str | None, flag("--positive", "LABEL", "The class that probabilities are of.")
    ] = None,
    margin: Annotated[
        float | None, flag("--margin", "M", "The largest difference that does not matter.")
    ] = None,
    fixed_raters: Annotated[
        bool, typer.Option("--fixed-raters", help="Speak of these raters, not of people like them.")
    ] = False,
    missing: Annotated[
        str | None,
        flag("--missing", "refuse|wrong|drop", "For votes and answers.  [default: refuse]"),
    ] = None,
    confidence_level: Annotated[
        float | None, flag("--confidence-level", "LEVEL", "Of every interval.  [default: 0.95]")
    ] = None,
    title: Annotated[str | None, flag("--title", "TEXT", "The report's title.")] = None,
    output: Annotated[list[str] | None, outputs_flag(DEFAULT_OUTPUT, with_card=False)] = None,
    opens: Opens = False,
    paper: Paper = "a4",
) -> None:
    """Analyse a study, or any table of ratings, votes or answers.

    A column that is named after its flag, as in a study's export, needs no flag.

    \b
    howsure study report study.db
    howsure study report votes.csv --item prompt --rater worker --winner choice
    """
    given = {
        k: v for k, v in locals().items() if k not in ("files", "title", "output", "opens", "paper")
    }
    from howsure._api.saved_pages import study_page
    from howsure._api.studies import analysis_of

    given |= {"levels": levels and levels.split(","), "fixed_raters": fixed_raters or None}
    outputs = checked_outputs(output, files, "study analysis")
    deliver(
        study_page(analysis_of(files, title, given), map(Path, files)),
        outputs,
        opens=opens,
        paper=paper,
    )
