"""Can the scores be used as probabilities? Check them, correct them, and choose a threshold."""

from howsure.calibration._assess import assess
from howsure.calibration._buckets import buckets
from howsure.calibration._calibrators import (
    IsotonicCalibration,
    PlattScaling,
    TemperatureScaling,
    load,
)
from howsure.calibration._intervals import IntervalCoverage, intervals
from howsure.calibration._net_benefit import NetBenefit, net_benefit
from howsure.calibration._results import Bucket, Calibration, CalibrationTest
from howsure.calibration._thresholds import choose_threshold, expected_cost

__all__ = [
    "Bucket",
    "Calibration",
    "CalibrationTest",
    "IntervalCoverage",
    "IsotonicCalibration",
    "NetBenefit",
    "PlattScaling",
    "TemperatureScaling",
    "assess",
    "buckets",
    "choose_threshold",
    "expected_cost",
    "intervals",
    "load",
    "net_benefit",
]
