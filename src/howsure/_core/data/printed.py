"""Numbers, arrays and dicts as Python prints them, which is how `to_csv` saves them in a cell."""

import ast
import re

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
