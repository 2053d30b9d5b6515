"""What a report saves of this."""

from typing import Literal

from howsure._core.results import Estimate
from howsure._engine.record.base import Record


class ThresholdChoice(Record):
    """The thresholds of `systems` were chosen for `aim` on `rows` validation rows.

    Where that is a required `metric`, `reached` is the model's on the test rows.
    """

    aim: str
    rows: int
    systems: tuple[str, ...]
    metric: Literal["recall", "precision"] | None = None
    required: float | None = None
    reached: Estimate | None = None


class OperatingPoint(Record):
    """Where the system's threshold puts it on a curve."""

    x: Estimate
    y: Estimate


class Curve(Record):
    """At most 200 points of a curve.

    "roc" has the false positive rate as x and recall as y; "precision-recall" has recall as x.
    """

    system: str
    kind: Literal["roc", "precision-recall"]
    x: tuple[float, ...]
    y: tuple[float, ...]
    operating_point: OperatingPoint | None = None


class ThresholdsPart(Record):
    curves: tuple[Curve, ...] = ()
    threshold_choice: ThresholdChoice | None = None
