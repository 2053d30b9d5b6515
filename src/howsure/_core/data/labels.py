"""Which spellings name the same class."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from howsure._core.arrays import Ints
from howsure._core.columns.array_column import as_array
from howsure._core.columns.column import Column, Texts
from howsure._core.concurrency import cached_property
from howsure._core.results import Note
from howsure._core.wording import counted, listed, option_name, quoted

_WHOLE = re.compile(r"(0|-?[1-9]\d*)\.0")
_PADDED_WHOLE = re.compile(r"\+?(0|-?[1-9]\d*)(?:[.,]0+)?")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_LEADING_NUMBER = re.compile(r"([<>]=?|[≤≥]|[(\[])? ?(-?\d+(?:\.\d+)?|(?<=[(\[])-inf)")
_FIXED_WORDS = {"true": "1", "false": "0", "yes": "yes", "no": "no", "-0.0": "0"}
# Labels whose positive class goes without saying: negative first.
_PAIRS = (("0", "1"), ("-1", "1"), ("no", "yes"))
_LOOKS_MISSING = ("na", "n/a", "nan", "null", "#n/a", "<na>", "\\n", "-", ".", "?")
_YES_AND_NO = (("0", "no", "negative"), ("1", "yes", "positive"))
# What a Hugging Face model calls a class that was given no name.
_NUMBERED = re.compile(r"label_(0|[1-9]\d*)")
# Quotes and emphasis come in pairs, so that the grade A* is not A.
_DECORATED = re.compile(
    r"(?s)(?P<mark>[*_`'\"])(?P<plain>.+)(?P=mark)|[\u201c\u201e\u2018«「](?P<quoted>.+)[\u201d\u201c\u2019»」]"
    r"|(?P<stopped>.*[^.])[.。]"
)
_MOST_MARKS = 8


def strict_key(text: str) -> str:
    """What is one class whatever else the column holds: 1, 1.0 and True; yes and Yes."""
    bare = text.strip()
    if whole := _WHOLE.fullmatch(bare):
        return whole[1]
    if _NUMBER.fullmatch(bare) and bare != "-0.0":
        return bare
    return _FIXED_WORDS.get(bare.lower()) or unicodedata.normalize("NFC", text)


def loose_key(text: str) -> str:
    """Also without letter case, outer spaces, and further zeros after a whole number."""
    key = strict_key(text).strip().casefold()
    whole = _PADDED_WHOLE.fullmatch(key)
    return whole[1] if whole else key


def bare_key(text: str) -> str:
    """Also without the quotes, emphasis and final stop that a language model puts around it."""
    for _ in range(_MOST_MARKS):
        if not (found := _DECORATED.fullmatch(text.strip())):
            break
        text = found["plain"] or found["quoted"] or found["stopped"]
    return loose_key(text)


def unnumbered_key(text: str) -> str:
    """`loose_key`, with LABEL_1 as 1."""
    key = loose_key(text)
    return numbered[1] if (numbered := _NUMBERED.fullmatch(key)) else key


def number_in(name: str) -> float:
    """NaN, unless the name is just a number."""
    key = loose_key(name)
    return float(key) if _NUMBER.fullmatch(key) else np.nan


def natural_order(name: str) -> tuple[int, float, str, str]:
    """Numbers and bands such as <50, 50-59 or (9, 10] by size, and then words by alphabet."""
    key = strict_key(name)
    if leading := _LEADING_NUMBER.match(key):
        return 0, float(leading[2]), "" if leading[1] in ("<", "<=", "≤") else key.casefold(), key
    return 1, 0, key.casefold(), key


@dataclass(frozen=True)
class Classes:
    """Class names, and the way from any spelling to a position among them."""

    names: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.names)

    def find(self, label: object) -> int | None:
        text = str(label)
        exact = self._strict.get(strict_key(text))
        if exact is not None:
            return exact
        if (near := self._loose.get(loose_key(text))) is None:
            key = bare_key(text)
            near = self._bare.get(key) or self._bare.get(self._synonym(key), [])
        return near[0] if len(near) == 1 else None

    def _synonym(self, key: str) -> str:
        key = unnumbered_key(key)
        if (pair := self.conventional_pair()) in (_PAIRS[0], _PAIRS[2]):
            assert pair is not None
            return next((pair[at] for at, words in enumerate(_YES_AND_NO) if key in words), key)
        return key

    def with_more(self, labels: Iterable[object]) -> "Classes":
        """These classes, followed by those of `labels` that are not among them."""
        new = {strict_key(str(label)): str(label) for label in labels if self.find(label) is None}
        return Classes((*self.names, *new.values())) if new else self

    def lookalikes(self) -> list[list[str]]:
        """Sets of classes that differ only in letter case or spaces."""
        return [[self.names[i] for i in same] for same in self._loose.values() if len(same) > 1]

    def conventional_pair(self) -> tuple[str, str] | None:
        """The negative and positive label, if these are 0/1, -1/1, false/true or no/yes."""
        if len(self.names) > 2 or len(self._loose) < len(self.names):
            return None
        keys = set(self._loose)
        return next((pair for pair in _PAIRS if keys <= set(pair)), None)

    @cached_property
    def _strict(self) -> dict[str, int]:
        return {strict_key(name): index for index, name in enumerate(self.names)}

    @cached_property
    def _loose(self) -> dict[str, list[int]]:
        return self._by(loose_key)

    @cached_property
    def _bare(self) -> dict[str, list[int]]:
        return self._by(bare_key)

    def _by(self, key: Callable[[str], str]) -> dict[str, list[int]]:
        by_key = defaultdict(list)
        for index, name in enumerate(self.names):
            by_key[key(name)].append(index)
        return dict(by_key)


def read_classes(column: Column) -> tuple[Classes, Ints, list[Note]]:
    """The classes of a truth column, and each row's position among them (-1 where missing)."""
    texts = column.texts()
    names: dict[str, str] = {}
    for level in texts.levels:
        key = strict_key(level)
        is_word = level.strip().lower() in _FIXED_WORDS
        names.setdefault(key, level.strip() if is_word else key)
    classes = Classes(tuple(sorted(names.values(), key=natural_order)))
    codes, notes = [classes.find(level) for level in texts.levels], []
    if len(classes) < len(texts.levels):
        notes.append(respelling_note(column, texts, codes, classes))
    if lookalikes := classes.lookalikes():
        sets = listed((" / ".join(map(quoted, same)) for same in lookalikes), most=3)
        message = (
            f"Some classes in {column.describe()} differ only in how they are typed: {sets}. "
            "They are kept apart; if they are one class, spell them alike."
        )
        notes.append(Note("lookalike_classes", message))
    return classes, recoded(texts, codes), notes


