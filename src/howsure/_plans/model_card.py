"""The results as the metadata of a model card on the Hugging Face Hub."""

from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

import yaml

from howsure._core.document.numbers import written
from howsure._core.document.text import capitalised
from howsure._core.wording import percent
from howsure._datasets._saved import DatasetsPart
from howsure._engine.record.base import MetricEstimate
from howsure._engine.record.evaluation import Evaluation, MetricInfo
from howsure._engine.record.writeup import WriteUp
from howsure._logs._saved import LogsInfo, LogsPart


def to_model_card(evaluation: Evaluation) -> str:
    """The Hub shows a bare value, so each metric's name carries its interval."""
    writeup, logs = evaluation.writeup, evaluation.part(LogsPart).logs
    results = [
        _result(evaluation, each.name, [each.metric], each.estimates)
        for each in evaluation.part(DatasetsPart).by_dataset
    ]
    if results:
        results = [each for each in results if each["metrics"]]
    else:
        overall = [each for each in evaluation.estimates if not each.slice]
        name = (writeup and writeup.hub_dataset) or _name(evaluation, logs)
        results = [_result(evaluation, name, evaluation.metrics, overall)]
    model = (logs and logs.systems[0].model) or evaluation.systems[0].name
    index = [{"name": writeup.standing.model.name if writeup else model, "results": results}]
    return yaml.safe_dump({"model-index": index}, sort_keys=False, allow_unicode=True, width=1000)


def _result(
    evaluation: Evaluation,
    dataset: str,
    metrics: Iterable[MetricInfo],
    estimates: Iterable[MetricEstimate],
) -> dict[str, Any]:
    writeup, logs = evaluation.writeup, evaluation.part(LogsPart).logs
    logged = logs.task_metrics.get(dataset, logs.metric).partition(",")[0] if logs else None
    on_hub = logs.hub_datasets.get(dataset, {}) if logs else {}
    known = {each.name: each for each in metrics}
    return {
        "task": {"type": (writeup and writeup.hub_task) or "other"},
        "dataset": {"type": dataset, "name": dataset, **on_hub},
        "metrics": [
            _metric(each, known[each.metric], logged, _mark(writeup))
            for each in estimates
            if each.system == evaluation.systems[0].name and each.value is not None
        ],
    }


def _name(evaluation: Evaluation, logs: LogsInfo | None) -> str:
    sources = evaluation.provenance.sources
    tasks = ", ".join(logs.task_names) if logs else ""
    return tasks or PurePath(sources[0].name if sources else "test").stem


def _mark(writeup: WriteUp | None) -> str:
    if writeup is not None and writeup.standing.is_broken:
        return "; not as registered"
    return "; exploratory" if writeup is not None and writeup.standing.exploratory else ""


def _metric(
    estimate: MetricEstimate, metric: MetricInfo, logged: str | None, mark: str
) -> dict[str, Any]:
    digits = written(estimate)
    level = percent(estimate.confidence_level)
    interval = f"{level} CI {digits.interval}" if digits.interval else digits.brief
    return {
        "type": (metric.name == "mean" and logged) or metric.name,
        "value": float(digits.value.replace(",", "")),
        "name": f"{capitalised(metric.title)} ({interval}; n = {estimate.n:,}{mark})",
        "args": {k: vars(estimate)[k] for k in ("low", "high", "confidence_level", "n", "method")},
    }
