"""What logs tell beyond each item's score."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import comb

from howsure._core.arrays import Floats, Ints, is_zero_one
from howsure._core.data.design import Design
from howsure._core.data.labels import Classes
from howsure._core.data.predictions import Output, Truth
from howsure._core.inference.comparisons import paired_test
from howsure._core.inference.estimates import Inference, infer
from howsure._core.inference.multiplicity import adjusted
from howsure._core.logs.pairing import Logs
from howsure._core.logs.run import RUNS
from howsure._core.measures.base import Measure
from howsure._core.measures.means import FROM_ZERO, Mean, Perplexity
from howsure._core.measures.proportions import Proportion
from howsure._core.metric import Metric
from howsure._core.results import Estimate, Note
from howsure._core.wording import option, printable
from howsure._engine.analysis import Analysis, Context
from howsure._engine.inputs import Inputs
from howsure._engine.plan import Plan
from howsure._logs._saved import LoggedSystem, LogsInfo, LogsPart, Passing, Repeats
from howsure._logs.headlines import figures_of
from howsure._logs.reading import FOR_TABLES, from_logs
from howsure._logs.section import alert, section
from howsure._tasks.classification.task import Classification


def _check(plan: Plan) -> Plan:
    refused = dict.fromkeys(FOR_TABLES if plan.logs else (), "Ready-made scores cannot show that.")
    return replace(plan, refused={**plan.refused, **refused})


def _metrics(plan: Plan, metrics: list[Metric]) -> list[Metric]:
    logs = plan.logs
    return metrics if logs is None or logs.corpus else [_as_logged(e, logs) for e in metrics]


def _as_logged(mean: Metric, logs: Logs) -> Metric:
    """The `mean` of ready-made scores, or a percentile, as that of the metric of these logs."""
    if mean.name != "mean":
        return replace(mean, title=f"{mean.title} {printable(logs.metric)}")
    mean = replace(mean, title=logs.title)
    if logs.likelihood is None:
        return mean
    is_perplexity = logs.likelihood.is_perplexity

    def measure(truth: Truth, output: Output, design: Design) -> Mean:
        kind, least = (Perplexity, 1) if is_perplexity else (Mean, 0)
        return kind(design, output.need_values(), bounds=(least, math.inf), is_loss=True)

    description = (
        "Minus the log-likelihood of the texts, in bits, divided by their number of bytes."
    )
    if is_perplexity:
        description = "e to the power of minus the mean log-likelihood."
    return replace(
        mean, description=description, bounds=FROM_ZERO, _measure=measure, _is_share=False
    )


_KS = (2, 3, 5, 10, 20, 50, 100)


def places_of(inputs: Inputs, logs: Logs) -> pl.Series:
    """Where each test row is among the items, which every system has in one order."""
    ids = inputs.dataset.table.column(str(inputs.plan.id)).text.gather(inputs.predictions.positions)
    places = logs.systems[0].items.select("id").with_row_index("place")
    return ids.to_frame("id").join(places, on="id", how="left", maintain_order="left")["place"]


def _fit(inputs: Inputs) -> Inputs:
    """The same rows as right or wrong answers, where a log has the choices' likelihoods."""
    logs, test = inputs.plan.logs, inputs.predictions
    if logs is None or logs.systems[0].items["confidence"].is_null().all():
        return inputs
    items = logs.systems[0].items[places_of(inputs, logs)]
    if items["confidence"].has_nulls():
        return inputs
    truth = Truth(
        Classification(), Classes(("wrong", "right", "")), items["right"].to_numpy().astype(np.intp)
    )
    chosen, confidence = np.ones(test.design.n, np.intp), items["confidence"].to_numpy()
    model = Output(test.systems[0].name, decisions=chosen, confidence=confidence, gives_labels=True)
    return replace(inputs, choices=replace(test, truth=truth, systems=(model,)))


