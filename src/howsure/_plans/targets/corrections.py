"""The model's errors by kind, and its outputs as they would be with some of them put right."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from howsure._core.arrays import Ints, Mask
from howsure._core.data.predictions import Output, Predictions, Truth
from howsure._core.inference.interval import Randomness
from howsure._core.metric import Metric
from howsure._core.wording import quoted
from howsure._engine.losses import plain_loss, primary_loss

_MOST_KINDS = 12
# A logit this far out is certainty, to the precision of a float.
_SURE = 700.0


@dataclass(frozen=True)
class Errors:
    """Those that are equally bad are in a random order, as all are if they `are_plain` ones."""

    worst_first: Ints
    kinds: dict[str, Mask]
    are_plain: bool


def errors_of(rows: Predictions, metric: Metric, randomness: Randomness) -> Errors | None:
    truth, model, n = rows.truth, rows.systems[0], rows.design.n
    if metric._needs == "scores" and model.need_scores().ndim == 1:
        loss = plain_loss(replace(rows, systems=(replace(model, decisions=None),)), metric)
    else:
        find = plain_loss if metric._needs == "decisions" else primary_loss
        loss = find(replace(rows, systems=(model,)), metric)
    if loss is None:
        return None
    losses, shuffled = loss.values[model.name], randomness.generator().permutation(n)
    order = shuffled[np.argsort(-losses[shuffled], kind="stable")]
    order = order[losses[order] > min(losses.min(), 0)]
    kinds = {"Failed items" if loss.is_error else "The worst tenth of the rows": np.zeros(n, bool)}
    next(iter(kinds.values()))[order if loss.is_error else order[: math.ceil(n / 10)]] = True
    if truth.kind == "classes" and model.has("decisions"):
        kinds = _confusions(truth, model)
    elif truth.kind == "quantity":
        excess = model.need_values() - truth.values
        kinds = {"Predictions that are too high": excess > 0}
        kinds["Predictions that are too low"] = excess < 0
    return Errors(order, {name: own for name, own in kinds.items() if own.any()}, loss.is_error)


def _confusions(truth: Truth, model: Output) -> dict[str, Mask]:
    names = truth.classes.names
    answers = np.minimum(model.need_decisions(), len(names))
    cells = np.where(answers == truth.codes, -1, truth.codes * (len(names) + 1) + answers)
    found, counts = np.unique(cells[cells >= 0], return_counts=True)
    kinds = {}
    for cell in found[np.argsort(-counts, kind="stable")][:_MOST_KINDS]:
        true, said = divmod(int(cell), len(names) + 1)
        answer = f"taken for {quoted(names[said])}" if said < len(names) else "given no class"
        name = f"Class {quoted(names[true])} {answer}"
        if truth.is_binary and truth.positive is not None and said < len(names):
            name = "Missed positives" if true == truth.positive else "False alarms"
        kinds[name] = cells == cell
    return kinds


def put_right(rows: Predictions, metric: Metric, which: Ints | Mask) -> Output:
    """The model's outputs, but with the truth, and full confidence in it, on these rows."""
    truth, model = rows.truth, rows.systems[0]

    def mended(own: NDArray[Any], right: NDArray[Any]) -> NDArray[Any]:
        copy = own.copy()
        copy[which] = right[which]
        return copy

    if truth.kind != "classes":
        return replace(model, values=mended(model.need_values(), _right(truth, model, metric)))
    if metric._needs == "decisions":
        return replace(model, decisions=mended(model.need_decisions(), truth.codes))
    scores, chances = model.need_scores(), model.probabilities
    is_flat, reach = scores.ndim == 1, np.abs(scores[np.isfinite(scores)]).max(initial=_SURE) + 1
    is_true = truth.is_positive if is_flat else truth.codes[:, None] == np.arange(scores.shape[1])
    # A matrix of logits holds the logs of its probabilities.
    top = 0 if model.scores_are_logits and not is_flat else reach
    return replace(
        model,
        scores=mended(scores, np.where(is_true, top, -reach)),
        probabilities=None if chances is None else mended(chances, is_true.astype(np.float64)),
    )


def _right(truth: Truth, model: Output, metric: Metric) -> NDArray[Any]:
    if truth.kind == "text":
        return np.array([each[0] for each in truth.values], object)
    if truth.kind != "scores":
        return truth.values
    own, is_higher = model.need_values(), metric.direction == "higher"
    best = metric.bounds[is_higher]
    return np.full(len(own), best if np.isfinite(best) else own.max() if is_higher else own.min())
