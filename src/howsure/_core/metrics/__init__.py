"""The catalogue of metrics. Each family's file declares its own; this one finds them by name."""

import numbers
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias

from howsure._core import checks
from howsure._core.errors import InputError
from howsure._core.metrics import losses, proportions, ranks, tables, texts
from howsure._core.metrics.base import Metric
from howsure._core.metrics.functions import from_function
from howsure._core.results import Direction
from howsure._core.wording import listed, option, quoted, suggestion

__all__ = ["CATALOGUE", "KNOWN_AS", "Metric", "MetricLike", "metric", "resolve"]

MetricLike: TypeAlias = str | Metric | Callable[..., Any]

CATALOGUE = {
    each.name: each
    for family in (proportions, tables, ranks, losses, texts)
    for each in family.METRICS
}
# Other names that people type.
KNOWN_AS = {
    "acc": "accuracy",
    "ap": "average_precision",
    "auc": "roc_auc",
    "auprc": "average_precision",
    "auroc": "roc_auc",
    "balanced_acc": "balanced_accuracy",
    "brier_score": "brier",
    "cross_entropy": "log_loss",
    "em": "exact_match",
    "f1_score": "f1",
    "fnr": "false_negative_rate",
    "fpr": "false_positive_rate",
    "logloss": "log_loss",
    "macro_f1": "f1_macro",
    "matthews_corrcoef": "mcc",
    "mean_absolute_error": "mae",
    "mean_squared_error": "mse",
    "npv": "negative_predictive_value",
    "ppv": "precision",
    "pr_auc": "average_precision",
    "r2_score": "r2",
    "roc_auc_score": "roc_auc",
    "root_mean_squared_error": "rmse",
    "sensitivity": "recall",
    "tnr": "specificity",
    "tpr": "recall",
    "word_error_rate": "wer",
}


def metric(name: str, **settings: Any) -> Metric:
    """A metric from the catalogue, with its settings.

    `top_k_accuracy` takes `k`, and is also found as `top_5_accuracy` and the like. `log_loss`
    takes `clip`, which keeps probabilities that far from 0 and 1. `bleu` takes `tokenize`, and
    `exact_match`, `token_f1` and `wer` take `normalise`.

    >>> metric("top_k_accuracy", k=5).name
    'top_5_accuracy'
    """
    key = str(name).strip().lower().replace("-", "_").replace(" ", "_")
    key = KNOWN_AS.get(key, key)
    if top := re.fullmatch(r"top_?([0-9]{1,6})_accuracy", key):
        key, settings = "top_k_accuracy", {"k": int(top[1]), **settings}
    if key not in CATALOGUE:
        near = suggestion(key, list(CATALOGUE))
        if "," in key:
            near = f" Give each metric on its own, as in {option('metric', key.split(',')[0])}."
        raise InputError(
            f"There is no metric {quoted(name)}.{near} There are {listed(CATALOGUE, most=99)}."
        )
    found = CATALOGUE[key]
    if unknown := sorted(set(settings) - set(found._settings)):
        takes = listed(found._settings) or "no settings"
        raise InputError(f"{key} has no setting {quoted(unknown[0])}: it takes {takes}.")
    return _with_settings(found, {**found._settings, **settings}) if found._settings else found


def resolve(
    wanted: MetricLike, direction: Direction | None, bounds: tuple[float, float] | None
) -> Metric:
    """`direction` and `bounds` describe a function; the catalogue's metrics know their own."""
    if isinstance(wanted, Metric):
        return wanted
    return from_function(wanted, direction, bounds) if callable(wanted) else metric(wanted)


def _with_settings(found: Metric, settings: dict[str, Any]) -> Metric:
    if "tokenize" in settings:
        settings["tokenize"] = checks.one_of("tokenize", settings["tokenize"], texts.TOKENISERS)
    description = found.description.format(**settings)
    if checks.flag("normalise", settings.get("normalise", False)):
        ignored = (
            "Case and punctuation" if found.name == "wer" else "Case, punctuation and articles"
        )
        description += f" {ignored} are ignored."
    if "k" in settings:
        k = settings["k"]
        if not isinstance(k, numbers.Integral) or int(k) < 1:
            raise InputError(f"k must be a whole number from 1 up, not {k!r}.")
    if (clip := settings.get("clip")) is not None:
        if not isinstance(clip, numbers.Real) or not 0 < float(clip) < 0.5:
            raise InputError(f"clip must lie between 0 and 0.5, such as 1e-15, not {clip!r}.")
        description += f" Probabilities are clipped {clip:g} away from 0 and 1."
    return replace(
        found,
        name=found.name.replace("_k_", f"_{settings.get('k')}_"),
        title=found.title.format(**settings),
        description=description,
        _settings=settings,
    )
