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
    """The parts of the Brier score, corrected for chance and with intervals."""

    miscalibration: Estimate
    discrimination: Estimate
    uncertainty: Estimate


@dataclass(frozen=True, kw_only=True)
class CalibrationTest:
    """The calibration error of the probabilities of the class `label`, or of the predicted class.

    - `ece`: the expected calibration error, which is the mean gap between probability and outcome
      over the bins, weighted by their rows. It is never 0 on a sample.
    - `noise_floor`: the `ece` that a perfectly calibrated model would score on these rows, on
      average. `p_value` is its chance of scoring as high as this one.
    - `debiased`: the error corrected for that, with an interval.
    - `predicted`, `excess`: the mean probability, and the observed share minus that.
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
        """Whether they are clearly off. `False` is no proof of calibration: see `debiased.high`."""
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
    """A `CalibrationTest`, with the reliability diagram and the other measures of calibration.

    - `event`: whether the probability of one "class" was checked, or that of the "top-label" (the
      predicted class). With more than two classes, `classes` also has a test for each.
    - `bins`, `histogram`, `isotonic`: the diagram's points, the scores in 20 bins, and a curve
      without bins.
    - `intercept`: what must be added to the logits. Above 0, too few positives are predicted.
    - `slope`: what they must be multiplied by. Under 1, the model is overconfident.
    - `predicted_total`, `observed_total`: the expected and the actual count, with any weights
      scaled to a mean of 1.
    - `brier`: equals `miscalibration` - `discrimination` + `uncertainty`. `miscalibration_floor` is
      what chance adds to the first. `decomposition` has all three corrected for chance, with
      intervals.
    - `buckets`: one for each score, if there are at most 25 different scores.
    """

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
