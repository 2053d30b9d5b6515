"""A study's answers as one table, with the protocol that goes with them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from howsure._core.errors import InputError
from howsure._core.tables import written
from howsure._core.tables.names import NameIndex, folded
from howsure._core.tables.reading import read_table
from howsure._core.wording import listed, quoted, suggestion
from howsure.human._results import Attention, Protocol
from howsure.human._study.description import Description, PairwiseStudy, RubricStudy, TaskStudy
from howsure.human._study.reassignment import shortfall
from howsure.human._study.screens import Answer, Assignment, Screen, by_rater
from howsure.human._study.store import Rater, opened

Value = str | float | None
Columns = dict[str, list[Value]]

_COLUMNS = {
    "rubric": "item system rater criterion rating",
    "pairwise": "item left right rater winner left_length right_length",
    "task": "item rater arm answer label advice understanding",
}


@dataclass(frozen=True)
class RaterStatus:
    """How far a rater has come, in screens of either kind."""

    answered: int
    total: int
    checks: Attention
    last: str | None


def read_study(path: Path, *, with_texts: bool = False) -> tuple[Protocol, Columns]:
    """The table leaves out attention checks. `path` is the database or the study's TOML file."""
    with opened(path) as store, store.transaction():
        raters, withdrawn = store.raters(), store.withdrawn()
        assignments, lengths = store.assignments(), store.lengths()
        short = shortfall(store, assignments)
        texts = {id: store.text(id) for id in lengths if with_texts}
    study, names = store.description, {each.id: each.name for each in raters}
    real = [each for each in assignments if not each.screen.is_check]
    rows = [
        (*row, each.answer.seconds, each.position)
        for each in real
        if each.answer
        for row in _rows(study, names[each.rater], each.screen, each.answer, lengths)
    ]
    headers = [*_COLUMNS[study.kind].split(), "seconds", "order"]
    protocol = Protocol(
        title=study.title,
        kind=study.kind,
        raters=study.raters.who or "",
        outside=bool(study.raters.outside),
        consent=study.raters.consent,
        ethics=study.raters.ethics,
        seed=study.seed,
        subjects=study.subjects if isinstance(study, TaskStudy) else None,
        assigned=short.planned,
        answered=short.answered,
        waiting=short.waiting,
        withdrawn=withdrawn,
        attention=tuple(
            each.checks for each in rater_statuses(raters, assignments) if study.checks
        ),
        scales={c.name: c.scale for c in study.criteria} if isinstance(study, RubricStudy) else {},
        unaided=study.unaided if isinstance(study, TaskStudy) else None,
    )
    columns: Columns = {name: [row[at] for row in rows] for at, name in enumerate(headers)}
    if with_texts and isinstance(study, PairwiseStudy):
        for side, at in (("left_text", -2), ("right_text", -1)):
            columns[side] = [texts[each.screen.panels[at].content] for each in real if each.answer]
    return protocol, columns


def rater_statuses(raters: Sequence[Rater], assignments: Sequence[Assignment]) -> list[RaterStatus]:
    found, screens = [], by_rater(assignments)
    for rater in raters:
        every = screens.get(rater.id, [])
        answers = [(each.screen, each.answer) for each in every if each.answer]
        passes = [screen.is_passed_by(own.choices) for screen, own in answers if screen.is_check]
        checks = Attention(rater.name, len(passes), sum(passes))
        last = max((own.saved for _, own in answers), default=None)
        found.append(RaterStatus(len(answers), len(every), checks, last))
    return found


def _rows(
    study: Description,
    rater: str,
    screen: Screen[int],
    answer: Answer,
    lengths: dict[int, int | None],
) -> Iterator[tuple[Value, ...]]:
    if isinstance(study, RubricStudy):
        for criterion, point in zip(study.criteria, answer.choices, strict=True):
            yield screen.item, *screen.systems, rater, criterion.name, float(point)
    elif isinstance(study, PairwiseStudy):
        sizes = [lengths[each.content] for each in screen.panels if each.role == "output"]
        yield screen.item, *screen.systems, rater, answer.choices[0], *sizes
    else:
        rights = [a in right for a, right in zip(answer.choices, screen.expected, strict=True)]
        understanding = fmean(rights[1:]) if rights[1:] else None
        label = screen.expected[0][0]
        yield screen.item, rater, screen.arm, answer.choices[0], label, screen.advice, understanding


_OF_AN_ARM = ("rater", "answer", "label", "advice", "seconds")


def one_arm(study: Description, columns: Columns, arm: str) -> Columns:
    """The items go by their own table's id column, so that the two can be joined."""
    if not isinstance(study, TaskStudy):
        raise InputError(f"A {study.kind} study has no arms. Leave --arm out.")
    arms = list(study.arms)
    if not (found := NameIndex(arms).matching(arm)):
        hint = suggestion(arm, arms) or f" There are {listed(map(quoted, arms))}."
        raise InputError(f"The study has no arm {quoted(arm)}.{hint}")
    rows = [row for row, name in enumerate(columns["arm"]) if name == arms[found[0]]]
    id = "item" if folded(study.items.id) in _OF_AN_ARM else study.items.id
    sources = {id: "item"} | {name: name for name in _OF_AN_ARM}
    return {name: [columns[source][row] for row in rows] for name, source in sources.items()}


def as_file(columns: Columns, target: Path) -> tuple[bytes, int]:
    """Also the number of cells that got an apostrophe, so that no spreadsheet runs them."""
    if not columns["rater"]:
        raise InputError("There are no answers to export yet.")
    return written(read_table([columns], names=list(columns)), {}, target.suffix.lower())
