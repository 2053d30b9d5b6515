"""Turns of phrase that several sections share."""

from collections.abc import Iterable, Sequence

from howsure._core.wording import counted, p_text
from howsure._evaluation.record import MetricInfo, Rows, SavedEstimate, Slice, SystemInfo
from howsure._report.document import Fact
from howsure._report.lookup import Results
from howsure._report.numbers import share_text
from howsure._report.text import Text, Words, joined, name, number, say, sentence

_DIRECTIONS = {
    "higher": "higher is better",
    "lower": "lower is better",
    "zero": "closer to 0 is better",
    None: "no direction was declared",
}
ADJUSTMENTS = {"holm": "Holm's method", "bh": "the Benjamini-Hochberg method"}


def direction(metric: MetricInfo) -> str:
    return _DIRECTIONS[metric.direction]


def system_name(system: SystemInfo) -> Text:
    """A system as it is called mid-sentence."""
    return say("the naive baseline") if system.role == "naive" else name(system.name)


def slice_name(rows: Slice) -> Text:
    return joined([say(name(each.column), " = ", name(each.value)) for each in rows], " & ")


def sample(results: Results, estimate: SavedEstimate) -> Text:
    """`n = 400 in 31 groups`."""
    unit = "block" if results.evaluation.design.blocks else "group"
    groups = "" if estimate.n_groups is None else f" in {counted(estimate.n_groups, unit)}"
    return say(number(f"n = {estimate.n:,}"), groups)


def p_clause(p_adjusted: float | None, family_size: int) -> Text:
    """`, adjusted p = 0.012`. A test that stands alone has nothing to be adjusted for."""
    if p_adjusted is None:
        return ()
    return say(", adjusted " if family_size > 1 else ", ", number(p_text(p_adjusted)))


def p_words(p_value: float, p_adjusted: float) -> Text:
    """`, p = 0.012`, or `, adjusted p = 0.036` where a family changed it."""
    return p_clause(p_adjusted, 1 if p_value == p_adjusted else 2)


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


def left_out_sentences(rows: Rows) -> list[str]:
    return [
        f"{each.rows:,} of {counted(rows.read, 'row')} ({share_text(each.rows / rows.read)}) "
        f"{'was' if each.rows == 1 else 'were'} left out because {sentence(each.reason)}"
        for each in rows.left_out
    ]
