"""Taking the answers out of filled spreadsheets: all of them, or none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from howsure._core.errors import InputError
from howsure._core.tables import TableColumn, read_table
from howsure._core.tables.files.finding import find_files
from howsure._core.wording import listed, printable, quoted
from howsure.human._study.description import Description, TaskStudy
from howsure.human._study.screens import Assignment, Question
from howsure.human._study.store import Store
from howsure.human._study.writing_sheets import CODE, ITEMS


@dataclass
class Imported:
    """Counts of rows."""

    new: int = 0
    known: int = 0
    replaced: int = 0
    blank: int = 0
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Row:
    codes: TableColumn
    at: int
    file: str
    cells: dict[str, str]

    @property
    def where(self) -> str:
        return f"{self.codes.locate(np.array([self.at]))} of {printable(self.file)}"


def import_sheets(store: Store, files: Sequence[str], replace: bool) -> Imported:
    study, done = store.description, Imported()
    rows: list[_Row] = []
    for given in files:
        # A folder's files are read one by one, since their columns may differ.
        parts = find_files(given)
        done.notes += [each.message for each in parts.notes]
        for file in map(str, parts.paths) if parts.in_parts else [given]:
            rows += _rows(study, file, done.notes)
    with store.transaction(writing=True):
        by_code = {each.code: each for each in store.assignments()}
        found: dict[str, tuple[_Row, list[str]]] = {}
        for row in rows:
            if not any(text for column, text in row.cells.items() if column != CODE):
                done.blank += bool(row.cells[CODE])
                continue
            own = _assignment(row, by_code)
            choices = _choices(row, study.questions(own.screen.arm))
            earlier, its_choices = found.setdefault(own.code, (row, choices))
            if its_choices != choices:
                raise InputError(
                    f"One item is answered differently on {earlier.where} and on {row.where}. "
                    "Keep the answer that is meant."
                )
            if earlier is not row or (own.answer and own.answer.choices == choices):
                done.known += 1
                continue
            if own.answer and not replace:
                raise InputError(
                    f"The study has another answer than that on {row.where}. To let spreadsheets "
                    "overrule what is saved, give --replace."
                )
            store.save(own, choices, None)
            done.replaced += own.answer is not None
            done.new += own.answer is None
    return done


def _rows(study: Description, file: str, notes: list[str]) -> Iterator[_Row]:
    arms = list(study.arms) if isinstance(study, TaskStudy) else [None]
    asked = list(dict.fromkeys(each.column for arm in arms for each in study.questions(arm)))
    table = read_table([file], names=[CODE, *asked])
    for needed in (CODE, asked[0]):
        if not table.has(needed):
            raise InputError(
                f"{printable(file)} has no column {quoted(needed)}. Give a spreadsheet of this "
                f'study with its headers as they were; for CSV, save the sheet "{ITEMS}".'
            )
    rows = np.arange(table.rows)
    columns = {name: table.column(name).spelled(rows) for name in (CODE, *asked) if table.has(name)}
    notes += [each.message for each in table.notes if each.code != "sheet"]
    for at in range(table.rows):
        cells = {name: (texts[at] or "").strip() for name, texts in columns.items()}
        yield _Row(table.column(CODE), at, file, cells)


def _assignment(row: _Row, by_code: dict[str, Assignment]) -> Assignment:
    if not (code := row.cells[CODE]):
        raise InputError(f"There is an answer but no row code on {row.where}. Put the code back.")
    if code.lower() not in by_code:
        raise InputError(
            f"The row code {quoted(code)} on {row.where} is not in this study. It was changed, "
            "or its rater was withdrawn, or the spreadsheet is from another study."
        )
    return by_code[code.lower()]


def _choices(row: _Row, questions: Sequence[Question]) -> list[str]:
    columns = [CODE, *(each.column for each in questions)]
    if stray := next(
        (name for name, text in row.cells.items() if text and name not in columns), ""
    ):
        raise InputError(f"{quoted(stray)} is not asked on {row.where}. Clear that cell.")
    choices = []
    for question in questions:
        if not (typed := row.cells.get(question.column)):
            raise InputError(
                f"{quoted(question.column)} is missing on {row.where}, which has other answers. "
                "Fill it in, or clear them all."
            )
        if (option := question.find(typed)) is None:
            known = listed((quoted(each.mark) for each in question.options), 12, "or")
            raise InputError(
                f"{quoted(question.column)} is {quoted(typed)} on {row.where}. It must be {known}."
            )
        choices.append(option.value)
    return choices
