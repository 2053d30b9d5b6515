"""Whether numbers are a quantity, or stand for classes."""

from collections.abc import Sequence

import numpy as np

from howsure._core.arrays import Floats
from howsure._core.columns.column import Column
from howsure._core.data.roles import SystemColumns
from howsure._core.errors import InputError
from howsure._core.wording import option, quoted


def holds_quantity(label: Column, systems: Sequence[SystemColumns]) -> bool:
    """Where it could be either, the user is asked."""
    if label.containers() is not None or any(
        each.is_matrix or each.confidence is not None or each.columns[0].containers() is not None
        for each in systems
    ):
        return False
    model = systems[0].columns[0]
    if min(label.numeric_share(), model.numeric_share()) <= 0.5:
        return False
    # A stray word among many numbers is a fault in a quantity, which reading it will name.
    if label.numeric_share() < 1:
        return len(label.texts().levels) > 20
    truth = np.unique(label.numbers())
    truth = truth[~np.isnan(truth)]
    whole = bool((truth == np.floor(truth)).all())
    if len(truth) <= 2 and whole:
        return False
    predicted = model.numbers()
    predicted = predicted[~np.isnan(predicted)]
    if _number_classes(truth, [each.columns[0] for each in systems]):
        return False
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
        return True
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
