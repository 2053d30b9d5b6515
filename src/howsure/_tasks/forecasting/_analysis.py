"""Forecasts in a report: their further columns, their history, and results by horizon."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from howsure._core.arrays import rows_by_code
from howsure._core.columns.column import Column
from howsure._core.data.labels import categories
from howsure._core.data.slices import banded
from howsure._core.errors import InputError
from howsure._core.inference.estimates import infer
from howsure._core.inference.multiplicity import adjusted
from howsure._core.tables import Table, read_table
from howsure._core.wording import on_a_page, option, option_name, quoted
from howsure._engine.analysis import Analysis, Context
from howsure._engine.dataset import Dataset
from howsure._engine.inputs import Inputs
from howsure._engine.plan import Plan, Request, refuse_beside
from howsure._engine.record.evaluation import NotChecked
from howsure._engine.scoring import measured
from howsure._engine.summary import with_naive
from howsure._tasks.forecasting._options import Options
from howsure._tasks.forecasting._saved import Forecasts, ForecastsPart, Horizon, RangeCoverage
from howsure._tasks.forecasting.metrics import Actuals, coverage, ranges_of
from howsure._tasks.forecasting.reading import (
    CUTOFF,
    SERIES,
    TIME,
    Layout,
    model_in,
    quantile_in,
    with_series,
)
from howsure._tasks.forecasting.section import sections
from howsure._tasks.forecasting.task import Forecasting

_MOST_HORIZONS, _BANDS = 18, 10
_OPTIONS = ("series", "history", "cutoff")


@dataclass(frozen=True)
class _History:
    table: Table


def _request(request: Request) -> Request:
    if any(request.options[each] is not None for each in _OPTIONS):
        request = request.implying(task=Forecasting.name)
    return request.implying(time=TIME) if request.options["task"] == Forecasting.name else request


def _check(plan: Plan) -> Plan:
    given = [name for name, *_ in plan.given() if name in _OPTIONS]
    if Forecasting() not in (plan.task, *(each._task for each in plan.metrics)):
        if given:
            raise InputError(f"{option_name(given[0])} is for forecasts. Leave it out.")
        return plan
    if plan.task is None:
        raise InputError(
            f"For the metrics of forecasts, give {option('history')}, or say "
            f"{option('task', Forecasting.name)}."
        )
    if plan.task != Forecasting():  # Reading the table will say which metric does not fit.
        return plan
    if plan.inference.is_anytime:
        raise InputError(
            f"{option('method', 'anytime')} does not go with forecasts: a series' later errors "
            "depend on its earlier ones. Leave it out."
        )
    why = f"a series' past is given with {option_name('history')}, and cannot leak from there"
    remedy = "No value after a forecast's cutoff was used here. Check that its model saw none."
    own = next(iter(given), "time")
    plan = refuse_beside(plan, own, ("train",), why, remedy=remedy)
    why = "that is for rows that can be judged one by one"
    plan = refuse_beside(plan, own, ("human", "sample", "current", "validation"), why)
    why = f"mark them in a column, and give that as {option_name('slices')}"
    remedy = f"Mark unusual rows in a column, and give that as {on_a_page('slices')}."
    plan = refuse_beside(plan, own, ("edge_cases",), why, remedy=remedy)
    models = (model_in(name) for name in plan.columns() if "*" not in name)
    beside = [each + end for each in models for end in ("-*", "_q*", "_lo*", "_hi*", "_median")]
    return replace(plan, also_reads=[SERIES, CUTOFF, *beside])


def _expand(plan: Plan, table: Table) -> Plan:
    if plan.task != Forecasting():
        return plan
    options = plan.of(Options)
    series, cutoff = (
        named or (usual if table.has(usual) else None)
        for named, usual in ((options.series, SERIES), (options.cutoff, CUTOFF))
    )
    if cutoff and cutoff.casefold() in map(str.casefold, plan.id_within):
        raise InputError(
            f"{quoted(cutoff)} holds the cutoffs, which the intervals allow for already. Leave out "
            f"{option_name('fold')} and {option_name('repeat')}."
        )
    if series and len(categories(table.column(series))[0].levels) > 1:
        plan = replace(plan, group=plan.group or series)
    # With a role of their own, a model's quantiles are not taken for runs or candidates.
    names = table.every_name()
    points = {model_in(each): each for each in sorted(names, key=len, reverse=True)}
    beside = [e for e in names if (q := quantile_in(e)) and points.get(q[0].casefold(), e) != e]
    plan = replace(plan, also_reads=[*plan.also_reads, *beside])
    return plan.with_options(replace(options, series=series, cutoff=cutoff))


def _read(plan: Plan, dataset: Dataset) -> Dataset:
    if plan.task != Forecasting():
        return dataset
    options, table, history = plan.of(Options), dataset.table, None
    names = [plan.label, options.series, plan.time]
    if options.history is not None:
        past = read_table([options.history], names=[*filter(None, names)], called="the history")
        history = _layout(past, names)
        dataset.keep(_History(past))
    layout, season = _layout(table, [*names, options.cutoff]), options.season or 1
    repeats = bool(plan.id_within) and plan.id is not None
    roles = with_series(dataset.roles, layout, history, season, repeats=repeats)
    quantiles: dict[str, dict[float, Column]] = {}
    for name in table.every_name():
        if found := quantile_in(name):
            quantiles.setdefault(found[0].casefold(), {})[found[1]] = table.column(name)
    return replace(dataset, roles=replace(roles, beside=replace(roles.beside, quantiles=quantiles)))


def _layout(table: Table, names: list[str | None]) -> Layout:
    value, *others = (None if each is None else table.column(each) for each in names)
    assert value is not None
    return Layout(value, *others)


def _fit(inputs: Inputs) -> Inputs:
    history = inputs.kept(_History)
    return inputs if history is None else inputs.adding(tables=[history.table])


def _horizons(context: Context, truth: Actuals) -> Iterator[Horizon]:
    """Like the rest of their section, these are of one fitted model, and not a mean over runs."""
    steps, test = truth.past.horizons, context.inputs.predictions
    metric, naive = context.wholes[0].metric, with_naive(context.inputs, test)[1]
    whole = measured(metric, test, naive.get(metric.name))
    distinct, codes = np.unique(steps, return_inverse=True)
    if len(distinct) > _MOST_HORIZONS:
        codes = banded(steps.astype(np.float64), _BANDS)
    for rows in rows_by_code(codes, 0):
        design = whole.model.design.take(rows)
        estimates = {
            name: infer([each.take(rows, design)], context.inference).estimate
            for name, each in whole.measures.items()
            if not isinstance(each, str)
        }
        yield Horizon(
            first=int(steps[rows].min()), last=int(steps[rows].max()), estimates=estimates
        )


def _ranges(context: Context, truth: Actuals) -> Iterator[RangeCoverage]:
    rows = context.inputs.predictions
    levels = ranges_of(rows.model)
    found = [
        infer([coverage(truth, rows.model, rows.design, e)], context.inference) for e in levels
    ]
    p_values = [
        each.interval.less(level / 100).p_value() if each.interval else None
        for level, each in zip(levels, found, strict=True)
    ]
    for level, each, p in zip(levels, found, adjusted(p_values, context.plan.adjust), strict=True):
        yield RangeCoverage(level=level / 100, coverage=each.estimate, p_adjusted=p)


def _run(context: Context) -> ForecastsPart | None:
    if not isinstance(truth := context.inputs.predictions.truth, Actuals):
        return None
    found = Forecasts(
        series=len(np.unique(truth.past.series)),
        horizons=tuple(_horizons(context, truth)),
        ranges=tuple(_ranges(context, truth)),
    )
    return ForecastsPart(forecasts=found)


def _not_checked(inputs: Inputs) -> Iterator[NotChecked]:
    truth = inputs.predictions.truth
    if isinstance(truth, Actuals) and not truth.beside.has_history:
        yield NotChecked(
            topic="The naive forecast",
            reason="Without the series' earlier values, there is no MASE and no naive forecast.",
            remedy=f"Give them with {on_a_page('history')}.",
        )


ANALYSIS = Analysis(
    request=_request,
    check=_check,
    expand=_expand,
    read=_read,
    fit=_fit,
    run=_run,
    saved=ForecastsPart,
    not_checked=_not_checked,
    part="errors",
    sections=[sections],
    holds_anytime=True,
)
