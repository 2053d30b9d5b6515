"""Survival in a report: its options, and the outcomes by group of risk."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from howsure._core.arrays import Floats, rows_by_code
from howsure._core.data.marked_rows import split_mark
from howsure._core.data.predictions import Predictions
from howsure._core.data.slices import banded
from howsure._core.errors import InputError
from howsure._core.inference.estimates import Inference, Inferred, infer
from howsure._core.measures.linearised import Smooth
from howsure._core.results import Note
from howsure._core.wording import on_a_page, option, option_name
from howsure._engine.analysis import Analysis, Context
from howsure._engine.dataset import Dataset
from howsure._engine.inputs import Inputs
from howsure._engine.plan import Plan, Request, refuse_beside
from howsure._engine.record.evaluation import NotChecked
from howsure._tasks.survival._options import Options
from howsure._tasks.survival._saved import RiskGroup, RiskGroups, SurvivalPart
from howsure._tasks.survival.follow_up import FollowUp
from howsure._tasks.survival.reading import Outcomes, with_events
from howsure._tasks.survival.section import sections
from howsure._tasks.survival.task import Survival, are_probabilities

_MOST_GROUPS, _EVENTS_IN_GROUP, _CURVE_STEPS = 4, 20, 100


def _request(request: Request) -> Request:
    return request if request.options["event"] is None else request.implying(task=Survival.name)


def _check(plan: Plan) -> Plan:
    is_survival = Survival() in (plan.task, *(each._task for each in plan.metrics))
    if is_survival and plan.of(Options).event is None:
        raise InputError(
            f"Survival needs {option('event')}: the column that is 1 where the event was seen, "
            "and 0 where follow-up ended first."
        )
    if plan.of(Options).event is not None and plan.task != Survival():
        raise InputError(f"{option_name('event')} is for survival. Leave it out.")
    if is_survival:
        why = "that needs an outcome for every row, and a censored one has none"
        plan = refuse_beside(plan, "event", ("human", "sample", "current", "validation"), why)
    return plan


def _read(plan: Plan, dataset: Dataset) -> Dataset:
    options = plan.of(Options)
    if options.event is None:
        return dataset
    name, value = split_mark(dataset.table, options.event)
    event, label = dataset.table.column(name), dataset.roles.label
    if event.name in (label and label.name, *(e.columns[0].name for e in dataset.roles.systems)):
        raise InputError(
            f"{option('event', options.event)} needs a column of its own. "
            f"{option_name('label')} is the time, and {option_name('model')} the risk."
        )
    return replace(dataset, roles=with_events(dataset.roles, event, value, options.horizon))


def observed_risk(rows: Predictions, less: Floats | None = None) -> Smooth:
    """Kaplan and Meier's risk by the horizon; or how far it lies above the mean of `less`."""
    truth, design = rows.truth, rows.design
    assert isinstance(truth, Outcomes)
    weights, follow_up = design.weighted(np.ones(design.n)), FollowUp(truth.times, truth.events)
    curve, horizon = follow_up.curve(weights), np.array([truth.horizon])
    left = curve.at(horizon)
    risk, slopes = 1 - left[0], curve.slopes(horizon, -left)
    if left[0] and truth.times.max() < truth.horizon:
        why = "No row of this group was followed up to the horizon."
        return Smooth(design, slopes, given=math.nan, if_undefined=why)
    followed = follow_up.curve(weights, of_censoring=True).at(np.nextafter(horizon, 0))[0] or 1
    # Each limit leans towards a half, as Wilson's does.
    unseen = max(2 * risk - 1, 0) / followed, max(1 - 2 * risk, 0) / followed
    if less is None:
        return Smooth(design, slopes, given=risk, unseen=unseen)
    mean = design.mean(less)
    slopes -= (less - mean) / design.total()
    return Smooth(design, slopes, given=risk - mean, unseen=unseen, bounds=(-1, 1))


