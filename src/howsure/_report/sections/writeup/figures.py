"""A target, and the figure that it is about, in words and digits."""

from dataclasses import replace

from howsure._evaluation.record.writeup import Quantity, TargetResult
from howsure._evaluation.writeup.asking import ORIGINAL
from howsure._report.lookup import Results
from howsure._report.numbers import Written, written, written_change
from howsure._report.phrases import slice_name, system_name
from howsure._report.text import Text, abridged, capitalised, joined, name, number, say

_MOST_PLACES = 9


def is_in_points(found: Quantity) -> bool:
    return found.share and found.versus is not None


def subject(results: Results, found: Quantity, *, opening: bool = False) -> Text:
    """`recall where site = north`, or `AUC minus that of p_old`."""
    title = abridged(found.title)
    is_effect = found.stress is not None and found.versus == ORIGINAL
    title = f"change in {title}" if is_effect else title
    parts = [say(capitalised(title) if opening else title)]
    if found.system != results.model.name:
        parts.append(say("of ", name(found.system)))
    if found.versus is not None and not is_effect:
        other = next(
            (each for each in results.evaluation.systems if each.name == found.versus), None
        )
        parts.append(say("minus that of ", system_name(other) if other else name(found.versus)))
    if found.slice:
        parts.append(say("where ", slice_name(found.slice)))
    if found.stress is not None:
        severity = () if found.severity is None else say(" at ", number(f"{found.severity:g}"))
        parts.append(say("under ", name(found.stress), severity))
    return joined(parts)


def digits(found: Quantity, bars: tuple[float | None, ...] = ()) -> Written:
    """With as many more places as it takes to see on which side of the `bars` each end lies."""
    estimate, scale = found.estimate, 100 if is_in_points(found) else 1
    usual = written_change(estimate, share=found.share) if found.versus else written(estimate)
    if (
        estimate.value is None
        or estimate.low is None
        or estimate.high is None
        or "e" in usual.value
    ):
        return usual
    value, *ends = (each * scale for each in (estimate.value, estimate.low, estimate.high))
    pairs = [(end, bar * scale) for end in ends for bar in bars if bar is not None]
    places = start = len(usual.value.partition(".")[2])
    while places < _MOST_PLACES and any(
        (round(end, places) - bar) * (end - bar) <= 0 < abs(end - bar) for end, bar in pairs
    ):
        places += 1
    if places == start:
        return usual
    value_text, *texts = (f"{e:{'+' * bool(found.versus)},.{places}f}" for e in (value, *ends))
    return replace(usual, value=value_text, interval=" to ".join(texts))


def result_digits(target: TargetResult) -> Written:
    return digits(target.found, (target.at_least, target.at_most))


def amount(found: Quantity, value: float, *, signed: bool = True) -> Text:
    """A bar or a tolerance, in the units that the figure is shown in."""
    sign = "+" if signed and found.versus is not None and value else ""
    size = f"{value * (100 if is_in_points(found) else 1):{sign},.10g}"
    unit = " point" if size.lstrip("+-") == "1" else " points"
    return number(size + unit * is_in_points(found))


def requirement(target: TargetResult) -> Text:
    bars = {"at least ": target.at_least, "at most ": target.at_most}
    own = [say(words, amount(target.found, bar)) for words, bar in bars.items() if bar is not None]
    return joined(own, " and ")


def demand(results: Results, target: TargetResult, link: str = ", ") -> Text:
    """`recall, at least 0.8`."""
    return say(subject(results, target.found), link, requirement(target))
