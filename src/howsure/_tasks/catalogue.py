"""Every task's metrics, found by name."""

import re
from typing import Any

from howsure._core.errors import InputError
from howsure._core.metric import KNOWN_AS, Metric, MetricLike
from howsure._core.results import Direction
from howsure._core.task import Task
from howsure._core.wording import listed, option, quoted, suggestion
from howsure._tasks import task_named, tasks
from howsure._tasks.own_function import from_function

CATALOGUE: dict[str, Metric] = {}
for _task in tasks():
    CATALOGUE |= {name: each for name, each in _task.catalogue().items() if name not in CATALOGUE}


def metric(name: str, *, task: str | None = None, **settings: Any) -> Metric:
    """A metric from the catalogue, with its settings.

    Where several tasks have one of that name, `task` says whose is meant.

    `top_k_accuracy` takes `k`, and is also found as `top_5_accuracy` and the like. `log_loss`
    takes `clip`, which keeps probabilities that far from 0 and 1. `bleu` takes `tokenize`, and
    `exact_match`, `token_f1` and `wer` take `normalise`.

    >>> metric("top_k_accuracy", k=5).name
    'top_5_accuracy'
    """
    return of_task(_found(task_from(task), name, settings), task_from(task))


def task_from(name: str | None) -> Task | None:
    return None if name is None else task_named(name)


def of_task(metric: Metric, task: Task | None) -> Metric:
    if task is not None and metric._task != task.general:
        raise InputError(f"{metric.name} is not among the metrics of {task.purpose}.")
    return metric


def _found(task: Task | None, name: str, settings: dict[str, Any]) -> Metric:
    """It is first looked for in the `task`."""
    catalogue = CATALOGUE | (task.catalogue() if task else {})
    key = str(name).strip().lower().replace("-", "_").replace(" ", "_")
    key = KNOWN_AS.get(key, key)
    for each in (*(task.metrics if task else ()), *CATALOGUE.values()):
        if each._spelled and (spelled := re.fullmatch(each._spelled, key)):
            numbers = {
                k: int(v) if v.isdigit() else float(v) for k, v in spelled.groupdict().items()
            }
            key, settings = each.name, numbers | settings
            break
    if key not in catalogue:
        near = suggestion(key, list(catalogue))
        if "," in key:
            near = f" Give each metric on its own, as in {option('metric', key.split(',')[0])}."
        raise InputError(
            f"There is no metric {quoted(name)}.{near} There are {listed(catalogue, most=99)}."
        )
    found = catalogue[key]
    if unknown := sorted(set(settings) - set(found._settings)):
        takes = listed(found._settings) or "no settings"
        raise InputError(f"{key} has no setting {quoted(unknown[0])}: it takes {takes}.")
    return found._with(**settings)


def listed_as(task: str, name: str) -> Metric | None:
    """What a saved report's task declares under that name."""
    return task_named(task).catalogue().get(name)


def resolve(
    wanted: MetricLike,
    direction: Direction | None,
    bounds: tuple[float, float] | None,
    task: Task | None = None,
) -> Metric:
    """`direction` and `bounds` describe a function."""
    if isinstance(wanted, Metric):
        return wanted
    if callable(wanted):
        return from_function(wanted, direction, bounds)
    return _found(task, wanted, {})
