"""The saved data behind the curves, the confusion matrix and the residuals."""

from typing import Literal

from howsure._evaluation.record.base import Record, SavedEstimate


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
