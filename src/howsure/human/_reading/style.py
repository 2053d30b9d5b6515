"""An output's style, as Chatbot Arena counts it: its length, headings, list items and bold text."""

import re
from collections.abc import Sequence

import numpy as np

from howsure._core.arrays import Floats
from howsure.human._conversations import reply_in

_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]+`", re.DOTALL)
_MARKUP = {
    "headings": re.compile(r"^ {0,3}#{1,6}[ \t]", re.MULTILINE),
    "list items": re.compile(r"^[ \t]*(?:[-*+]|\d+[.)])[ \t]", re.MULTILINE),
    "bold phrases": re.compile(r"\*\*[^*\s][^*\n]*\*\*|__[^_\s][^_\n]*__"),
}
FEATURES = ("length", *_MARKUP)


def counts_of(cells: Sequence[str]) -> Floats:
    """A row for each output, and a column for each of the features. Code holds no markup."""
    found = []
    for text in map(reply_in, cells):
        prose = _CODE.sub("code", text)
        found.append([len(text), *(len(each.findall(prose)) for each in _MARKUP.values())])
    return np.array(found, np.float64).reshape(len(cells), len(FEATURES))
