"""Every task's metrics, found by name."""

import re
from difflib import get_close_matches
from typing import Any

from howsure._core.errors import InputError
from howsure._core.metric import KNOWN_AS, Metric, MetricLike
from howsure._core.results import Direction
from howsure._core.task import Task
from howsure._core.wording import listed, option, option_name, quoted
from howsure._tasks import task_named, tasks
from howsure._tasks.classification.parity import FIGURES, figure_named
from howsure._tasks.own_function import from_function

CATALOGUE: dict[str, Metric] = {}
for _task in tasks():
    CATALOGUE |= {name: each for name, each in _task.catalogue().items() if name not in CATALOGUE}


def metric(name: str, *, task: str | None = None, **settings: Any) -> Metric:
    """A metric from the catalogue, with its settings.

    Where several tasks have one of that name, `task` says whose is meant.

    A setting that is a number can also stand in the name, as in `top_5_accuracy`, `f0.5`,
    `pinball_0.9`, `recall_at_precision_0.9` and `p99`. `log_loss` takes `clip`, which keeps
    probabilities that far from 0 and 1. `bleu` takes `tokenize`, and `exact_match`, `token_f1`,
    `wer` and `cer` take `normalise`.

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
    for each in () if key in catalogue else (*(task.metrics if task else ()), *CATALOGUE.values()):
        if each._spelled and (spelled := re.fullmatch(each._spelled, key)):
            numbers = {
                k: int(v) if v.isdigit() else float(v) for k, v in spelled.groupdict().items()
            }
            key, settings = each.name, numbers | settings
            break
    if figure_named(key):
        raise InputError(
            f"{key} compares groups. Ask a report for it, or use howsure.slices.fairness."
        )
    if key not in catalogue:
        raise InputError(f"There is no metric {quoted(name)}.{_instead_of(key, task)}")
    found = catalogue[key]
    if unknown := sorted(set(settings) - set(found._settings)):
        takes = listed(found._settings) or "no settings"
        raise InputError(f"{key} has no setting {quoted(unknown[0])}: it takes {takes}.")
    return found._with(**settings)


def _instead_of(key: str, task: Task | None) -> str:
    """The names that are nearest, or else those of the task."""
    if "," in key:
        return f" Give each metric on its own, as in {option('metric', key.split(',')[0])}."
    known = [each._with().name for each in (task.catalogue() if task else CATALOGUE).values()]
    known += [] if task and not task.has_classes else FIGURES
    stem = re.sub(r"[_@=:]?[0-9.%]+$", "", key)
    near = [each for each in known if len(stem) > 1 and stem in each.lower()]
    spellings = [*known, *(each for each in KNOWN_AS if KNOWN_AS[each] in known)]
    alike = get_close_matches(key[:200], spellings, n=1)
    if near := [*dict.fromkeys(near or (KNOWN_AS.get(each, each) for each in alike))]:
        return f" Did you mean {listed(map(quoted, near), most=8, last='or')}?"
    if task is not None:
        return f" For {task.purpose}, there are {listed(known, most=99)}."
    return f" Name the task with {option_name('task')} to see its metrics."


def catalogued(name: str, task: Task | None = None) -> Metric | None:
    """The metric that goes by this name, if any does. It is first looked for in the `task`."""
    try:
        return _found(task, name, {})
    except InputError:
        return None


def is_of_scores(name: object) -> bool:
    """Whether it names a summary of ready-made scores, such as their mean."""
    return (found := catalogued(str(name))) is not None and not found._task.has_truth


def listed_as(task: str, name: str) -> Metric | None:
    """What a saved report's task declares under that name."""
    found = catalogued(name, own := task_named(task))
    return found if found and (found.name, found._task) == (name, own.general) else None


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
