"""The whole analysis of one study or table, and how it is saved."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal, TypeVar

from howsure._core.errors import InputError
from howsure._core.outputs import write_whole
from howsure._core.results import Note
from howsure._core.saved import Stored, as_json, read_saved
from howsure._core.wording import listed, option, option_name
from howsure.human import _rank, _rubric, _task
from howsure.human._protocol import Kind, Protocol
from howsure.human._results import Criterion, Ranking, Rubric, Task
from howsure.human._source import Source

_Agreed = TypeVar("_Agreed", Criterion, Ranking)

FORMAT = 1
KIND = "study analysis"
_KINDS: dict[Kind, Any] = {"pairwise": _rank, "task": _task, "rubric": _rubric}
ROLES = tuple(dict.fromkeys(role for each in _KINDS.values() for role in each.ROLES))
# Any one of these columns tells the kind of a table.
_SIGNS: dict[Kind, tuple[str, ...]] = {
    "pairwise": ("winner", "left", "right"),
    "task": ("answer", "arm", "advice"),
    "rubric": ("rating", "criterion", "system"),
}


@dataclass(frozen=True, kw_only=True)
class Study:
    """It has just one of the three results. `columns` says which column had which role."""

    title: str
    confidence_level: float
    protocol: Protocol | None = None
    columns: dict[str, tuple[str, ...]]
    rubric: Rubric | None = None
    ranking: Ranking | None = None
    task: Task | None = None

    def __post_init__(self) -> None:
        if sum(each is not None for each in (self.rubric, self.ranking, self.task)) != 1:
            raise ValueError("a study has one of rubric, ranking and task")

    @property
    def warnings(self) -> tuple[Note, ...]:
        found = self.rubric or self.ranking or self.task
        assert found is not None
        return found.warnings


def analysed(
    table: object, title: str, protocol: Protocol | None, given: Mapping[str, Any]
) -> Study:
    """`given` has the columns' roles and the settings, with `None` for what was not said."""
    given = {name: value for name, value in given.items() if value is not None}
    source = Source(table, {role: given.get(role) for role in ROLES})
    kind = protocol.kind if protocol else _kind_of(source, given)
    module = _KINDS[kind]
    known = [each.name for each in fields(module.Settings)]
    if idle := [option_name(name) for name in given if name not in (*known, *module.ROLES)]:
        raise InputError(f"This is a {kind} study, so it does not take {listed(idle, last='or')}.")
    settings = module.Settings(**{name: given[name] for name in known if name in given})
    if protocol and kind == "rubric":
        settings = replace(settings, levels=settings.levels or protocol.scales)
    if protocol and kind == "task":
        present = source.keys("arm").names
        settings = replace(
            settings,
            unaided=settings.unaided or (protocol.unaided if protocol.unaided in present else None),
        )
    return Study(
        rubric=_rubric.rubric_of(source, settings) if kind == "rubric" else None,
        ranking=_rank.ranking_of(source, settings) if kind == "pairwise" else None,
        task=_task.task_of(source, settings) if kind == "task" else None,
        title=title,
        confidence_level=settings.confidence_level,
        protocol=protocol,
        columns=source.used,
    )


def _kind_of(source: Source, given: Mapping[str, Any]) -> Kind:
    """By the roles that were named; failing those, by the names of the columns."""
    found = [kind for kind, signs in _SIGNS.items() if any(role in given for role in signs)]
    if not found and source.questions:
        return "rubric"
    found = found or [kind for kind, signs in _SIGNS.items() if source.has(signs[0])]
    if len(found) != 1:
        raise InputError(
            f"Say what people gave, by naming its column with exactly one of {option('rating')} "
            f"(a score or category), {option('winner')} (the better of two) and "
            f"{option('answer')} (their answer to a task)."
        )
    return found[0]


def without_items(study: Study) -> Study:
    """An item's name may be its text, so the disputed ones are withheld with the rows."""

    def bare(part: _Agreed) -> _Agreed:
        agreed = part.agreement
        return part if agreed is None else replace(part, agreement=replace(agreed, disputed=()))

    if study.rubric is None:
        return replace(study, ranking=study.ranking and bare(study.ranking))
    criteria = {name: bare(each) for name, each in study.rubric.criteria.items()}
    return replace(study, rubric=replace(study.rubric, criteria=criteria))


class _Saved(Stored):
    format: Literal[1] = 1
    kind: Literal["study analysis"] = "study analysis"
    result: Study


def save(study: Study, path: Path) -> None:
    write_whole(path, as_json(_Saved(result=study).model_dump(mode="json")))


def load(path: Path) -> Study:
    remedy = "One is saved with howsure study report -o study.json."
    return read_saved(path, _Saved, FORMAT, KIND, remedy).result
