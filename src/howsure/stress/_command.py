"""From the flags of `howsure stress` to its inputs, tests and models."""

import hashlib
import importlib
import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from howsure._core.columns.column import refuse_rows
from howsure._core.data.array_column import Sourced
from howsure._core.data.features import chosen_columns
from howsure._core.data.images import image_files
from howsure._core.errors import InputError
from howsure._core.files import path_from
from howsure._core.results import Note
from howsure._core.tables import Table
from howsure._core.tables.reading import read_table
from howsure._core.tables.records import typed_frame
from howsure._core.wording import disclose, listed, option, printable, quoted, shortened
from howsure.stress import Attack, Endpoint, Injection, Returned, perturbation
from howsure.stress._models.base import Function, Model
from howsure.stress._perturbations.catalogue import CATALOGUE, PARAPHRASE
from howsure.stress._running.suite import spelled_out


@dataclass(frozen=True)
class StressTable:
    """`columns` has the values of the label and of the design, by the role of each."""

    inputs: Any
    columns: dict[str, Any]
    files: tuple[Path, ...]
    notes: tuple[Note, ...]
    # The input columns that the user named.
    named: tuple[str, ...] = ()


def read_stress_table(
    file: str, text: str | None, image: str | None, named: Sequence[str], roles: Mapping[str, str]
) -> StressTable:
    if sum(map(bool, (text, image, named))) > 1:
        raise InputError(
            "The inputs are texts, images or columns: give one of --text, --image and --input."
        )
    own, notes = text or image, list[Note]()
    table = read_table([file], names=[*roles.values(), *([own] if own else named or ["*"])])
    disclose([*table.names, *roles.values(), *named, own or ""])
    inputs: Any
    if own is None:
        if not (columns := chosen_columns(table, named, roles.values(), notes)):
            raise InputError(
                f"{printable(file)} has no input column, apart from those already used for "
                "something else."
            )
        inputs = typed_frame(columns)
    else:
        column, rows = table.column(own), np.arange(table.rows)
        inputs = column.spelled(rows) if text else image_files(column, rows)
        lacking = np.array([not each for each in inputs])
        refuse_rows(
            column, lacking, "no text" if text else "no image file", "Fix or remove those rows."
        )
    values = {
        role: Sourced(_values(table, role, name), table.column(name), np.arange(table.rows))
        for role, name in roles.items()
    }
    asked = {each.name for name in named if name != "*" for each in table.any_named(name)}
    shown = tuple(name for name in inputs.columns if name in asked) if named else ()
    return StressTable(inputs, values, table.sources[0].paths, (*table.notes, *notes), shown)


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


def is_endpoint(spec: str) -> bool:
    return "://" in spec


def model_named(spec: str, **settings: Any) -> Any:
    """`NAME@URL` is an endpoint with these settings, and `module:name` something to import."""
    if is_endpoint(spec):
        name, at, url = spec.rpartition("@http")
        if not at or not name or "://" in name:
            raise InputError(
                "Give an endpoint as NAME@URL: the model's name, and a URL without a login."
            )
        return Endpoint(f"http{url}", name, **settings)
    found, origin = imported(spec)
    return found if isinstance(found, Model) else Function(found, spec.rpartition(":")[2], origin)


def imported(spec: str) -> tuple[Any, str]:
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


Flags = Mapping[str, Any]

# The flags that only some tests take, by the start of those tests' names.
_SETTINGS = {
    "columns": "table",
    "words": "text.dialect",
    "paraphraser": PARAPHRASE,
    "budget": "attack",
    "attacked": "attack",
    "within": "attack",
    "trials": "injection",
    "secret": "injection",
}
_OF_ENDPOINTS = {
    "prompt": "--prompt",
    "system": "--system",
    "choices": "--choice",
    "pattern": "--answer",
    "parameters": "--parameter",
}


def tests_from(flags: Flags) -> list[Any]:
    usual = "text" if flags["text"] else "image" if flags["image"] else "table"
    wanted = flags["tests"] or [usual, *[PARAPHRASE] * bool(flags["paraphraser"])]
    pairs = [
        (each, "") if each.lower().endswith(".toml") else each.partition("=")[::2]
        for each in wanted
    ]
    pairs = [(name, severities) for given, severities in pairs for name in spelled_out(given)]
    for setting, purpose in _SETTINGS.items():
        if flags[setting] is not None and not any(name.startswith(purpose) for name, _ in pairs):
            name = "--perturb" if setting == "columns" else option(setting)
            raise InputError(f"{name} is for --test {purpose}, which is not among the tests.")
    return [_test(name, severities, flags) for name, severities in pairs]


def _test(name: str, severities: str, flags: Flags) -> Any:
    def given(**names: str) -> dict[str, Any]:
        return {key: flags[flag] for key, flag in names.items() if flags[flag] is not None}

    if name in CATALOGUE:
        takes = CATALOGUE[name].settings
        settings = {
            k: v
            for k, v in given(columns="columns", words="words", model="paraphraser").items()
            if k in takes
        }
        if "model" in settings:
            settings["model"] = model_named(
                settings["model"], **given(key_variable="key_variable", timeout="timeout")
            )
        numbers = (
            [_number("--test", each) for each in severities.split(",")] if severities else None
        )
        return perturbation(name, numbers, **settings)
    if severities:
        raise InputError(
            f"{quoted(name)} is not a built-in perturbation, so it takes no severities."
        )
    if name == "attack":
        return Attack(
            **given(budget="budget", inputs="attacked"), within=_bounds(flags["within"] or [])
        )
    if name == "injection":
        return Injection(**given(trials="trials", secret="secret"))
    return imported(name)[0] if ":" in name and not name.lower().endswith(".toml") else name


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


def models_from(flags: Flags) -> tuple[Any, Any]:
    """The model, and the baseline or `None`."""
    specs = flags["model"], flags["baseline"]
    if specs[0] is None:
        raise InputError(
            "Which model? Name it with --model, or write its inputs to a file with --write."
        )
    idle = [name for key, name in _OF_ENDPOINTS.items() if flags[key] is not None]
    if idle and (flags["returned"] or not any(is_endpoint(each or "") for each in specs)):
        raise InputError(f"There is no endpoint for {listed(idle)}. Give one as --model NAME@URL.")
    if flags["choices"] and flags["pattern"]:
        raise InputError("An answer is read by --choice or by --answer, and not by both.")
    pairs = (each.partition("=") for each in flags["choices"] or ())
    settings = {key: flags[key] for key in ("prompt", "system", "key_variable", "timeout")}
    settings["answer"] = {word: label or word for word, _, label in pairs} or flags["pattern"]
    settings["parameters"] = dict(map(_parameter, flags["parameters"] or ()))
    model, baseline = (
        spec
        and (
            Returned(flags["returned"], spec)
            if flags["returned"]
            else model_named(spec, **settings)
        )
        for spec in specs
    )
    return model, baseline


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
