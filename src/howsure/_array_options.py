"""The arguments that every call on arrays takes: declared once, and read once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from typing import Any, Literal, TypedDict

import numpy as np

from howsure._core import checks
from howsure._core.arrays import Ints
from howsure._core.columns.array_column import ArrayColumn, as_array
from howsure._core.columns.column import Column, refuse_rows
from howsure._core.columns.vectors import one_hot_decoded
from howsure._core.data.assemble import assemble
from howsure._core.data.labels import class_names_from
from howsure._core.data.predictions import Predictions
from howsure._core.data.roles import MISSING_POLICIES, Roles, SystemColumns
from howsure._core.data.sampling import Sampling
from howsure._core.errors import InputError
from howsure._core.inference.estimates import Inference
from howsure._core.metric import Metric, MetricLike
from howsure._core.results import Direction, Estimate, Note
from howsure._core.task import CELLS_TRIED, Task, task_of_objects
from howsure._core.wording import listed, option_name, quoted, suggestion
from howsure._tasks import tasks
from howsure._tasks.catalogue import of_task, resolve, task_from
from howsure._tasks.own_function import AsGiven

# A list, a NumPy array, or a pandas, polars or Arrow series.
Values = Any


class DesignOptions(TypedDict, total=False):
    """Keyword arguments that say how the rows were sampled, and how to compute intervals.

    A column is a list, a NumPy array, a torch, JAX or TensorFlow tensor, or a pandas, polars or
    Arrow series. Columns are matched by position, except that pandas columns with the same index in
    different orders are matched by it.

    - `groups`: a column that marks related rows, such as one patient's.
    - `strata`: a column of the parts of the population that were sampled separately.
    - `sample_weight`: a column of how many cases each row stands for.
    - `time`: a column that puts the rows in order, if rows close in time are alike.
    - `ids`: a column that identifies each row. With it, the order of the rows changes nothing.
    - `missing`: for rows that lack a value, "refuse" (the default), "wrong" or "drop".
    - `confidence_level`: that of every interval and test; by default 0.95.
    - `n_resamples`, `seed`: for methods that make random draws; by default 2000 and 0.
    """

    groups: Values
    strata: Values
    sample_weight: Values
    time: Values
    ids: Values
    missing: Literal["refuse", "wrong", "drop"]
    confidence_level: float
    n_resamples: int
    seed: int


class ScoreOptions(DesignOptions, total=False):
    """The `DesignOptions`, and those that say how to read a classifier's scores.

    - `pos_label`: the class that counts as positive; by default 1, true or yes.
    - `labels`: a list with the class of each column of scores, or a dict from answer to class.
    - `logits`: whether the scores are logits, not probabilities.
    """

    pos_label: object
    labels: Sequence[object] | Mapping[Any, Any] | None
    logits: bool


class Options(ScoreOptions, total=False):
    """The `ScoreOptions`, and those of calls that take a metric, such as `estimate`.

    - `task`: where several tasks have a metric of that name, whose is meant.
    - `threshold`: predict positive from this score up; by default 0.5. In a comparison it applies
      to both systems.
    - `greater_is_better`: for ready-made scores or your own function, `True` or `False`.
    - `bounds`: the lowest and highest value that those can take.
    - `method`: "auto" (the default); "anytime", for intervals that hold however often you look as
      rows arrive; or a textbook method that `howsure report --method` takes.
    - `series`, `cutoff`: for forecasts, columns of each row's series, and of the last time that its
      forecast could see.
    - `history`, `season`: the series' earlier values, and the steps in a season. Give a data frame
      with `unique_id`, `ds` and `y`, beside `time`; a dict from series to values; or one series'.
    - `ignore`, `background`: for masks, the value of pixels that are not scored, and the value that
      is no class; by default 0. Either can be "none".
    - `event`, `horizon`: for survival, a column that is 1 where the event was seen, and the time at
      which to judge. scikit-survival's structured array as `y_true` needs no `event`.
    """

    task: str | None
    threshold: float | None
    greater_is_better: bool | None
    bounds: tuple[float | None, float | None] | None
    method: str
    series: Values
    cutoff: Values
    history: Any
    season: int | None
    event: Values
    ignore: int | str | None
    background: int | str | None
    horizon: float | None


# Options as they were given, under any of the three declarations.
Given = Mapping[str, Any]

_FOR_CLASSES = ("pos_label", "labels", "threshold", "logits")
# What people bring from scikit-learn, and from calls on tables.
_INSTEAD = {
    "average": ' The metric\'s name says how classes are averaged, as in "f1_macro".',
    "multi_class": ' With many classes, "roc_auc" is the mean of each against the rest.',
}
_ON_ARRAYS = {"positive": "pos_label", "classes": "labels", "random_state": "seed"}
_OWNERS = {name: each for each in tasks() for name in each.keywords}
_FOR_A_FUNCTION = ' Apply it inside your function. Or give a metric by its name, such as "f1".'


def check_names(options: Given, task: Task, subject: str, declared: type = Options) -> None:
    """An option that would be ignored is refused, since its user expects it to matter."""
    known = list(declared.__annotations__)
    for name, value in options.items():
        if name not in Options.__annotations__:
            hint = _INSTEAD.get(name) or suggestion(_ON_ARRAYS.get(name, name), known)
            raise InputError(f"There is no option {quoted(name)}.{hint}")
        if name not in known or (value is not None and _OWNERS.get(name, task) != task):
            raise InputError(f"The option {name} does not apply to {subject}. Leave it out.")
        if (
            not task.has_classes
            and name in (("pos_label",) if task.has_label_sets else _FOR_CLASSES)
            and value is not None
            and value is not False
        ):
            remedy = _FOR_A_FUNCTION if isinstance(task, AsGiven) else ""
            raise InputError(f"{name} is for classifiers, and does not apply to {subject}.{remedy}")


def inference_from(options: Given, *, holds_anytime: bool = False) -> Inference:
    found = Inference.checked(
        options.get("method", "auto"),
        options.get("confidence_level", 0.95),
        options.get("n_resamples", checks.RESAMPLES),
        options.get("seed", 0),
    )
    if found.is_anytime and not holds_anytime:
        raise InputError(
            'The method "anytime" is for reports, estimates and comparisons. The intervals of '
            "this calculation hold for one look only."
        )
    return found


def direction_from(options: Given) -> Direction | None:
    greater = options.get("greater_is_better")
    if greater is None:
        return None
    return "higher" if checks.flag("better", greater) else "lower"


def metric_from(wanted: MetricLike, options: Given) -> Metric:
    direction, bounds = direction_from(options), checks.bounds(options.get("bounds"))
    implied = (own for name, own in _OWNERS.items() if options.get(name) is not None)
    task = task_from(options.get("task")) or next(implied, None)
    metric = of_task(resolve(wanted, direction, bounds, task), task)
    fits = direction in (None, metric.direction) and bounds in (None, metric.bounds)
    if not fits and metric._task.has_truth:
        raise InputError(
            f"{metric.name} has its own direction and bounds: {option_name('better')} and "
            f"{option_name('bounds')} are for ready-made scores and your own function."
        )
    return metric


def check_truth(metric: Metric, y_true: Values) -> None:
    """For a call that takes predictions and ready-made scores alike."""
    if metric._task.has_truth and y_true is None:
        raise InputError('y_true can be None only for ready-made scores, as for "mean" or "p95".')
    if not metric._task.has_truth and y_true is not None:
        raise InputError(
            f"{metric.name} is for ready-made scores, which have no truth. Give None as y_true"
            + ", or use estimate_mean or compare_means" * (metric.name == "mean")
            + "."
        )


def refuse_method(options: Given) -> None:
    if inference_from(options).method != "auto":
        raise InputError("The method cannot be chosen for this calculation. Leave it out.")


def predictions_from(
    task: Task, y_true: Values, systems: Mapping[str, Values], options: Given, truth: str = "y_true"
) -> Predictions:
    """`truth`, and the keys of `systems`, are the names that the caller knows its arguments by."""
    return assemble(*roles_from(task, y_true, systems, options, truth))


def adapted(metric: Metric, predictions: Predictions, options: Given) -> Metric:
    bounds = checks.bounds(options.get("bounds"))
    return predictions.task.adapted(metric, predictions.systems, direction_from(options), bounds)


def input_notes(predictions: Predictions) -> tuple[Note, ...]:
    """How the arguments were read, and which rows were left out."""
    notes = [*predictions.notes, *(note for each in predictions.systems for note in each.notes)]
    for count, reason in predictions.left_out:
        message = f"Left out {count:,} of {predictions.rows_read:,} rows, because {reason}."
        notes.append(Note("rows_left_out", message))
    return tuple(notes)


def with_notes(result: Estimate, notes: tuple[Note, ...]) -> Estimate:
    return replace(result, warnings=(*notes, *result.warnings)) if notes else result


def roles_from(
    task: Task, y_true: Values, systems: Mapping[str, Values], options: Given, truth: str = "y_true"
) -> tuple[Roles, Ints | None]:
    """The columns with their roles, and the order of the rows by id, if there are ids."""
    for name, values in systems.items():
        # On the type, since a pandas frame has an attribute for each of its columns.
        if hasattr(type(values), "fit"):
            raise InputError(
                f"{name} is a model. Give its predictions, such as model.predict(X) or "
                "model.predict_proba(X)."
            )
    label: Column | None = ArrayColumn(y_true, truth) if task.has_truth else None
    classes = class_names_from(options.get("labels"))
    if task.has_classes and label is not None and len(headers := _headers(y_true) or ()) > 1:
        # The columns of a one-hot truth name the classes, and so do those of a matrix like it.
        label, classes = one_hot_decoded(label, headers), classes or list(headers)
    by_name = system_from(truth, y_true, task, None) if _is_frame(y_true, task) else None
    threshold = options.get("threshold")
    threshold = None if threshold is None else checks.number("threshold", threshold)
    outputs = [system_from(name, values, task, threshold) for name, values in systems.items()]
    groups, strata, weights, time, ids = (
        None if options.get(name) is None else ArrayColumn(options[name], name)
        for name in ("groups", "strata", "sample_weight", "time", "ids")
    )
    sizes = {} if label is None else {truth: len(label)}
    sizes |= {output.name: len(output.columns[0]) for output in outputs}
    sizes |= {c.name: len(c) for c in (groups, strata, weights, time, ids) if c is not None}
    checks.same_length(sizes)
    roles = Roles(
        task,
        label,
        outputs,
        Sampling(groups, strata, weights, time),
        label_columns=dict(zip(by_name.class_names or (), by_name.columns, strict=False))
        if by_name
        else {},
        positive=options.get("pos_label"),
        logits=checks.flag("logits", options.get("logits", False)),
        missing=checks.one_of("missing", options.get("missing", "refuse"), MISSING_POLICIES),
        bounds=checks.bounds(options.get("bounds")),
        greater_is_better=options.get("greater_is_better"),
    )
    roles = task.prepared(task.with_keywords(roles, options), classes)
    return roles, None if ids is None else order_by_id(ids)


def system_from(name: str, values: Values, task: Task, threshold: float | None) -> SystemColumns:
    array = as_array(values, name)
    if (
        array.ndim == 2 and array.size and isinstance(array[0, 0], Mapping)
    ):  # A pipeline's list for each row.
        array = np.fromiter(array.tolist(), object, len(array))
    if not (task.has_classes or _is_frame(values, task)) or array.ndim != 2:
        return SystemColumns(name, [ArrayColumn(array, name)], threshold=threshold)
    columns = [ArrayColumn(column, f"column {i} of {name}") for i, column in enumerate(array.T)]
    names = _headers(values)
    if names is not None and sorted(names) == [
        "label",
        "score",
    ]:  # A frame of a pipeline's answers.
        label, score = (columns[names.index(each)] for each in ("label", "score"))
        return SystemColumns(name, [label], confidence=score, threshold=threshold)
    return SystemColumns(name, columns, names, threshold=threshold)


def _is_frame(values: Values, task: Task) -> bool:
    """With a column for each label or field."""
    return task.takes_columns and len(_headers(values) or ()) > 1


def for_objects(metric: Metric, y_true: Values, options: Given) -> Metric:
    """Where no task is named and the truth holds lists or objects, those say whose it is."""
    if (
        options.get("task")
        or isinstance(y_true, Iterator | Mapping)
        or not isinstance(y_true, Iterable)
    ):
        return metric
    if len(shape := getattr(y_true, "shape", (0,))) == 1:
        first = next(iter(y_true), "")
        if isinstance(first, str | bytes) or not isinstance(first, Sized):
            return metric
    label = ArrayColumn(y_true, "y_true") if shape else None
    found = label and task_of_objects(label, label.objects(CELLS_TRIED), tasks(), [metric])
    return found[1][0] if found else metric


def _headers(values: Values) -> list[str] | None:
    headers = getattr(values, "column_names", None) or getattr(values, "columns", None)
    return None if headers is None else [str(header) for header in headers]


def order_by_id(ids: Column) -> Ints:
    texts = ids.texts()
    refuse_rows(ids, texts.codes < 0, "no id", "Give every row a value.")
    counts = np.bincount(texts.codes)
    if repeated := [quoted(texts.levels[code]) for code in np.flatnonzero(counts > 1)[:6]]:
        remedy = "Remove the repeats or, if they are several rows of one item, pass them as groups."
        refuse_rows(ids, counts[texts.codes] > 1, f"a repeated id ({listed(repeated)})", remedy)
    return np.argsort(texts.codes)
