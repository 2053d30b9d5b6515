"""`howsure study report`: analyse a study, a table of ratings or a Label Studio export."""

from pathlib import Path
from typing import Annotated

import typer

from howsure._cli.delivery import (
    DEFAULT_OUTPUT,
    checked_outputs,
    deliver,
    open_flag,
    outputs_flag,
    paper_flag,
)
from howsure._cli.help import flags_under

_PAGE = "The page"
_MAIN = "For every kind of study"
_main = flags_under(_MAIN)
_ratings = flags_under("Ratings on a scale")
_votes = flags_under("Votes between two outputs")
_task = flags_under("A task done with or without the model's advice")
_statistics = flags_under("Statistics")
_page = flags_under(_PAGE)


def report(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE",
            help="A study, a table or a Label Studio export. Several are joined on the item.",
        ),
    ],
    item: Annotated[
        list[str] | None, _main("--item", "COL", "What was rated, such as a prompt or a case.")
    ] = None,
    rater: Annotated[
        str | None, _main("--rater", "COL", "Who gave the rating, vote or answer.")
    ] = None,
    group: Annotated[
        str | None,
        _main(
            "--group",
            "COL",
            "Marks items that were sampled together. It is never found by its name.",
        ),
    ] = None,
    output: Annotated[
        list[str] | None, outputs_flag(DEFAULT_OUTPUT, with_card=False, group=_MAIN)
    ] = None,
    opens: Annotated[bool, open_flag(_MAIN)] = False,
    rating: Annotated[
        list[str] | None,
        _ratings(
            "--rating",
            "COL",
            "The ratings: a column for each criterion or, without --rater, for each rater.",
        ),
    ] = None,
    system: Annotated[
        str | None,
        _ratings("--system", "COL", "The column that says which system's output was rated."),
    ] = None,
    baseline: Annotated[
        str | None,
        _ratings(
            "--baseline",
            "NAME",
            "The system to compare the others with: a value in the --system column, not a column.",
            "every pair is compared",
        ),
    ] = None,
    criterion: Annotated[
        str | None,
        _ratings("--criterion", "COL", "The column that says which criterion a rating is for."),
    ] = None,
    scale: Annotated[
        str | None,
        _ratings(
            "--scale",
            "KIND",
            "nominal (categories), ordinal (ordered categories), interval or ratio (amounts).",
            "ordinal with levels or systems; nominal for words or two values",
        ),
    ] = None,
    levels: Annotated[
        str | None, _ratings("--levels", "A,B,C", "The points of the scale, from the lowest up.")
    ] = None,
    bounds: Annotated[
        tuple[float, float] | None,
        _ratings("--bounds", "LOW HIGH", "The two ends of a sliding scale."),
    ] = None,
    better: Annotated[
        str | None, _ratings("--better", "higher|lower", "Which ratings are better.", "higher")
    ] = None,
    left: Annotated[
        str | None, _votes("--left", "COL", "The name of the system shown on the left.")
    ] = None,
    right: Annotated[
        str | None, _votes("--right", "COL", "The name of the system shown on the right.")
    ] = None,
    winner: Annotated[
        str | None, _votes("--winner", "COL", "The vote: left, right, tie or a system's name.")
    ] = None,
    left_length: Annotated[
        str | None,
        _votes(
            "--left-length",
            "COL",
            "The length of the left output, to check for a bias towards long ones.",
        ),
    ] = None,
    right_length: Annotated[
        str | None, _votes("--right-length", "COL", "The length of the right output.")
    ] = None,
    answer: Annotated[
        str | None,
        _task(
            "--answer",
            "COL",
            "The answer that the person gave. The correct one is --label, and the model's is "
            "--advice.",
        ),
    ] = None,
    label: Annotated[str | None, _task("--label", "COL", "The correct answer.")] = None,
    advice: Annotated[
        str | None,
        _task("--advice", "COL", "The model's answer, whether or not the person saw it."),
    ] = None,
    arm: Annotated[
        str | None,
        _task(
            "--arm", "COL", "The condition that the person was in, such as with or without advice."
        ),
    ] = None,
    unaided: Annotated[
        str | None,
        _task(
            "--unaided", "NAME", "The value in the --arm column that means no advice.", "unaided"
        ),
    ] = None,
    seconds: Annotated[str | None, _task("--seconds", "COL", "How long each answer took.")] = None,
    understanding: Annotated[
        str | None,
        _task("--understanding", "COL", "A score for how well the person understood the advice."),
    ] = None,
    metric: Annotated[
        str | None, _task("--metric", "NAME", "How to score the answers.", "accuracy")
    ] = None,
    positive: Annotated[
        str | None,
        _task("--positive", "LABEL", "If answers are probabilities: the class that they are for."),
    ] = None,
    margin: Annotated[
        float | None, _statistics("--margin", "M", "The largest difference that does not matter.")
    ] = None,
    fixed_raters: Annotated[
        bool,
        _statistics(
            "--fixed-raters",
            None,
            "Give intervals for these raters only, not for other people like them.",
        ),
    ] = False,
    missing: Annotated[
        str | None,
        _statistics(
            "--missing", "refuse|wrong|drop", "What to do with a missing vote or answer.", "refuse"
        ),
    ] = None,
    confidence_level: Annotated[
        float | None,
        _statistics(
            "--confidence-level",
            "LEVEL",
            "The confidence level of every interval and test.",
            "0.95",
        ),
    ] = None,
    title: Annotated[str | None, _page("--title", "TEXT", "The report's title.")] = None,
    paper: Annotated[str, paper_flag(_PAGE)] = "a4",
) -> None:
    """Analyse a study, or any ratings, votes or answers.

    A column that is named after its flag, as in a study's export, needs no flag.

    \b
    howsure study report study.db
    howsure study report scores.csv --item prompt --system model --rating stars
    howsure study report votes.csv --item prompt --rater worker --winner choice
    """
    given = {
        k: v for k, v in locals().items() if k not in ("files", "title", "output", "opens", "paper")
    }
    from howsure._api.saved_pages import study_page
    from howsure.human._analysis import analysis_of

    given |= {"levels": levels and levels.split(","), "fixed_raters": fixed_raters or None}
    outputs = checked_outputs(output, files, "study analysis")
    deliver(
        study_page(analysis_of(files, title, given), map(Path, files)),
        outputs,
        opens=opens,
        paper=paper,
    )
