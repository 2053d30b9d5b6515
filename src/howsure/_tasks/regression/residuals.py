"""What a report saves of this."""

from collections.abc import Iterator, Sequence
from statistics import median

import numpy as np

from howsure._core.arrays import quantiles, rows_by_code
from howsure._core.data.predictions import Predictions
from howsure._core.data.slices import banded
from howsure._core.document.blocks import Block, Brief, Figure, Section, Status, Table
from howsure._core.document.charts import Area, Axis, Line, Plot, Point
from howsure._core.document.numbers import interval_of, rounded, share_text, side_of, written
from howsure._core.document.tables import Draft, column, count_cell, estimate_cell, table
from howsure._core.document.text import Text, capital, joined, name, number, plain, say
from howsure._core.inference.estimates import Inference, infer
from howsure._core.measures.means import UNBOUNDED, Mean
from howsure._core.results import Estimate
from howsure._core.wording import counted
from howsure._engine.analysis import Analysis, Context, left_out
from howsure._engine.page.phrases import methods_note
from howsure._engine.page.questions import GOOD
from howsure._engine.page.results import Results
from howsure._engine.record.base import Record
from howsure._engine.record.evaluation import NotChecked
from howsure._engine.rows import Rows


class ResidualBand(Record):
    """Errors (prediction minus truth) of the rows whose predictions lie in one band."""

    low: float
    high: float
    mean_prediction: float
    bias: Estimate
    q10: float
    median: float
    q90: float


class Residuals(Record):
    """The model's errors by band of prediction, and their histogram.

    `below` and `above` are the shares of errors that lie outside the histogram's `edges`.
    """

    system: str
    bands: tuple[ResidualBand, ...]
    edges: tuple[float, ...]
    shares: tuple[float, ...]
    below: float
    above: float


RESIDUAL_BANDS = 10

HISTOGRAM_BINS = 40


class ResidualsPart(Record):
    residuals: Residuals | None = None


def residuals_of(predictions: Predictions, inference: Inference) -> Residuals | None:
    truth, design, model = predictions.truth, predictions.design, predictions.systems[0]
    if not truth.task.is_quantity:
        return None
    predicted = model.need_values()
    errors, bands = predicted - truth.values, []
    # Bands move as rows arrive, so no interval of theirs holds over looks.
    count = 1 if inference.is_anytime else max(min(RESIDUAL_BANDS, design.n // 20), 1)
    for rows in rows_by_code(banded(predicted, count), 0):
        part = design.take(rows)
        q10, median, q90 = quantiles(errors[rows], [0.1, 0.5, 0.9], part.weights)
        band = ResidualBand(
            low=predicted[rows].min(),
            high=predicted[rows].max(),
            mean_prediction=part.total(predicted[rows]) / part.total(),
            bias=infer([Mean(part, errors[rows], bounds=UNBOUNDED)], inference).estimate,
            q10=q10,
            median=median,
            q90=q90,
        )
        bands.append(band)
    # One wild error would squeeze all the others into a single bar.
    low, high = quantiles(errors, [0.005, 0.995], design.weights)
    if high - low <= 1e-9 * max(abs(low), 1e-290):
        low, high = low - (abs(low) or 1), high + (abs(low) or 1)
    bins = int(np.clip(np.sqrt(design.n), 5, HISTOGRAM_BINS))
    mass, edges = np.histogram(errors, bins, (low, high), weights=design.weights)
    return Residuals(
        system=model.name,
        bands=tuple(bands),
        edges=tuple(edges.tolist()),
        shares=tuple((mass / design.total()).tolist()),
        below=design.total(errors < low) / design.total(),
        above=design.total(errors > high) / design.total(),
    )


_MOST_BANDS = 30
# A bias is small under this part of the range that holds four in five errors.
_SMALL = 0.05
_ERROR = "Error (prediction minus truth)"


def section(results: Results) -> Section | None:
    residuals = results.of(ResidualsPart).residuals
    if residuals is None or not residuals.bands:
        return None
    bands = residuals.bands[:_MOST_BANDS]
    caption = say("Dots are mean errors. The shading holds the middle 80% of errors.")
    histogram = (
        Figure((_histogram(residuals),), say(_tails(residuals))) if residuals.shares else None
    )
    details: tuple[Block, ...] = *filter(None, [histogram]), _table(results, bands)
    finding, briefs = _finding(results, bands)
    lines = (_spread(bands),)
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


def _run(context: Context) -> ResidualsPart:
    return ResidualsPart(residuals=residuals_of(context.inputs.predictions, context.for_metrics))


def _not_on_cluster(rows: Rows) -> Iterator[NotChecked]:
    if rows.inputs.predictions.task.is_quantity:
        reason = "A cluster run does not chart the errors against the predictions."
        yield left_out("Residuals", reason)


ANALYSIS = Analysis(
    run=_run,
    not_on_cluster=_not_on_cluster,
    saved=ResidualsPart,
    part="errors",
    sections=[section],
    holds_anytime=True,
)
