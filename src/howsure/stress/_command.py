"""From the flags of `howsure stress` to its inputs, tests and models."""

import hashlib
import importlib
import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from howsure._core.columns.array_column import Sourced
from howsure._core.columns.column import refuse_rows
from howsure._core.data.features import chosen_columns
from howsure._core.data.images import image_files
from howsure._core.errors import InputError
from howsure._core.files import path_from
from howsure._core.outputs import checked_output
from howsure._core.results import Note
from howsure._core.tables import Table
from howsure._core.tables.reading import read_table
from howsure._core.tables.records import RECORD_ENDINGS, typed_frame
from howsure._core.wording import disclose, flag_of, listed, printable, quoted, shortened
from howsure.stress._attack import Attack
from howsure.stress._injection import Injection
from howsure.stress._models.base import Function, Model
from howsure.stress._models.endpoint import Endpoint
from howsure.stress._models.offline import Returned
from howsure.stress._options import Flags
from howsure.stress._perturbations.catalogue import CATALOGUE, perturbation
from howsure.stress._results import PARAPHRASE, Stress
from howsure.stress._running.run import run, write
from howsure.stress._running.schedule import is_checklist, spelled_out

# The flags that only some tests take, by the start of those tests' names.
_FOR_TESTS = {
    "table": ["perturb"],
    "text.dialect": ["words"],
    PARAPHRASE: ["paraphraser"],
    "attack": ["budget", "attacked", "within"],
    "injection": ["trials", "secret"],
}
_FOR_ENDPOINTS = ("prompt", "system", "choice", "answer", "parameter")
# The flags that name a column, by the argument of `run` that takes its values.
_COLUMNS = {
    "y_true": "label",
    "ids": "id",
    "groups": "group",
    "strata": "stratum",
    "sample_weight": "weight",
    "time": "time",
}


@dataclass(frozen=True)
class _File:
    """`columns` has the values of the label and of the design, and `shown` the named inputs."""

    inputs: Any = None
    columns: dict[str, Any] = field(default_factory=dict)
    paths: tuple[Path, ...] = ()
    notes: tuple[Note, ...] = ()
    shown: tuple[str, ...] = ()


def run_by_flags(file: str | None, flags: Flags) -> tuple[Stress, tuple[Path, ...]]:
    """With the files that were read."""
    found, common = _read(file, flags), _common(flags)
    model, baseline = _models(flags)
    result = run(
        model,
        found.inputs,
        baseline=baseline,
        show=found.shown,
        same=None if flags.same is None else _imported(flags.same)[0],
        **found.columns,
        **common,
        **_given(flags, "metric", "margin", "tolerance", "missing", "confidence_level", "redact"),
        **_given(flags, "threshold", "logits", pos_label="positive", labels="classes"),
        **_given(flags, "batch_size", "concurrency"),
    )
    notes = [each for each in found.notes if each.code == "column_not_used"]
    return replace(result, warnings=(*notes, *result.warnings)), found.paths


def write_by_flags(target: str, file: str | None, flags: Flags, read: Sequence[str]) -> int:
    found, common = _read(file, flags), _common(flags)
    checked_output(target, [*found.paths, *map(Path, read)], RECORD_ENDINGS)
    return write(target, found.inputs, **common)


def _given(flags: Flags, *names: str, **renamed: str) -> dict[str, Any]:
    """The values of those flags that have one, by their own names or by other keywords."""
    pairs = [*zip(names, names, strict=True), *renamed.items()]
    return {key: value for key, name in pairs if (value := getattr(flags, name)) is not None}


def _common(flags: Flags) -> dict[str, Any]:
    own = {"tests": _tests(flags), "cache": flags.cache.lower() != "off" and flags.cache}
    return own | _given(flags, "variants", "repeats", "seed", "max_calls")


def _read(file: str | None, flags: Flags) -> _File:
    roles, own, named = _given(flags, **_COLUMNS), flags.text or flags.image, flags.inputs or []
    if file is None:
        if roles or own or named:
            raise InputError("Columns are named, but no FILE is given to find them in.")
        return _File()
    if sum(map(bool, (flags.text, flags.image, named))) > 1:
        raise InputError(
            "The inputs are texts, images or columns: give one of --text, --image and --input."
        )
    table = read_table([file], names=[*roles.values(), *([own] if own else named or ["*"])])
    disclose([*table.names, *roles.values(), *named, own or ""])
    rows, notes = np.arange(table.rows), list[Note]()
    inputs: Any
    if own is None:
        if not (columns := chosen_columns(table, named, roles.values(), notes)):
            raise InputError(
                f"{printable(file)} has no input column, apart from those already used for "
                "something else."
            )
        inputs = typed_frame(columns)
    else:
        column, lack = table.column(own), "no text" if flags.text else "no image file"
        inputs = column.spelled(rows) if flags.text else image_files(column, rows)
        refuse_rows(column, np.array([not e for e in inputs]), lack, "Fix or remove those rows.")
    values = {
        role: Sourced(_values(table, role, name), table.column(name), rows)
        for role, name in roles.items()
    }
    asked = {each.name for name in named if name != "*" for each in table.any_named(name)}
    shown = tuple(name for name in inputs.columns if name in asked) if named else ()
    return _File(inputs, values, table.sources[0].paths, (*table.notes, *notes), shown)


def _values(table: Table, role: str, name: str) -> Any:
    """Labels stay as typed, but for numbers with fractions or gaps, which have many spellings."""
    column = table.column(name)
    if role == "time" and (dates := column.dates()) is not None:
        return dates
    if role == "sample_weight" or (role == "time" and column.numeric_share() == 1):
        return column.numbers()
    if role == "y_true" and column.numeric_share() == 1:
        numbers = column.numbers()
        if not np.isfinite(numbers).all() or (numbers % 1).any():
            return numbers
    return column.spelled(np.arange(table.rows))


