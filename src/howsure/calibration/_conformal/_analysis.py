"""Prediction sets in a report: sized on the validation rows, and checked on the test rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import betaincinv

from howsure._core.arrays import Ints, rows_by_code
from howsure._core.inference.estimates import infer
from howsure._core.inference.multiplicity import adjusted
from howsure._core.measures.means import Mean
from howsure._core.measures.proportions import Proportion
from howsure._engine.analysis import Analysis, Context
from howsure._engine.inputs import Inputs
from howsure._engine.record.base import Condition
from howsure.calibration._conformal._options import Options
from howsure.calibration._conformal._saved import ConformalPart, PredictionSets, SetCoverage
from howsure.calibration._conformal.section import section
from howsure.calibration._conformal.threshold import Threshold, by_class, errors_of, fitted, sets_of
from howsure.calibration._intervals import against_claim


def _fit(inputs: Inputs) -> Inputs:
    if (level := inputs.plan.of(Options).conformal) is not None and inputs.validation:
        inputs.keep(fitted(inputs.validation.predictions, level))
    return inputs


def _run(context: Context) -> ConformalPart | None:
    inputs, inference = context.inputs, context.inference
    level, threshold = context.plan.of(Options).conformal, inputs.kept(Threshold)
    if level is None or threshold is None or inputs.validation is None:
        return None
    test = inputs.predictions
    design, names, every = test.design, test.truth.classes.names, np.arange(test.design.n)
    sizes, shares, classes = None, {}, {}
    if test.task.is_quantity:
        inside = errors_of(test) <= threshold.value
    else:
        sets = sets_of(by_class(test.truth, test.model), threshold.value)
        inside, counts = sets[every, test.truth.codes], sets.sum(axis=1)
        sizes = Mean(design, counts.astype(np.float64), bounds=(0, len(names)))
        for count, name in enumerate(("empty", "single")):
            shares[name] = infer([Proportion(design, counts == count)], inference).estimate
        classes = dict(zip(names, rows_by_code(test.truth.codes, len(names)), strict=True))
    slices = {
        (Condition(column=each.column, value=value),): rows
        for each in inputs.slicings
        for value, rows in zip(each.values, each.rows_of, strict=True)
    }

    def family(field: str, parts: Mapping[Any, Ints]) -> tuple[SetCoverage, ...]:
        found, p_values = [], []
        for key, rows in ((key, rows) for key, rows in parts.items() if len(rows)):
            own = design.take(rows)
            coverage, p_value = against_claim(inside[rows], own, level, inference)
            size = sizes and infer([sizes.take(rows, own)], inference).estimate
            found.append({field: key, "coverage": coverage, "size": size})
            p_values.append(p_value)
        pairs = zip(found, adjusted(p_values, context.plan.adjust), strict=True)
        return tuple(SetCoverage(**each, p_adjusted=p) for each, p in pairs)

    # Over validation sets, the coverage has this beta distribution (Vovk 2012).
    ranks = (threshold.worth + 1) * level, (threshold.worth + 1) * (1 - level)
    found = PredictionSets(
        level=level,
        threshold=threshold.value,
        rows=inputs.validation.predictions.design.n,
        effective_rows=threshold.worth,
        by_chance=float(betaincinv(*ranks, inference.alpha / 2)),
        whole=family("slice", {(): every})[0],
        classes=family("label", classes),
        slices=family("slice", slices),
        **shares,
    )
    return ConformalPart(prediction_sets=found)


ANALYSIS = Analysis(fit=_fit, run=_run, saved=ConformalPart, part="calibration", sections=[section])
