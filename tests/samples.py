"""Seeded test sets for every metric and design, and small aids for reading results."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

import howsure as hs
from howsure._api.arrays import _measured
from howsure._tasks.catalogue import CATALOGUE, resolve

REGRESSION = [name for name, each in CATALOGUE.items() if each._task.is_quantity]
# These are accuracy and balanced accuracy by other names.
SYNONYMS = ["precision_micro", "recall_micro", "f1_micro", "recall_weighted", "recall_macro"]
CLASSIFICATION = [n for n, m in CATALOGUE.items() if m._task.has_classes and n not in SYNONYMS]
PERCENTILES = ["median", "percentile"]
MANY_CLASSES = [
    "precision_macro",
    "precision_weighted",
    "f1_weighted",
    "cohen_kappa",
    "cohen_kappa_quadratic",
    "accuracy",
    "balanced_accuracy",
    "f1_macro",
    "mcc",
    "top_k_accuracy",
    "roc_auc",
    "average_precision",
    "log_loss",
    "brier",
]
# Each way in which a metric can be asked for, as (task, metric).
CASES = [
    *(("binary", name) for name in CLASSIFICATION if name != "top_k_accuracy"),
    *(("multiclass", name) for name in MANY_CLASSES),
    *(("regression", name) for name in REGRESSION),
    ("scores", "mean"),
    *(("scores", name) for name in PERCENTILES),
    ("ratings", "mean"),
    ("passes", "mean"),
    ("regression", "function"),
]
# These move in steps, so they have no slope, and the widths of their intervals jump.
STEPPED = ["median_absolute_error", "recall_at_precision", "recall_at_specificity", *PERCENTILES]
# With their usual settings, these need more rows than a sample has.
MILDER = {
    "percentile": "p70",
    "recall_at_precision": "recall_at_precision_0.65",
    "recall_at_specificity": "recall_at_specificity_0.7",
}
SMOOTH = [case for case in CASES if case[1] not in STEPPED]
DESIGNS = [
    (),
    ("sample_weight",),
    ("groups",),
    ("strata",),
    ("time",),
    ("strata", "sample_weight"),
    ("groups", "sample_weight"),
    ("groups", "strata"),
    ("groups", "time"),
    ("groups", "strata", "sample_weight", "time"),
]


def mean_error(y_true, y_pred, sample_weight=None):
    errors = np.abs(y_pred - y_true)
    if sample_weight is None:
        return errors.sum() / len(errors)
    return errors @ sample_weight / sample_weight.sum()


@dataclass
class Sample:
    """The truth and two systems' outputs, with the options that they always need."""

    metric: object
    truth: np.ndarray | None
    model: np.ndarray
    baseline: np.ndarray
    options: dict

    @property
    def asked(self):
        return MILDER.get(self.metric, self.metric)

    def estimate(self, **options):
        if self.metric == "mean":
            return hs.estimate_mean(self.model, **self.options | options)
        return hs.estimate(self.asked, self.truth, self.model, **self.options | options)

    def compare(self, **options):
        systems, options = (self.model, self.baseline), self.options | options
        if self.metric == "mean":
            return hs.compare_means(*systems, **options)
        return hs.compare(self.asked, self.truth, *systems, **options)

    def take(self, rows):
        truth = None if self.truth is None else self.truth[rows]
        return Sample(self.metric, truth, self.model[rows], self.baseline[rows], self.options)

    @property
    def bounds(self):
        if self.truth is None or callable(self.metric):
            return self.options.get("bounds", (-np.inf, np.inf))
        return CATALOGUE[self.metric].bounds


def sample(task, metric, n=120, seed=0, skills=(1.6, 1.0)):
    rng = np.random.default_rng(seed)
    options = {"n_resamples": 100 if metric == "function" else 400}
    if task == "binary":
        truth = (rng.random(n) < 0.4).astype(int)
        outputs = [expit(skill * (truth - 0.5) + rng.normal(size=n)) for skill in skills]
    elif task == "multiclass":
        truth = rng.choice(4, n, p=[0.4, 0.3, 0.2, 0.1])
        noisy = [skill * np.eye(4)[truth] + rng.normal(size=(n, 4)) for skill in skills]
        outputs = [softmax(logits, axis=1) for logits in noisy]
    elif task == "regression":
        truth = rng.normal(30 if metric == "rmsle" else 10, 3, n)  # A logarithm needs room.
        outputs = [truth + rng.normal(0.4, 2, n) / skill for skill in skills]
    else:
        truth, outputs = None, [skill + rng.normal(size=n) for skill in skills]
        if task == "ratings":
            outputs = [np.clip(np.round(each + 2), 1, 5) for each in outputs]
            options["bounds"] = (1, 5)
        elif task == "passes":
            outputs = [(each > 0.8).astype(float) for each in outputs]
            options["bounds"] = (0, 1)
    return Sample(mean_error if metric == "function" else metric, truth, *outputs, options)


def design(parts, n=120, seed=0):
    """Options that declare these parts of a design. Groups nest in strata and cut across time."""
    rng = np.random.default_rng(seed + 1000)
    groups = rng.integers(max(n // 4, 1), size=n)
    columns = {
        "groups": groups,
        "strata": groups % 3,
        "sample_weight": rng.uniform(0.3, 3, n),
        "time": rng.permutation(n),
    }
    return {part: columns[part] for part in parts}


def measures(rows, **options):
    """The model's and the baseline's measure, as the methods of inference get them."""
    systems = {"y_pred": rows.model, "baseline": rows.baseline}
    return _measured(resolve(rows.asked, None, None), rows.truth, systems, rows.options | options)[
        1
    ]


def name_of(parts):
    return "-".join(parts) or "plain"


def limits(estimate):
    return estimate.low, estimate.high


def numbers(estimate):
    return estimate.value, estimate.low, estimate.high


def codes(estimate):
    return {note.code for note in estimate.warnings}


def paired_rows(both, only_model, only_baseline, neither):
    """Truth, model and baseline, with these counts of rows that each gets right."""
    counts = [both, only_model, only_baseline, neither]
    model, baseline = np.repeat([1, 1, 0, 0], counts), np.repeat([1, 0, 1, 0], counts)
    return np.ones(sum(counts), int), model, baseline


def right_of(right, n):
    return [1] * n, [1] * right + [0] * (n - right)


# What `evaluate` calls each part of a design.
FLAGS = {"groups": "group", "strata": "stratum", "sample_weight": "weight", "time": "time"}


def table_of(task, parts=(), n=120, seed=0):
    """A table with systems "new" and "old" and a column "site", and how to evaluate it."""
    rows = sample(task, None, n, seed)
    table = design(parts, n, seed) | {"site": np.array([*"abc"])[np.arange(n) % 3]}
    arguments = {FLAGS[part]: part for part in parts} | rows.options
    if task == "multiclass":
        for name, matrix in (("new", rows.model), ("old", rows.baseline)):
            table |= {f"{name}_{k}": matrix[:, k] for k in range(4)}
        arguments |= {"model": "new=new_*", "baselines": "old=old_*"}
    else:
        table |= {"new": rows.model, "old": rows.baseline}
        arguments |= {"model": "new", "baselines": "old"}
    if rows.truth is None:
        return table, arguments | {"task": "scores"}
    return table | {"y": rows.truth}, arguments | {"label": "y"}


def evaluated(task, /, parts=(), n=120, **options):
    table, arguments = table_of(task, parts, n)
    return hs.evaluate(table, **arguments | options)
