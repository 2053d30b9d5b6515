"""Metrics with intervals for a Hugging Face `Trainer`."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Unpack, cast

import numpy as np

from howsure._api.arrays import vetted_estimate
from howsure._api.trackers import bounded, key_from
from howsure._array_options import Given, Options, metric_from
from howsure._core.columns.array_column import as_array
from howsure._core.errors import InputError
from howsure._core.metric import MetricLike

# The label of padding, and of a word's later pieces.
_IGNORED = -100


def compute_metrics(
    *metrics: MetricLike, **options: Unpack[Options]
) -> Callable[[Any], dict[str, float]]:
    """A function for the `compute_metrics` of a Hugging Face `Trainer`.

    It gives each metric with the bounds of its interval, as `f1`, `f1_low` and `f1_high`. What is
    undefined is NaN, which a `Trainer` never takes for its best.

    It reads the logits of a classifier, a multi-label classifier or a token classifier, and the
    values of a regression. For tokens, give the tags as `labels=model.config.id2label`: entities
    are then scored, and tokens whose label is -100 are skipped.

    >>> logits, label_ids = [[2.0, -1.0]] * 85 + [[0.0, 1.0]] * 15, [0] * 100
    >>> compute_metrics("accuracy")((logits, label_ids))
    {'accuracy': 0.85, 'accuracy_low': 0.76..., 'accuracy_high': 0.90...}
    """
    if not metrics:
        raise InputError('Name the metrics, as in compute_metrics("accuracy", "f1").')
    for each in metrics:  # A slip is better found now than after the first epoch.
        metric_from(each, options)
    return partial(_figures, metrics, options)


def _figures(metrics: Sequence[MetricLike], options: Given, evaluated: Any) -> dict[str, float]:
    outputs, labels = evaluated[0], evaluated[1]
    # After its logits, a model may return hidden states and the like.
    outputs = as_array(outputs[0] if isinstance(outputs, tuple) else outputs, "predictions")
    labels, figures = as_array(labels, "label_ids"), dict[str, float | None]()
    for each in metrics:
        metric = metric_from(each, options)
        truth, answers, own = _read(outputs, labels, options, metric._task.has_classes)
        estimate = vetted_estimate(each, truth, answers, cast(Options, own))
        figures |= bounded(key_from(metric.name), estimate)
    return {key: math.nan if value is None else value for key, value in figures.items()}


def _read(outputs: Any, labels: Any, options: Given, has_classes: bool) -> tuple[Any, Any, Given]:
    """The truth, the answers, and the options that say how to read them."""
    names = _names(options.get("labels"))
    rest = {name: value for name, value in options.items() if name != "labels"}
    if labels.ndim == 1:
        if outputs.ndim == 1 or not has_classes:  # One number may or may not be a logit.
            return labels, outputs, rest
        return labels, outputs, {"logits": True, "labels": range(outputs.shape[1]), **rest}
    # A multi-label loss takes its labels as floats, and a tagger's takes them as whole numbers.
    if outputs.ndim == 2 and "f" in (outputs.dtype.kind, labels.dtype.kind):
        return labels, outputs, {"logits": outputs.dtype.kind == "f", "task": "multilabel", **rest}
    tagged = outputs.argmax(axis=-1) if outputs.ndim == 3 else outputs
    tags, kept = np.array(names), labels != _IGNORED
    ids = range(len(names))
    if tagged.shape != labels.shape or not np.isin([tagged[kept], labels[kept]], ids).all():
        raise InputError(
            "These are predictions for each token. To score entities, give every tag as "
            f"labels=model.config.id2label, and label padding {_IGNORED}. For generated text, "
            "decode it and call estimate."
        )
    truth, answers = (
        [tags[row[own]].tolist() for row, own in zip(each, kept, strict=True)]
        for each in (labels, tagged)
    )
    return truth, answers, {"task": "spans", **rest}


def _names(given: Sequence[object] | Mapping[Any, Any] | None) -> list[object]:
    return (
        [given[k] for k in sorted(given, key=int)]
        if isinstance(given, Mapping)
        else list(given or ())
    )
