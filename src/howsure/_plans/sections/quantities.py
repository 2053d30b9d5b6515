"""A target, and the figure that it is about, in words and digits."""

from dataclasses import replace

from howsure._core.document.numbers import PERCENT, Unit, Written, interval_of
from howsure._core.document.text import Text, abridged, capitalised, joined, name, say
from howsure._engine.page.phrases import system_name, where
from howsure._engine.page.results import Results
from howsure._engine.record.writeup import ORIGINAL, Quantity, TargetResult
from howsure._tasks.classification.parity import FIGURES
from howsure.slices._sections.fairness import RATIO
from howsure.stress._sections.perturbations import under_test

_MOST_PLACES = 9


def unit_of(found: Quantity, results: Results | None = None) -> Unit:
    """A calibration error is a difference of two shares."""
    if found.relative:
        return replace(PERCENT, is_relative=True)
    metric = results and results.find_metric(found.metric)
    if results and metric:
        return results.unit(metric)
    if found.metric in FIGURES:
        return PERCENT if found.share else RATIO
    return PERCENT if found.metric == "ece" else Unit(found.share)


def is_change(found: Quantity) -> bool:
    is_gap = found.metric == "ece" or (found.metric in FIGURES and found.share)
    return found.versus is not None or is_gap


def subject(results: Results, found: Quantity, *, opening: bool = False) -> Text:
    """`recall where site is north`, or `AUC against p_old`."""
    title = abridged(found.title)
    is_effect = found.stress is not None and found.versus == ORIGINAL
    title = f"change in {title}" if found.versus else title
    parts = [say(capitalised(title) if opening else title)]
    if found.system != results.model.name:
        parts.append(say("of ", name(found.system)))
    if found.versus is not None and not is_effect:
        other = next(
            (each for each in results.evaluation.systems if each.name == found.versus), None
        )
        parts.append(say("against ", system_name(other) if other else name(found.versus)))
    if found.slice:
        parts.append(where(results, found.slice))
    if found.across is not None:
        parts.append(say("(the worst slice)") if found.slice else say("by ", name(found.across)))
    if found.stress is not None:
        parts.append(under_test(found.stress, found.severity))
    return joined(parts)


def digits(
    found: Quantity, results: Results | None = None, bars: tuple[float | None, ...] = ()
) -> Written:
    """With as many more places as it takes to see on which side of the `bars` each end lies."""
    estimate, unit = found.estimate, unit_of(found, results)
    pairs = [(end, bar) for end in interval_of(estimate) or () for bar in bars if bar is not None]
    places = (
        unit.places if unit.places is not None else Unit.of([estimate], share=False).places or 0
    )
    while places < _MOST_PLACES and any(
        (round(end, places) - bar) * (end - bar) <= 0 < abs(end - bar) for end, bar in pairs
    ):
        places += 1
    unit = replace(unit, places=places)
    if is_change(found):
        return unit.change(estimate, signed=found.versus is not None)
    return unit.level(estimate)


def result_digits(results: Results, target: TargetResult) -> Written:
    return digits(target.found, results, (target.at_least, target.at_most))


def amount(found: Quantity, value: float, *, signed: bool = True) -> Text:
    """A bar or a tolerance, in the units that the figure is shown in."""
    is_signed = signed and found.versus is not None
    return unit_of(found).bar(value, change=is_change(found), signed=is_signed)


def requirement(target: TargetResult) -> Text:
    bars = {"at least ": target.at_least, "at most ": target.at_most}
    own = [say(words, amount(target.found, bar)) for words, bar in bars.items() if bar is not None]
    return joined(own, " and ")


def demand(results: Results, target: TargetResult, link: str = ", ") -> Text:
    """`recall, at least 0.8`."""
    return say(subject(results, target.found), link, requirement(target))
