"""The topics' results as they are saved, each with the system or slice that it is about."""

from typing import Literal

from howsure._core.results import Comparison, Estimate
from howsure._evaluation.record.base import MetricEstimate, Record, Slice
from howsure.abstention import Certificate, Detection
from howsure.calibration import Calibration, CalibrationTest, IntervalCoverage, NetBenefit
from howsure.process._results import Teamwork


class SliceCalibration(Record):
    slice: Slice
    result: CalibrationTest


class SystemCalibration(Record):
    """The first system's test stands alone. The others' are a family, and so are its slices."""

    system: str
    result: Calibration
    slices: tuple[SliceCalibration, ...] = ()
    net_benefit: NetBenefit | None = None


class SliceCoverage(Record):
    slice: Slice
    result: IntervalCoverage


class PredictionIntervals(Record):
    """`columns` hold the lower and the upper ends."""

    columns: tuple[str, str]
    result: IntervalCoverage
    slices: tuple[SliceCoverage, ...] = ()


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


class CoveragePoint(Record):
    threshold: float
    coverage: float
    accuracy: float
    low: float
    high: float


class Abstention(Record):
    """The model's coverage-accuracy curve, where `confidence` says what orders the rows.

    A certificate from validation rows comes with its coverage and accuracy on the test rows.
    """

    confidence: str
    n: int
    points: tuple[CoveragePoint, ...]
    area: Estimate
    certificate: Certificate | None = None
    certified_on: Literal["test", "validation"] | None = None
    test_coverage: Estimate | None = None
    test_accuracy: Estimate | None = None


class NamedDetection(Record):
    detector: str
    result: Detection


class DetectorComparison(Record):
    """The AUROC of `detector` minus that of `baseline`. All the pairs are one family."""

    detector: str
    baseline: str
    result: Comparison


class OutOfScope(Record):
    """`accuracy` is on all the rows, where an answer to one that is out of scope is wrong."""

    rows_in_scope: int
    rows_out_of_scope: int
    accuracy: Estimate | None = None
    detectors: tuple[NamedDetection, ...]
    comparisons: tuple[DetectorComparison, ...] = ()


class Process(Record):
    """The current process's own estimates and comparisons are among those of the other systems.

    `model_there` has the model's on the same rows. Those are of `cases` of the model's rows; on
    the rest, its primary metric is `model_elsewhere`.
    """

    system: str
    cases: int
    model_there: tuple[MetricEstimate, ...]
    model_elsewhere: Estimate | None = None
    result: Teamwork
