"""A study's analysis as a file of its own, and as a part of a report."""

from dataclasses import replace
from pathlib import Path
from typing import Literal, TypeVar

from howsure._core.outputs import write_whole
from howsure._core.saved import Stored, as_json, read_saved
from howsure._engine.record.base import Record
from howsure.human._results import Criterion, Ranking, Study


class StudiesPart(Record):
    studies: tuple[Study, ...] = ()


_Agreed = TypeVar("_Agreed", Criterion, Ranking)

FORMAT = 1

KIND = "study analysis"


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
