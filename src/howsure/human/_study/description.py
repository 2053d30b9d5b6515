"""The three kinds of study, as their TOML file describes them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, Self

import pydantic
from pydantic import Field, TypeAdapter, model_validator

from howsure._core.data.toml_files import check_format, read_toml, refusal
from howsure._core.errors import InputError
from howsure._core.tables.names import folded
from howsure._core.wording import counted, listed, printable, quoted, suggestion
from howsure.human._study import toml_tables
from howsure.human._study.screens import Option, Question
from howsure.human._study.toml_tables import (
    MOST_QUESTIONS,
    Choices,
    Names,
    Part,
    Text,
    refuse_unknown,
)

FORMAT = 1
SIDES = (
    Option("left", "A", "A is better"),
    Option("tie", "Tie", "Neither is better"),
    Option("right", "B", "B is better"),
)


class _Study(Part):
    format: Literal[1]
    title: Text
    instructions: Text
    seed: int = Field(0, ge=0)
    raters: toml_tables.Raters

    def _check(
        self,
        items: toml_tables.Items,
        shown: list[str],
        checks: Sequence[toml_tables.Check],
        arms: int = 1,
    ) -> None:
        refuse_unknown(items.headings, shown, "a column that takes a heading")
        outputs = []
        if isinstance(items, toml_tables.Outputs):
            outputs = [items.output] if items.is_long else items.systems
        refuse_unknown(
            items.media, shown + outputs, "a column that is shown, so it can hold no files"
        )
        for number, check in enumerate(checks, 1):
            refuse_unknown(check.cells, shown, f"a column that check {number} can show")
            if absent := [quoted(name) for name in shown if name not in check.cells]:
                raise InputError(
                    f"Check {number} needs cells for {listed(absent)}, to look like any other item."
                )
        needed, raters = self.raters.per_item * arms, len(self.raters.everyone)
        if raters < needed:
            each = f" in each of {arms} arms" * (arms > 1)
            raise InputError(
                f"To give an item {counted(self.raters.per_item, 'rater')}{each} takes at least "
                f"{needed:,} people, not {raters:,}. Add raters, or lower per_item in [raters]."
            )


class RubricStudy(_Study):
    kind: Literal["rubric"]
    items: toml_tables.Outputs
    criteria: list[toml_tables.Criterion] = Field(min_length=1, max_length=MOST_QUESTIONS)
    checks: list[toml_tables.RubricCheck] = Field([])

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        self._check(self.items, self.shown, self.checks)
        toml_tables.distinct([each.name for each in self.criteria])
        points = {each.name: list(each.points) for each in self.criteria}
        for check in self.checks:
            refuse_unknown(check.expect, list(points), "a criterion that a check can expect")
            for name, expected in check.expect.items():
                refuse_unknown(expected, points[name], f"a point of {quoted(name)}")
        return self

    @property
    def shown(self) -> list[str]:
        return self.items.show

    def questions(self, arm: str | None) -> list[Question]:
        return [each.asked for each in self.criteria]


class PairwiseStudy(_Study):
    kind: Literal["pairwise"]
    items: toml_tables.Outputs
    question: Text
    checks: list[toml_tables.PairCheck] = Field([])

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        self._check(self.items, self.shown, self.checks)
        if len(self.items.systems) == 1:
            raise InputError("A pairwise study needs at least two systems.")
        return self

    @property
    def shown(self) -> list[str]:
        return self.items.show

    def questions(self, arm: str | None) -> list[Question]:
        return [Question("Your answer", self.question, SIDES)]


class TaskStudy(_Study):
    """Each of the `arms` has the columns that it shows beside those of the item."""

    kind: Literal["task"]
    items: toml_tables.Cases
    question: Text
    choices: Choices
    subjects: Literal["between", "within"]
    arms: dict[Text, Names] = Field(min_length=1, max_length=toml_tables.MOST_SYSTEMS)
    understanding: list[toml_tables.Understanding] = Field([], max_length=MOST_QUESTIONS)
    checks: list[toml_tables.TaskCheck] = Field([])

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        items = self.items
        self._check(items, self.shown, self.checks, len(self.arms))
        toml_tables.distinct(list(self.arms))
        for aid in self.arms.values():
            toml_tables.distinct([*items.show, *aid])
        if folded(items.label) in map(folded, self.shown):
            raise InputError(f"{quoted(items.label)} is the true label, so no rater may see it.")
        if folded(items.advice) in map(folded, items.show):
            raise InputError(f"{quoted(items.advice)} is the advice. List it in [arms], not show.")
        if sum(not aid for aid in self.arms.values()) > 1:
            raise InputError("Only one of the arms can be unaided. Give the others columns.")
        for each in self.understanding:
            refuse_unknown(each.arms or [], list(self.arms), "an arm")
        for check in self.checks:
            advice = [cell for name, cell in check.cells.items() if self.is_advice(name)]
            refuse_unknown([check.expect, *advice], list(self.choices), "one of the choices")
        return self

    @property
    def shown(self) -> list[str]:
        aids = (name for aid in self.arms.values() for name in aid)
        return list(dict.fromkeys([*self.items.show, *aids]))

    @property
    def unaided(self) -> str | None:
        return next((name for name, aid in self.arms.items() if not aid), None)

    def is_advice(self, column: str) -> bool:
        return folded(column) == folded(self.items.advice)

    def probes(self, arm: str | None) -> list[int]:
        """The places in `understanding` of the questions that this arm is asked."""
        return [
            place
            for place, each in enumerate(self.understanding)
            if (arm != self.unaided if each.arms is None else arm in each.arms)
        ]

    def probe(self, place: int) -> Question:
        each = self.understanding[place]
        column = f"Your answer {place + 2}"
        return Question(column, each.question, toml_tables.options(each.choices), later=True)

    @property
    def decision(self) -> Question:
        return Question("Your answer", self.question, toml_tables.options(self.choices))

    def questions(self, arm: str | None) -> list[Question]:
        return [self.decision, *map(self.probe, self.probes(arm))]


Description = RubricStudy | PairwiseStudy | TaskStudy
DESCRIPTION: TypeAdapter[Description] = TypeAdapter(
    Annotated[Description, Field(discriminator="kind")]
)


def nameless(study: Description) -> Description:
    """As it is stored. Raters' names are kept in one place, so that a withdrawal erases them."""
    raters = study.raters.model_copy(update={"names": None, "count": len(study.raters.everyone)})
    return study.model_copy(update={"raters": raters})


