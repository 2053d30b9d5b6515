"""From the arguments for a table of several datasets to those for each, which is read alone."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from howsure._core import checks
from howsure._core.data.labels import loose_key
from howsure._core.data.system_specs import possible_columns
from howsure._core.errors import InputError
from howsure._core.files import named_path, path_from
from howsure._core.logs import is_log
from howsure._core.tables.input_table import InputTable
from howsure._core.tables.names import Wanted, folded
from howsure._core.tables.reading import read_sources
from howsure._core.tables.splitting import by_value, values_in
from howsure._core.wording import disclose, listed, option, option_name, quoted
from howsure._engine.options import declared
from howsure._logs.own_metrics import metrics_by_dataset

MOST_DATASETS = 200
ON_ONE = "Check that on one dataset's rows."
_OF_DESIGN = ("group", "stratum", "weight", "time", "fold", "repeat")
# The folders whose options say how to read and score rows, and those of their options that do not.
_OF_SCORING = ("_tasks", "_engine", "_logs", "_datasets", "retraining")
_FOR_ONE = ("slices", "critical", "inputs", "text", "image", "validation", "scheduler", "lines")


def refused(kinds: Iterable[type]) -> list[str]:
    """The options, among those of these classes, that are for one dataset at a time."""
    others = (kind for kind in kinds if kind.__module__.split(".")[1] not in _OF_SCORING)
    return [*_FOR_ONE, *(name for kind in others for name in declared(kind))]


def are_logs(tables: Sequence[object]) -> bool:
    paths = (named_path(each)[1] for each in tables if isinstance(each, str | os.PathLike))
    return any(is_log(path_from(each)) for each in paths)


@contextmanager
def on_dataset(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"On the dataset {quoted(name)}: {error}") from None


def split(
    tables: Sequence[object], given: Mapping[str, Any], kinds: Sequence[type]
) -> Iterator[tuple[str, list[InputTable], dict[str, Any]]]:
    """Each dataset's name, tables and arguments."""
    options = {name: each for kind in kinds for name, each in declared(kind).items()}
    asked = [name for name, each in options.items() if each.is_given(given.get(name))]
    is_anytime = str(given.get("method")).strip().lower() == "anytime"
    clashing = [option_name(each) for each in asked if each in refused(kinds)]
    if clashing := clashing + [option("method", "anytime")] * is_anytime:
        raise InputError(
            f"{option_name('dataset')} does not go with "
            f"{listed(clashing, last='or')}: check that on one dataset's rows."
        )
    if len(checks.several(given.get("score"))) > 1:
        raise InputError(
            f"With {option_name('dataset')}, a table takes one score. Make one for each."
        )
    column = checks.column("dataset", given["dataset"])
    forms = {name: options[name].form for name in asked}
    names = [e for k, form in forms.items() for e in form.columns(form.checked(k, given[k]))]
    sources = read_sources(tables, names)
    parts = by_value(sources, column, MOST_DATASETS)
    disclose(parts)
    if len(parts) < 2:
        raise InputError(
            f"The column {quoted(column)} names only one dataset. Leave out "
            f"{option_name('dataset')}."
        )
    filled = [each for own in parts.values() for each in own]
    for name in (e for e in names if _has_column(sources, e) and not _has_column(filled, e)):
        raise InputError(f"The column {quoted(name)} is blank. Fill it in, or leave it out.")
    own_metrics, general = metrics_by_dataset(given.get("metrics"), list(parts))
    for name, own in parts.items():
        first = [own_metrics[name]] if name in own_metrics else general[:1]
        with on_dataset(name):
            arguments = _for_rows(given, sources, own)
        yield name, own, arguments | {"metrics": [*first, *general[1:]]}


def _has_column(sources: Sequence[InputTable], spec: str) -> bool:
    wanted = ((Wanted(possible_columns(spec), each.stem), each.headers) for each in sources)
    return any(header in names for names, headers in wanted for header in headers)


def _for_rows(
    given: Mapping[str, Any], whole: Sequence[InputTable], own: Sequence[InputTable]
) -> dict[str, Any]:
    """Less the systems, columns and class that only other datasets have."""

    def has_value(sources: Sequence[InputTable], column: object, value: object) -> bool:
        return loose_key(str(value)) in map(loose_key, values_in(sources, str(column)))

    def is_elsewhere(value: object, column: object = None) -> bool:
        here, anywhere = (
            _has_column(each, str(value)) if column is None else has_value(each, column, value)
            for each in (own, whole)
        )
        return value is not None and anywhere and not here

    found = {k: None if k in _OF_DESIGN and is_elsewhere(v) else v for k, v in given.items()}
    if is_elsewhere(given.get("label")):
        raise InputError(f"The column {quoted(given['label'])} is blank. Fill it in.")
    if given.get("label") and is_elsewhere(given.get("positive"), given["label"]):
        found["positive"] = None
    named = [given.get("model"), *checks.several(given.get("baselines"))]
    kept = [each for each in named if not is_elsewhere(each, given.get("system"))]
    if not kept and (given.get("system") is None or len(named) > 1):
        raise InputError("None of the systems has predictions.")
    if isinstance(cuts := given.get("threshold"), Mapping):
        gone = {folded(str(each).partition("=")[0]) for each in named if each not in kept}
        found["threshold"] = {k: v for k, v in cuts.items() if folded(str(k)) not in gone}
    return found | {"model": kept[0] if kept else None, "baselines": kept[1:]}
