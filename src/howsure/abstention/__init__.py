"""When should the system not answer? Trade coverage for accuracy; catch what is out of scope."""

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
