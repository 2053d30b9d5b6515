"""Turns of phrase that several sections share."""

import calendar
import re
from collections.abc import Iterable, Sequence

from howsure._core.columns.column import MISSING
from howsure._core.columns.column_names import PERHAPS_TRUTH, TRUTH
from howsure._core.document.blocks import Fact
from howsure._core.document.numbers import share_text
from howsure._core.document.text import Text, Words, joined, name, say, sentence
from howsure._core.wording import counted
from howsure._engine.page.results import Results
from howsure._engine.record.base import Slice
from howsure._engine.record.evaluation import MetricInfo, RowCounts, SystemInfo

_DIRECTIONS = {"higher": "higher is better", "lower": "lower is better", "zero": "0 is best"}
ADJUSTMENTS = {"holm": "Holm's method", "bh": "the Benjamini-Hochberg method"}
# Nobody could collect more than this many times today's rows.
_MOST_TIMES = 20
_MONTH = re.compile(r"(\d{4})-(0[1-9]|1[0-2])")
_PERIOD = re.compile(r"\d{4}(Q[1-4]|-\d\d)")


def direction(metric: MetricInfo) -> str:
    return _DIRECTIONS.get(metric.direction or "", "")


def legend(level: str, *, is_anytime: bool = False) -> Text:
    always = " that hold however often you look" * is_anytime
    return say(f"Ranges are {level} confidence intervals{always}.")


def system_name(system: SystemInfo) -> Text:
    """A system as it is called mid-sentence."""
    if _is_unnamed(system):
        return say("the model")
    return say(f"a {system_label(system)}") if system.role == "naive" else name(system.name)


def _is_unnamed(system: SystemInfo) -> bool:
    """A pattern such as p_* is no name for the model."""
    return system.role == "model" and "*" in system.name


def system_label(system: SystemInfo) -> str:
    if system.role == "naive":
        return system.title or "constant guess"
    return "the model" if _is_unnamed(system) else system.name


def positives(results: Results) -> Text:
    """`spam rows`; or `late rows`, where the column `late` holds 0 and 1."""
    return _rows_of(results, results.evaluation.settings.positive, True)


def negatives(results: Results) -> Text:
    evaluation = results.evaluation
    others = [e.name for e in evaluation.classes if e.name != evaluation.settings.positive]
    return _rows_of(results, others[0] if len(others) == 1 else None, False)


def _rows_of(results: Results, value: str | None, is_positive: bool) -> Text:
    label, positive = results.evaluation.settings.label, results.evaluation.settings.positive
    whose = say("rows whose ", name(label or "label"), " is ", name(str(value)))
    if value is not None and str(positive).lower() not in ("1", "true", "yes"):
        return say(name(value), " rows") if value[:1].isalpha() else whose
    if not (label and value) or label in TRUTH or label in PERHAPS_TRUTH or len(label) > 20:
        return say("positive rows" if is_positive else "negative rows")
    return say("" if is_positive else "non-", name(label), " rows") if label.isalpha() else whose


def period_name(value: str, among: Iterable[str]) -> str:
    """`November 2013` for 2013-11, unless all of these could be seasons such as 2011-12."""
    months = [_MONTH.fullmatch(each) for each in among if each != MISSING]
    if not all(months) or all(m and int(m[2]) == (int(m[1]) + 1) % 100 for m in months):
        return value
    return _MONTH.sub(lambda found: f"{calendar.month_name[int(found[2])]} {found[1]}", value)


def value_name(results: Results, column: str, value: str) -> str:
    if not _MONTH.fullmatch(value):
        return value
    every = (each for info in results.evaluation.slices for each in info.slice)
    return period_name(value, [each.value for each in every if each.column == column])


def slice_name(rows: Slice) -> Text:
    return joined([say(name(each.column), " = ", name(each.value)) for each in rows], " & ")


def where(results: Results, rows: Slice) -> Text:
    """`where origin is JFK`, or `in November 2013`."""

    def condition(column: str, value: str) -> Text:
        if _PERIOD.fullmatch(value):
            return say("in ", value_name(results, column, value))
        return say("where ", name(column), " is ", "missing" if value == MISSING else name(value))

    return joined([condition(each.column, each.value) for each in rows], " and ")


def slice_label(results: Results, rows: Slice) -> Text:
    """`origin = JFK`, or `November 2013`."""
    return say(where(results, rows)[1:]) if _PERIOD.fullmatch(rows[0].value) else slice_name(rows)


def relative_gap(metric: MetricInfo, one: float, other: float) -> float:
    """As a part of the room for improvement, so that gaps in different metrics can be ranked."""
    is_capped = metric.direction == "higher" and max(one, other) <= 1
    room = 1 - max(one, other) if is_capped else min(abs(one), abs(other))
    return abs(one - other) / max(room, abs(one - other) / 100, 1e-300)


def is_small(
    results: Results, metric: MetricInfo, ends: Sequence[float] | None, other: float
) -> bool:
    """Whether both ends of an interval are near the other value."""
    margin = results.evaluation.settings.margin if metric is results.primary else None
    return ends is not None and all(
        relative_gap(metric, end, other) < 0.05 if margin is None else abs(end - other) < margin
        for end in ends
    )


def more_data(needed: int | None, rows: int) -> str:
    """`about 4 times as much data`. Nothing, where no team could get it."""
    times = (needed or 0) / max(rows, 1)
    if not 0 < times <= _MOST_TIMES:
        return ""
    if times < 1.8:
        return f"about {max(round(times - 1, 1), 0.1):.0%} more data"
    return "about twice as much data" if times < 2.5 else f"about {times:.0f} times as much data"


def why(reason: str | None) -> str:
    return sentence(reason or "No reason was recorded.")


def left_to_json(shown: int, total: int, plural: str, chosen: str = "") -> Text:
    """Owns up to a cap, if it was reached."""
    if shown >= total:
        return ()
    how = f", {chosen}" if chosen else ""
    return say(f"Shown: {shown:,} of {total:,} {plural}{how}. The JSON report has them all.")


def capped(items: Sequence[Words], most: int, noun: str) -> tuple[Text, ...]:
    """The first items, and a last one that counts the rest."""
    return (*map(say, items[:most]), *rest_in_json(len(items) - most, noun))


def rest_in_json(count: int, noun: str) -> tuple[Text, ...]:
    return (say(f"The JSON report has {counted(count, f'more {noun}')}."),) if count > 0 else ()


def fact(label: str, entries: Iterable[Words]) -> tuple[Fact, ...]:
    """A fact, or none if there is nothing to say."""
    said = tuple(say(entry) for entry in entries if entry)
    return (Fact(say(label), said),) if said else ()


def methods_note(results: Results, label: str, methods: Iterable[str]) -> Text:
    titles = joined(results.method_titles(methods), "; ")
    return titles and say(f"{label}: ", titles, ".")


def left_out_sentences(rows: RowCounts) -> list[str]:
    return [
        f"Rows left out because {each.reason.removesuffix('.')}: {each.rows:,} of {rows.read:,} "
        f"({share_text(each.rows / rows.read)})."
        for each in rows.left_out
    ]
