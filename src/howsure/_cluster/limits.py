"""What a cluster cannot do. It is refused, or the report says that it was left out."""

import os
from collections.abc import Sequence

from howsure._core.data.predictions import Output, Predictions
from howsure._core.errors import InputError
from howsure._core.tables import Table
from howsure._core.tables.cells.series import UNREAD
from howsure._core.task import CELLS_TRIED, task_of_objects
from howsure._core.wording import listed, option, option_name, quoted
from howsure._engine.common_options import CommonOptions
from howsure._engine.options import declared
from howsure._engine.plan import Plan

MOST_CLASSES = 1000
# Past this many classes, or columns of scores, nothing is worked out class by class.
MOST_APART = 100
_NEED_ROWS = ("anytime", "bootstrap", "bca", "permutation")


def needing_rows(plan: Plan) -> set[str]:
    """The options that a cluster refuses."""
    kinds = [each.on_cluster.options for each in plan.analyses if each.on_cluster]
    known = (each for kind in (CommonOptions, *kinds) if kind for each in declared(kind).items())
    every = {name for options in (plan, *plan.further.values()) for name in declared(options)}
    return every - {name for name, each in known if not each.needs_rows}


def tables_of(plan: Plan) -> list[str]:
    """Those in files, once the plan is found to ask for nothing that needs the rows."""
    unable = needing_rows(plan)
    given = [name for name, *_ in plan.given() if name in unable]
    refused = ["the logs of a harness, or a long table"] * bool(plan.logs)
    refused += [option_name(e) for e in given if e != "inputs" or not plan.reads_every_column]
    if plan.inference.method in _NEED_ROWS:
        refused.append(option("method", plan.inference.method))
    if plan.task is not None and not plan.task.is_numeric:
        refused.append(option("task", plan.task.name))
    refused += [each.title for each in plan.metrics if not each._task.is_numeric]
    if refused:
        raise unsupported(refused)
    paths = [os.fsdecode(each) for each in plan.tables if isinstance(each, str | os.PathLike)]
    if not paths or len(paths) < len(plan.tables):
        raise InputError(
            "A cluster reads its tables from files. Give a file, a folder or a quoted pattern "
            "such as 'logs/*.parquet'."
        )
    return paths


def refuse_objects(plan: Plan, table: Table) -> None:
    """Where no task is named, and one machine would take the truth for lists or objects."""
    if plan.task is not None or plan.label is None:
        return
    if table.has(plan.label) and (label := table.column(plan.label)).cells.dtype != UNREAD:
        possible = [each for each in plan.tasks if each.takes_objects]
        if not task_of_objects(label, label.objects(CELLS_TRIED), possible, plan.metrics):
            return
    elif not table.has(plan.label) and not table.fields(plan.label):
        return
    raise InputError(
        f"The truth in {quoted(plan.label)} holds lists or objects, which a cluster run does not "
        f"score. Run without {option_name('scheduler')}, on rows that fit one machine."
    )


def unsupported(names: Sequence[str]) -> InputError:
    return InputError(
        f"A cluster run does not support {listed(names, most=9)}. Leave that out, or run "
        f"without {option_name('scheduler')} on rows that fit one machine."
    )


def goes_by_class(example: Predictions) -> bool:
    """Whether each class's column of scores can have bins of its own."""
    columns = sum(each.has("scores") and each.need_scores().ndim > 1 for each in example.systems)
    return len(example.truth.classes) * max(columns, 1) <= MOST_APART


def scored_classes(example: Predictions, output: Output) -> list[int | None]:
    """The columns that a rank metric looks at; none, if they are too many."""
    truth = example.truth
    if output.need_scores().ndim == 1:
        return [None]
    if truth.positive is not None or truth.is_binary:
        return [1 if truth.positive is None else truth.positive]
    return list(range(len(truth.classes))) if goes_by_class(example) else []
