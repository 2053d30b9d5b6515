"""Thresholds in a report: the curves, and those that are chosen on validation rows."""

from dataclasses import replace

from howsure._core.errors import InputError
from howsure._core.inference.estimates import Inference, infer
from howsure._core.results import Note
from howsure._core.wording import option_name
from howsure._engine.analysis import Analysis, Context, OnCluster
from howsure._engine.inputs import Inputs
from howsure._engine.plan import Plan
from howsure._engine.validation import Validation, takes_threshold, with_cuts
from howsure._tasks.catalogue import CATALOGUE
from howsure.calibration._thresholds._options import Options
from howsure.calibration._thresholds._saved import ThresholdChoice, ThresholdsPart
from howsure.calibration._thresholds.choice import (
    Aim,
    best_cut,
    checked_costs,
    expected_cost,
)
from howsure.calibration._thresholds.curves import curves_of
from howsure.calibration._thresholds.section import section


def chosen_cuts(plan: Plan, validation: Validation | None) -> tuple[dict[str, float], list[Note]]:
    """For each system with scores whose threshold was not given by name."""
    cuts: dict[str, float] = {}
    notes: list[Note] = []
    if (aim := _aim(plan)) is None or validation is None:
        return cuts, notes
    rows, own = validation.predictions, {name.casefold() for name in plan.threshold if name}
    if not takes_threshold(model := rows.systems[0]):
        raise InputError(f"{model.name} gives {model.description}, so has no threshold to choose.")
    for each in rows.systems:
        if takes_threshold(each) and each.name.casefold() not in own:
            try:
                cuts[each.name] = best_cut(rows.truth, each, rows.design, aim)
            except InputError as fault:
                if each is model:
                    raise
                notes.append(Note("threshold_not_chosen", f"{fault} It keeps its default."))
    return cuts, notes


def threshold_choice(plan: Plan, inputs: Inputs, inference: Inference) -> ThresholdChoice | None:
    if (aim := _aim(plan)) is None or inputs.validation is None:
        return None
    rows, test = inputs.validation.predictions.design.n, inputs.predictions
    choice = ThresholdChoice(aim=str(aim), rows=rows, systems=tuple(inputs.cuts))
    if aim.error_costs is not None:
        return choice
    metric = "recall" if aim.min_precision is None else "precision"
    measure = CATALOGUE[metric]._over(test.truth, test.systems[0], test.design)
    required, reached = aim.min_recall or aim.min_precision, infer([measure], inference)
    return choice.model_copy(
        update={"metric": metric, "required": required, "reached": reached.estimate}
    )


def _aim(plan: Plan) -> Aim | None:
    options = plan.of(Options)
    return Aim.checked(options.error_costs, options.min_recall, options.min_precision)


def _check(plan: Plan) -> Plan:
    aim, costs = _aim(plan), plan.of(Options).error_costs
    chooses = aim is not None and plan.validation is not None
    if chooses and None in plan.threshold:
        raise InputError(
            f"The threshold is to be chosen for {aim}, and {option_name('threshold')} sets it "
            "too. Leave that out, or give it for one system by name."
        )
    added = [] if costs is None else [expected_cost(*checked_costs(costs))]
    return replace(plan, chooses_threshold=chooses, added_metrics=[*plan.added_metrics, *added])


def _fit(inputs: Inputs) -> Inputs:
    cuts, notes = chosen_cuts(inputs.plan, inputs.validation)
    test, pool = with_cuts(inputs.predictions, cuts), inputs.pool and with_cuts(inputs.pool, cuts)
    return replace(inputs.adding(notes), cuts=cuts, predictions=test, pool=pool)


def _run(context: Context) -> ThresholdsPart:
    return ThresholdsPart(
        curves=tuple(curves_of(context.rows, context.for_metrics)),
        threshold_choice=threshold_choice(context.plan, context.inputs, context.for_metrics),
    )


ANALYSIS = Analysis(
    check=_check,
    fit=_fit,
    run=_run,
    on_cluster=OnCluster(Options),
    saved=ThresholdsPart,
    part="calibration",
    sections=[section],
)
