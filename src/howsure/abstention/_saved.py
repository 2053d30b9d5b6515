"""What a report saves of this."""

from typing import Literal

from howsure._core.results import Comparison, Estimate
from howsure._engine.record.base import Record
from howsure.abstention import Certificate, Detection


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

    @property
    def further_methods(self) -> list[str]:
        return ["fixed-sequence"] if self.certificate else []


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


class AbstentionPart(Record):
    abstention: Abstention | None = None
    out_of_scope: OutOfScope | None = None
