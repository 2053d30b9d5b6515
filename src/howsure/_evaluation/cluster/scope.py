"""What a cluster can honour. Whatever is not listed here is refused, so nothing is ignored."""

import os
from collections.abc import Iterator
from dataclasses import fields

from howsure._core.errors import InputError
from howsure._core.wording import listed, option, option_name
from howsure._evaluation.plan import Plan
from howsure._evaluation.record import Gap

MOST_CLASSES = 1000
# Past this many classes, or columns of scores, nothing is worked out class by class.
MOST_APART = 100

_HONOURED = {
    *("tables", "scheduler", "model", "label", "baselines", "metrics", "slices", "critical", "id"),
    *("group", "stratum", "weight", "task", "positive", "thresholds", "logits", "missing"),
    *("better", "bounds", "margin", "adjust", "inference", "binning", "error_costs"),
    *("stress", "studies", "included_files", "title", "about", "command", "with_usual_metrics"),
    *("classes", "in_listed_order"),
}
# These follow from others, which are named instead.
_IMPLIED = {"aim", "inputs", "detector_directions"}
_RESAMPLING = ("bootstrap", "bca", "permutation")
REMEDY = "Run on one machine, on a sample of the rows that fits there."


def table_of(plan: Plan) -> str:
    """The one table in files, once the plan is found to ask for nothing that cannot be done."""
    blank = Plan(tables=(), model="")
    given = [
        each.name
        for each in fields(Plan)
        if each.name not in _HONOURED and _differs(*(getattr(p, each.name) for p in (plan, blank)))
    ]
    refused = [
        "the logs of a harness, or a long table" if name == "logs" else option_name(name)
        for name in [name for name in given if name not in _IMPLIED] or given
    ]
    if plan.inference.method in _RESAMPLING:
        refused.append(option("method", plan.inference.method))
    if plan.task == "text":
        refused.append(option("task", "text"))
    refused += [each.title for each in plan.metrics if each._kind in ("custom", "text")]
    if refused:
        blocks = f" For time order, give a column of days or weeks as {option('group')}."
        raise InputError(
            f"A cluster run does not support {listed(refused, most=9)}. Leave that out, or run "
            f"without {option_name('scheduler')} on rows that fit one machine."
            + blocks
            * (plan.time is not None)
        )
    if len(plan.tables) != 1 or not isinstance(table := plan.tables[0], str | os.PathLike):
        raise InputError(
            "A cluster reads one table from files, and joins none. Give a file, a folder or a "
            "quoted pattern such as 'logs/*.parquet'."
        )
    return os.fsdecode(table)


def _differs(value: object, default: object) -> bool:
    if default is None:
        return value is not None
    return bool(value) if default in ((), {}) else value != default


def gaps(
    is_quantity: bool, has_sliced_classes: bool, by_class: list[str], wide: list[str]
) -> Iterator[Gap]:
    """What a report on one machine has beside.

    `by_class` is what the classes are too many for, and the `wide` columns have too many slices.
    """
    reason = "A cluster run keeps no rows, so it shows no examples and does not sort the failures."
    yield Gap(topic="Failures", reason=reason, remedy=REMEDY)
    if is_quantity:
        reason = "A cluster run does not chart the errors against the predictions."
        yield Gap(topic="Residuals", reason=reason, remedy=REMEDY)
    if has_sliced_classes:
        reason = "A cluster run does not check whether a weak slice has another mix of classes."
        yield Gap(topic="Harder rows", reason=reason, remedy=REMEDY)
    if wide:
        reason = (
            f"The slices of {listed(wide)} are too many to compare on a ranking metric in a "
            "cluster run."
        )
        remedy = "Give --threshold, for the gaps in the error rates, or merge some slices."
        yield Gap(topic="Gaps between slices", reason=reason, remedy=remedy)
    if by_class:
        reason = f"With so many classes, a cluster run leaves out {listed(by_class)}."
        yield Gap(topic="Class by class", reason=reason, remedy=REMEDY)