def _run(context: Context) -> LogsPart | None:
    inputs, inference = context.inputs, context.inference
    measures = [each for each in context.wholes[0].measures.values() if isinstance(each, Measure)]
    logs, design = inputs.plan.logs, inputs.predictions.design
    if logs is None:
        return None
    if RUNS in logs.systems[0].items.columns:  # Its repeats are training runs, and shown as such.
        context.notes += logs.notes
        return None
    places = places_of(inputs, logs)
    names, tasks = np.unique(logs.systems[0].items["task"][places].to_numpy(), return_inverse=True)
    is_pooled = tasks.any() and not context.are_averaged
    macros = [each.under(by_task(design, tasks)) for each in measures] if is_pooled else []
    tests = [
        paired_test(macros[0], each, inputs.metrics[0].direction, inference) for each in macros[1:]
    ]
    p_values = adjusted([each.p_value for each in tests], "holm")
    pairs = zip(tests, p_values, strict=True)
    versus = [None, *(replace(test, rows=0).judged(p, inputs.plan.margin) for test, p in pairs)]
    systems = []
    for at, each in enumerate(logs.systems):
        items, failed = each.items[places], each.attempts["failed"]
        is_scored = each.attempts["score"].is_not_null()
        has_repeats = not (inputs.pool or logs.corpus or _are_copies(each.items))
        systems.append(
            LoggedSystem(
                system=each.name,
                tool=each.run.tool,
                model=each.run.model,
                samples=len(each.attempts),
                errors=int(failed.sum()),
                unscored=int((~failed & ~is_scored).sum()),
                scored_errors=int((failed & is_scored).sum()),
                invalid=int(each.attempts["invalid"].sum()),
                headlines=tuple(figures_of(each)),
                repeats=_repeats(items, design, inference) if has_repeats else None,
                macro=infer([macros[at]], inference).estimate if macros else None,
                macro_versus_model=versus[at] if macros else None,
                seconds=_amount(items["seconds"], design, inference),
                cost=_amount(items["cost"], design, inference),
            )
        )
    graded = any(m in each.run.model_graded for each in logs.systems for m in each.metrics.values())
    found = LogsInfo(
        metric=logs.metric,
        model_graded=graded,
        tasks=len(names),
        task_names=tuple(filter(None, names)),
        systems=tuple(systems),
        task_metrics=logs.systems[0].run.own_metrics or logs.systems[0].metrics,
        hub_datasets=logs.systems[0].run.datasets,
    )
    context.notes += [*logs.notes, *_notes(logs, found, inputs)]
    return LogsPart(logs=found)


def by_task(design: Design, tasks: Ints) -> Design:
    """Every task counts equally, and its number of items is fixed."""
    equal = design.reweighted(1 / np.bincount(tasks, design.weights)[tasks])
    if design.groups is not None or design.strata is not None:
        return equal
    return replace(equal, strata=tasks, stratum_sizes=np.bincount(tasks))


def _are_copies(items: pl.DataFrame) -> bool:
    """Whether a cache served repeats, and never two different replies to one item."""
    served = items.filter("cached", pl.col("repeats") > 1)
    return not served.is_empty() and (served["replies"] == 1).all()


def _share(design: Design, values: Floats, inference: Inference) -> Estimate:
    measure = Proportion(design, values == 1) if is_zero_one(values) else Mean(design, values)
    return infer([measure], inference).estimate


def _repeats(items: pl.DataFrame, design: Design, inference: Inference) -> Repeats | None:
    """The estimators of Chen et al. (2021), unbiased for k up to the number of repeats."""
    tries, passes = (items[name].to_numpy().astype(np.intp) for name in ("repeats", "passes"))
    if not len(repeated := np.flatnonzero(tries > 1)):
        return None
    spreads, least = items["spread"].to_numpy()[repeated], int(tries.min())
    most_k = min(least, _KS[-1]) if items["is_verdict"].all() else 0
    ks = sorted(k for k in {*_KS, least} if 2 <= k <= most_k)
    return Repeats(
        least=least,
        most=int(tries.max()),
        varying=_share(design.take(repeated), (spreads > 1e-24).astype(np.float64), inference),
        spread=math.sqrt(design.take(repeated).mean(spreads)),
        passing=tuple(
            Passing(
                k=k,
                any=_share(design, 1 - comb(tries - passes, k) / comb(tries, k), inference),
                all=_share(design, comb(passes, k) / comb(tries, k), inference),
            )
            for k in ks
        ),
    )


def _amount(values: pl.Series, design: Design, inference: Inference) -> Estimate | None:
    """Harnesses log a cost of 0 where they know none."""
    amounts = values.to_numpy()
    if not len(known := np.flatnonzero(amounts >= 0)) or not amounts[known].any():
        return None
    measure = Mean(design.take(known), amounts[known], bounds=FROM_ZERO, is_loss=True)
    return infer([measure], inference).estimate


def _notes(logs: Logs, found: LogsInfo, inputs: Inputs) -> Iterator[Note]:
    if found.model_graded and inputs.pool is None:
        message = "These scores were graded by a model, and not checked against people. "
        message += inputs.plan.refused.get("human") or (
            f"Draw some items with howsure sample, and give people's scores with {option('human')}."
        )
        yield Note("model_graded", message)
    for system, own in zip(logs.systems, found.systems, strict=True):
        if differing := [each for each in own.headlines if each.explanation]:
            first = differing[0]
            task = f" on {first.task}" * logs.has_tasks
            message = (
                f"The log of {system.name} gives {first.logged:.4g}{task}, "
                f"and its scored items give {first.recomputed:.4g}. {first.explanation}"
            )
            yield Note("headline_differs", message)
        if _are_copies(system.items):
            message = (
                f"Repeats of {system.name} came from a cache and may be copies, so their "
                "variation is not reported. Run promptfoo with --no-cache for that."
            )
            yield Note("cached_repeats", message)


ANALYSIS = Analysis(
    request=from_logs,
    check=_check,
    fit=_fit,
    metrics=_metrics,
    run=_run,
    saved=LogsPart,
    part="performance",
    sections=[section],
    alerts=[alert],
    holds_anytime=True,
)
