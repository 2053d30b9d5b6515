"""The answer in a sentence or two, and the chart that shows it."""

from collections.abc import Sequence

from howsure._core.document.blocks import Figure, Status
from howsure._core.document.charts import IntervalChart, dot_of, ticks_of
from howsure._core.document.numbers import Written, interval_of
from howsure._core.document.text import Text, capital, capitalised, joined, number, say
from howsure._engine.page.comparisons import (
    STANDINGS,
    doubt,
    importance,
    is_hollow,
    standing,
)
from howsure._engine.page.phrases import direction, is_small, system_label, system_name, why
from howsure._engine.page.results import Results
from howsure._engine.record.evaluation import MetricComparison
from howsure._plans.sections import registration, targets
from howsure._plans.sections.quantities import result_digits
from howsure._report.comparisons import difference_dot
from howsure._report.performance import meaning_of
from howsure._tradeoffs.section import alone, hardest, weighed
from howsure.labels._judge._saved import JudgePart
from howsure.labels._judge.section import is_helped
from howsure.slices._sections import fairness

_MOST_SYSTEMS = 6
_READINESS = {
    "missed": Status("Not ready", "bad"),
    "undecided": Status("Undecided", "mixed"),
    "met": Status("Ready", "good"),
}


def lead(results: Results) -> MetricComparison | None:
    """With the named baseline that is hardest on the model; or the naive one, if that wins."""
    return hardest(results) or unbeaten_naive(results)


def unbeaten_naive(results: Results) -> MetricComparison | None:
    found = results.naive and results.comparison(results.primary, results.naive)
    if not found or is_hollow(results, found) or not results.primary.direction:
        return None
    return None if standing(results, found) in ("better", "untested") else found


def readiness(results: Results) -> Status:
    writeup = results.evaluation.writeup
    if writeup and results.targets:
        status = _READINESS[targets.worst_first(results.targets)[0].outcome]
        is_doubtful = status.tone == "good" and registration.warning(writeup.standing)
        return Status("Targets met", "mixed") if is_doubtful else status
    if naive := unbeaten_naive(results):
        return Status("Poor", "bad") if naive.verdict == "worse" else Status("Doubtful", "mixed")
    return Status("No target set", "plain")


def answer(results: Results, doubts: Sequence[str]) -> tuple[Text, Text]:
    """The `doubts` are about a difference between systems."""
    if not results.targets:
        return fairness.headline(results) or _by_results(results, doubts)
    headline, explanation = _by_targets(results)
    weighing = _by_results(results, doubts)[0] if alone(results) else ()
    return headline, joined([explanation, weighing])


def _by_results(results: Results, doubts: Sequence[str]) -> tuple[Text, Text]:
    compared = lead(results)
    if compared is not None and standing(results, compared) != "untested":
        return _by_comparison(results, compared, doubts)
    metric, estimate = results.primary, results.estimate(results.primary)
    subject = say(f"The {metric.title} of ", system_name(results.model))
    if estimate is None or estimate.value is None:
        return say(subject, " is undefined."), say(why(estimate.reason if estimate else None))
    digits = results.unit(metric).level(estimate)
    what = metric.title if alone(results) else "figure"
    spread = _spread(what, digits) if digits.interval else say(why(estimate.reason))
    if judge := results.of(JudgePart).judge:
        subject = say(f"By people's labels, the {metric.title} of ", system_name(results.model))
        more = f"and {judge.rows:,} of the judge's" if is_helped(results, metric) else "alone"
        spread = joined([spread, f"That rests on {judge.labelled:,} of their labels {more}."])
    return say(subject, " is ", digits.alone, _which_way(results), alone(results), "."), spread


def _by_targets(results: Results) -> tuple[Text, Text]:
    worst, tally = targets.worst_first(results.targets)[0], targets.tally(results.targets)
    word = readiness(results).word
    if worst.outcome == "met":
        headline = say(
            "Ready: it meets ", "its target." if len(results.targets) == 1 else "every target."
        )
        explanation = say(tally, ", with the whole range clear of the bar.")
        if (writeup := results.evaluation.writeup) and writeup.standing.looks > 1:
            explanation = joined([explanation, registration.looks_sentence(writeup.standing)])
        return (headline, explanation) if word == "Ready" else (say(tally, "."), ())
    digits = result_digits(results, worst)
    spread = _spread("figure", digits) if worst.outcome == "missed" and digits.interval else ()
    if worst.outcome == "undecided":
        spread = targets.to_decide(worst)
    explanation = joined([spread, say(tally, ".")])
    return say(f"{word}: ", targets.shortfall(results, worst), "."), explanation


