"""`howsure size`: how many rows a test set needs, or what a given number can show."""

import textwrap
from typing import Annotated, Any

import typer

from howsure._cli.help import flags_under
from howsure._core.errors import InputError
from howsure._core.wording import counted, listed, option, percent

_INTERVALS = {"proportion": "modified Wilson", "mean": "Student's t", "auc": "Newcombe"}
_TESTS = {
    "proportion": "McNemar's score test",
    "mean": "paired t test",
    "auc": "padded DeLong test",
}


_question = flags_under("What to work out")
_assumed = flags_under("What you expect")
_related = flags_under("If rows come in groups")


def size(
    half_width: Annotated[
        float | None,
        _question(
            "--half-width",
            "H",
            "Get the rows needed for an interval of plus or minus H: 0.02 for 2 points.",
        ),
    ] = None,
    difference: Annotated[
        float | None,
        _question(
            "--difference",
            "D",
            "Get the rows needed to detect this true difference, model minus baseline, with both "
            "tested on the same rows.",
        ),
    ] = None,
    n: Annotated[
        int | None,
        _question(
            "--n --rows",
            "N",
            "The rows that you have. Get the smallest difference that they can detect or, with "
            "--difference, the power.",
        ),
    ] = None,
    power: Annotated[
        float | None, _question("--power", "P", "The chance of detecting the difference.", "0.8")
    ] = None,
    metric: Annotated[
        str,
        _question(
            "--metric",
            "NAME",
            "accuracy, recall, specificity, false_positive_rate, false_negative_rate, roc_auc, or "
            "a mean such as mean or mae.",
        ),
    ] = "accuracy",
    confidence_level: Annotated[
        float,
        _question("--confidence-level", "LEVEL", "The confidence level of the interval or test."),
    ] = 0.95,
    expected: Annotated[
        float | None,
        _assumed("--expected", "VALUE", "The metric's value; in a comparison, the baseline's AUC."),
    ] = None,
    disagreement: Annotated[
        float | None,
        _assumed(
            "--disagreement",
            "SHARE",
            "In a comparison: the share of rows on which one system is right and the other wrong.",
        ),
    ] = None,
    prevalence: Annotated[
        float | None,
        _assumed(
            "--prevalence",
            "SHARE",
            "For AUC, and rates such as recall: the share of positive rows.",
        ),
    ] = None,
    sd: Annotated[
        float | None,
        _assumed(
            "--sd",
            "SD",
            "For a mean: the standard deviation of the rows' scores, or of their differences.",
        ),
    ] = None,
    correlation: Annotated[
        float | None,
        _assumed(
            "--correlation",
            "R",
            "For comparing AUCs: the rank correlation of the two systems' scores within a class.",
        ),
    ] = None,
    group_size: Annotated[
        float,
        _related(
            "--group-size", "N", "The number of rows in a group. Needs --icc.", "independent rows"
        ),
    ] = 1,
    icc: Annotated[
        float | None,
        _related("--icc", "R", "The correlation between the results of two rows of one group."),
    ] = None,
) -> None:
    """Work out how many rows a test set needs.

    \b
    howsure size --expected 0.85 --half-width 0.02
    howsure size --difference 0.02 --disagreement 0.1
    howsure size --rows 1000 --disagreement 0.1
    """
    from howsure._core import sizing
    from howsure._core.sizing.assumptions import refuse_unused, resolve_metric
    from howsure._core.sizing.paired import USUAL_POWER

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
    assumes = f"This assumes {listed(facts)}."
    if metric == "mse" and half_width is None:
        assumes += (
            " It allows for rare large errors. If the errors are close to normal, "
            f"{option('metric', 'mean')} asks for far fewer rows."
        )
    for sentence in (answer, assumes, f"Method: {method}."):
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
