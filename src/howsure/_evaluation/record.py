"""The evaluation as it is saved: all that a report shows, and none of the rows."""

from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel, ConfigDict

from howsure._core.results import Direction, Note, Verdict

Task = Literal["binary", "multiclass", "regression", "scores"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Condition(Record):
    """Rows whose `column` has this value, or falls in the band or period that it names."""

    column: str
    value: str


# No conditions: all the rows.
Slice = tuple[Condition, ...]


class SavedEstimate(Record):
    """The fields of `howsure.Estimate`."""

    value: float | None
    low: float | None
    high: float | None
    confidence_level: float
    n: int
    method: str
    reason: str | None = None
    warnings: tuple[Note, ...] = ()
    n_groups: int | None = None
    effective_n: float | None = None


class MetricEstimate(SavedEstimate):
    """One metric of one system, on all rows or on a slice."""

    system: str
    metric: str
    slice: Slice = ()


class MetricComparison(Record):
    """The fields of `howsure.Comparison`, and the family of tests that it was adjusted in."""

    system: str
    baseline: str
    metric: str
    slice: Slice = ()
    difference: SavedEstimate
    p_value: float | None
    p_adjusted: float | None
    verdict: Verdict
    margin: float | None = None
    exceeds_margin: bool | None = None
    disagreements: int | None = None
    rows_needed: int | None = None
    rows_needed_for: Literal["difference", "equivalence"] | None = None
    family: str
    family_size: int


class SliceTest(Record):
    """Whether the model does worse on a slice than on the rest of the rows.

    Where the metric has no known direction, the test has two sides and the verdict is "higher"
    or "lower". `low` and `high` are the slice's interval, widened to hold for all the slices of
    its family at once: the one to quote for a slice that was picked because it looks worst.
    """

    system: str
    metric: str
    slice: Slice
    rest: SavedEstimate
    low: float | None
    high: float | None
    p_value: float | None
    p_adjusted: float | None
    verdict: Literal["weaker", "higher", "lower", "inconclusive", "untested"]
    method: str
    reason: str | None = None
    family_size: int


class SliceInfo(Record):
    slice: Slice
    rows: int
    critical: bool = False


class MetricInfo(Record):
    """`title` fits mid-sentence. A `share` is a fraction of rows, whose changes are in points."""

    name: str
    title: str
    description: str
    direction: Direction | None
    share: bool = False
    uses_decisions: bool = False


class SystemInfo(Record):
    """`unanswered` counts the rows without a prediction that were counted as wrong."""

    name: str
    role: Literal["model", "baseline", "naive"]
    description: str
    columns: tuple[str, ...] = ()
    threshold: float | None = None
    unanswered: int = 0


class LeftOut(Record):
    """`reason` completes "N rows were left out because ..."."""

    rows: int
    reason: str


class Rows(Record):
    read: int
    used: int
    left_out: tuple[LeftOut, ...] = ()


class ClassInfo(Record):
    """A class of the labels. Here and in every chart, a share allows for sampling weights."""

    name: str
    rows: int
    share: float


class DesignInfo(Record):
    """The columns that say how the rows were sampled, and what was made of them.

    The effective counts are Kish's: what unequal weights or sizes leave of the plain count.
    """

    group: str | None = None
    groups: int | None = None
    effective_groups: float | None = None
    time: str | None = None
    blocks: int | None = None
    stratum: str | None = None
    strata: int | None = None
    weight: str | None = None
    effective_rows: float | None = None


class OperatingPoint(Record):
    """Where the system's threshold puts it on a curve."""

    x: SavedEstimate
    y: SavedEstimate


class Curve(Record):
    """At most 200 points of a curve.

    "roc" has the false positive rate as x and recall as y; "precision-recall" has recall as x.
    """

    system: str
    kind: Literal["roc", "precision-recall"]
    x: tuple[float, ...]
    y: tuple[float, ...]
    operating_point: OperatingPoint | None = None


class ConfusionCell(Record):
    """`share` is of the rows with this true class. `predicted` is null if it was no class."""

    truth: str
    predicted: str | None
    rows: int
    share: float


class ClassScores(Record):
    name: str
    recall: SavedEstimate
    precision: SavedEstimate


class Confusion(Record):
    """The model's occupied cells, the fullest first, and its scores on each class.

    Past 2,000 cells the rest are only counted, in `cells_omitted`.
    """

    system: str
    cells: tuple[ConfusionCell, ...]
    cells_omitted: int = 0
    classes: tuple[ClassScores, ...]


class ResidualBand(Record):
    """Errors (prediction minus truth) of the rows whose predictions lie in one band."""

    low: float
    high: float
    mean_prediction: float
    bias: SavedEstimate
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


class MethodInfo(Record):
    """A method that some estimate or test names."""

    name: str
    title: str
    description: str
    reference: str


class Gap(Record):
    """Evidence that this evaluation lacks, and how to get it."""

    topic: str
    reason: str
    remedy: str


class Source(Record):
    """A table that was read. `sha256` is of the file's bytes; a data frame has none."""

    name: str
    format: str
    rows: int
    sha256: str | None = None


class Settings(Record):
    """`margin` is in the units of the primary metric, and applies to that metric alone."""

    label: str | None = None
    id: str | None = None
    positive: str | None = None
    confidence_level: float
    margin: float | None = None
    adjust: Literal["holm", "bh"]
    method: str
    missing: Literal["refuse", "wrong", "drop"]
    n_resamples: int
    seed: int


class Provenance(Record):
    """`versions` has howsure's and those of the libraries that its numbers depend on."""

    sources: tuple[Source, ...]
    command: str | None = None
    versions: dict[str, str]


class Evaluation(Record):
    """A howsure report.

    The first metric is the primary one. The first system is the model; its baselines follow, and
    last the naive baseline, which ready-made scores do not have. `notes` say what was inferred
    from the input; `warnings` are about the input as a whole.
    """

    format: Literal[1] = 1
    title: str
    about: str | None = None
    task: Task
    rows: Rows
    classes: tuple[ClassInfo, ...] = ()
    design: DesignInfo
    settings: Settings
    systems: tuple[SystemInfo, ...]
    metrics: tuple[MetricInfo, ...]
    slices: tuple[SliceInfo, ...] = ()
    estimates: tuple[MetricEstimate, ...]
    comparisons: tuple[MetricComparison, ...] = ()
    slice_tests: tuple[SliceTest, ...] = ()
    curves: tuple[Curve, ...] = ()
    confusion: Confusion | None = None
    residuals: Residuals | None = None
    not_assessed: tuple[Gap, ...] = ()
    notes: tuple[Note, ...] = ()
    warnings: tuple[Note, ...] = ()
    methods: tuple[MethodInfo, ...] = ()
    provenance: Provenance

    def methods_named(self) -> Iterator[str]:
        yield from (each.method for each in self.estimates)
        yield from (each.difference.method for each in self.comparisons)
        for test in self.slice_tests:
            yield from (test.method, test.rest.method)
        for point in filter(None, (curve.operating_point for curve in self.curves)):
            yield from (point.x.method, point.y.method)
        for scores in self.confusion.classes if self.confusion else ():
            yield from (scores.recall.method, scores.precision.method)
        yield from (band.bias.method for band in (self.residuals.bands if self.residuals else ()))
