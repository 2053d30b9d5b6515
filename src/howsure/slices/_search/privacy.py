"""What a rule may say of a column that the user did not name."""

import re
from dataclasses import replace

import numpy as np

from howsure._core.data.features import Feature

# A value on fewer rows than this may be one person's name, or a note about them.
FEWEST_SHARING = 20
POOLED = "(a rare value)"
# However many rows have it, this is one person's.
_ADDRESS = re.compile(r"\w@\w[\w-]*\.\w")


def with_rare_pooled(feature: Feature) -> Feature:
    """Categories that few rows share become one, and so do e-mail addresses."""
    if feature.kind != "category":
        return feature
    codes = np.nan_to_num(feature.values, nan=-1).astype(np.intp)
    counts = np.bincount(codes + 1, minlength=len(feature.levels) + 1)[1:]
    common = np.flatnonzero(counts >= FEWEST_SHARING).tolist()
    kept = [at for at in common if not _ADDRESS.search(feature.levels[at])]
    if len(kept) == len(counts):
        return feature
    places = np.append(np.full(len(counts), float(len(kept))), np.nan)
    places[kept] = np.arange(len(kept))
    levels = [*(feature.levels[at] for at in kept), POOLED]
    return replace(feature, values=places[codes], levels=levels)
