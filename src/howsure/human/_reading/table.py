"""A table of people's answers, and which of its columns has which role."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import starmap
from typing import Self

import numpy as np

from howsure._core import checks
from howsure._core.arrays import Ints
from howsure._core.columns.column import refuse_rows
from howsure._core.columns.objects import Whole
from howsure._core.data.labels import Classes, categories
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.tables import TableColumn, read_table
from howsure._core.tables.files.finding import find_files
from howsure._core.wording import counted, listed, option, printable, quoted
from howsure.human._reading.label_studio import read_export

_TEXTS = ("left_text", "right_text")
ROLES = (
    *("left", "right", "winner", "item", "rater", "group", "left_length", "right_length"),
    *("arm", "answer", "label", "advice", "seconds", "understanding"),
    *("system", "criterion", "rating", *_TEXTS),
)
_USUAL_NAMES = {
    "item": (
        *("item_id", "case_id", "prompt_id", "question_id", "query_id"),
        *("case", "prompt", "question"),
    ),
    "rater": (
        *("rater_id", "worker_id", "workerid", "annotator_id", "judge_id", "user_id"),
        *("worker", "annotator", "judge"),
    ),
}


@dataclass(frozen=True)
class Keys:
    """Row `i` is about `names[codes[i]]`. The names are sorted, whatever the order of the rows."""

    codes: Ints
    names: Sequence[str]

    def __len__(self) -> int:
        return len(self.names)

    def take(self, rows: Ints) -> "Keys":
        """Without the names that these rows lack."""
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Keys(codes, [self.names[each] for each in used])

    def of_each(self, inner: "Keys") -> Ints:
        """The code that goes with each of the inner names, such as each item's group."""
        found = np.zeros(len(inner), np.intp)
        found[inner.codes] = self.codes
        return found

    def within(self, outer: "Keys") -> "Keys":
        used, codes = np.unique(outer.codes * len(self) + self.codes, return_inverse=True)
        pairs = zip(*(each.tolist() for each in np.divmod(used, len(self))), strict=True)
        return Keys(codes, [f"{outer.names[first]}, {self.names[own]}" for first, own in pairs])


class SourceTable:
    """A role that is not given falls to the column of its own name, as in a study's export.

    In a Label Studio export, the answers are its controls. Several tables are joined on the item.
    """

    def __init__(self, table: object, roles: Mapping[str, object]) -> None:
        self._given = {
            role: [checks.column(role, name) for name in checks.several(names)]
            for role, names in roles.items()
        }
        self._taken = {name.casefold() for names in self._given.values() for name in names}
        self.questions: tuple[str, ...] = ()
        self.used: dict[str, tuple[str, ...]] = {}
        self._notes: list[Note] = []
        self._called = "the table"
        tables = [self._opened(each) for each in checks.tables(table)]
        names = [
            Whole(name) if role in _TEXTS else name
            for role, given in self._given.items()
            for name in given or [role]
        ]
        item, rater = ((self._given.get(role) or [role])[0] for role in ("item", "rater"))
        names += [*self.questions, *(name for each in _USUAL_NAMES.values() for name in each)]
        id = item if len(tables) > 1 else None
        within = [rater] if rater else []
        self._table = read_table(tables, names=names, id=id, within=within, called=self._called)
        self.rows = self._table.rows

    @classmethod
    def of(cls, table: object, **roles: object) -> Self:
        """`howsure study report` has read the table already, to learn what kind of study it is."""
        return table if isinstance(table, cls) else cls(table, roles)

    def _opened(self, table: object) -> object:
        if not isinstance(table, str | os.PathLike):
            return table
        name = os.fsdecode(table)
        export = read_export(find_files(name).paths, printable(name))
        if export is None:
            return table
        self.questions, self._called = export.questions, printable(name)
        self._notes += export.notes
        return export.columns

    @property
    def notes(self) -> tuple[Note, ...]:
        return tuple(dict.fromkeys([*self._notes, *self._table.notes]))

    def note(self, *notes: Note) -> None:
        self._notes += notes

    def has(self, role: str) -> bool:
        return bool(self._names(role))

    def refuse_unnamed(self, noun: str, *roles: str) -> None:
        """Rows that share an item or a rater are alike. As independent, they look too sure."""
        if found := {role: name for role in roles if (name := self._likely(role))}:
            raise InputError(
                f"{noun} share values of {listed(map(quoted, found.values()))}, so they are not "
                f"independent. Give {listed(starmap(option, found.items()))}."
            )

    def _likely(self, role: str) -> str | None:
        """A column with no role, that has a usual name for this one and values that repeat."""
        for name in () if self.has(role) else _USUAL_NAMES[role]:
            if name not in self._taken and self._table.has(name):
                with suppress(InputError):  # It holds lists, or two columns have its name.
                    texts = (column := self._table.column(name)).texts()
                    if 1 < len(texts.levels) < self.rows and (texts.codes >= 0).all():
                        return column.name
        return None

    def _names(self, role: str) -> Sequence[str]:
        if self._given[role]:
            return self._given[role]
        if self.questions and role in ("rating", "winner", "answer"):
            return self.questions
        # A column called "group" is as likely to hold a category as to say how items were sampled.
        return [role] if role not in {*self._taken, "group"} and self._table.has(role) else ()

    def _selected(self, name: str, role: str) -> list[TableColumn]:
        """A pattern leaves alone the columns that have a role of their own."""
        if self._table.has(name):
            return [self._table.column(name)]
        others = [n for other in self._given if other != role for n in self._names(other)]
        taken = {self._table.column(each).name for each in others if self._table.has(each)}
        matched = self._table.select(name)
        return [each for each in matched if each.name not in taken] or matched

    def columns(self, role: str) -> list[TableColumn]:
        if not self.has(role):
            raise InputError(
                f"There is no column {quoted(role)}. Say which column stands for it with "
                f"{option(role)}. There are {listed(map(quoted, self._table.names), most=12)}."
            )
        found = {
            each.name: each for name in self._names(role) for each in self._selected(name, role)
        }
        self.used[role] = tuple(found)
        return list(found.values())

    def column(self, role: str) -> TableColumn:
        found = self.columns(role)
        if len(found) > 1:
            names = listed((quoted(each.name) for each in found), last="or")
            raise InputError(f"Name one column with {option(role)}: {names}.")
        return found[0]

    def keys(self, role: str) -> Keys:
        """What one column names, or several together."""
        keys = None
        for column in self.columns(role):
            texts, notes = categories(column)
            self.note(*notes)
            refuse_rows(column, texts.codes < 0, f"no {role}", "Fill it in, or remove those rows.")
            own = Keys(texts.codes, texts.levels)
            keys = own if keys is None else own.within(keys)
        assert keys is not None
        return keys

    def note_repeats(self, noun: str, *codes: Ints) -> None:
        """`codes` together tell who did what, which is seldom done twice."""
        if repeats := len(codes[0]) - len(np.unique(np.column_stack(codes), axis=0)):
            message = (
                f"{counted(repeats, f'{noun} repeats', f'{noun}s repeat')} one that the same "
                "person gave on the same item, and all are counted. Remove any that are copies."
            )
            self.note(Note("repeated_answers", message))

    def optional_keys(self, role: str) -> Keys | None:
        return self.keys(role) if self.has(role) else None


def one_of_these(wanted: object, names: Sequence[str], noun: str) -> str:
    place = Classes(tuple(names)).find(wanted)
    if place is None:
        raise InputError(
            f"There is no {noun} {quoted(wanted)}. There are {listed(map(quoted, names), 12)}."
        )
    return names[place]
