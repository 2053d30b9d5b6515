"""Each row's loss, for the analyses that need to know which rows went badly."""

from dataclasses import dataclass

import numpy as np

from howsure._core.arrays import Floats, sums_by
from howsure._core.data.predictions import Output, Predictions
from howsure._core.data.unanswered import is_zero_one
from howsure._core.errors import InputError
from howsure._core.measures.base import Measure
from howsure._core.measures.means import Mean
from howsure._core.measures.proportions import Proportion
from howsure._core.measures.sums import Pooled
from howsure._core.metric import Metric
from howsure._tasks.catalogue import CATALOGUE


@dataclass(frozen=True, eq=False)
class RowLoss:
    """`title` names the mean. The `values` are by system, for those that can give this loss."""

    title: str
    values: dict[str, Floats]
    bounds: tuple[float, float] | None = None
    is_error: bool = False


def plain_loss(predictions: Predictions, primary: Metric) -> RowLoss | None:
    """The one that a person would check by eye; `None` if nothing says which rows are bad."""
    truth, systems = predictions.truth, predictions.systems
    if truth.kind == "quantity":
        errors = {each.name: np.abs(each.need_values() - truth.values) for each in systems}
        return RowLoss("absolute error", errors)
    if truth.kind == "scores":
        return _of_scores(systems, primary)
    if truth.kind == "text":
        return _of_texts(predictions, primary)
    if systems[0].has("decisions"):
        deciding = (each for each in systems if each.has("decisions"))
        wrong = {each.name: (each.need_decisions() != truth.codes) * 1.0 for each in deciding}
        return RowLoss("error rate", wrong, (0, 1), is_error=True)
    if truth.positive is None or truth.is_positive.all() or not truth.is_positive.any():
        return None
    ranking = [each for each in systems if each.scores is not None and each.scores.ndim == 1]
    misranked = {each.name: _misranked(predictions, each) for each in ranking}
    return RowLoss("share of misranked pairs", misranked, (0, 1))


def primary_loss(predictions: Predictions, primary: Metric) -> RowLoss | None:
    """That of which the primary metric is the mean, if it is one; or else the plain loss."""
    if primary._kind in ("scores", "text", "custom") or primary.name in ("bias", "mae"):
        return plain_loss(predictions, primary)
    found: dict[str, Mean] = {}
    for each in predictions.systems:
        try:
            measure = primary._over(predictions.truth, each, predictions.design)
        except InputError:
            continue
        if isinstance(measure, Mean) and np.isfinite(measure.values).all():
            found[each.name] = measure
    if (model := found.get(predictions.systems[0].name)) is None:
        return plain_loss(predictions, primary)
    values = {name: each.values for name, each in found.items()}
    if predictions.truth.kind == "quantity":
        return RowLoss("squared error", values)
    return RowLoss(primary.title, values, model.bounds)


def _of_scores(systems: tuple[Output, ...], metric: Metric) -> RowLoss | None:
    scores = {each.name: each.need_values() for each in systems}
    if metric.direction is None:
        return None
    (least, most), is_error = metric.bounds, all(map(is_zero_one, scores.values()))
    is_error = is_error and metric._is_share
    if metric.direction == "lower":
        return RowLoss("failure rate" if is_error else "score", scores, metric.bounds, is_error)
    top = most if np.isfinite(most) else max(float(each.max()) for each in scores.values())
    title = "failure rate" if is_error else f"shortfall from {top:.6g}"
    return RowLoss(title, {k: top - v for k, v in scores.items()}, (0, most - least), is_error)


def _of_texts(predictions: Predictions, primary: Metric) -> RowLoss:
    """BLEU says little of one sentence, so chrF stands in for it."""
    shown = CATALOGUE["chrf"] if primary.name == "bleu" else primary
    measures = {
        s.name: shown._over(predictions.truth, s, predictions.design) for s in predictions.systems
    }

    def scores(measure: Measure) -> Floats:
        if isinstance(measure, Pooled):
            return np.nan_to_num(measure.formula(measure.counts), posinf=1)
        assert isinstance(measure, Mean | Proportion)
        return measure.values if isinstance(measure, Mean) else measure.hits.astype(np.float64)

    if shown.direction == "lower":
        return RowLoss(shown.title, {name: scores(each) for name, each in measures.items()})
    top, is_error = shown.bounds[1], shown.name == "exact_match"
    title = "failure rate" if is_error else f"shortfall in {shown.title} from {top:g}"
    return RowLoss(title, {k: top - scores(m) for k, m in measures.items()}, (0, top), is_error)


def _misranked(predictions: Predictions, output: Output) -> Floats:
    """The share of the other class that is on the wrong side of the row; ties count half."""
    design, positive, ranks = predictions.design, predictions.truth.is_positive, output.ranks
    below = []
    for side in (positive, ~positive):
        mass = sums_by(ranks, design.weighted(side.astype(np.float64)))
        below.append(np.clip((mass.cumsum() - mass / 2) / mass.sum(), 0, 1)[ranks])
    return np.asarray(np.where(positive, 1 - below[1], below[0]))
