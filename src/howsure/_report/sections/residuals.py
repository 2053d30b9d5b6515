"""How the errors of a regression are spread, and how they change with the prediction."""

from collections.abc import Sequence
from statistics import median

from howsure._core.wording import counted
from howsure._evaluation.record import ResidualBand, Residuals
from howsure._report.charts import Area, Axis, Line, Plot, Point
from howsure._report.document import Brief, Figure, Section, Status, Table
from howsure._report.lookup import Results
from howsure._report.numbers import interval_of, rounded, share_text, side_of, written
from howsure._report.phrases import methods_note
from howsure._report.questions import GOOD
from howsure._report.sections import failures
from howsure._report.tables import Draft, column, count_cell, estimate_cell, table
from howsure._report.text import Text, capital, joined, name, number, plain, say

_MOST_BANDS = 30
# A bias is small under this part of the range that holds four in five errors.
_SMALL = 0.05
_ERROR = "Error (prediction minus truth)"


def section(results: Results) -> Section | None:
    residuals = results.evaluation.residuals
    if residuals is None or not residuals.bands:
        return None
    bands = residuals.bands[:_MOST_BANDS]
    caption = say("Dots are mean errors. The shading holds the middle 80% of errors.")
    histogram = (
        Figure((_histogram(residuals),), say(_tails(residuals))) if residuals.shares else None
    )
    details = *filter(None, [histogram]), _table(results, bands), *failures.blocks(results)
    finding, briefs = _finding(results, bands)
    lines = tuple(filter(None, [_spread(bands), failures.turnover_sentence(results)]))
    figure = Figure((_by_prediction(bands),), caption)
    return Section("errors", "Errors", finding, lines, figure, details, briefs)


def _finding(results: Results, bands: Sequence[ResidualBand]) -> tuple[Text, tuple[Brief, ...]]:
    metric, sides = results.find_metric("bias"), [side_of(each.bias) for each in bands]
    bias = results.estimate(metric) if metric else None
    if metric is None or bias is None or not (side := side_of(bias)):
        side = sides[0] if len({*sides}) == 1 else 0
        bias = None
    if not side:
        # Of many bands, one may miss 0 by chance.
        is_uneven = sum(map(abs, sides)) > 1 + len(bands) // 5
        even = "No sign that it runs high or low overall"
        return say("Its errors depend on what it predicts" if is_uneven else even), ()
    way = "high" if side > 0 else "low"
    finding, spread = say(f"It runs {way}"), median(each.q90 - each.q10 for each in bands)
    if metric and bias and bias.value is not None:
        size = results.unit(metric).value(abs(bias.value))
        label = name(results.evaluation.settings.label or "the truth")
        finding = say("Its predictions of ", label, f" run {way}, by ", size, " on average")
        if abs(bias.value) < _SMALL * spread:
            return say(finding, ", which is little"), ()
    return finding, (Brief(GOOD, Status(f"Runs {way}", "mixed"), say(finding, "."), pinned=True),)


def _spread(bands: Sequence[ResidualBand]) -> Text:
    def between(band: ResidualBand) -> Text:
        return number(" and ".join(rounded(e, signed=True, digits=2) for e in (band.q10, band.q90)))

    lowest = say("four in five errors lie between ", between(bands[0]), ".")
    if len(bands) == 1:
        return capital(lowest)
    highest = say(" Where it predicts most, they lie between ", between(bands[-1]), ".")
    return say("Where it predicts least, ", lowest, highest)


def _tails(residuals: Residuals) -> str:
    if not residuals.below and not residuals.above:
        return ""
    return (
        f"Beyond the histogram lie {share_text(residuals.below)} of errors on the left "
        f"and {share_text(residuals.above)} on the right."
    )


def _by_prediction(bands: Sequence[ResidualBand]) -> Plot:
    x = tuple(band.mean_prediction for band in bands)
    spread = Area(x, tuple(band.q10 for band in bands), tuple(band.q90 for band in bands))
    points = tuple(
        Point(
            band.mean_prediction,
            band.bias.value,
            None,
            interval_of(band.bias),
            tip=f"Near {rounded(band.mean_prediction)}: {plain(written(band.bias).in_full())}",
        )
        for band in bands
        if band.bias.value is not None
    )
    zero = Line("no error", (x[0], x[-1]), (0, 0), "naive")
    axes = Axis("Prediction"), Axis(_ERROR)
    return Plot("Errors by prediction", "", *axes, (spread,), (zero,), points)


def _histogram(residuals: Residuals) -> Plot:
    x = tuple(edge for edge in residuals.edges for _ in range(2))[1:-1]
    heights = tuple(100 * share for share in residuals.shares for _ in range(2))
    bars = Area(x, (0,) * len(x), heights)
    lines = Line("", x, heights), Line("", (0, 0), (0, max(heights)), "naive")
    return Plot("All errors", "histogram", Axis(_ERROR), Axis("Share of rows (%)"), (bars,), lines)


def _table(results: Results, bands: Sequence[ResidualBand]) -> Table:
    columns = [
        column("Predictions", numeric=False),
        column("Rows"),
        column("Mean error"),
        *map(column, ["10th percentile", "Median", "90th percentile"]),
    ]
    lines = [
        Draft(
            [
                number(f"{rounded(band.low)} to {rounded(band.high)}"),
                count_cell(band.bias.n),
                estimate_cell(band.bias),
                *(number(rounded(each)) for each in (band.q10, band.median, band.q90)),
            ]
        )
        for band in bands
    ]
    methods = methods_note(results, "Intervals", [band.bias.method for band in bands])
    note = joined([methods, "The percentiles describe these rows, and have no intervals."])
    return table(f"Errors in {counted(len(bands), 'band')} of prediction", columns, lines, [note])