_KINDS: dict[str, type[Description]] = {
    "rubric": RubricStudy,
    "pairwise": PairwiseStudy,
    "task": TaskStudy,
}


def read_description(path: Path) -> Description:
    name, content = printable(str(path)), read_toml(path, "a study's description")
    check_format(content, name, FORMAT)
    if str(content.get("kind")) not in _KINDS:
        raise InputError(f'{name} needs kind = "rubric", "pairwise" or "task", above any [table].')
    try:
        return DESCRIPTION.validate_python(content)
    except pydantic.ValidationError as error:
        kind = content["kind"]
        raise refusal(error, name, f"A {kind} study", partial(_hint, kind), skip=1) from error


def has_changed(path: Path, stored: Description) -> bool:
    """But for what a prompt or the table supplied, and for raters' names, which are not stored."""
    try:
        now = nameless(read_description(path))
    except InputError:
        return path.exists()
    asked = {"raters": {key for key in ("who", "outside") if getattr(now.raters, key) is None}}
    asked["items"] = {"system", "systems"} - now.items.model_fields_set
    return now.model_dump(exclude=asked) != stored.model_dump(exclude=asked)


def _hint(kind: str, key: str, _within: object) -> str:
    if key in _KINDS[kind].model_fields:
        return " Move it above the first [table]."
    schema = _KINDS[kind].model_json_schema()
    keys = {k for each in (schema, *schema["$defs"].values()) for k in each["properties"]}
    return " It belongs in another table." if key in keys else suggestion(key, sorted(keys))
