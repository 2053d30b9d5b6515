"""What a report saves of this."""

from howsure._engine.record.base import Record, Slice
from howsure.calibration import Calibration, CalibrationTest, IntervalCoverage, NetBenefit
from howsure.calibration._recalibration import Recalibration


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


class CalibrationPart(Record):
    calibration: tuple[SystemCalibration, ...] = ()
    recalibration: Recalibration | None = None
    prediction_intervals: PredictionIntervals | None = None
