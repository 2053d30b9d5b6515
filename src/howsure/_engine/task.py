"""What kind of task the columns describe, and its usual metrics."""

from collections.abc import Sequence

import numpy as np

from howsure._core.arrays import Floats
from howsure._core.columns.column import Column
from howsure._core.data.predictions import Kind, Predictions
from howsure._core.data.roles import SystemColumns
from howsure._core.errors import InputError
from howsure._core.metric import Metric
from howsure._core.wording import option, quoted
from howsure._engine.plan import Plan
from howsure._engine.record.evaluation import Task
from howsure._tasks.catalogue import metric

_KINDS: dict[str, Kind] = {
    "binary": "classes",
    "multiclass": "classes",
    "regression": "quantity",
    "scores": "scores",
    "text": "text",
}
_PURPOSES = {
    "classes": "classification",
    "quantity": "regression",
    "scores": "ready-made scores",
    "text": "generated text",
}
# A class is rare under this part of an even share.
_RARE = 0.2


def kind_of(plan: Plan, label: Column | None, systems: Sequence[SystemColumns]) -> Kind:
    """As declared, or as the metrics imply, or as the values leave no doubt."""
    declared: dict[Kind, str] = {
        each._kind: each.name for each in plan.metrics if each._kind != "custom"
    }
    if plan.task is not None:
        declared[_KINDS[plan.task]] = option("task", plan.task)
    if len(declared) > 1:
        uses = ", but ".join(f"{name} is for {_PURPOSES[kind]}" for kind, name in declared.items())
        raise InputError(f"One report has one task: {uses}.")
    kind = next(iter(declared), None)
    if label is None:
        if kind != "scores" or any(each._kind == "custom" for each in plan.metrics):
            raise InputError(
                f"Which column holds the truth? Name it with {option('label')}. If the columns "
                f"are ready-made scores for each item, say so with {option('task', 'scores')}."
            )
        return "scores"
    if kind == "scores":
        raise InputError(f"Ready-made scores need no truth: leave out {option('label')}.")
    return kind or _kind_of_values(plan, label, systems)


def _kind_of_values(plan: Plan, label: Column, systems: Sequence[SystemColumns]) -> Kind:
    has_classes = any(
        each.is_matrix or each.confidence is not None or each.columns[0].containers() is not None
        for each in systems
    )
    is_said = plan.logits or plan.threshold or plan.chooses_threshold or plan.classes
    if has_classes or is_said or plan.positive is not None or label.containers() is not None:
        return "classes"
    model = systems[0].columns[0]
    if min(label.numeric_share(), model.numeric_share()) <= 0.5:
        return "classes"
    # A stray word among many numbers is a fault in a quantity, which reading it will name.
    if label.numeric_share() < 1:
        return "quantity" if len(label.texts().levels) > 20 else "classes"
    truth = np.unique(label.numbers())
    truth = truth[~np.isnan(truth)]
    whole = bool((truth == np.floor(truth)).all())
    if len(truth) <= 2 and whole:
        return "classes"
    predicted = model.numbers()
    predicted = predicted[~np.isnan(predicted)]
    if _number_classes(truth, [each.columns[0] for each in systems]):
        return "classes"
    repeats_labels = np.isin(predicted, truth).mean() > 0.5 if len(predicted) else False
    if (
        whole
        and len(truth) <= 20
        and not repeats_labels
        and ((predicted >= 0) & (predicted <= 1)).all()
    ):
        values, counts = np.unique(label.numbers(), return_counts=True)
        rarest = values[np.where(np.isnan(values), len(label) + 1, counts).argmin()]
        where = label.locate(np.flatnonzero(label.numbers() == rarest))
        both = f"{systems[0].label_beside}@{model.name}"
        raise InputError(
            f"The predictions in {model.describe()} look like probabilities of one class out of "
            f"two, but {label.describe()} has {len(truth)} values, of which the rarest is "
            f"{quoted(f'{rarest:g}')} ({where}). Correct the labels or, if they are counts, say "
            f"{option('task', 'regression')}."
            + f" If they are the confidence in a label, give {option('model', both)}."
            * (systems[0].label_beside is not None)
        )
    if truth[0] >= 0 and truth[-1] <= 1 and np.isin(predicted, (0, 1)).all():
        raise InputError(
            f"The predictions in {model.describe()} are all 0 or 1, and the truth looks like "
            f"probabilities. Are the two swapped? If not, say {option('task', 'regression')}."
        )
    if not repeats_labels or (not whole and 2 * len(truth) > len(predicted)):
        return "quantity"
    raise InputError(
        f"The {len(truth):,} different numbers in {label.describe()} ({truth[0]:g} to "
        f"{truth[-1]:g}) could be classes or a quantity. Say which with "
        f"{option('task', 'multiclass')} or {option('task', 'regression')}."
    )


def _number_classes(truth: Floats, systems: Sequence[Column]) -> bool:
    """Labels from 0 to k-1 with answers among them; or one side counts from 1, which is a slip."""
    if any(0.5 < each.numeric_share() < 1 for each in systems):
        return False
    count, own = len(truth), [each.numbers() for each in systems if each.numeric_share() == 1]
    answers = np.unique(np.concatenate(own))
    answers, places = answers[~np.isnan(answers)], np.arange(count)
    if np.array_equal(truth, places):
        is_shifted = np.array_equal(np.unique(own[0])[:count], places + 1) and answers[-1] == count
        return bool(np.isin(answers, places).all() or is_shifted)
    return np.array_equal(truth, places + 1) and np.array_equal(answers, places)


def task_of(predictions: Predictions) -> Task:
    truth = predictions.truth
    if truth.kind == "classes":
        return "binary" if len(truth.classes) <= 2 else "multiclass"
    if truth.kind == "text":
        return "text"
    return "scores" if truth.kind == "scores" else "regression"


def usual_metrics(predictions: Predictions) -> list[Metric]:
    """The task's usual set, as far as the model's output allows."""
    truth, model = predictions.truth, predictions.systems[0]
    if truth.kind != "classes":
        names = ["mean"] if truth.kind == "scores" else ["mae", "rmse", "r2", "bias"]
    elif truth.is_binary and truth.positive is not None:
        names = ["accuracy", "precision", "recall", "f1"]
        scored = ["roc_auc", "average_precision", "brier", "log_loss"]
        names += ["specificity", "mcc"] if model.gives_labels else scored
    else:
        names = ["accuracy", "balanced_accuracy", "f1_macro", "mcc"]
        names += ["top_5_accuracy"] * (len(truth.classes) > 5) + ["roc_auc", "brier", "log_loss"]
    return [m for m in map(metric, names) if m._needs is None or model.has(m._needs)]


def with_primary_first(
    plan: Plan, metrics: list[Metric], predictions: Predictions, shares: Floats
) -> list[Metric]:
    """Accuracy says little of scores that nobody has cut, or where a class is rare."""
    model, shares = predictions.systems[0], shares[shares > 0]
    is_cut = plan.chooses_threshold or {model.name.casefold(), None} & {
        k and k.casefold() for k in plan.threshold
    }
    # The AUC of bare labels is poor by nature, so those are compared by their decisions.
    are_scores = model.confidence is None and not any(e.gives_labels for e in predictions.systems)
    if len(shares) < 2:
        return metrics
    if predictions.truth.is_binary and model.has("scores") and are_scores and not is_cut:
        first = metric("roc_auc")
    elif model.has("decisions") and shares.min() < _RARE / len(shares):
        first = metric("balanced_accuracy")
    else:
        return metrics
    return [first, *(each for each in metrics if each.name != first.name)]
