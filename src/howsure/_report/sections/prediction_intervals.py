"""Whether a regression's prediction intervals hold the truth as often as they claim."""

from howsure._core.wording import percent
from howsure._report.charts import IntervalChart, dot_of
from howsure._report.document import Figure, Finding, Paragraph, Section
from howsure._report.lookup import Results, foremost
from howsure._report.numbers import in_percent, p_digits, written
from howsure._report.phrases import ADJUSTMENTS, left_to_json, methods_note, p_clause, slice_name
from howsure._report.tables import Draft, Entry, column, count_cell, estimate_cell, table
from howsure._report.text import Text, Words, joined, name, number, plain, say, strong
from howsure.calibration import IntervalCoverage

_MOST_SLICES = 25


def section(results: Results) -> Section | None:
    found = results.evaluation.prediction_intervals
    if found is None:
        return None
    whole = found.result
    slices = foremost(found.slices, _MOST_SLICES, lambda each: each.result.coverage.high or 1)
    parts = [(say("All rows"), whole), *((slice_name(each.slice), each.result) for each in slices)]
    dots = tuple(
        dot_of(
            plain(label),
            part.coverage,
            "flagged" if _departs(results, part) else "model",
        )
        for label, part in parts
    )
    claim = "" if whole.claimed is None else f"claimed: {percent(whole.claimed)}"
    chart = IntervalChart("Coverage", claim, dots, whole.claimed, full_width=True)
    caption = f"The share of true values inside, with {results.level} confidence intervals."
    caption += " The line is the claim, and a diamond is shown to depart from it." * bool(claim)
    columns = [column("Rows", numeric=False), *map(column, ("n", "Inside", "Below", "Above"))]
    columns += [column("Mean width"), *([column("Adjusted p")] if claim else [])]
    notes: list[Words] = [
        f"The slices' p-values are adjusted by {ADJUSTMENTS[results.evaluation.settings.adjust]}."
        * bool(claim and slices),
        methods_note(results, "Intervals", [whole.coverage.method, whole.width.method]),
        left_to_json(len(slices), len(found.slices), "slices", "those that cover least"),
    ]
    lines = [Draft([label, *_cells(part)]) for label, part in parts]
    blocks = (
        Finding(headline(results)),
        Paragraph(say("Their mean width is ", written(whole.width).in_full(), ".")),
        Figure((chart,), say(caption)),
        table(f"Prediction intervals, with {results.level} CIs", columns, lines, notes),
    )
    return Section("prediction-intervals", "Prediction intervals", blocks)


def headline(results: Results) -> Text:
    found = results.evaluation.prediction_intervals
    if found is None:
        return ()
    whole, (low, high) = found.result, found.columns
    held = say(
        say("The intervals from ", name(low), " to ", name(high), " hold "),
        say(in_percent(whole.coverage), " of the true values."),
    )
    if whole.claimed is None or whole.p_value is None:
        return held
    standing = say("not shown to differ from")
    if _departs(results, whole):
        is_less = (whole.coverage.value or 0) < whole.claimed
        standing = say(strong("less" if is_less else "more"), " than")
    claim = f" the {percent(whole.claimed)} that they claim"
    return joined([held, say("That is ", standing, claim, p_clause(whole.p_value, 1), ".")])


def _departs(results: Results, part: IntervalCoverage) -> bool:
    return part.p_adjusted is not None and part.p_adjusted <= results.alpha


def _cells(part: IntervalCoverage) -> list[Entry]:
    estimates = (part.coverage, part.below, part.above, part.width)
    tested = [] if part.claimed is None else [number(p_digits(part.p_adjusted))]
    return [count_cell(part.coverage.n), *map(estimate_cell, estimates), *tested]
