"""Cells that hold lists or objects of any shape, or text that spells them."""

import ast
import json
import re
import warnings
from collections.abc import Mapping, Set
from contextlib import suppress
from typing import Any

import numpy as np

LISTS = (list, tuple, Set)
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# NumPy prints no commas between the texts of an array.
_SPACED = re.compile(rf"\[(?:(?:{_QUOTED})\s+)+(?:{_QUOTED})\]")
_NUMBERS = re.compile(r"\[[-+0-9.e\s]+\]")


class Whole(str):
    """The name of a column whose lists and objects are to be kept as they are.

    A reader would otherwise make columns of an object's fields, and keep only lists of numbers.
    """


def unpacked(cell: Any) -> Any:
    """With an array as a list, and with text as the list or object that it spells, if it does.

    That is in JSON, or as Python prints it, which is how `to_csv` saves a cell.
    """
    if not isinstance(cell, str):
        return cell.tolist() if isinstance(cell, np.ndarray) else cell
    if not (text := cell.strip()).startswith(("[", "{", "(")):
        return set() if text == "set()" else cell
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    if _NUMBERS.fullmatch(text):
        text = f"[{', '.join(text[1:-1].split())}]"
    elif _SPACED.fullmatch(text):
        text = f"[{', '.join(re.findall(_QUOTED, text))}]"
    with (
        suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),
    ):
        if isinstance(found := ast.literal_eval(text), (*LISTS, Mapping)):
            return found
    return cell


def as_json(cell: object) -> str:
    def plain(value: Any) -> object:
        if isinstance(value, Mapping):
            return dict(value)
        if hasattr(value, "tolist"):
            return value.tolist()
        return sorted(value, key=str) if isinstance(value, Set) else str(value)

    return json.dumps(cell, default=plain, ensure_ascii=False)
