"""The results as the metadata of a model card on the Hugging Face Hub."""

from pathlib import PurePath
from typing import Any

import yaml

from howsure._core.document.numbers import written
from howsure._core.document.text import capitalised
from howsure._core.wording import percent
from howsure._engine.record.base import MetricEstimate
from howsure._engine.record.evaluation import Evaluation
from howsure._engine.record.writeup import WriteUp


def to_model_card(evaluation: Evaluation) -> str:
    """The Hub shows a bare value, so each metric's name carries its interval."""
    writeup, model = evaluation.writeup, evaluation.systems[0].name
    titles = {each.name: each.title for each in evaluation.metrics}
    sources = evaluation.provenance.sources
    dataset = (writeup and writeup.hub_dataset) or PurePath(
        sources[0].name if sources else "test"
    ).stem
    result = {
        "task": {"type": (writeup and writeup.hub_task) or "other"},
        "dataset": {"type": dataset, "name": dataset},
        "metrics": [
            _metric(each, titles[each.metric], _mark(writeup))
            for each in evaluation.estimates
            if each.system == model and not each.slice and each.value is not None
        ],
    }
    index = [{"name": writeup.standing.model.name if writeup else model, "results": [result]}]
    return yaml.safe_dump({"model-index": index}, sort_keys=False, allow_unicode=True, width=1000)


def _mark(writeup: WriteUp | None) -> str:
    if writeup is not None and writeup.standing.is_broken:
        return "; not as registered"
    return "; exploratory" if writeup is not None and writeup.standing.exploratory else ""


def _metric(estimate: MetricEstimate, title: str, mark: str) -> dict[str, Any]:
    digits = written(estimate)
    level = percent(estimate.confidence_level)
    interval = f"{level} CI {digits.interval}" if digits.interval else digits.brief
    return {
        "type": estimate.metric,
        "value": float(digits.value.replace(",", "")),
        "name": f"{capitalised(title)} ({interval}; n = {estimate.n:,}{mark})",
        "args": {k: vars(estimate)[k] for k in ("low", "high", "confidence_level", "n", "method")},
    }
