"""What the sections of the three kinds of study share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from howsure._core.document.blocks import Block, Question, Section, Status, Table
from howsure._core.document.charts import Dot, dot_of
from howsure._core.document.numbers import Unit
from howsure._core.document.tables import Draft, Entry, column, judged_cell, p_cell, table
from howsure._core.document.text import Text, Words, name, number, say
from howsure._core.results import Comparison, Estimate
from howsure._core.wording import counted
from howsure._engine.page.comparisons import STANDINGS
from howsure._engine.page.phrases import left_to_json, why
from howsure.human._results import Difference

SHOWN = ("better", "worse", "higher", "lower")
MOST_ROWS, _MOST_DRAWN = 60, 15


WHICH = Question("Which is better?", "Result")
AGREEMENT = Question("Do the raters agree?", "Agreement")


@dataclass(frozen=True)
class StudySections:
    """The first section's finding is the answer. `table` is for where only a screen fits."""

    size: Text
    sections: Sequence[Section]
    table: Table | None


def status_of(comparison: Comparison) -> Status:
    if comparison.verdict in SHOWN:
        return Status("Clear difference", "plain")
    if comparison.p_value is None:
        return Status("Not comparable", "mixed")
    is_close = comparison.verdict == "inconclusive"
    return Status("Too close to call", "mixed") if is_close else Status("Equivalent", "plain")


def size(kind: str, answers: str, raters: int | None, items: int | None) -> Text:
    return say(
        f"{kind}: {answers}",
        "" if raters is None else f" by {counted(raters, 'person', 'people')}",
        "" if items is None else f" on {counted(items, 'item')}",
    )


def dots(named: Mapping[str, Estimate], unit: Unit, *, change: bool = False) -> tuple[Dot, ...]:
    shown = list(named.items())[:_MOST_DRAWN]
    return tuple(dot_of(label, each, unit, change=change) for label, each in shown)


def compared_cells(comparison: Comparison, unit: Unit) -> list[Entry]:
    return [judged_cell(comparison, unit), p_cell(comparison.p_adjusted)]


def differences_table(
    plural: str, groups: Sequence[tuple[Text, Sequence[Difference], Unit]], note: str = ""
) -> list[Block]:
    """Between systems or arms. Each group of rows has a title and a unit of its own."""
    every = [each for _, own, _ in groups for each in own]
    has_fixed, lines = any(each.for_these_raters for each in every), []
    for group, own, unit in groups:
        for each in own[: MOST_ROWS // len(groups)]:
            pair, fixed = say(name(each.first), " minus ", name(each.second)), each.for_these_raters
            cells = [pair, *compared_cells(each.comparison, unit)]
            cells += [judged_cell(fixed, unit) if fixed else ""] * has_fixed
            lines.append(Draft(cells, group))
    columns = [column(plural.title(), numeric=False), column("Difference"), column("Adjusted p")]
    columns += [column("For just these raters")] * has_fixed
    notes: list[Words] = [note, left_to_json(len(lines), len(every), "differences")]
    return [table(f"Differences between {plural}", columns, lines, notes)] if lines else []


def range_of(noun: str, estimate: Estimate, unit: Unit) -> Text:
    if interval := unit.level(estimate).interval:
        return say(f"The real {noun} could be anywhere from ", number(interval), ".")
    return say(why(estimate.reason))


def in_words(each: Difference, unit: Unit) -> tuple[Text, Text]:
    """`A is better than B`, and a sentence on the size of that."""
    first, second, comparison = name(each.first), name(each.second), each.comparison
    if comparison.p_value is None:
        claim = say(first, " and ", second, " could not be compared")
        return claim, say(why(comparison.difference.reason))
    gap = say("The difference is ", unit.change(comparison.difference).in_full(), ".")
    return say(first, f" is {STANDINGS[comparison.verdict]} ", second), gap