def missing_word_notes(names: Iterable[str], role: str) -> list[Note]:
    """Such a word is kept, as NA may be North America, but more often it marks a gap."""
    words = [quoted(name) for name in names if name.strip().casefold() in _LOOKS_MISSING]
    message = f"{listed(words)} counts as {role}. If it means none, leave those cells empty."
    return [Note("missing_as_label", message)] if words else []


def respelling_note(
    column: Column, texts: Texts, codes: Sequence[int | None], classes: Classes
) -> Note:
    rows = np.bincount(texts.codes + 1, minlength=len(texts.levels) + 1)[1:]
    changed = [
        (at, f"{quoted(level)} as {quoted(classes.names[code])}")
        for at, (level, code) in enumerate(zip(texts.levels, codes, strict=True))
        if code is not None and level != classes.names[code]
    ]
    changes, count = [words for _, words in changed], int(sum(rows[at] for at, _ in changed))
    message = f"In {column.describe()}, read {listed(changes, most=4)} ({counted(count, 'row')})."
    return Note("labels_matched", message)


def categories(column: Column) -> tuple[Texts, list[Note]]:
    """A column of groups or strata. Like ids they are text, and only outer spaces are ignored."""
    texts = column.texts()
    trimmed = [unicodedata.normalize("NFC", level.strip()) for level in texts.levels]
    names = sorted(set(trimmed))
    if len(names) < len(trimmed):
        position = {name: index for index, name in enumerate(names)}
        texts = Texts(recoded(texts, [position[name] for name in trimmed]), names)
    by_case = defaultdict(list)
    for name in names:
        by_case[name.casefold()].append(name)
    alike = [" / ".join(map(quoted, same)) for same in by_case.values() if len(same) > 1]
    message = (
        f"Some values in {column.describe()} differ only in letter case: {listed(alike, most=3)}. "
        "They are kept apart; if they are the same, spell them alike."
    )
    return texts, [Note("lookalike_values", message)] if alike else []


def recoded(texts: Texts, codes: Sequence[int | None]) -> Ints:
    """Each row's new code, given one for each level. Missing rows stay at -1."""
    return np.array([*(-1 if code is None else code for code in codes), -1], np.intp)[texts.codes]


# A list of classes in order, or what is said to the class that it means.
ClassNames = Sequence[str] | Mapping[str, str]


def class_names_from(given: Any) -> ClassNames:
    if isinstance(given, Mapping):
        return {str(said): str(meant) for said, meant in given.items()}
    if given is None or isinstance(given, str | int):
        return [] if given is None else [str(given)]
    is_empty = isinstance(given, list | tuple) and not given
    return [] if is_empty else [str(each) for each in as_array(given, option_name("classes"))]
