"""Counting a missing prediction as wrong: it becomes the worst answer there could have been."""

from dataclasses import replace

import numpy as np

from howsure._core.arrays import Floats, Mask
from howsure._core.data.predictions import Output, Truth
from howsure._core.data.roles import Roles
from howsure._core.errors import InputError
from howsure._core.wording import option


def counted_as_wrong(output: Output, absent: Mask, truth: Truth, roles: Roles) -> Output:
    if roles.kind == "classes":
        return _wrong_classes(output, absent, truth)
    if roles.kind == "text":
        return output  # It is empty there already.
    worst = worst_score(roles)
    if worst is None:
        remedy = f"Leave those rows out with {option('missing', 'drop')}"
        if roles.kind == "scores":
            remedy += f", or declare {option('bounds')} and {option('better')}"
        raise InputError(
            f"{output.name} has no value for {int(absent.sum()):,} of {len(absent):,} rows, and "
            f"they cannot count as wrong, because no worst value is known. {remedy}."
        )
    return replace(output, values=np.where(absent, worst, output.need_values()))


def worst_score(roles: Roles) -> float | None:
    """The worst ready-made score. Scores of 0 and 1 are wrong and right, unless lower is better."""
    if roles.kind != "scores":
        return None
    bounds, higher = roles.bounds, roles.greater_is_better
    if bounds in (None, (0, 1)) and all(is_zero_one(s.columns[0].numbers()) for s in roles.systems):
        return 1.0 if higher is False else 0.0
    if bounds is None or higher is None:
        return None
    worst = bounds[0] if higher else bounds[1]
    return worst if np.isfinite(worst) else None


def is_zero_one(values: Floats) -> bool:
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())


def _wrong_classes(output: Output, absent: Mask, truth: Truth) -> Output:
    decisions = output.decisions
    if decisions is not None:
        # Of two classes the wrong one is known; of more, the answer is no class at all.
        wrong = 1 - truth.codes if truth.is_binary else len(truth.classes)
        decisions = np.where(absent, wrong, decisions)
    scores, probabilities = output.scores, output.probabilities
    if scores is not None:
        scores = _worst(scores, absent, truth, -np.inf, np.inf)
    if probabilities is not None:
        probabilities = _worst(probabilities, absent, truth, 0.0, 1.0)
    return replace(output, decisions=decisions, scores=scores, probabilities=probabilities)


def _worst(view: Floats, absent: Mask, truth: Truth, lowest: float, highest: float) -> Floats:
    if view.ndim == 1:
        return np.where(absent, np.where(truth.is_positive, lowest, highest), view)
    view, rows = view.copy(), np.flatnonzero(absent)
    own = truth.codes[rows]
    # Any other class outranks the true one; a probability can only go to one of them.
    view[rows] = highest if np.isinf(highest) else lowest
    view[rows, (own + 1) % view.shape[1]] = highest
    view[rows, own] = lowest
    return view
