"""A classifier's metrics that a report has only on request: averages, kappa, operating points."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from howsure._core.arrays import Floats
from howsure._core.data.design import Design
from howsure._core.data.labels import number_in
from howsure._core.data.predictions import Output, Truth
from howsure._core.errors import InputError
from howsure._core.measures import tables
from howsure._core.measures.means import FROM_ZERO
from howsure._core.measures.operating_points import RecallAt
from howsure._core.measures.sums import Pooled
from howsure._core.measures.tables import ConfusionTable, Formula
from howsure._core.metric import BEFORE_NUMBER, NUMBER, Metric, named_by
from howsure._core.results import Direction
from howsure._core.wording import listed, quoted
from howsure._tasks.classification.metrics import (
    METRICS,
    called_positive,
    hard_label_notes,
    of_table,
)
from howsure._tasks.classification.reading.class_names import classes_option

_BY_NAME = {each.name: each for each in METRICS}


def _same_as(other: str, name: str, title: str) -> Metric:
    found = _BY_NAME[other]
    description = f"With one class for each row, this equals {found.title}."
    plainly = f"the same as {found.title}"
    return replace(found, name=name, title=title, description=description, _plainly=plainly)


def _two_by_two(
    truth: Truth, output: Output, design: Design, formula: Formula, why: str, top: float
) -> ConfusionTable:
    return ConfusionTable(
        design,
        truth.is_positive.astype(np.intp),
        called_positive(truth, output).astype(np.intp),
        formula=formula,
        names=("negative", "positive"),
        expects_both_classes=True,
        if_undefined=why,
        bounds=(0, top),
    )


def _fbeta(truth: Truth, output: Output, design: Design, *, beta: float) -> ConfusionTable:
    def formula(hits: Floats, misses: Floats, alarms: Floats) -> Floats:
        return (hits / (hits + (beta**2 * misses + alarms) / (1 + beta**2)))[..., 1]

    why = "No row is positive, or predicted to be."
    return _two_by_two(truth, output, design, formula, why, 1)


def _with_beta(metric: Metric) -> Metric:
    own = named_by("beta", "f", 1e6)(metric)
    return replace(_BY_NAME["f1"], _task=own._task) if own.name == "f1" else own


def _likelihood_ratio(kind: str, direction: Direction) -> Metric:
    def formula(hits: Floats, misses: Floats, _: Floats) -> Floats:
        right, wrong = hits / (hits + misses), misses / (hits + misses)
        top, bottom = (right, wrong) if kind == "positive" else (wrong, right)
        return top[..., 1] / bottom[..., 0]

    why = f"It needs a positive row, and a negative row that is predicted to be {kind}."
    return Metric(
        f"{kind}_likelihood_ratio",
        f"{kind} likelihood ratio",
        f"The factor by which a {kind} prediction multiplies the odds that a row is positive.",
        direction,
        FROM_ZERO,
        partial(_two_by_two, formula=formula, why=why, top=math.inf),
        "decisions",
    )


def _places_on_scale(truth: Truth, output: Output) -> Floats:
    """Of each class, and after them of each other answer, or NaN."""
    names = truth.classes.names
    places = np.array([number_in(each) for each in (*names, *output.other_answers, "")])
    if not np.isnan(places[: len(names)]).any():
        return np.asarray(places - places[: len(names)].min())
    order = [*dict.fromkeys(map(truth.classes.find, truth.order))] or [0, 1]
    if len(order) < len(names):
        raise InputError(
            f"Quadratic kappa needs the order of the classes, {listed(map(quoted, names), 8)}. "
            f"Give them all from lowest to highest, as in {classes_option(['LOW', 'MID', 'HIGH'])}."
        )
    return np.append(np.argsort(np.array(order)), np.nan)


def _quadratic_kappa(truth: Truth, output: Output, design: Design) -> Pooled:
    places = _places_on_scale(truth, output)
    actual, top = places[truth.codes], places[: len(truth.classes)].max()
    said = places.take(output.need_decisions(), mode="clip")
    is_off_scale = np.isnan(said) if output.absent is None else np.isnan(said) | output.absent
    said = np.where(is_off_scale, top * (2 * actual < top), said)
    counts = np.column_stack([np.ones(design.n), actual, said, actual * said, (actual - said) ** 2])
    why = "All the rows are of one class, and are predicted to be."
    return Pooled(design, counts, formula=_kappa_of_sums, if_undefined=why, bounds=(-1, 1))


def _kappa_of_sums(totals: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        _, actual, said, product, squares = np.moveaxis(totals / totals[..., :1], -1, 0)
        shared = product - actual * said
        shared = np.where(np.abs(shared) < 1e-13 * np.abs(product), 0, 2 * shared)
        return np.asarray(np.maximum(shared / (shared + squares), -1))


def _recall_at(rate: str, usual: float) -> Metric:
    def measure(truth: Truth, output: Output, design: Design, *, at_least: float) -> RecallAt:
        positive, ranks = truth.is_positive, output.ranks
        return RecallAt(
            design,
            positive,
            ranks if ranks.ndim == 1 else ranks[:, truth.positive].astype(np.intp),
            at_least=at_least,
            of_precision=rate == "precision",
            notes=hard_label_notes(output),
        )

    return Metric(
        f"recall_at_{rate}",
        f"recall at {rate} {{at_least:g}}",
        f"The highest recall of any threshold with a {rate} of at least {{at_least:g}}. The "
        "interval allows for choosing that threshold on these rows.",
        "higher",
        (0, 1),
        measure,
        "scores",
        _settings={"at_least": usual},
        _spelled=rf"(?:recall|sensitivity)(?:_at_|@){rate}{BEFORE_NUMBER}(?P<at_least>{NUMBER})",
        _is_share=True,
        _checked=named_by("at_least", f"recall_at_{rate}_", 1),
    )


_NEVER_PREDICTED = " A class that is never predicted counts as 0."

FURTHER_METRICS = (
    of_table(
        "precision_macro",
        "macro-precision",
        "The mean of the precisions of the classes that occur." + _NEVER_PREDICTED,
        tables.precision_macro,
        "precision, averaged over the classes",
    ),
    _same_as("balanced_accuracy", "recall_macro", "macro-recall"),
    _same_as("accuracy", "precision_micro", "micro-precision"),
    _same_as("accuracy", "recall_micro", "micro-recall"),
    _same_as("accuracy", "f1_micro", "micro-F1"),
    of_table(
        "precision_weighted",
        "weighted precision",
        "The mean of the classes' precisions, weighted by their rows." + _NEVER_PREDICTED,
        tables.precision_weighted,
        "precision, averaged over the classes by their size",
    ),
    _same_as("accuracy", "recall_weighted", "weighted recall"),
    of_table(
        "f1_weighted",
        "weighted F1",
        "The mean of the classes' F1 scores, weighted by their rows.",
        tables.f1_weighted,
        "misses and false alarms in one score, averaged over the classes by their size",
    ),
    Metric(
        "fbeta",
        "F{beta:g}",
        "Precision and recall in one number, with recall {beta:g} times as important.",
        "higher",
        (0, 1),
        _fbeta,
        "decisions",
        _settings={"beta": 2},
        _spelled=rf"f(?:_?beta)?{BEFORE_NUMBER}(?P<beta>{NUMBER})(?:_score)?",
        _rests_on="positive",
        _checked=_with_beta,
    ),
    of_table(
        "cohen_kappa",
        "Cohen's kappa",
        "Agreement with the labels beyond chance: 0 for guessing, 1 for perfect.",
        tables.cohen_kappa,
        "agreement with the truth, where 0 is guessing and 1 is perfect",
        low=-1,
    ),
    Metric(
        "cohen_kappa_quadratic",
        "quadratic kappa",
        "Cohen's kappa for ordered classes, in which an error counts by its squared distance. An "
        "answer that has no place on the scale counts as its far end.",
        "higher",
        (-1, 1),
        _quadratic_kappa,
        "decisions",
        _plainly="agreement with the truth beyond chance, where near misses count less",
    ),
    _likelihood_ratio("positive", "higher"),
    _likelihood_ratio("negative", "lower"),
    _recall_at("precision", 0.9),
    _recall_at("specificity", 0.95),
)
