"""What the folds or runs show beside their mean: each one, and where the doubt comes from."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress

import numpy as np

from howsure._core.data.design import Design
from howsure._core.data.ranks import dense_ranks
from howsure._core.inference.estimates import Inference, infer
from howsure._core.inference.interval import NoInterval
from howsure._core.measures.base import Measure
from howsure._core.measures.proportions import Proportion
from howsure._core.measures.rankings import Auc
from howsure._core.results import Direction, Estimate, Note
from howsure._engine.analysis import Context
from howsure.retraining._estimators import Sources
from howsure.retraining._measure import Retrained
from howsure.retraining._options import Options
from howsure.retraining._saved import Doubt, Retraining, SystemRuns


def findings(context: Context) -> Retraining:
    options, primary = context.plan.of(Options), context.wholes[0]
    model, inference = primary.model, context.inference
    assert isinstance(model, Retrained)
    systems = {
        name: each
        for name, each in primary.measures.items()
        if isinstance(each, Retrained) and each.is_defined and name != primary.naive
    }
    are_runs = options.fold is None and model.is_defined
    return Retraining(
        fold=options.fold,
        repeat=options.repeat,
        folds=sum(model.fold_counts),
        repeats=len(model.runs),
        pooled=tuple(
            each.metric.name
            for each in context.wholes
            if options.fold and isinstance(each.model, Retrained) and each.model.by_fold is None
        ),
        systems=tuple(
            SystemRuns(
                system=name,
                values=tuple(each.values.tolist()),
                beaten=_beats(model, each, primary.metric.direction, inference)
                if are_runs and each is not model
                else None,
            )
            for name, each in systems.items()
        ),
        doubts=tuple(_doubts(model, systems, inference)) if are_runs else (),
    )


def note_on_pooling(context: Context) -> Iterator[Note]:
    model, title = context.wholes[0].model, context.wholes[0].metric.title
    assert isinstance(model, Retrained)
    if (
        model.family in ("ranks", "class_mean")
        and model.folds is not None
        and model.by_fold is None
    ):
        message = (
            f"The folds are small, so the {title} ranks the scores of different models together. "
            "That makes it too low, most of all for a weak model. Use fewer folds."
        )
        yield Note("pooled_ranks", message)


def _beats(
    model: Retrained, other: Retrained, direction: Direction | None, inference: Inference
) -> Estimate | None:
    """The share of pairs of runs that the model wins, which is an AUC with runs for rows."""
    values = np.concatenate([model.by_run, other.by_run])
    merits = -np.abs(values) if direction == "zero" else -values if direction == "lower" else values
    # Equal scores that were added up in another order must tie.
    ranks = dense_ranks((merits / (np.abs(merits).max() or 1)).round(12))
    count, counts = len(model.runs), (len(model.runs), len(other.runs))
    if max(counts) == 1:
        return None
    wins: Measure = Auc(Design(len(ranks)), np.arange(len(ranks)) < count, ranks)
    if min(counts) == 1:
        wins = Proportion(Design(max(counts)), (np.sign(ranks[:count] - ranks[count:]) + 1) / 2)
    return infer([wins], inference).estimate


def _doubts(
    model: Retrained, systems: Mapping[str, Retrained], inference: Inference
) -> Iterator[Doubt]:
    for name, other in systems.items():
        with suppress(NoInterval):
            measures, alpha = [model] if other is model else [model, other], inference.alpha
            sources = Sources.of(measures, "auto", inference.randomness)
            if 0 < (width := sources.width(alpha)) < math.inf:
                yield Doubt(
                    baseline=None if other is model else name,
                    from_runs=(2 * sources.from_runs(alpha) / width) ** 2,
                    twice_the_runs=1 - sources.width(alpha, runs=2) / width,
                    twice_the_rows=1 - sources.width(alpha, rows=2) / width,
                )
