"""`howsure size`: how many rows a test set needs, or what a given number can show."""

import textwrap
from typing import Annotated, Any

import typer

from howsure._core.errors import InputError
from howsure._core.wording import counted, listed, option, percent

_WIDTH = "For the width of an interval"
_PAIRED = "For a comparison of two systems on the same rows"
_ASSUMED = "What you expect"

_INTERVALS = {"proportion": "modified Wilson", "mean": "Student's t", "auc": "Newcombe"}
_TESTS = {
    "proportion": "McNemar's score test",
    "mean": "paired t test",
    "auc": "padded DeLong test",
}


def _flag(panel: str, text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, show_default=False)


def size(
    half_width: Annotated[
        float | None, _flag(_WIDTH, "Half the interval's width: 0.02 for 2 points.")
    ] = None,
    n: Annotated[int | None, _flag(_PAIRED, "The rows that you have.", "--n", "--rows")] = None,
    difference: Annotated[
        float | None, _flag(_PAIRED, "The true difference, model minus baseline.")
    ] = None,
    power: Annotated[
        float | None, _flag(_PAIRED, "The chance of finding the difference; 0.8 if not given.")
    ] = None,
    metric: Annotated[
        str, typer.Option(help="accuracy, recall, specificity, roc_auc, mean, or one of their kin.")
    ] = "accuracy",
    expected: Annotated[
        float | None, _flag(_ASSUMED, "The metric's value; in a comparison, the baseline's AUC.")
    ] = None,
    sd: Annotated[
        float | None,
        _flag(_ASSUMED, "For a mean: the standard deviation of the rows' scores or differences."),
    ] = None,
    prevalence: Annotated[
        float | None, _flag(_ASSUMED, "The share of positive rows, for AUC, recall and its kin.")
    ] = None,
    disagreement: Annotated[
        float | None, _flag(_ASSUMED, "The share of rows on which just one system is right.")
    ] = None,
    correlation: Annotated[
        float | None,
        _flag(_ASSUMED, "For AUC: the rank correlation of the systems' scores within a class."),
    ] = None,
    group_size: Annotated[float, _flag(_ASSUMED, "The rows in a group; needs --icc.")] = 1,
    icc: Annotated[
        float | None, _flag(_ASSUMED, "The correlation between two rows of one group.")
    ] = None,
    confidence_level: Annotated[float, typer.Option(help="The interval's coverage.")] = 0.95,
) -> None:
    """Work out how many rows a test set needs.

    --half-width gives the rows for an interval that narrow.
    --difference gives the rows that detect it in a paired comparison.
    --rows gives the smallest detectable difference; with --difference, the power.
    """
    from howsure._core.inference import sizing
    from howsure._core.inference.sizing.assumptions import refuse_unused, resolve_metric
    from howsure._core.inference.sizing.paired import USUAL_POWER

    _check_one_question(half_width, n=n, difference=difference, power=power)
    metric, family = resolve_metric(metric, sd)
    shared: dict[str, Any] = {
        "metric": metric,
        "expected": expected,
        "sd": sd,
        "prevalence": prevalence,
        "group_size": group_size,
        "icc": icc,
        "confidence_level": confidence_level,
    }
    subject = {"mean": "the mean", "roc_auc": "AUC"}.get(metric, metric)
    assumed: dict[str, float | None]
    if half_width is not None:
        refuse_unused(metric, disagreement=disagreement, correlation=correlation)
        rows = _rows(sizing.sample_size(half_width=half_width, **shared), group_size)
        interval = f"{percent(confidence_level)} interval"
        answer = f"You need {rows} for a {interval} of ±{half_width:g} on {subject}."
        shrunk = family == "proportion" and group_size > 1
        method = f"{'shrunk-n Wilson' if shrunk else _INTERVALS[family]} interval"
        assumed = (
            {f"{subject} near {{}}": expected} if sd is None else {"a standard deviation of {}": sd}
        )
    else:
        shared |= {"disagreement": disagreement, "correlation": correlation}
        solved = sizing.power(n=n, difference=difference, power=power, **shared)
        chance = percent(USUAL_POWER if power is None else power)
        answer = _paired_answer(n, difference, solved, chance, subject, group_size)
        method = f"{_TESTS[family]}, two-sided at the {percent(1 - confidence_level)} level"
        among = "" if metric == "accuracy" else f" among the rows that count for {metric}"
        assumed = {
            f"a disagreement of {{}}{among}": disagreement,
            "a standard deviation of {} for the rows' differences": sd,
            "a baseline AUC near {}": expected,
            "a rank correlation of {} between the systems' scores": correlation,
        }
    assumed["a prevalence of {}"] = prevalence
    facts = [text.format(f"{value:g}") for text, value in assumed.items() if value is not None]
    facts.append(
        f"a correlation of {icc:g} within groups" if group_size > 1 else "independent rows"
    )
    for sentence in (answer, f"This assumes {listed(facts)}.", f"Method: {method}."):
        typer.echo(textwrap.fill(sentence, width=100))


def _check_one_question(half_width: float | None, **paired: float | None) -> None:
    given = [option(name) for name, value in paired.items() if value is not None]
    if half_width is None and not given:
        raise InputError(
            f"Say what to work out: {option('half_width')} gives the rows for an interval that "
            f"narrow, {option('difference')} the rows to detect a difference, and {option('n')} "
            "the smallest detectable difference. For example:\n"
            "howsure size --expected 0.85 --half-width 0.02"
        )
    if half_width is not None and given:
        raise InputError(
            f"{option('half_width')} is for one system's interval, and {listed(given)} for a "
            "comparison of two. Ask one question at a time."
        )


def _paired_answer(
    n: int | None,
    difference: float | None,
    solved: float,
    chance: str,
    subject: str,
    group_size: float,
) -> str:
    if n is None:
        aim = f"detect a difference of {difference:g} in {subject}"
        return f"You need {_rows(int(solved), group_size)} to {aim} {chance} of the time."
    having = f"With {_rows(n, group_size)},"
    if difference is None:
        gain = f"{solved:,.0f}" if solved >= 100 else f"{solved:.3g}"
        return f"{having} the smallest gain in {subject} detected {chance} of the time is {gain}."
    chance = "over 99%" if solved > 0.99 else f"{solved:.0%}"
    return f"{having} a difference of {difference:g} in {subject} is detected {chance} of the time."


def _rows(count: int, group_size: float) -> str:
    rows = counted(count, "row")
    if group_size == 1:
        return rows
    about = "" if (count / group_size).is_integer() else "about "
    return f"{rows} ({about}{counted(round(count / group_size), 'group')} of {group_size:g})"
