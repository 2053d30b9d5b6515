"""The options that every call on arrays takes, declared once."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np

from howsure._core import checks
from howsure._core.arrays import Ints
from howsure._core.data.array_column import ArrayColumn, as_array
from howsure._core.data.column import refuse_rows
from howsure._core.data.predictions import Kind
from howsure._core.data.roles import MISSING_POLICIES, Roles, SystemColumns
from howsure._core.data.sampling import Sampling
from howsure._core.errors import InputError
from howsure._core.inference.estimates import Inference
from howsure._core.results import Direction
from howsure._core.wording import listed, quoted, suggestion

# A list, a NumPy array, or a pandas, polars or Arrow series.
Values = Any


class Options(TypedDict, total=False):
    """Keyword arguments of `estimate`, `compare`, `estimate_mean` and `compare_means`."""

    groups: Values
    strata: Values
    sample_weight: Values
    time: Values
    ids: Values
    pos_label: object
    labels: Sequence[object] | None
    threshold: float | None
    logits: bool
    missing: Literal["refuse", "wrong", "drop"]
    greater_is_better: bool | None
    bounds: tuple[float | None, float | None] | None
    method: str
    confidence_level: float
    n_resamples: int
    seed: int


_FOR_CLASSES = ("pos_label", "labels", "threshold", "logits")


def check_names(options: Options, kind: Kind, metric: str) -> None:
    """An option that would be ignored is refused, since its user expects it to matter."""
    known = list(Options.__annotations__)
    for name, value in options.items():
        if name not in known:
            raise InputError(f"There is no option {quoted(name)}.{suggestion(name, known)}")
        if kind != "classes" and name in _FOR_CLASSES and value is not None and value is not False:
            remedy = " Apply it inside your function." if kind == "custom" else ""
            raise InputError(f"{name} is for classifiers, and does not apply to {metric}.{remedy}")


def inference_from(options: Options) -> Inference:
    return Inference.checked(
        options.get("method", "auto"),
        options.get("confidence_level", 0.95),
        options.get("n_resamples", 2000),
        options.get("seed", 0),
    )


def direction_from(options: Options) -> Direction | None:
    greater = options.get("greater_is_better")
    if greater is None:
        return None
    return "higher" if checks.flag("better", greater) else "lower"


def roles_from(
    kind: Kind, y_true: Values, systems: Mapping[str, Values], options: Options
) -> tuple[Roles, Ints | None]:
    """The columns with their roles, and the order of the rows by id, if there are ids."""
    label = None if kind == "scores" else ArrayColumn(y_true, "y_true")
    labels = options.get("labels")
    classes = [] if labels is None else [str(each) for each in as_array(labels, "labels")]
    threshold = options.get("threshold")
    threshold = None if threshold is None else checks.number("threshold", threshold)
    outputs = [_system(name, values, kind, classes, threshold) for name, values in systems.items()]
    given: Mapping[str, Any] = options
    groups, strata, weights, time, ids = (
        None if given.get(name) is None else ArrayColumn(given[name], name)
        for name in ("groups", "strata", "sample_weight", "time", "ids")
    )
    sizes = {} if label is None else {"y_true": len(label)}
    sizes |= {output.name: len(output.columns[0]) for output in outputs}
    sizes |= {c.name: len(c) for c in (groups, strata, weights, time, ids) if c is not None}
    if len(set(sizes.values())) > 1:
        lengths = listed((f"{name} has {size:,}" for name, size in sizes.items()), most=9)
        raise InputError(f"Every argument needs one value for each row, but {lengths}.")
    roles = Roles(
        kind,
        label,
        outputs,
        Sampling(groups, strata, weights, time),
        classes=classes,
        positive=options.get("pos_label"),
        logits=checks.flag("logits", options.get("logits", False)),
        missing=checks.one_of("missing", options.get("missing", "refuse"), MISSING_POLICIES),
        bounds=checks.bounds(options.get("bounds")),
        greater_is_better=options.get("greater_is_better"),
    )
    return roles, None if ids is None else _order_by_id(ids)


def _system(
    name: str, values: Values, kind: Kind, classes: list[str], threshold: float | None
) -> SystemColumns:
    array = as_array(values, name)
    if kind != "classes" or array.ndim != 2:
        return SystemColumns(name, [ArrayColumn(array, name)], threshold=threshold)
    headers = getattr(values, "column_names", None) or getattr(values, "columns", None)
    names = None if headers is None else [str(header) for header in headers]
    if classes and (names is None or set(names) != set(classes)):
        names = classes
    if names is not None and len(names) != array.shape[1]:
        raise InputError(f"{name} has {array.shape[1]} columns, but labels names {len(names)}.")
    columns = [ArrayColumn(column, f"column {i} of {name}") for i, column in enumerate(array.T)]
    return SystemColumns(name, columns, names, threshold=threshold)


def _order_by_id(ids: ArrayColumn) -> Ints:
    texts = ids.texts()
    refuse_rows(ids, texts.codes < 0, "no id", "Give every row one.")
    counts = np.bincount(texts.codes)
    if repeated := [quoted(texts.levels[code]) for code in np.flatnonzero(counts > 1)[:6]]:
        remedy = "Remove the repeats or, if they are several rows of one item, pass them as groups."
        refuse_rows(ids, counts[texts.codes] > 1, f"a repeated id ({listed(repeated)})", remedy)
    return np.argsort(texts.codes)
