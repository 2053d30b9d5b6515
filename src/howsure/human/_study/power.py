"""The smallest difference that a study of this size is likely to detect."""

import math

from scipy.special import stdtrit

from howsure._core.wording import quoted
from howsure.human._study.description import Description, PairwiseStudy, RubricStudy, TaskStudy

ACCURACY = 0.75
# The shares of a judgement's variance that come from its item and from its rater, and do not
# cancel in a comparison. The rest is noise.
SHARES = {
    "rubric": (0.3, 0.02),
    "pairwise": (0.3, 0.02),
    "within": (0.1, 0.02),
    "between": (0.1, 0.05),
}


def detectable(study: Description, items: int) -> float | None:
    """In standard deviations of one judgement, with 80% power in a two-sided test at 5%.

    As in the analysis, items and raters each add a margin with their own degrees of freedom, and
    the noise that is in both counts once. `None` if there are too few of either.
    """
    of_item, of_rater = _shares(study)
    judgements, raters = items * study.raters.per_item, len(study.raters.everyone)
    if isinstance(study, TaskStudy) and study.subjects == "between":
        raters //= len(study.arms)
    raters = min(raters, judgements)
    if min(items, raters) < 2:
        return None
    sides = 1 if isinstance(study, PairwiseStudy) else 2
    noise = (1 - of_item - of_rater) / judgements

    def squared(units: int, variance: float, share: float = 1) -> float:
        degrees = max(share * (units - 1), 1)
        return float(sides * variance * (stdtrit(degrees, 0.975) + stdtrit(degrees, 0.8)) ** 2)

    # A task's people are the groups of its test, which costs more than their number says.
    by_rater = squared(
        raters, of_rater / raters + noise, 0.5 if isinstance(study, TaskStudy) else 1
    )
    by_item = squared(items, of_item / items + noise)
    return math.sqrt(by_item + by_rater - squared(judgements, noise))


def _shares(study: Description) -> tuple[float, float]:
    return SHARES[study.subjects if isinstance(study, TaskStudy) else study.kind]


def power_in_words(study: Description, items: int) -> str:
    if len(study.arms if isinstance(study, TaskStudy) else study.items.systems) < 2:
        one = "arm" if isinstance(study, TaskStudy) else "system"
        return f"With one {one}, there is no difference to detect."
    size = detectable(study, items) or math.inf
    if isinstance(study, RubricStudy):
        first = study.criteria[0]
        sd = (first.scale[-1] - first.scale[0]) / 4
        is_possible, assumed = size < 4, f"ratings with a standard deviation of {sd:.3g}"
        points = float(f"{size * sd:.2g}")
        found = f"a difference of {points:g} points in {quoted(first.name)} between two systems"
    elif isinstance(study, PairwiseStudy):
        is_possible, assumed = size < 1, "no ties"
        found = f"that one system wins {0.5 + size / 2:.0%} of its votes against another"
    else:
        gap = size * math.sqrt(ACCURACY * (1 - ACCURACY))
        is_possible, assumed = gap < 2 * (1 - ACCURACY), f"accuracy near {ACCURACY:.0%}"
        found = f"a difference of {100 * gap:.2g} points in accuracy between two arms"
    if not is_possible:
        return "A study this small is unlikely to detect any difference. Add items or raters."
    of_item, of_rater = _shares(study)
    return (
        f"It would detect {found} 80% of the time. "
        f"That assumes one comparison at the 5% level, {assumed}, and that {of_item:.0%} of the "
        f"variance comes from the item and {of_rater:.0%} from the rater."
    )
