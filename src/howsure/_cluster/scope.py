"""What a cluster can honour. Whatever is not listed here is refused, so nothing is ignored."""

import os
from collections.abc import Iterator

from howsure._core.errors import InputError
from howsure._core.wording import listed, option, option_name
from howsure._engine.plan import Plan
from howsure._engine.record.evaluation import NotChecked

MOST_CLASSES = 1000
# Past this many classes, or columns of scores, nothing is worked out class by class.
MOST_APART = 100

_HONOURED = {
    *("scheduler", "model", "label", "baselines", "metrics", "slices", "critical", "id", "group"),
    *("stratum", "weight", "positive", "threshold", "logits", "classes", "missing"),
    *("better", "bounds", "margin", "adjust", "method", "confidence_level", "n_resamples", "seed"),
    *("bins", "bin_strategy", "error_costs", "stress", "study", "title", "about"),
}
_RESAMPLING = ("bootstrap", "bca", "permutation")
REMEDY = "Run on one machine, on a sample of the rows that fits there."


def table_of(plan: Plan) -> str:
    """The one table in files, once the plan is found to ask for nothing that cannot be done."""
    given = [name for name, *_ in plan.given() if name not in _HONOURED]
    given = [each for each in given if each != "inputs" or not plan.reads_every_column]
    refused = ["the logs of a harness, or a long table"] * bool(plan.logs) + [
        *map(option_name, given)
    ]
    if plan.inference.method in _RESAMPLING:
        refused.append(option("method", plan.inference.method))
    if plan.task is not None and not plan.task.is_numeric:
        refused.append(option("task", plan.task.name))
    refused += [each.title for each in plan.metrics if not each._task.is_numeric]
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


def gaps(
    is_quantity: bool, has_sliced_classes: bool, by_class: list[str], wide: list[str]
) -> Iterator[NotChecked]:
    """What a report on one machine has beside.

    `by_class` is what the classes are too many for, and the `wide` columns have too many slices.
    """
    reason = "A cluster run keeps no rows, so it shows no examples and does not sort the failures."
    yield NotChecked(topic="Failures", reason=reason, remedy=REMEDY)
    if is_quantity:
        reason = "A cluster run does not chart the errors against the predictions."
        yield NotChecked(topic="Residuals", reason=reason, remedy=REMEDY)
    if has_sliced_classes:
        reason = "A cluster run does not check whether a weak slice has another mix of classes."
        yield NotChecked(topic="Harder rows", reason=reason, remedy=REMEDY)
    if wide:
        reason = (
            f"The slices of {listed(wide)} are too many to compare on a ranking metric in a "
            "cluster run."
        )
        remedy = "Give --threshold, for the gaps in the error rates, or merge some slices."
        yield NotChecked(topic="Gaps between slices", reason=reason, remedy=remedy)
    if by_class:
        reason = f"With so many classes, a cluster run leaves out {listed(by_class)}."
        yield NotChecked(topic="Class by class", reason=reason, remedy=REMEDY)
