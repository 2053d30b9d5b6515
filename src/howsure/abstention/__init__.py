"""When should the system not answer? When it is unsure, or the input is out of its scope."""

from howsure.abstention._certificate import Certificate, certify
from howsure.abstention._curve import CoverageCurve, coverage_curve
from howsure.abstention._detection import Detection, compare_detectors, detection
from howsure.abstention._detectors import ConfidenceDetector, DistanceDetector, ScopeClassifier

__all__ = [
    "Certificate",
    "ConfidenceDetector",
    "CoverageCurve",
    "Detection",
    "DistanceDetector",
    "ScopeClassifier",
    "certify",
    "compare_detectors",
    "coverage_curve",
    "detection",
]
