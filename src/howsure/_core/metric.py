"""What a metric declares. The metrics themselves are with their tasks."""

import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

from howsure._core.data.design import Design
from howsure._core.data.predictions import Output, Truth, View
from howsure._core.errors import InputError
from howsure._core.measures.base import Measure
from howsure._core.results import Direction
from howsure._core.task import Task

# The rows whose number limits a figure's precision: all, those of one class, or pairs of two.
RestsOn = Literal["row", "positive", "negative", "rarest", "pair"]


@dataclass(frozen=True)
class Metric:
    """A metric with its settings. Get one from `howsure.metric`.

    `direction` says which values are good: "higher", "lower", "zero", or `None` if that is not
    known. `bounds` are the lowest and highest possible values.
    """

    name: str
    title: str
    description: str
    direction: Direction | None
    bounds: tuple[float, float]
    # From the truth, a system's output, the design and the settings.
    _measure: Callable[..., Measure] = field(repr=False, compare=False)
    # The form of a classifier's output that it takes.
    _needs: View | None = field(default=None, repr=False)
    _settings: Mapping[str, Any] = field(default_factory=dict, repr=False, hash=False)
    # A pattern of the names that hold its settings, as "top_5_accuracy" does. Each is a group.
    _spelled: str = field(default="", repr=False)
    # A fraction of rows, whose differences are told in points.
    _is_share: bool = field(default=False, repr=False)
    # What it is in a few words, for the page. Without them, the description's first sentence.
    _plainly: str = field(default="", repr=False)
    # The metric to suggest where a few rows carry this one.
    _steadier: str = field(default="The median", repr=False)
    # For a figure from 0 to 1, so that its interval's width can be told before there are results.
    _rests_on: RestsOn | None = field(default=None, repr=False)
    # A mean over the classes that occur, which changes when other classes do.
    _is_class_mean: bool = field(default=False, repr=False)
    # The quantile of a quantity that the naive baseline predicts; without one, it is the mean.
    _naive_quantile: float | None = field(default=None, repr=False)
    # Refuses bad settings, and gives the metric the words that follow from good ones.
    _checked: Callable[["Metric"], "Metric"] = field(default=replace, repr=False, compare=False)
    # The task that reads its input. A task's catalogue fills this in.
    _task: Task = field(default=Task(), repr=False)
    # A user's own function, which takes whatever task the report has.
    _is_function: bool = field(default=False, repr=False)

    def _with(self, **settings: Any) -> "Metric":
        """With these settings in place of the defaults, and in its title and description."""
        if not self._settings:
            return self
        own = self._checked(replace(self, _settings={**self._settings, **settings}))
        title, description = (e.format(**own._settings) for e in (own.title, own.description))
        return replace(own, title=title, description=description)

    def _over(self, truth: Truth, output: Output, design: Design) -> Measure:
        return self._measure(truth, output, design, **self._settings)


# For `_spelled`: a number in a name, and what may stand before it, as in pinball_0.9 or pinball@.9.
NUMBER = r"[0-9]{0,6}\.?[0-9]{1,9}"
BEFORE_NUMBER = r"[_@=:]?"


def named_by(setting: str, start: str, below: float) -> Callable[[Metric], Metric]:
    """For `_checked`: the setting lies between 0 and `below`, and follows `start` in the name."""

    def checked(metric: Metric) -> Metric:
        given = metric._settings[setting]
        if not isinstance(given, numbers.Real) or not 0 < (number := float(given)) < below:
            raise InputError(
                f"The number in {metric.name} must lie between 0 and {below:g}, not {given!r}."
            )
        text = f"{number:.9f}".rstrip("0").rstrip(".")
        return replace(metric, name=start + text, _settings={**metric._settings, setting: number})

    return checked


MetricLike: TypeAlias = str | Metric | Callable[..., Any]

# Other names that people type.
KNOWN_AS = {
    "acc": "accuracy",
    "accuracy_score": "accuracy",
    "ap": "average_precision",
    "auc": "roc_auc",
    "auprc": "average_precision",
    "auroc": "roc_auc",
    "average_precision_score": "average_precision",
    "balanced_acc": "balanced_accuracy",
    "balanced_accuracy_score": "balanced_accuracy",
    "brier_score": "brier",
    "brier_score_loss": "brier",
    "character_error_rate": "cer",
    "cohen_kappa_score": "cohen_kappa",
    "cross_entropy": "log_loss",
    "em": "exact_match",
    "f1_score": "f1",
    "fbeta_score": "fbeta",
    "fnr": "false_negative_rate",
    "fpr": "false_positive_rate",
    "kappa": "cohen_kappa",
    "kendall_tau": "kendall",
    "kendalltau": "kendall",
    "logloss": "log_loss",
    "macro_f1": "f1_macro",
    "macro_precision": "precision_macro",
    "macro_recall": "recall_macro",
    "matthews_corrcoef": "mcc",
    "mean_absolute_error": "mae",
    "mean_absolute_percentage_error": "mape",
    "mean_pinball_loss": "pinball",
    "mean_squared_error": "mse",
    "medae": "median_absolute_error",
    "micro_f1": "f1_micro",
    "neg_likelihood_ratio": "negative_likelihood_ratio",
    "npv": "negative_predictive_value",
    "pearsonr": "pearson",
    "pos_likelihood_ratio": "positive_likelihood_ratio",
    "ppv": "precision",
    "pr_auc": "average_precision",
    "precision_score": "precision",
    "quadratic_kappa": "cohen_kappa_quadratic",
    "quadratic_weighted_kappa": "cohen_kappa_quadratic",
    "qwk": "cohen_kappa_quadratic",
    "r2_score": "r2",
    "recall_score": "recall",
    "roc_auc_score": "roc_auc",
    "root_mean_squared_error": "rmse",
    "root_mean_squared_log_error": "rmsle",
    "rouge_1": "rouge1",
    "rouge_2": "rouge2",
    "rouge_l": "rougeL",
    "rougel": "rougeL",
    "sensitivity": "recall",
    "spearmanr": "spearman",
    "tnr": "specificity",
    "tpr": "recall",
    "weighted_f1": "f1_weighted",
    "wmape": "wape",
    "word_error_rate": "wer",
}
