"""The list of tasks. `--task`, the catalogue of metrics and each task's section follow from it."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple, cast

from howsure._core import checks

if TYPE_CHECKING:
    from howsure._core.task import Task


class Listed(NamedTuple):
    """A task's class, and the modules with its `ANALYSIS` and its `Options` if it has any.

    They are named and not imported, so that `--help` loads only the options.
    """

    task: str
    analysis: str | None = None
    options: str | None = None
    help: str = ""


# Where no task is named, the last that recognises the columns is taken. Where two have a metric
# of one name, it is the first one's unless the other task is named.
TASKS = {
    "binary": Listed("howsure._tasks.classification.task:Binary"),
    "multiclass": Listed(
        "howsure._tasks.classification.task:Classification",
        "howsure._tasks.classification.confusion",
    ),
    "regression": Listed(
        "howsure._tasks.regression.task:Regression", "howsure._tasks.regression.residuals"
    ),
    "scores": Listed(
        "howsure._tasks.scores.task:ReadyMadeScores", help="ready-made, one for each row"
    ),
    "text": Listed(
        "howsure._tasks.text.task:GeneratedText",
        "howsure._tasks.text._analysis",
        "howsure._tasks.text._options",
    ),
    "ranking": Listed(
        "howsure._tasks.ranking.task:Ranking",
        "howsure._tasks.ranking._analysis",
        "howsure._tasks.ranking._options",
        help="search and recommendation",
    ),
    "multilabel": Listed("howsure._tasks.multilabel.task:MultiLabel", "howsure._tasks.kinds.table"),
    "spans": Listed(
        "howsure._tasks.spans.task:Spans", "howsure._tasks.spans.files", help="entities in text"
    ),
    "fields": Listed(
        "howsure._tasks.fields.task:Fields", "howsure._tasks.kinds.table", help="of JSON records"
    ),
    "forecasting": Listed(
        "howsure._tasks.forecasting.task:Forecasting",
        "howsure._tasks.forecasting._analysis",
        "howsure._tasks.forecasting._options",
    ),
    "survival": Listed(
        "howsure._tasks.survival.task:Survival",
        "howsure._tasks.survival._analysis",
        "howsure._tasks.survival._options",
    ),
    "detection": Listed(
        "howsure._tasks.detection.task:Detection",
        "howsure._tasks.detection._analysis",
        "howsure._tasks.detection._options",
    ),
    "segmentation": Listed(
        "howsure._tasks.segmentation.task:Segmentation",
        "howsure._tasks.segmentation._analysis",
        "howsure._tasks.segmentation._options",
    ),
}


def task_named(name: str) -> "Task":
    listed = TASKS[checks.one_of("task", name, list(TASKS))]
    return cast("Task", resolve_name(listed.task)())


def tasks() -> list["Task"]:
    return [task_named(name) for name in TASKS]
