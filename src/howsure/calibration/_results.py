"""What an assessment of calibration hands back."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from howsure._core.results import Estimate, Note
from howsure._core.wording import p_text, quoted

UNPROVEN = (
    "These fractions describe these rows alone. They do not prove future calibration, training "
    "quality or generalisation, and on few rows a calibrated score seldom matches exactly."
)


@dataclass(frozen=True, kw_only=True)
class Bucket:
    """The rows with one score. `gap` is the distance between `score` and `observed`.

    `estimate` is the observed fraction with its interval. Both allow for sampling weights.
    """

    score: Fraction
    rows: int
    positives: int
    negatives: int
    observed: Fraction
    gap: Fraction
    matches: bool
    estimate: Estimate

    def __str__(self) -> str:
        check = "matches exactly" if self.matches else "does not match"
        return (
            f"score {self.score}: {self.positives:,} of {self.rows:,} positive, "
            f"observed {self.observed}, gap {self.gap}, {check}"
        )


@dataclass(frozen=True, kw_only=True)
class Bin:
    """A point of the reliability diagram: the scores from `low` up to `high`."""

    low: float
    high: float
    share: float
    mean_score: float
    observed: Estimate


@dataclass(frozen=True, kw_only=True)
class IsotonicCurve:
    """The best rising map from `scores` to outcomes, `fitted` without bins.

    At each score, a calibrated system's curve would lie from `low` to `high`.
    """

    scores: tuple[float, ...]
    fitted: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class Decomposition:
    """The parts of the Brier score with intervals, and without what is fitted to noise."""

    miscalibration: Estimate
    discrimination: Estimate
    uncertainty: Estimate


@dataclass(frozen=True, kw_only=True)
class CalibrationTest:
    """The binned calibration error of the probabilities of the class `label`, or of the top label.

    A calibrated system would show an `ece` of `noise_floor` on average, and one this large with
    chance `p_value`. `predicted` is the mean probability, and `excess` the observed share minus
    that.
    """

    label: str | None
    n: int
    ece: float
    noise_floor: float
    p_value: float
    p_adjusted: float
    debiased: Estimate
    predicted: float
    excess: Estimate

    @property
    def miscalibrated(self) -> bool:
        """Whether the test shows it. `False` does not show calibration: see `debiased.high`."""
        return self.p_adjusted <= 1 - self.debiased.confidence_level

    def __str__(self) -> str:
        what = "the predicted class" if self.label is None else f"class {quoted(self.label)}"
        opening = "The" if self.miscalibrated else "No sign that the"
        return (
            f"{opening} probabilities of {what} are off ({p_text(self.p_adjusted)}).\n"
            f"Calibration error (ECE): {self.ece:.3f}. A perfectly calibrated model would score "
            f"about {self.noise_floor:.3f} on this many rows.\n"
            f"Corrected for that: {self.debiased}"
        )


@dataclass(frozen=True, kw_only=True)
class Calibration(CalibrationTest):
    """A whole assessment. docs/guides/calibration.md explains it."""

    event: Literal["class", "top-label"]
    strategy: Literal["uniform", "quantile"]
    bins: tuple[Bin, ...]
    histogram: tuple[float, ...]
    isotonic: IsotonicCurve
    intercept: Estimate
    slope: Estimate
    predicted_total: float
    observed_total: float
    brier: Estimate
    miscalibration: float
    miscalibration_floor: float
    discrimination: float
    uncertainty: float
    decomposition: Decomposition
    buckets: tuple[Bucket, ...] = ()
    classes: tuple[CalibrationTest, ...] = ()
    warnings: tuple[Note, ...] = ()

    def __str__(self) -> str:
        buckets = [*map(str, self.buckets), UNPROVEN] if self.buckets else []
        return "\n".join([super().__str__(), *buckets, *map(str, self.warnings)])
