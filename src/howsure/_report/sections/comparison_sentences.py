"""A comparison in words: the answer, the evidence, and what would settle it."""

from collections.abc import Sequence

from howsure._core.wording import counted, p_text
from howsure._evaluation.record import MetricComparison, MetricInfo
from howsure._report.lookup import Results
from howsure._report.numbers import margin_text, written_difference
from howsure._report.phrases import p_clause, system_name, why
from howsure._report.text import Text, joined, name, say, series, strong

# How the model stands to a baseline, and the word that leads to the baseline's name.
STANDINGS = {
    "worse": ("worse", "than"),
    "better": ("better", "than"),
    "higher": ("higher", "than"),
    "lower": ("lower", "than"),
    "equivalent": ("equivalent", "to"),
    "inconclusive": ("not shown to differ", "from"),
    "unranked": ("not shown to be closer to 0", "than"),
    "untested": ("not comparable", "with"),
}
HOLLOW = "That says little: a fixed answer gets its score on this metric by construction."


def standing(results: Results, comparison: MetricComparison) -> str:
    """The verdict, with the kinds of "inconclusive" told apart."""
    if comparison.verdict != "inconclusive":
        return comparison.verdict
    if comparison.difference.low is None:
        return "untested"
    return "unranked" if results.metric(comparison.metric).direction == "zero" else "inconclusive"


def standing_words(results: Results, comparison: MetricComparison) -> str:
    return STANDINGS[standing(results, comparison)][0]


def standings(results: Results, comparisons: Sequence[MetricComparison]) -> Text:
    """`worse than a, and better than b and c`, for comparisons on one metric."""
    clauses = []
    for kind, (words, link) in STANDINGS.items():
        baselines = [
            system_name(results.system(each.baseline))
            for each in comparisons
            if standing(results, each) == kind
        ]
        if baselines:
            last = "or" if words.startswith("not") else "and"
            clauses.append(say(strong(words), f" {link} ", series(baselines, most=3, last=last)))
    return joined([joined(clauses[:-1], ", "), *clauses[-1:]], ", and ")


def comparison_sentences(results: Results, comparisons: Sequence[MetricComparison]) -> list[Text]:
    """A short paragraph for each comparison, and one for the margin if there is none."""
    paragraphs = [_paragraph(results, each) for each in comparisons]
    if any(each.margin is None and each.verdict != "inconclusive" for each in comparisons):
        paragraphs.append(say("No margin was set to say how large a difference would matter."))
    return paragraphs


def is_hollow(results: Results, comparison: MetricComparison) -> bool:
    """Whether the naive baseline's score is an artefact, like a recall of 1 for "always yes"."""
    metric, baseline = results.metric(comparison.metric), results.system(comparison.baseline)
    own = results.estimate(metric, baseline, comparison.slice)
    if baseline.role != "naive" or own is None:
        return False
    return metric.direction == "zero" or (metric.share and own.value in (0, 1))


def _paragraph(results: Results, comparison: MetricComparison) -> Text:
    metric, difference = results.metric(comparison.metric), comparison.difference
    answer = say(
        name(comparison.system), " is ", standings(results, [comparison]), f" on {metric.title}"
    )
    if difference.value is None:
        return say(answer, ". ", why(difference.reason))
    size = written_difference(difference, metric).in_full()
    return joined(
        [
            say(answer, ": ", size, p_clause(comparison.p_adjusted, comparison.family_size), "."),
            why(difference.reason) if difference.low is None else "",
            _doubt(comparison, metric),
            _importance(comparison, metric),
            HOLLOW if is_hollow(results, comparison) else _disagreements(comparison, results),
            _rows_needed(comparison),
        ]
    )


def is_unconfirmed(comparison: MetricComparison) -> bool:
    """Whether the interval alone would suggest a verdict that the comparison did not get."""
    return comparison.verdict == "inconclusive" and _excludes_zero(comparison)


def _excludes_zero(comparison: MetricComparison) -> bool:
    low, high = comparison.difference.low, comparison.difference.high
    return low is not None and high is not None and (low > 0 or high < 0)


def _doubt(comparison: MetricComparison, metric: MetricInfo) -> str:
    if not is_unconfirmed(comparison):
        return ""
    alpha = 1 - comparison.difference.confidence_level
    raw, adjusted = comparison.p_value, comparison.p_adjusted
    if metric.direction == "zero" and adjusted is not None and adjusted <= alpha:
        return "The two differ, but that does not show which lies closer to 0."
    if raw is not None and raw <= alpha and comparison.family_size > 1:
        return (
            f"The interval excludes 0, but it takes no account of making {comparison.family_size} "
            f"comparisons; allowing for them, this could be chance (unadjusted {p_text(raw)})."
        )
    return "The interval excludes 0, but the test does not confirm it."


def _is_no_worse(comparison: MetricComparison, metric: MetricInfo, margin: float) -> bool:
    low, high = comparison.difference.low, comparison.difference.high
    if low is None or high is None:
        return False
    if metric.direction == "higher":
        return -margin < low < margin < high
    return metric.direction == "lower" and low < -margin < high < margin


def _importance(comparison: MetricComparison, metric: MetricInfo) -> Text:
    verdict = comparison.verdict
    change = {"better": "gain", "worse": "loss"}.get(verdict, "difference")
    if comparison.margin is None:
        return ()
    margin = say("the margin of ", margin_text(comparison.margin, metric))
    if verdict == "equivalent":
        lead = "The interval excludes 0, but all of it" if _excludes_zero(comparison) else ""
        return say(lead or "The whole interval", " lies within ", margin, ".")
    low, high, size = comparison.difference.low, comparison.difference.high, comparison.margin
    if low is not None and high is not None:
        allowing = f", but allowing for {comparison.family_size} comparisons that could be chance."
        if -size <= low and high <= size:
            return say("The interval lies within ", margin, allowing)
        if verdict != "inconclusive" and max(low, -high) > size and not comparison.exceeds_margin:
            return say("The interval lies beyond ", margin, allowing)
    if verdict == "inconclusive" and _is_no_worse(comparison, metric, comparison.margin):
        return say("The interval rules out a loss beyond ", margin, ", but not such a gain.")
    if verdict == "inconclusive":
        return say("Nor is the difference shown to lie within ", margin, ".")
    shown = "is shown" if comparison.exceeds_margin else "is not shown"
    return say(f"The {change} {shown} to exceed ", margin, ".")


def _disagreements(comparison: MetricComparison, results: Results) -> str:
    if comparison.disagreements is None:
        return ""
    rows = counted(comparison.disagreements, "row")
    if results.evaluation.task == "multiclass":  # Two wrong answers may still differ.
        return f"Just one of them is right on {rows}."
    if comparison.disagreements == 0:
        return "They agree on every row that counts here."
    return f"They disagree on {rows}."


def _rows_needed(comparison: MetricComparison) -> str:
    if comparison.verdict != "inconclusive" or comparison.rows_needed is None:
        return ""
    aim = "detect a difference of this size"
    if comparison.rows_needed_for == "equivalence":
        aim = "show that the difference is within the margin"
    return f"About {comparison.rows_needed:,} rows would {aim} 80% of the time."
