"""Raw agreement, Krippendorff's alpha, the kappas and Gwet's AC1, each as a `Ratio`.

Every item here has at least two ratings, and the ratings are sorted by item and rater.
"""

import numpy as np

from howsure._core.arrays import Floats, Ints, dot, sums_by
from howsure.human._distances import Distance, absolute, midranks, relative, squared, unequal
from howsure.human._ratio import Ratio
from howsure.human._scale import Scale

_DISTANCES = {"nominal": unequal, "ordinal": squared, "interval": squared, "ratio": relative}


def krippendorff(items: Ints, values: Floats, scale: Scale) -> Ratio:
    distance, count, sizes = _DISTANCES[scale.name], len(values), sums_by(items, None)
    points = midranks(values) if scale.name == "ordinal" else values
    from_all = distance(np.zeros(count, np.intp), points) / (count - 1)
    by_chance = 2 * from_all - from_all.mean()
    return Ratio(
        observed=sums_by(items, distance(items, points)) / (sizes - 1),
        expected=sums_by(items, by_chance),
        dissent=2 * _step(distance, points),
        accord=float(sizes.mean() * by_chance.max()),
    )


def raw(items: Ints, values: Floats) -> Ratio:
    """The share of an item's pairs of raters who agree, averaged over the items."""
    sizes = sums_by(items, None)
    observed = sums_by(items, unequal(items, values)) / (sizes * (sizes - 1))
    return Ratio(observed, np.ones(len(sizes)), 2 / float(sizes.mean()), 1.0, least=0.0)


def fleiss(items: Ints, values: Floats, observed: Ratio) -> Ratio:
    by_chance, most = _unequal_by_chance(items, values)
    return Ratio(observed.observed, by_chance, observed.dissent, most)


def gwet(items: Ints, values: Floats, observed: Ratio, categories: int) -> Ratio:
    by_chance, _ = _unequal_by_chance(items, values)
    expected = 1 - by_chance / (categories - 1) if categories > 1 else 0 * by_chance
    return Ratio(observed.observed, expected, observed.dissent, float(expected.max()))


def _unequal_by_chance(items: Ints, values: Floats) -> tuple[Floats, float]:
    """Every item counts once in the categories' shares, however many rated it."""
    codes, sizes = np.unique(values, return_inverse=True)[1], sums_by(items, None)
    shares = sums_by(codes, 1 / sizes[items])
    shares /= shares.sum()
    of_category = 2 * (1 - shares) - dot(shares, 1 - shares)
    return sums_by(items, of_category[codes]) / sizes, float(of_category.max())


def cohen(values: Floats, distance: Distance) -> Ratio:
    """Of two raters. `unequal` gives the plain kappa, and the others a weighted one."""
    count = len(values) // 2
    raters, items = np.tile([0, 1], count), np.arange(count).repeat(2)
    from_other = distance(0 * raters, values) - distance(raters, values)
    from_other = np.maximum(from_other, 0) / count
    return Ratio(
        observed=distance(items, values)[::2],
        expected=sums_by(items, from_other) - from_other.mean(),
        dissent=_step(distance, values),
        accord=float(2 * from_other.max() - from_other.mean()),
    )


def coefficients(items: Ints, values: Floats, raters: int, scale: Scale) -> dict[str, Ratio]:
    """Those that apply to this scale and to this many raters."""
    found = {"raw": raw(items, values), "krippendorff_alpha": krippendorff(items, values, scale)}
    has_categories = scale.name in ("nominal", "ordinal")
    if raters == 2 and has_categories:
        found["cohen_kappa"] = cohen(values, unequal)
    if raters == 2 and scale.is_ordered:
        found["weighted_kappa"] = cohen(values, squared)
        found["weighted_kappa_linear"] = cohen(values, absolute)
    if has_categories:
        categories = len(scale.points) or len(np.unique(values))
        found["fleiss_kappa"] = fleiss(items, values, found["raw"])
        found["gwet_ac1"] = gwet(items, values, found["raw"], categories)
    return found


def _step(distance: Distance, values: Floats) -> float:
    """The typical distance between neighbouring values."""
    distinct = np.unique(values)
    if len(distinct) < 2:
        return 1.0
    pairs = np.column_stack([distinct[:-1], distinct[1:]]).ravel()
    return float(np.median(distance(np.arange(len(pairs)) // 2, pairs)))
