"""A classifier's mistakes: each row's loss, their kinds, and making or mending them."""

from dataclasses import replace

import numpy as np

from howsure._core.arrays import Floats, Ints, Mask, sums_by
from howsure._core.data.predictions import Output, Predictions, Truth
from howsure._core.errors import InputError
from howsure._core.measures.means import Mean
from howsure._core.metric import Metric
from howsure._core.task import RowLoss, mended
from howsure._core.wording import quoted

_MOST_KINDS = 12
# A logit this far out is certainty, to the precision of a float.
_SURE = 700.0


def counted_as_wrong(output: Output, absent: Mask, truth: Truth) -> Output:
    """With the worst answer that there could have been, on the rows that have none."""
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


def row_loss(rows: Predictions) -> RowLoss | None:
    truth = rows.truth
    if rows.model.has("decisions"):
        deciding = (each for each in rows.systems if each.has("decisions"))
        wrong = {each.name: (each.need_decisions() != truth.codes) * 1.0 for each in deciding}
        return RowLoss("error rate", wrong, (0, 1), is_error=True)
    if truth.positive is None or truth.is_positive.all() or not truth.is_positive.any():
        return None
    ranking = [each for each in rows.systems if each.scores is not None and each.scores.ndim == 1]
    misranked = {each.name: _misranked(rows, each) for each in ranking}
    return RowLoss("share of misranked pairs", misranked, (0, 1))


def mean_loss(rows: Predictions, metric: Metric) -> RowLoss | None:
    """That of which the metric is the mean, if it is one."""
    found: dict[str, Mean] = {}
    for each in () if metric._is_function else rows.systems:
        try:
            measure = metric._over(rows.truth, each, rows.design)
        except InputError:
            continue
        if isinstance(measure, Mean) and np.isfinite(measure.values).all():
            found[each.name] = measure
    if (model := found.get(rows.model.name)) is None:
        return None
    return RowLoss(metric.title, {name: each.values for name, each in found.items()}, model.bounds)


def _misranked(predictions: Predictions, output: Output) -> Floats:
    """The share of the other class that is on the wrong side of the row; ties count half."""
    design, positive, ranks = predictions.design, predictions.truth.is_positive, output.ranks
    below = []
    for side in (positive, ~positive):
        mass = sums_by(ranks, design.weighted(side.astype(np.float64)))
        below.append(np.clip((mass.cumsum() - mass / 2) / mass.sum(), 0, 1)[ranks])
    return np.asarray(np.where(positive, 1 - below[1], below[0]))


def confusions(truth: Truth, model: Output) -> dict[str, Mask]:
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


def corrected(rows: Predictions, metric: Metric, which: Ints | Mask) -> Output:
    """The model's output, but with the truth, and full confidence in it, on these rows."""
    truth, model = rows.truth, rows.model
    if metric._needs == "decisions":
        return replace(model, decisions=mended(model.need_decisions(), truth.codes, which))
    scores, chances = model.need_scores(), model.probabilities
    is_flat, reach = scores.ndim == 1, np.abs(scores[np.isfinite(scores)]).max(initial=_SURE) + 1
    is_true = truth.is_positive if is_flat else truth.codes[:, None] == np.arange(scores.shape[1])
    # A matrix of logits holds the logs of its probabilities.
    top = 0 if model.scores_are_logits and not is_flat else reach
    return replace(
        model,
        scores=mended(scores, np.where(is_true, top, -reach), which),
        probabilities=None if chances is None else mended(chances, is_true * 1.0, which),
    )