def _group(rows: Predictions, grid: Floats, inference: Inference, has_chances: bool) -> RiskGroup:
    truth, risks = rows.truth, rows.model.need_values()
    assert isinstance(truth, Outcomes)
    curve = FollowUp(truth.times, truth.events).curve(rows.design.weighted(np.ones(len(risks))))
    is_at_horizon = math.isfinite(truth.horizon)
    return RiskGroup(
        rows=len(risks),
        events=int(truth.events.sum()),
        mean_risk=rows.design.mean(risks),
        curve=tuple(curve.at(grid[grid <= truth.times.max()]).tolist()),
        observed=infer([observed_risk(rows)], inference).estimate if is_at_horizon else None,
        excess=_excess(rows, inference).estimate if has_chances else None,
    )


def _excess(rows: Predictions, inference: Inference) -> Inferred:
    return infer([observed_risk(rows, rows.model.need_values())], inference)


def risk_groups(rows: Predictions, inference: Inference) -> RiskGroups:
    truth = rows.truth
    assert isinstance(truth, Outcomes)
    count = int(np.clip(truth.events.sum() // _EVENTS_IN_GROUP, 2, _MOST_GROUPS))
    parts = [rows.take(e) for e in rows_by_code(banded(rows.model.need_values(), count), 0)]
    grid = np.linspace(0, truth.times.max(), _CURVE_STEPS + 1)
    has_chances = truth.horizon <= truth.times.max() and are_probabilities(rows.model)
    tests = [_excess(each, inference).interval for each in (rows, *parts) if has_chances]
    p_values = [each.p_value() for each in tests if each is not None]
    return RiskGroups(
        horizon=truth.horizon if math.isfinite(truth.horizon) else None,
        step=grid[1],
        all=_group(rows, grid, inference, has_chances),
        groups=tuple(_group(each, grid, inference, has_chances) for each in parts),
        p_value=min(min(p_values) * len(p_values), 1) if p_values else None,
    )


def _coarse_times(rows: Predictions, truth: Outcomes) -> Iterator[Note]:
    """A censoring weight counts those who are censored at the very time of the event."""
    follow_up, ones = FollowUp(truth.times, truth.events), np.ones(rows.design.n)
    followed = follow_up.curve(rows.design.weighted(ones), of_censoring=True)
    times = truth.times[truth.events & (truth.times <= truth.horizon)]
    times = times[times < truth.times.max()]
    if len(times) and math.isfinite(truth.horizon):
        excess = np.mean(followed.at(np.nextafter(times, -1)) / followed.at(times)) - 1
        message = (
            f"Many events and censorings share a time, so events weigh about {excess:.0%} too much "
            "in the Brier score, which reads high. Give the times in a finer unit."
        )
        yield from [Note("coarse_times", message)] * bool(excess > 0.02)


def _run(context: Context) -> SurvivalPart | None:
    rows = context.inputs.predictions
    if not isinstance(rows.truth, Outcomes):
        return None
    if any(each.name == "brier" for each in context.inputs.metrics):
        context.notes += _coarse_times(rows, rows.truth)
    if context.inference.is_anytime:
        return None
    return SurvivalPart(risk_groups=risk_groups(rows, context.inference))


def _not_checked(inputs: Inputs) -> Iterator[NotChecked]:
    truth, model = inputs.predictions.truth, inputs.predictions.model
    if not isinstance(truth, Outcomes):
        return
    if inputs.plan.inference.is_anytime:
        yield NotChecked(
            topic="Risk groups",
            reason="They move as rows arrive, so their intervals would not hold over looks.",
            remedy=f"Check that once you have stopped, without {on_a_page('method')}.",
        )
    elif math.isinf(truth.horizon) or not are_probabilities(model):
        yield NotChecked(
            topic="Calibration",
            reason="The risks were only ranked.",
            remedy="Give the probability of the event by one time, and that time with "
            f"{on_a_page('horizon')}.",
        )


ANALYSIS = Analysis(
    request=_request,
    check=_check,
    read=_read,
    run=_run,
    saved=SurvivalPart,
    not_checked=_not_checked,
    part="errors",
    sections=[sections],
    holds_anytime=True,
)
