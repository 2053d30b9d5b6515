"""The model's errors by kind, and its outputs as they would be with some of them put right."""

import math
from dataclasses import dataclass, replace

import numpy as np

from howsure._core.arrays import Ints, Mask
from howsure._core.data.predictions import Predictions
from howsure._core.inference.interval import Randomness
from howsure._core.metric import Metric


@dataclass(frozen=True)
class Errors:
    """Those that are equally bad are in a random order, as all are if they `are_plain` ones."""

    worst_first: Ints
    kinds: dict[str, Mask]
    are_plain: bool


def errors_of(rows: Predictions, metric: Metric, randomness: Randomness) -> Errors | None:
    task, model, n = rows.task, rows.model, rows.design.n
    if metric._needs == "scores" and model.need_scores().ndim == 1:
        loss = task.row_loss(replace(rows, systems=(replace(model, decisions=None),)), metric)
    else:
        find = task.row_loss if metric._needs == "decisions" else task.metric_loss
        loss = find(replace(rows, systems=(model,)), metric)
    if loss is None:
        return None
    losses, shuffled = loss.values[model.name], randomness.generator().permutation(n)
    order = shuffled[np.argsort(-losses[shuffled], kind="stable")]
    order = order[losses[order] > min(losses.min(), 0)]
    kinds = {"Failed items" if loss.is_error else "The worst tenth of the rows": np.zeros(n, bool)}
    next(iter(kinds.values()))[order if loss.is_error else order[: math.ceil(n / 10)]] = True
    if (named := task.kinds_of_error(rows.truth, model)) is not None:
        kinds = named
    return Errors(order, {name: own for name, own in kinds.items() if own.any()}, loss.is_error)
