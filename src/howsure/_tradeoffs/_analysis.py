"""Each further score of each system, and the model's paired difference from each baseline."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from howsure._core.arrays import Floats, Ints, is_zero_one
from howsure._core.data.design import Design
from howsure._core.data.labels import categories
from howsure._core.inference.comparisons import judged_together
from howsure._core.inference.estimates import Inference
from howsure._core.inference.estimators import OneTestSet
from howsure._core.logs.further_scores import ScoreSpec, metrics_called, values_of
from howsure._core.logs.pairing import Logs
from howsure._core.logs.run import RUNS
from howsure._core.measures.base import Measure
from howsure._core.measures.means import FROM_ZERO, UNBOUNDED, Mean
from howsure._core.measures.proportions import Proportion
from howsure._core.measures.quantiles import Quantile
from howsure._core.results import Estimate, Note
from howsure._core.wording import listed, printable
from howsure._datasets._options import Options as DatasetOptions
from howsure._engine.analysis import Analysis, Context
from howsure._engine.record.base import MetricEstimate
from howsure._engine.record.evaluation import MetricComparison, MetricInfo
from howsure._engine.scoring import Measured, score_all_rows
from howsure._engine.systems import unused_name
from howsure._logs._analysis import by_task, places_of
from howsure._tasks.catalogue import metric
from howsure._tradeoffs._saved import FurtherScore, TradeoffsPart
from howsure._tradeoffs.ratios import relative_change
from howsure._tradeoffs.section import section


@dataclass(frozen=True)
class _Score:
    """`measures` are by system, for those that have the score."""

    spec: ScoreSpec
    saved: FurtherScore
    measures: Mapping[str, Measure]


def _run(context: Context) -> TradeoffsPart | None:
    inputs, inference, logs = context.inputs, context.inference, context.plan.logs
    if logs is None or RUNS in logs.systems[0].items.columns:
        return None
    rows = inputs.pool or inputs.predictions
    places, names = (
        places_of(replace(inputs, predictions=rows), logs),
        [e.name for e in rows.systems],
    )
    # People's labels and the choice among candidates correct the main score alone.
    is_corrected = inputs.pool is not None or logs.picks_model
    inference = inference if inference.is_anytime else replace(inference, estimator=OneTestSet())
    datasets = None
    if context.are_averaged:
        column = inputs.dataset.table.column(context.plan.of(DatasetOptions).dataset or "task")
        datasets = categories(column)[0].codes[rows.positions]
    scores: list[_Score] = []
    for spec in logs.further:
        taken = [*(each.name for each in inputs.metrics), *(each.spec.key for each in scores)]
        spec = replace(spec, key=unused_name(spec.key, taken))
        pairs = ((e.name, values_of(e, spec, context.plan.missing)) for e in logs.systems)
        tables = {name: each[places] for name, each in pairs if each is not None}
        if spec.is_named or spec.kind or not _repeats_main(tables, logs, places):
            scores += _measured(spec, tables, rows.design, datasets, logs)
    relative: dict[str, Mapping[str, Measure | str]] = {
        each.spec.key: each.measures for each in scores if each.spec.kind or each.spec.is_named
    }
    if logs.has_targets and not (is_corrected or context.are_averaged):
        relative |= {whole.metric.name: whole.measures for whole in context.wholes}
    context.notes += _notes(scores, rows.design.n)
    if inputs.pool and (titles := [e.saved.metric.title for e in scores if not e.spec.kind]):
        message = (
            f"People's labels correct only the main score, and not {listed(titles)}. What a judge "
            "scored there keeps its bias."
        )
        context.notes.append(Note("scores_not_corrected", message))
    return TradeoffsPart(
        further_scores=tuple(_compared(scores, names, inference, context)),
        relative_changes={
            key: found
            for key, measures in relative.items()
            if (found := _changes(measures, names[0], inference))
        },
    )


def _repeats_main(tables: Mapping[str, pl.DataFrame], logs: Logs, places: pl.Series) -> bool:
    """As promptfoo's score does where each test has one assertion, and as a task's own does."""
    mains = {each.name: each.items["score"][places] for each in logs.systems}
    return all((own["score"] == mains[name]).all() for name, own in tables.items())


def _measured(
    spec: ScoreSpec,
    tables: Mapping[str, pl.DataFrame],
    design: Design,
    datasets: Ints | None,
    logs: Logs,
) -> list[_Score]:
    """None, if no item has it for every system. Any `datasets` count equally."""
    known = [each["score"].is_not_null().to_numpy() for each in tables.values()]
    tables = {name: tables[name] for name, own in zip(tables, known, strict=True) if own.any()}
    if not tables or not len(shared := np.flatnonzero(np.all([e for e in known if e.any()], 0))):
        return []
    summary, design = metric(spec.summary or "mean", task="scores"), design.take(shared)
    if datasets is not None:
        design = by_task(design, np.unique(datasets[shared], return_inverse=True)[1])
    values = {name: each["score"][shared].to_numpy() for name, each in tables.items()}
    every = np.concatenate([*values.values()])
    is_share = summary.name == "mean" and not spec.kind and is_zero_one(every)
    is_amount = bool(spec.kind or spec.direction == "lower") and bool(every.min() >= 0)
    are_marks = not spec.kind and np.isin(every, (0, 0.5, 1)).all()
    bounds = (0.0, 1.0) if are_marks else FROM_ZERO if is_amount else UNBOUNDED
    if summary.name != "mean":
        design, values = _by_call(design, {k: e["repeats"][shared] for k, e in tables.items()})

    def measure(own: Floats) -> Measure:
        if summary.name != "mean":
            return Quantile(design, own, level=summary._settings.get("q", 50) / 100, bounds=bounds)
        if is_share:
            return Proportion(design, own == 1)
        return Mean(design, own, bounds=bounds, is_loss=bounds == FROM_ZERO)

    is_logged = not any(metrics_called(each.run, spec.name) for each in logs.systems)
    title = f"{summary.title.removesuffix(' score')} {spec.kind if is_logged else spec.name}"
    info = MetricInfo(
        name=spec.key,
        title="pass rate" if title == "mean pass" else printable(title),
        description=summary.description,
        direction=spec.direction,
        share=is_share,
        requested=spec.is_named,
    )
    saved = FurtherScore(
        metric=info,
        score=spec.name,
        summary=summary.name,
        kind=spec.kind,
        unit=("$" if spec.kind == "cost" else "s") if is_logged else None,
        items=len(shared),
        estimates=(),
    )
    return [_Score(spec, saved, {name: measure(own) for name, own in values.items()})]


def _by_call(design: Design, repeats: Mapping[str, pl.Series]) -> tuple[Design, dict[str, Floats]]:
    """A percentile is of single calls, as their means vary less. Each item is a group of them."""
    counts = {name: each.list.len().to_numpy().astype(np.intp) for name, each in repeats.items()}
    most = max(int(each.max()) for each in counts.values())
    steps, values = (np.arange(most) + 0.5) / most, {}
    for name, own in counts.items():
        places = (own.cumsum() - own)[:, None] + (own[:, None] * steps).astype(np.intp)
        values[name] = np.concatenate(repeats[name].to_list())[places.ravel()]
    if most > 1 and design.groups is None:
        design = replace(design, groups=np.arange(design.n), n_groups=design.n)
    return design.take(np.arange(design.n).repeat(most)), values


def _compared(
    scores: Sequence[_Score], names: Sequence[str], inference: Inference, context: Context
) -> Iterator[FurtherScore]:
    """Cost, latency and the named scores are one family of tests, and the rest another."""
    found = []
    for each in scores:
        summary = replace(metric("mean", task="scores"), direction=each.spec.direction)
        lacking = f"It has no {each.saved.metric.title}."
        absent = {name: lacking for name in names if name not in each.measures}
        found.append(
            score_all_rows(Measured(summary, {**each.measures, **absent}, None), inference)
        )
        if names[0] in absent:  # Another stood first in its place.
            found[-1].tests = dict.fromkeys(names[1:], found[-1].tests[names[0]])
    judged = {}
    for is_first, family in ((True, "the further scores"), (False, "the log's other metrics")):
        tests = {
            (each.spec.key, baseline): test
            for each, own in zip(scores, found, strict=True)
            if bool(each.spec.kind or each.spec.is_named) == is_first
            for baseline, test in own.tests.items()
        }
        size = sum(each.p_value is not None for each in tests.values())
        results = judged_together([*tests.values()], None, context.plan.adjust)
        for (key, baseline), result in zip(tests, results, strict=True):
            judged[key, baseline] = MetricComparison(
                **vars(result),
                system=names[0],
                baseline=baseline,
                metric=key,
                family=f"{family} against the baselines",
                family_size=size,
            )
    for each, own in zip(scores, found, strict=True):
        key = each.spec.key
        estimates = [MetricEstimate(**vars(own.estimates[e]), system=e, metric=key) for e in names]
        comparisons = tuple(judged[key, baseline] for baseline in names[1:])
        update = {"estimates": tuple(estimates), "comparisons": comparisons}
        yield each.saved.model_copy(update=update)


def _changes(
    measures: Mapping[str, Measure | str], model: str, inference: Inference
) -> dict[str, Estimate]:
    own = {name: each for name, each in measures.items() if type(each) in (Mean, Quantile)}
    first = own.pop(model, None)
    return {
        name: relative_change(first, each, inference)
        for name, each in own.items()
        if isinstance(first, Mean | Quantile) and isinstance(each, Mean | Quantile)
    }


def _notes(scores: Sequence[_Score], items: int) -> Iterator[Note]:
    for each in scores:
        if each.saved.items < items and (each.spec.kind or each.spec.is_named):
            why = ", as a call that failed or came from a cache has none" * bool(each.saved.unit)
            message = (
                f"The {each.saved.metric.title} is of {each.saved.items:,} of the {items:,} items"
            )
            yield Note("score_lacking", f"{message}{why}.")


ANALYSIS = Analysis(
    run=_run, saved=TradeoffsPart, part="performance", sections=[section], holds_anytime=True
)
