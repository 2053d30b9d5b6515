"""Whether the probabilities can be taken at their word."""

from collections.abc import Callable, Sequence

from howsure._core.wording import counted
from howsure._evaluation.record import SystemCalibration
from howsure._report.charts import Area, Axis, Line, Plot, Point
from howsure._report.document import Block, Cell, Figure, Finding, Paragraph, Section, Table
from howsure._report.lookup import Results
from howsure._report.numbers import (
    interval_of,
    p_digits,
    rounded,
    share_text,
    written,
    written_points,
    written_signed,
)
from howsure._report.phrases import left_to_json, methods_note, p_words
from howsure._report.sections import calibration_parts, recalibration
from howsure._report.tables import Draft, Entry, column, count_cell, estimate_cell, table
from howsure._report.text import Text, joined, name, number, say, strong
from howsure.calibration import Calibration

_MOST_SYSTEMS = 4
_MOST_BINS = 30
_UNIT = (0.0, 1.0)


def section(results: Results) -> Section | None:
    every = results.evaluation.calibration
    if not every:
        return None
    first, shown = every[0], every[:_MOST_SYSTEMS]
    blocks: list[Block] = [
        Finding(_finding(first)),
        Paragraph(_direction(results, first.result)),
        _figure(results, first),
        *(block for each in shown for block in calibration_parts.buckets(results, each)),
        _summary(results, shown),
        *([] if first.result.buckets else [_bins(results, first)]),
        *calibration_parts.by_class(results, first),
        *calibration_parts.by_slice(results, first),
        *recalibration.blocks(results),
    ]
    return Section("calibration", "Calibration", tuple(blocks))


def headline(results: Results) -> Text:
    found = [c for c in results.evaluation.calibration if c.system == results.model.name]
    if not found:
        return ()
    flagged = sum(each.result.miscalibrated for each in found[0].slices)
    where = f"It is miscalibrated on {counted(flagged, 'slice')}."
    return joined(
        [_finding(found[0]), where if flagged and not found[0].result.miscalibrated else ""]
    )


def _what(result: Calibration) -> Text:
    if result.label is None:
        return say("confidence in its own answer (top label)")
    return say("probability of class ", name(result.label))


def _finding(found: SystemCalibration) -> Text:
    result = found.result
    standing = strong("miscalibrated") if result.miscalibrated else "not shown to be miscalibrated"
    return say(
        say(name(found.system), " is ", standing, p_words(result.p_value, result.p_adjusted)),
        say(". Its ", _what(result), " is off by ", written(result.debiased).in_full()),
        say(" on average: the ECE is ", number(f"{result.ece:.3f}"), ", and noise alone gives "),
        say(number(f"{result.noise_floor:.3f}"), "."),
    )


def _direction(results: Results, result: Calibration) -> Text:
    event = "right" if result.label is None else "positive"
    observed = result.predicted + (result.excess.value or 0)
    totals = [share_text(result.predicted), share_text(observed)]
    if not results.evaluation.design.weight:
        counts = (
            f"{result.predicted_total:,.{int(result.n < 100)}f}",
            f"{result.observed_total:,.0f}",
        )
        totals = [f"{count} ({share})" for count, share in zip(counts, totals, strict=True)]
    total = say(
        f"It expects {totals[0]} of the rows to be {event}, and {totals[1]} are: ",
        say(written_points(result.excess).in_full(), "."),
    )
    slope = result.slope
    if slope.low is None or slope.high is None:
        return total
    reading = "which is not shown to differ from 1."
    if slope.high < 0:
        reading = "so its probabilities point the wrong way."
    elif slope.high < 1 or slope.low > 1:
        reading = "so its probabilities are too " + ("extreme." if slope.high < 1 else "timid.")
    return say(total, " The calibration slope is ", written(slope).in_full(), f", {reading}")


