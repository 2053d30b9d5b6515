"""Numbers, arrays and dicts as Python prints them, which is how `to_csv` saves them in a cell."""

import ast
import re
from collections.abc import Mapping

import numpy as np

_CALL = r"(?:tensor|[aA]rray|tf\.Tensor|np\.[a-z0-9_]+)\("
_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:\.?e[-+]?[0-9]+)?|nan|-?inf|True|False"
# Such as [0.31] or tensor(0.31, device='cuda:0'). polars reads this pattern too.
ONE_NUMBER = rf"^\s*(?:{_CALL}|\[)+ *({_NUMBER})\.? *[\])]*(?:, [a-z_]+=.*)?[\])]\s*$"
_ONE_NUMBER = re.compile(ONE_NUMBER)
_OPENING = re.compile(rf"\s*(?:{_CALL})?[\[({{]")
_KEYWORD = re.compile(r",\s{0,99}[a-z_]+=(?:\([^()]*\)|[^,()]*)")
_PUNCTUATION = re.compile(rf"{_CALL}|[,;\[\]()]")
# NumPy puts no comma between the objects of an array.
_SPACED = re.compile(r"\}\s+\{")
_WRAPPED = re.compile(rf"{_CALL}([^(),]*)[^()]*\)")


class CutShort(ValueError):
    """NumPy and torch print only the ends of a long array."""


def one_number(text: str) -> str:
    """The number in such a cell, and any other text as it is."""
    found = text.endswith(("]", ")")) and _ONE_NUMBER.match(text)
    return found[1] if found else text


def opens_container(text: str) -> bool:
    return _OPENING.match(text) is not None and one_number(text) == text


def container_in(text: str) -> object:
    """A list of numbers, a dict or a list of dicts. `None` if the text is none of these."""
    if not _OPENING.match(text) or not text.rstrip().endswith(("]", ")", "}")):
        return None
    try:
        if "{" in text:
            return ast.literal_eval(_SPACED.sub("}, {", _WRAPPED.sub(r"\1", text.strip())))
        words = _PUNCTUATION.sub(" ", _KEYWORD.sub("", text)).split()
        numbers = [float(word) for word in words if word != "..."]
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    if numbers and len(numbers) < len(words):
        raise CutShort
    return numbers or None


def scored_labels(cell: object) -> dict[str, float] | None:
    """From a dict of class to score, or from one or more of a pipeline's label and score."""
    entries = [cell] if isinstance(cell, Mapping) else cell
    if not isinstance(entries, list | tuple | np.ndarray) or not len(entries):
        return None
    if len(entries) == 1 and isinstance(entries[0], list):
        return scored_labels(entries[0])
    if not all(isinstance(each, Mapping) for each in entries):
        return None
    try:
        if all("label" in each and "score" in each for each in entries):
            return {str(each["label"]): float(each["score"]) for each in entries}
        if all(each.keys() == {"key", "value"} for each in entries):  # A map in Parquet.
            return {str(each["key"]): float(each["value"]) for each in entries}
        (only,) = entries
        return {str(name): float(score) for name, score in only.items()} or None
    except (TypeError, ValueError, OverflowError):
        return None
