"""Reading the label column: its classes, and which of them is the positive one."""

from dataclasses import replace

import numpy as np

from howsure._core.arrays import Ints, Mask
from howsure._core.columns.column import ID_DOUBT, Column, all_differ
from howsure._core.data.labels import Classes, loose_key, missing_word_notes, read_classes
from howsure._core.data.predictions import Truth
from howsure._core.data.roles import Roles, SystemColumns
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.wording import counted, is_quotable, listed, option, quoted, suggestion
from howsure._tasks.classification.reading.class_names import classes_option

MOST_CLASSES = 50_000
_MOST_SPELT = 30


def read_class_truth(label: Column, roles: Roles) -> tuple[Truth, Mask, list[Note]]:
    """The truth, the rows that have no label, and what a reader should know."""
    if len(label.texts().levels) > MOST_CLASSES:
        raise InputError(
            f"Found {len(label.texts().levels):,} different labels in {label.describe()}, and the "
            f"limit is {MOST_CLASSES:,} classes. Is it an id, or a quantity to score by regression?"
        )
    classes, codes, notes = read_classes(label)
    if not len(classes):
        raise InputError(f"Found no labels in {label.describe()}: it is empty.")
    classes = classes.with_more(roles.classes)
    for system in roles.systems:
        if system.is_matrix:
            classes = classes.with_more(_column_classes(system, classes, label, codes))
    if len(classes) == 1:
        classes = _completed(classes, roles)
    positive = _positive(classes, roles.positive, label)
    notes += missing_word_notes(classes.names, f"a class of {label.describe()}")
    truth = Truth(roles.task, classes, codes, positive=positive, order=tuple(roles.classes))
    if positive is None:
        truth = replace(truth, why_no_positive=_why_no_positive(label, classes, codes))
    return truth, codes < 0, notes


def matrix_class_names(system: SystemColumns, classes: Classes) -> list[str]:
    """The class of each column. Unnamed columns can only stand for classes that are numbers."""
    if system.class_names is not None:
        return list(system.class_names)
    if names := numbered_classes(len(system.columns), classes):
        return names
    raise InputError(
        f"{system.name} has {len(system.columns)} columns, and it is not known which class each "
        f"is for (the labels are {listed(map(quoted, classes.names))}). Give their order with "
        "labels=. For scikit-learn's predict_proba, that is labels=model.classes_."
    )


def numbered_classes(count: int, classes: Classes) -> list[str] | None:
    """What so many unnamed scores stand for: 0, 1, 2 and so on, or the labels' own numbers."""
    positions = Classes(tuple(map(str, range(count))))
    if all(positions.find(name) is not None for name in classes.names):
        return list(positions.names)
    if len(classes) == count and all(name.lstrip("-").isdigit() for name in classes.names):
        return list(classes.names)
    return None


def describe_classes(label: Column, classes: Classes, codes: Ints) -> str:
    """The classes, and where the rarest is: a stray one is the usual reason for too many."""
    if all_differ(codes, len(classes)):
        return f"{label.describe()} has {len(classes):,} classes. {ID_DOUBT}"
    counts = np.bincount(codes[codes >= 0], minlength=len(classes))
    rarest = int(np.where(counts > 0, counts, len(codes) + 1).argmin())
    return (
        f"{label.describe()} has {counted(len(classes), 'class', 'classes')}: "
        f"{listed(map(quoted, classes.names), most=6)}. The rarest is "
        f"{quoted(classes.names[rarest])} ({label.locate(np.flatnonzero(codes == rarest))})."
    )


def _column_classes(
    system: SystemColumns, classes: Classes, label: Column, codes: Ints
) -> list[str]:
    names = matrix_class_names(system, classes)
    if system.class_names is None and names[0] == "0" and classes.find(0) is None:
        _refuse_if_counted_from_one(system, classes, codes)
    widened = classes.with_more(names)
    covered = [widened.find(name) for name in names]
    if len(set(covered)) < len(names):
        twice = next(name for name, at in zip(names, covered, strict=True) if covered.count(at) > 1)
        raise InputError(f"{system.name} has two columns for class {quoted(twice)}. Keep one.")
    lacking = sorted(set(np.unique(codes[codes >= 0]).tolist()) - set(covered))
    if lacking:
        where = label.locate(np.flatnonzero(np.isin(codes, lacking)))
        remedy = "name them after the classes, or correct the labels."
        if len(names) == len(classes) <= _MOST_SPELT and all(map(is_quotable, classes.names)):
            remedy = (
                f"give the class of each in order, as in {classes_option(list(classes.names))}. "
                "For scikit-learn, that order is model.classes_."
            )
        if all(name.isdigit() for name in names):
            remedy += f" If they are training runs, add {option('runs', True)}."
        start = system.name.removesuffix("*")
        if start != system.name and all(classes.find(start + name) is not None for name in names):
            remedy = (
                "the star must match a class's whole name. Put a prefix such as p_ before each "
                "column's name, and give p_*."
            )
        raise InputError(
            f"{system.name} has no column for {'class' if len(lacking) == 1 else 'classes'} "
            f"{listed(quoted(classes.names[code]) for code in lacking)} of {label.describe()} "
            f"({where}). Its columns are for {listed(map(quoted, names), most=10)}: {remedy}"
        )
    return names


def _refuse_if_counted_from_one(system: SystemColumns, classes: Classes, codes: Ints) -> None:
    """Without a label 0, the first column may be for class 0 or for class 1."""
    labels = np.array([int(loose_key(name)) for name in classes.names])[codes]
    best = np.argmax([column.numbers() for column in system.columns], axis=0)
    if len(system.columns) > 2 and (best + 1 == labels).mean() - (
        best == labels
    ).mean() > 0.55 / np.sqrt(1 + len(codes) / 20):
        raise InputError(
            f"No label is 0, so the {len(system.columns)} columns of {system.name} may be for "
            "classes counted from 0 or from 1. Give their order with labels=."
        )


def _completed(classes: Classes, roles: Roles) -> Classes:
    """A test set of one class still belongs to a task with two."""
    if pair := classes.conventional_pair():
        return classes.with_more(pair)
    for system in roles.systems:
        if system.columns[0].numeric_share() < 1:
            predicted = classes.with_more(system.columns[0].texts().levels)
            if len(predicted) == 2:
                return predicted
    if roles.positive is not None and classes.find(roles.positive) is not None:
        return classes.with_more([f"not {classes.names[0]}"])
    return classes


def _positive(classes: Classes, named: object, label: Column) -> int | None:
    if named is None:
        pair = classes.conventional_pair()
        return classes.find(pair[1]) if pair else None
    positive = classes.find(named)
    if positive is None:
        raise InputError(
            f"The positive class {quoted(named)} is not in {label.describe()}, whose classes are "
            f"{listed(map(quoted, classes.names), most=8)}.{suggestion(str(named), classes.names)}"
        )
    return positive


def _why_no_positive(label: Column, classes: Classes, codes: Ints) -> str:
    if len(classes) > 2:
        return (
            "This metric is about one positive class, but "
            f"{describe_classes(label, classes, codes)} Name one with {option('positive')}, or "
            "use a metric for many classes, such as f1_macro or balanced_accuracy."
        )
    choices = listed((option("positive", name) for name in classes.names), last="or")
    return f"Which class of {label.describe()} is the positive one? Say so with {choices}."