def _figure(results: Results, found: SystemCalibration) -> Figure:
    result, curve = found.result, found.result.isotonic
    across = Axis("Confidence" if result.label is None else "Predicted probability", _UNIT)
    points = tuple(
        Point(each.mean_score, each.observed.value, y_interval=interval_of(each.observed))
        for each in result.bins[: _MOST_BINS * 3]
        if each.observed.value is not None
    )
    reliability = Plot(
        "Reliability",
        "on the diagonal is best",
        across,
        Axis("Share right" if result.label is None else "Share positive", _UNIT),
        (Area(curve.scores, curve.low, curve.high),),
        (
            Line("isotonic fit", curve.scores, curve.fitted),
            Line("calibrated", _UNIT, _UNIT, "naive"),
        ),
        points,
    )
    count = len(result.histogram)
    x = tuple((place + side) / count for place in range(count) for side in (0, 1))
    heights = tuple(100 * share for share in result.histogram for _ in range(2))
    bars, outline = Area(x, (0,) * len(x), heights), Line("", x, heights)
    histogram = Plot("Scores", "histogram", across, Axis("Share of rows (%)"), (bars,), (outline,))
    caption = say(
        name(found.system),
        f": dots are bins, with {results.level} confidence intervals. The line is the isotonic "
        "(CORP) fit, which needs no bins. At each score, a calibrated system's line would lie in "
        f"the shading {results.level} of the time.",
    )
    return Figure((reliability, histogram), caption)


def _plain(value: float) -> Text:
    return number(f"{value:.4f}")


def _summary(results: Results, shown: Sequence[SystemCalibration]) -> Table:
    figures: list[tuple[str, str, str, Callable[[Calibration], Entry]]] = [
        ("Binned error", "Rows", "", lambda r: count_cell(r.n)),
        ("Binned error", "ECE", "as computed", lambda r: _plain(r.ece)),
        ("Binned error", "Noise floor", "if calibrated", lambda r: _plain(r.noise_floor)),
        ("Binned error", "Debiased ECE", "0 is best", lambda r: estimate_cell(r.debiased)),
        ("Binned error", "p", "", lambda r: number(p_digits(r.p_adjusted))),
        ("Level and spread", "Intercept", "above 0: it predicts too few", _intercept),
        ("Level and spread", "Slope", "under 1: too extreme", lambda r: estimate_cell(r.slope)),
        ("Level and spread", "Observed minus predicted", "in points", _excess),
        ("Brier score", "Total", "", lambda r: estimate_cell(r.brier)),
        ("Brier score", "Miscalibration", "adds to it", lambda r: _plain(r.miscalibration)),
        ("Brier score", "Its noise floor", "", lambda r: _plain(r.miscalibration_floor)),
        ("Brier score", "Discrimination", "takes from it", lambda r: _plain(r.discrimination)),
        ("Brier score", "Uncertainty", "a constant's score", _part("uncertainty")),
        ("Brier score", "Debiased miscalibration", "", _part("miscalibration")),
        ("Brier score", "Debiased discrimination", "", _part("discrimination")),
    ]
    lines = [
        Draft([Cell(say(title), say(detail)), *(cell(each.result) for each in shown)], say(group))
        for group, title, detail, cell in figures
    ]
    columns = [column("Figure", numeric=False)]
    columns += [column(name(each.system), _event(each.result)) for each in shown]
    first, every = shown[0].result, results.evaluation.calibration
    kind = "width" if first.strategy == "uniform" else "mass"
    notes = [
        say(f"ECE is the mean gap between score and outcome, over bins of equal {kind}."),
        say("The p-values after the first are adjusted together." * (len(every) > 2)),
        say(
            "A top-label Brier score is that of the confidence against being right."
            * any(each.result.label is None for each in shown)
        ),
        methods_note(results, "Intervals", [first.debiased.method, first.slope.method]),
        left_to_json(len(shown), len(every), "systems"),
    ]
    return table(f"Calibration, with {results.level} confidence intervals", columns, lines, notes)


def _event(result: Calibration) -> Text:
    return say("top label") if result.label is None else say("class ", name(result.label))


def _intercept(result: Calibration) -> Entry:
    return estimate_cell(result.intercept, written_signed(result.intercept))


def _excess(result: Calibration) -> Entry:
    return estimate_cell(result.excess, written_points(result.excess))


def _part(field: str) -> Callable[[Calibration], Entry]:
    return lambda result: estimate_cell(getattr(result.decomposition, field))


def _bins(results: Results, found: SystemCalibration) -> Table:
    bins = found.result.bins
    lines = [
        Draft(
            [
                number(f"{each.low:.4g} to {each.high:.4g}"),
                count_cell(each.observed.n),
                number(rounded(each.mean_score)),
                estimate_cell(each.observed),
            ]
        )
        for each in bins[:_MOST_BINS]
    ]
    columns = [column("Scores", numeric=False), column("n"), column("Mean score")]
    columns.append(column("Observed", f"{results.level} CI"))
    notes = [
        methods_note(results, "Intervals", [each.observed.method for each in bins]),
        left_to_json(_MOST_BINS, len(bins), "bins"),
    ]
    return table(say("The bins of ", name(found.system)), columns, lines, notes)
