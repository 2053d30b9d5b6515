"""What `howsure stress` reads: the inputs of a table, and models by their names."""

import hashlib
import importlib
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
from howsure._core.tables import Table, read_table
from howsure._core.tables.records import typed_frame
from howsure._core.wording import disclose, printable, quoted, shortened
from howsure.stress import Endpoint
from howsure.stress._models import Function, Model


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