def _by_comparison(
    results: Results, compared: MetricComparison, doubts: Sequence[str]
) -> tuple[Text, Text]:
    metric, kind = results.primary, standing(results, compared)
    unit, other = results.unit(metric), system_name(results.system(compared.baseline))
    # Both are on the same rows, of which the current process may have done only some.
    found = results.estimate(metric, results.system(compared.baseline))
    baseline = (found and found.value) or 0
    values = [baseline + (compared.difference.value or 0), baseline]
    if results.of(JudgePart).judge and (corrected := results.estimate(metric)):
        values[0] = corrected.value or 0  # A difference is corrected by itself.
    model, (own, theirs) = system_name(results.model), map(unit.value, values)
    if further := weighed(results, compared.baseline, kind):
        headline = say(
            say(capital(model), f" is {STANDINGS[kind]} ", other, f" on {metric.title} (", own),
            say(" against ", theirs, *(f", but {each}" for each in doubts[:1]), ")", further, "."),
        )
    elif kind in ("inconclusive", "unranked"):
        opening = "Too close to call" if kind == "inconclusive" else "Neither is clearly nearer 0"
        headline = say(
            say(f"{opening}: the {metric.title} of ", model, " is ", own),
            say(", and that of ", other, " is ", theirs, _which_way(results), "."),
        )
    else:
        ends = [values[1] + end for end in interval_of(compared.difference) or ()]
        slight = "slightly " * (kind != "equivalent" and is_small(results, metric, ends, values[1]))
        headline = say(
            say(
                capital(model),
                f" is {slight}{STANDINGS[kind]} ",
                other,
                f": its {metric.title} is ",
            ),
            say(own, " against ", theirs, _which_way(results)),
            say(*(f", but {each}" for each in doubts[:1]), "."),
        )
    spread = _spread(
        "difference" + f" in {metric.title}" * bool(further), unit.change(compared.difference)
    )
    return headline, joined([spread, doubt(compared, metric), importance(results, compared)])


def _which_way(results: Results) -> str:
    return f" ({direction(results.primary)})" * (results.primary.direction in ("lower", "zero"))


def _spread(what: str, digits: Written) -> Text:
    if digits.interval == "exact":
        return ()
    return say(
        f"The real {what} could be anywhere from ", number(digits.interval + digits.unit), "."
    )


def figure(results: Results) -> Figure:
    metric, unit = results.primary, results.unit(results.primary)
    meaning = say(f"{capitalised(metric.title)}: {meaning_of(results, metric)}.")
    if drawn := targets.figure(results):
        return Figure(drawn.charts, joined([drawn.caption, meaning]))
    if fairness.headline(results) and (drawn := fairness.figure(results)):
        return drawn
    shown = results.foremost_systems(_MOST_SYSTEMS)
    # Far from the others, the naive baseline would squeeze their intervals to dots.
    if results.baselines and not unbeaten_naive(results):
        shown = [each for each in shown if each.role != "naive"]
    dots = tuple(
        dot_of(system_label(system), found, unit, system.role)
        for system in shown
        if (found := results.estimate(metric, system))
    )
    title, zero = capitalised(metric.title), 0 if metric.direction == "zero" else None
    charts = [IntervalChart(title, direction(metric), dots, zero, ticks=ticks_of(unit))]
    named = [each for each in shown if each.role in ("baseline", "current")]
    if compared := results.overall_comparisons([metric], named):
        margin = compared[0].margin
        charts.append(
            IntervalChart(
                "Difference",
                "the band is your margin" * (margin is not None),
                tuple(difference_dot(results, f"from {c.baseline}", c) for c in compared),
                reference=0,
                band=None if margin is None else (-margin, margin),
                mark="no difference",
                ticks=ticks_of(unit, change=True),
            )
        )
    return Figure(tuple(charts), meaning)


_OPEN = {"inconclusive", "unranked", "untested"}


def stopping_advice(results: Results) -> Text:
    """Whether one can stop collecting rows: by the targets, or else by the named baselines."""
    if not results.is_anytime:
        return ()
    outcomes = {each.outcome for each in results.targets}
    compared = results.overall_comparisons([results.primary], results.baselines)
    if not outcomes and not compared:
        return say("You can stop as soon as that is narrow enough for you.")
    if outcomes:
        is_open = "undecided" in outcomes and "missed" not in outcomes
    else:
        is_open = any(standing(results, each) in _OPEN for each in compared)
    if not is_open:
        return say("You can stop: this is settled, however often you have looked.")
    what = "every comparison" if len(compared) > 1 and not outcomes else "this"
    return say(f"Keep going to settle {what}: add rows, and look again as often as you like.")