def _tests(flags: Flags) -> list[Any]:
    usual = "text" if flags.text else "image" if flags.image else "table"
    wanted = flags.test or [usual, *[PARAPHRASE] * bool(flags.paraphraser)]
    pairs = [(e, "") if is_checklist(e) else e.partition("=")[::2] for e in wanted]
    pairs = [(name, severities) for given, severities in pairs for name in spelled_out(given)]
    for test, settings in _FOR_TESTS.items():
        if (given := [*_given(flags, *settings)]) and not any(n.startswith(test) for n, _ in pairs):
            flag = flag_of(given[0])
            raise InputError(f"{flag} is for --test {test}, which is not among the tests.")
    return [_test(name, severities, flags) for name, severities in pairs]


def _test(name: str, severities: str, flags: Flags) -> Any:
    if name in CATALOGUE:
        given = _given(flags, "words", columns="perturb", model="paraphraser")
        settings = {key: value for key, value in given.items() if key in CATALOGUE[name].settings}
        if "model" in settings:
            settings["model"] = _model(settings["model"], _given(flags, "key_variable", "timeout"))
        numbers = [_number("--test", e) for e in severities.split(",")] if severities else None
        return perturbation(name, numbers, **settings)
    if severities:
        raise InputError(
            f"{quoted(name)} is not a built-in perturbation, so it takes no severities."
        )
    if name == "attack":
        within = _bounds(flags.within or [])
        return Attack(**_given(flags, "budget", inputs="attacked"), within=within)
    if name == "injection":
        return Injection(**_given(flags, "trials", "secret"))
    return _imported(name)[0] if ":" in name and not is_checklist(name) else name


def _bounds(given: Sequence[str]) -> float | dict[str, float] | None:
    bounds = {
        name: _number("--within", bound) for name, _, bound in (e.rpartition("=") for e in given)
    }
    if len(bounds) < len(given) or ("" in bounds and len(bounds) > 1):
        raise InputError("--within takes one bound for all, or one for each column.")
    return bounds.get("", bounds or None)


def _number(flag: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(
            f"{flag} takes a number such as 0.1 there, and not {quoted(text)}."
        ) from None


def _models(flags: Flags) -> list[Any]:
    """The model, and the baseline or `None`."""
    specs = flags.model, flags.baseline
    if flags.model is None:
        raise InputError(
            "Which model? Name it with --model, or write its inputs to a file with --write."
        )
    idle = listed(map(flag_of, _given(flags, *_FOR_ENDPOINTS)))
    if idle and (flags.returned or not any("://" in each for each in specs if each)):
        raise InputError(f"There is no endpoint for {idle}. Give one as --model NAME@URL.")
    if flags.choice and flags.answer:
        raise InputError("An answer is read by --choice or by --answer, and not by both.")
    if flags.returned:
        return [spec and Returned(flags.returned, spec) for spec in specs]
    pairs = (each.partition("=") for each in flags.choice or ())
    settings = _given(flags, "prompt", "system", "key_variable", "timeout")
    settings["answer"] = {word: label or word for word, _, label in pairs} or flags.answer
    settings["parameters"] = dict(map(_parameter, flags.parameter or ()))
    return [spec and _model(spec, settings) for spec in specs]


def _parameter(given: str) -> tuple[str, Any]:
    name, equals, value = given.partition("=")
    if not (name and equals):
        raise InputError(
            f"--parameter takes NAME=VALUE, such as max_tokens=20, and not {quoted(given)}."
        )
    try:
        return name, json.loads(value)
    except (ValueError, RecursionError):
        return name, value


def _model(spec: str, settings: Mapping[str, Any]) -> Any:
    """`NAME@URL` is an endpoint with these settings, and `module:name` something to import."""
    if "://" in spec:
        name, at, url = spec.rpartition("@http")
        if not at or not name or "://" in name:
            raise InputError(
                "Give an endpoint as NAME@URL: the model's name, and a URL without a login."
            )
        return Endpoint(f"http{url}", name, **settings)
    found, origin = _imported(spec)
    return found if isinstance(found, Model) else Function(found, spec.rpartition(":")[2], origin)


def _imported(spec: str) -> tuple[Any, str]:
    """What `module:name` stands for, and a text that changes with that name and its file."""
    module, colon, attribute = spec.rpartition(":")
    if not (colon and module and attribute):
        raise InputError(
            f"A model is module:function, FILE.py:function or NAME@URL, and not {quoted(spec)}."
        )
    try:
        loaded = _module(module)
        source = Path(loaded.__file__).read_bytes() if getattr(loaded, "__file__", None) else b""
        origin = f"{loaded.__name__}:{attribute} {hashlib.sha256(source).hexdigest()}"
        return reduce(getattr, attribute.split("."), loaded), origin
    except Exception as fault:  # Users' code can raise anything as it loads.
        what = printable(shortened(f"{type(fault).__name__}: {fault}", 300))
        raise InputError(f"Cannot load {quoted(spec)} ({what}).") from fault


def _module(module: str) -> Any:
    """From the working folder or the file's own, as a script would be."""
    path = path_from(module)
    folder, name = (path.parent, path.stem) if path.suffix == ".py" else (Path(), module)
    if path.suffix == ".py" and not path.is_file():
        raise FileNotFoundError(f"there is no file {module}")
    if str(folder.resolve()) not in sys.path:
        sys.path.insert(0, str(folder.resolve()))
    importlib.invalidate_caches()
    return importlib.import_module(name)
