"""How the errors of a regression are spread, and how they change with the prediction."""

from collections.abc import Sequence

from howsure._core.wording import counted
from howsure._evaluation.record import ResidualBand, Residuals
from howsure._report.charts import Area, Axis, Line, Plot, Point
from howsure._report.document import Figure, Finding, Section, Table
from howsure._report.lookup import Results
from howsure._report.numbers import interval_of, rounded, share_text
from howsure._report.phrases import methods_note
from howsure._report.tables import Draft, column, count_cell, estimate_cell, table
from howsure._report.text import Text, joined, name, number, say

_MOST_BANDS = 30
_ERROR = "Error (prediction minus truth)"


def section(results: Results) -> Section | None:
    residuals = results.evaluation.residuals
    if residuals is None or not residuals.bands:
        return None
    bands = residuals.bands[:_MOST_BANDS]
    charts = [_by_prediction(bands), *([_histogram(residuals)] if residuals.shares else [])]
    caption = (
        f"Dots are mean errors with {results.level} confidence intervals; "
        "the shading holds the middle 80% of errors."
    )
    blocks = (
        Finding(_finding(residuals.system, bands)),
        Figure(tuple(charts), joined([caption, _tails(residuals)])),
        _table(results, bands),
    )
    return Section("errors", "Errors", blocks)


def _finding(system: str, bands: Sequence[ResidualBand]) -> Text:
    def spread(band: ResidualBand) -> Text:
        return number(f"{rounded(band.q10)} and {rounded(band.q90)}")

    opening = say("Four in five errors of ", name(system), " lie between ", spread(bands[0]))
    if len(bands) == 1:
        return say(opening, ".")
    return say(
        say(opening, " for its lowest predictions, and between ", spread(bands[-1])),
        " for its highest. An error above 0 is a prediction that was too high.",
    )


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
        Point(band.mean_prediction, band.bias.value, y_interval=interval_of(band.bias))
        for band in bands
        if band.bias.value is not None
    )
    zero = Line("", (x[0], x[-1]), (0, 0), "naive")
    axes = Axis("Prediction"), Axis(_ERROR)
    return Plot("Errors by prediction", "closer to 0 is better", *axes, (spread,), (zero,), points)


def _histogram(residuals: Residuals) -> Plot:
    x = tuple(edge for edge in residuals.edges for _ in range(2))[1:-1]
    heights = tuple(100 * share for share in residuals.shares for _ in range(2))
    bars = Area(x, (0,) * len(x), heights)
    lines = Line("", x, heights), Line("", (0, 0), (0, max(heights)), "naive")
    return Plot("All errors", "histogram", Axis(_ERROR), Axis("Share of rows (%)"), (bars,), lines)


def _table(results: Results, bands: Sequence[ResidualBand]) -> Table:
    columns = [
        column("Predictions", numeric=False),
        column("n"),
        column("Mean error", f"{results.level} CI"),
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
