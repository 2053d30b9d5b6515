"""What the three kinds of study are told with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from howsure._core.results import Comparison, Estimate
from howsure._core.wording import counted, percent
from howsure._report.charts import Dot
from howsure._report.document import Block, Cell
from howsure._report.numbers import Written, p_digits, written_change
from howsure._report.phrases import p_words
from howsure._report.tables import Entry, judged_cell
from howsure._report.text import Text, name, number, say
from howsure.human._results import Difference

SHOWN = ("better", "worse", "higher", "lower")
MOST_ROWS = 60


@dataclass(frozen=True)
class Told:
    """`parts` have a title each, and `summary` is for where only a screen fits."""

    size: Text
    headlines: Sequence[Text]
    parts: Sequence[tuple[str, Sequence[Block]]]
    summary: Sequence[Block]


def size(kind: str, answers: str, raters: int | None, items: int | None) -> Text:
    return say(
        f"{kind}: {answers}",
        "" if raters is None else f" by {counted(raters, 'person', 'people')}",
        "" if items is None else f" on {counted(items, 'item')}",
    )


def level_of(estimate: Estimate) -> str:
    return percent(estimate.confidence_level)


def dots(
    named: Mapping[str, Estimate], write: Callable[[Estimate], Written], group: str = ""
) -> list[Dot]:
    return [
        Dot(label, each.value, each.low, each.high, write(each).value, group=group)
        for label, each in list(named.items())[:MOST_ROWS]
    ]


def compared_cells(comparison: Comparison, *, share: bool = False) -> list[Entry]:
    digits = written_change(comparison.difference, share=share)
    return [judged_cell(comparison, digits), Cell(number(p_digits(comparison.p_adjusted)))]


def pair_name(each: Difference) -> Text:
    return say(name(each.first), " minus ", name(each.second))


def in_words(first: Text, second: Text, comparison: Comparison, *, share: bool = False) -> Text:
    """`A is better than B: +0.4 (95% CI +0.1 to +0.7), p = 0.01`, without a full stop."""
    verdict = comparison.verdict
    if comparison.p_value is None or comparison.p_adjusted is None:
        reason = (comparison.difference.reason or "").removesuffix(".")
        return say(first, " and ", second, " could not be compared", reason and f". {reason}")
    claim = say(first, f" is {verdict} than ", second)
    if verdict == "equivalent":
        claim = say(first, " and ", second, " are within the margin of each other")
    elif verdict == "inconclusive":
        claim = say(first, " is not shown to differ from ", second)
    gap = written_change(comparison.difference, share=share).in_full()
    return say(claim, ": ", gap, p_words(comparison.p_value, comparison.p_adjusted))
