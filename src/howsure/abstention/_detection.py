"""How well a score tells out-of-scope inputs from those that the system is for."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, Unpack

import numpy as np

from howsure._array_options import DesignOptions, Values, inference_from, input_notes, with_notes
from howsure._core import checks
from howsure._core.arrays import Floats, Mask, dot
from howsure._core.columns.indexes import by_index
from howsure._core.data.design import Design
from howsure._core.data.ranks import dense_ranks
from howsure._core.errors import InputError
from howsure._core.inference.comparisons import Tested, paired_test
from howsure._core.inference.effective_size import group_freedom
from howsure._core.inference.estimates import Inference, infer
from howsure._core.inference.interval import t_for
from howsure._core.measures.base import Measure
from howsure._core.measures.linearised import Smooth
from howsure._core.measures.proportions import Proportion
from howsure._core.measures.rankings import Auc, AveragePrecision
from howsure._core.results import Comparison, Estimate, Note
from howsure._core.wording import current_audience, option, percent
from howsure._tasks.classification.reading.misreadings import CLEARLY, association
from howsure.abstention._answers import read_marked


@dataclass(frozen=True, kw_only=True)
class Detection:
    """How well a detector works. It flags inputs that score above `threshold` as out of scope.

    - `auroc`, `average_precision`: with out of scope as the positive class.
    - `kept`: the share of in-scope inputs that are not flagged, which is at least `keep`.
    - `caught`: the share of out-of-scope inputs that are flagged.
    - `rejected`: the share of in-scope inputs that would be lost by a threshold that catches at
      least `keep` of the out-of-scope ones.
    - `accuracy`, `gain`: given `correct`, the accuracy on the answered inputs, and that minus the
      accuracy on all. An answer to an out-of-scope input counts as wrong.
    """

    auroc: Estimate
    average_precision: Estimate
    keep: float
    threshold: float
    kept: float
    caught: Estimate
    rejected: Estimate
    accuracy: Estimate | None = None
    gain: Estimate | None = None
    warnings: tuple[Note, ...] = ()

    def __str__(self) -> str:
        keep = percent(self.keep)
        lines = [
            f"AUROC: {self.auroc}",
            f"Out-of-scope inputs caught when {keep} of in-scope ones are kept: {self.caught}",
            f"In-scope inputs lost when {keep} of out-of-scope ones are caught: {self.rejected}",
        ]
        if self.gain is not None:
            lines.append(f"Gain in accuracy on what is answered, keeping {keep}: {self.gain}")
        return "\n".join([*lines, *map(str, self.warnings)])


@by_index
def detection(
    is_ood: Values,
    ood_score: Values,
    *,
    keep: float = 0.95,
    correct: Values = None,
    higher_is_ood: bool | None = None,
    **options: Unpack[DesignOptions],
) -> Detection:
    """Assess a score that is higher for inputs that are out of scope.

    `correct` says whether the system's answer to each row is right. A score that clearly runs the
    other way is refused until `higher_is_ood` says which way is meant.

    >>> result = detection([0] * 20 + [1] * 5, [*range(1, 21), 5.5, 19.5, 25, 26, 27])
    >>> result.auroc.value, result.caught.value, result.rejected.value
    (0.84, 0.8, 0.75)
    """
    inference, share = inference_from(options), checks.share("keep", keep)
    columns = {"ood_score": ood_score} | ({} if correct is None else {"correct": correct})
    outside, rows = read_marked(("is_ood", is_ood), columns, options, "detection")
    scores, *marks = (each.need_values() for each in rows.systems)
    if marks and not np.isin(marks[0], (0, 1)).all():
        raise InputError("correct must be True or False, or 1 or 0, on every row.")
    right = (marks[0] == 1) & ~outside if marks else None
    scope = Scope(rows.design, outside)
    scores = oriented(scope, scores, "ood_score", higher_is_ood)
    found = detected(scope, scores, share, right, inference)
    return replace(found, warnings=input_notes(rows))


@by_index
def compare_detectors(
    is_ood: Values,
    ood_score: Values,
    baseline: Values,
    *,
    margin: float | None = None,
    higher_is_ood: bool | None = None,
    **options: Unpack[DesignOptions],
) -> Comparison:
    """The AUROC of one detector minus that of another, on the same rows.

    >>> compare_detectors([0, 0, 1, 1], [1, 2, 3, 4], [1, 3, 2, 4]).difference.value
    0.25
    """
    inference, margin = inference_from(options), checks.margin(margin)
    checks.margin_fits(margin, "AUROC", (0, 1))
    columns = {"ood_score": ood_score, "baseline": baseline}
    outside, rows = read_marked(("is_ood", is_ood), columns, options, "detection")
    scope = Scope(rows.design, outside)
    first, second = (oriented(scope, e.need_values(), e.name, higher_is_ood) for e in rows.systems)
    tested = contrasted(scope, first, second, inference)
    tested = replace(tested, difference=with_notes(tested.difference, input_notes(rows)))
    return tested.judged(tested.p_value, margin)


@dataclass(frozen=True, eq=False)
class Scope:
    design: Design
    outside: Mask

    def __post_init__(self) -> None:
        if self.outside.all() or not self.outside.any():
            which = "Every" if self.outside.all() else "No"
            raise InputError(
                f"{which} row is out of scope, and detection needs rows of both kinds."
            )


def oriented(scope: Scope, scores: Floats, name: str, higher_is_ood: bool | None) -> Floats:
    """Higher for what is out of scope."""
    if higher_is_ood is not None:
        return scores if checks.flag("higher_is_ood", higher_is_ood) else -scores
    if association(scores, scope.outside, scope.design) >= -CLEARLY:
        return scores
    lower, higher = (
        f"higher_is_ood={way == 'higher'}"
        if current_audience() == "arrays"
        else option("detectors", f"{name}:{way}")
        for way in ("lower", "higher")
    )
    raise InputError(
        f"Out-of-scope inputs score lower on {name} than the others do. If it is a confidence, "
        f"say {lower}; if the detector is that wrong, say {higher}."
    )


def contrasted(scope: Scope, first: Floats, second: Floats, inference: Inference) -> Tested:
    own, other = (Auc(scope.design, scope.outside, dense_ranks(each)) for each in (first, second))
    return paired_test(own, other, "higher", inference)


def detected(
    scope: Scope, scores: Floats, keep: float, correct: Mask | None, inference: Inference
) -> Detection:
    design, outside, ranks = scope.design, scope.outside, dense_ranks(scores)
    keeping = Cut.keeping(design, scores, ~outside, keep, inference)
    catching = Cut.keeping(design, -scores, outside, keep, inference)
    auroc = infer([Auc(design, outside, ranks)], inference).estimate
    found = Detection(
        auroc=auroc,
        average_precision=infer([AveragePrecision(design, outside, ranks)], inference).estimate,
        keep=keep,
        threshold=keeping.value,
        kept=keeping.kept.value,
        caught=keeping.of(lambda t: Proportion(design, outside & (scores > t), outside)),
        rejected=catching.of(lambda t: Proportion(design, ~outside & (-scores <= t), ~outside)),
    )
    if correct is None:
        return found
    return replace(
        found,
        accuracy=keeping.of(lambda t: Proportion(design, correct & (scores <= t), scores <= t)),
        gain=keeping.of(lambda t: _gain(design, correct, scores <= t)),
    )


def _gain(design: Design, correct: Mask, answered: Mask) -> Smooth:
    before, after = design.mean(correct), Proportion(design, correct & answered, answered).value
    slopes = answered * (correct - after) / design.total(answered)
    slopes -= (correct - before) / design.total()
    unseen = 1 - after, after
    return Smooth(design, slopes, given=after - before, unseen=unseen, bounds=(-1, 1))


@dataclass(frozen=True)
class Cut:
    """A quantile of some rows' scores, with its limits (Woodruff 1952) and the share it keeps."""

    value: float
    limits: tuple[float, float]
    kept: Proportion
    inference: Inference

    @classmethod
    def keeping(
        cls, design: Design, scores: Floats, among: Mask, keep: float, inference: Inference
    ) -> Self:
        """The least score at or under which lies the share `keep`. No score is interpolated."""
        order = np.argsort(scores[among])
        ordered, mass = scores[among][order], design.weighted(np.ones(design.n))[among][order]
        below = mass.cumsum() / mass.sum()

        def quantile(share: float) -> float:
            return float(ordered[min(int(np.searchsorted(below, share - 1e-12)), len(ordered) - 1)])

        value = quantile(keep)
        kept = Proportion(design, among & (scores <= value), among)
        if (interval := infer([kept], inference).interval) is None:
            return cls(value, (float(ordered[0]), math.inf), kept, inference)
        size = interval.effective_n or len(ordered)
        reach = t_for(inference.alpha, group_freedom(kept)) * math.sqrt(keep * (1 - keep) / size)
        reach += 0.5 / size
        # With few rows, the true quantile may well lie beyond all that were seen.
        highest = math.inf if keep**size > inference.alpha else quantile(keep + reach)
        return cls(value, (quantile(keep - reach), highest), kept, inference)

    def of(self, measure_at: Callable[[float], Measure]) -> Estimate:
        """A measure at this cut, whose own reach is added to the cut's as errors add (MOVER)."""
        measure = measure_at(self.value)
        found = infer([measure], self.inference).estimate
        if found.value is None or found.low is None or found.high is None:
            return found
        lower, upper = (measure_at(each).value - found.value for each in self.limits)
        # A hard group can move the cut and the measure the same way.
        own, cut = measure.influence.values, self.kept.influence.values * np.sign(lower - upper)
        alike = max(dot(own, cut) / (math.sqrt(dot(own, own) * dot(cut, cut)) or 1), 0)

        def reach(first: float, second: float) -> float:
            return math.sqrt(first**2 + second**2 + 2 * alike * first * second)

        down = reach(found.value - found.low, -min(lower, upper, 0))
        up = reach(found.high - found.value, max(lower, upper, 0))
        low, high = np.clip([found.value - down, found.value + up], *measure.bounds).tolist()
        return replace(found, low=low, high=high, method="quantile-mover")
