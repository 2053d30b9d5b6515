"""The systems in a table, given which column is the truth."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from howsure._core.arrays import Floats
from howsure._core.columns import column_names
from howsure._core.columns.column import Column, is_like_id
from howsure._core.columns.printed_values import container_in
from howsure._core.columns.vectors import one_hot_decoded
from howsure._core.concurrency import cached_property
from howsure._core.data.labels import Classes, read_classes, recoded
from howsure._core.data.roles import SystemColumns
from howsure._core.data.system_specs import system_named
from howsure._core.data.thresholds import short_cut
from howsure._core.errors import InputError
from howsure._core.tables import Table
from howsure._tasks.classification.reading.cells import unpacked
from howsure._tasks.classification.reading.misreadings import (
    association,
    is_confidence,
    likely_meanings,
)
from howsure._tasks.classification.reading.truth import MOST_CLASSES

Form = Literal["labels", "score", "matrix", "quantity", "text"]
# Whole numbers with more values than this are a quantity as well as they are classes.
_FEW_CLASSES = 20
# Standard errors above chance, from which a column is likely to predict another.
FITS = 3


@dataclass(frozen=True, eq=False)
class System:
    """`fit` is in standard errors above chance. `options` are those that it is to be read with."""

    spec: str
    form: Form
    columns: SystemColumns
    fit: float
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def scores(self) -> Floats:
        return self.columns.columns[0].numbers()


@dataclass(frozen=True)
class Target:
    """A column that is taken for the truth."""

    column: Column

    @classmethod
    def of(cls, column: Column) -> "Target":
        truth = one_hot_decoded(column)
        first = next(iter(truth.texts().levels), "")
        if first.startswith("[") and first.endswith("]") and container_in(first) is not None:
            raise InputError(f"The {column.describe()} holds several values in each row.")
        return cls(truth)

    @cached_property
    def is_number(self) -> bool:
        return self.column.numeric_share() == 1

    @cached_property
    def is_text(self) -> bool:
        if self.is_number:
            return False
        levels = self.column.texts().levels
        is_prose = 2 * sum(" " in each.strip() for each in levels) > len(levels)
        return is_prose and len(levels) > max(_FEW_CLASSES, len(self.column) / 2)

    @cached_property
    def classes(self) -> Classes:
        is_measured = self.is_number and bool((self.column.numbers() % 1 > 0).any())
        if is_measured or self.is_text or len(self.column.texts().levels) > MOST_CLASSES:
            return Classes(())
        return read_classes(self.column)[0]

    @cached_property
    def codes(self) -> Any:
        return self.codes_of(self.column)

    def association_with(self, scores: Floats) -> float:
        """Of two classes: how clearly the scores rise with the second."""
        known = (self.codes >= 0) & ~np.isnan(scores)
        return association(scores[known], self.codes[known] == 1)

    def codes_of(self, column: Column) -> Any:
        return recoded(column.texts(), [self.classes.find(e) for e in column.texts().levels])


def system_in(spec: str, table: Table, target: Target, taken: set[str]) -> System | None:
    """`None` if what it holds could not be a prediction of this truth."""
    with suppress(InputError), np.errstate(all="ignore"):
        system = system_named(spec, table, taken, target.column)
        if target.is_text:
            is_words = not system.is_matrix and system.columns[0].numeric_share() < 0.5
            return System(spec, "text", system, 0) if is_words else None
        system = unpacked(system, target.column)
        form, fit = _form_and_fit(system, target)
        return None if form is None else System(spec, form, system, float(np.nan_to_num(fit)))
    return None


def _form_and_fit(system: SystemColumns, target: Target) -> tuple[Form | None, float]:
    column, count = system.columns[0], len(target.classes)
    if system.is_matrix:
        if not 1 < count <= len(system.columns):
            return None, 0
        return "matrix", _agreement(_best(system), target)
    is_number = column.numeric_share() > 0.5
    has_fractions = is_number and bool((column.numbers() % 1 > 0).any())
    is_measured = target.is_number and (count > _FEW_CLASSES or not count)
    if is_number and target.is_number and count != 2 and (has_fractions or is_measured):
        truth, said = target.column.numbers(), column.numbers()
        if count and np.nanmin(said) >= 0 and np.nanmax(said) <= 1 < np.nanmax(truth):
            return "score", 0
        explained = 1 - np.nanmean((said - truth) ** 2) / np.nanvar(truth)
        return "quantity", np.sqrt(max(explained, 0) * len(truth))
    if count and is_number and (has_fractions or (count == 2 and len(column.texts().levels) > 3)):
        return "score", abs(target.association_with(column.numbers())) if count == 2 else 0
    texts = column.texts()
    is_known = count > 0 and (target.codes_of(column) >= 0).mean() > 0.3
    if not is_known and (not count or is_like_id(len(texts.levels), len(column))):
        return None, 0
    # Answers in other words than the labels' can still be what was meant.
    fit = _agreement(texts.codes, target)
    return ("labels", fit) if is_known or len(texts.levels) <= count else (None, 0)


def _best(system: SystemColumns) -> Any:
    return np.nan_to_num([each.numbers() for each in system.columns], nan=-np.inf).argmax(axis=0)


def _agreement(answers: Any, target: Target) -> float:
    """Whatever the answers are called."""
    codes, count = target.codes, len(target.classes)
    known = (answers >= 0) & (codes >= 0)
    said, meant = answers[known], codes[known]
    if not len(said) or not (moves := likely_meanings(said + count, meant, count)):
        return 0
    places = np.array([moves.get(at + count, -1) for at in range(said.max() + 1)])
    chance = np.bincount(meant).max() / len(meant)
    return float(((places[said] == meant).mean() - chance / 2) * np.sqrt(len(meant)))


def families(table: Table, free: Sequence[str], target: Target) -> Iterator[tuple[str, list[str]]]:
    """Each SPEC that stands for several of these columns, with those columns."""
    patterns: dict[str, None] = {}
    for name in free if target.classes.names else ():
        start, dot, _ = name.rpartition(".")
        patterns |= {start: None} if dot else {}
        start, mark, _ = name.rpartition("_")
        patterns |= {f"{start}_*": None} if mark else {}
        for word in (target.classes.names[0].lower(), "0"):
            if (at := name.lower().rfind(word)) >= 0:
                patterns[f"{name[:at]}*{name[at + len(word) :]}"] = None
    others = {name.casefold() for name in table.names} - {name.casefold() for name in free}
    for spec in (each for each in patterns if each and not table.has(each)):
        with suppress(InputError), np.errstate(all="ignore"):
            system = system_named(spec, table, others, target.column)
            if system.confidence is not None or _is_one_for_each_class(spec, system, target):
                yield spec, [c.name for c in (*system.columns, system.confidence) if c is not None]


def _is_one_for_each_class(spec: str, system: SystemColumns, target: Target) -> bool:
    if not system.is_matrix or any(each.numeric_share() < 1 for each in system.columns):
        return False
    scores = np.array([each.numbers()[:1000] for each in system.columns])
    if (scores % 1 > 0).any() and (np.abs(scores.sum(axis=0) - 1) < 0.05).mean() > 0.9:
        return True
    if scores.shape[1] < 2:
        return False
    # Several models' answers are whole numbers, or rise and fall together.
    together = np.nan_to_num(np.corrcoef(np.nan_to_num(scores)))[np.triu_indices(len(scores), 1)]
    if not (scores % 1 > 0).any() or together.mean() > 0.3:
        return False
    own = Classes(tuple(system.class_names or ()))
    is_numbered = len(own) == len(target.classes) and all(map(str.isdecimal, own.names))
    has_all = is_numbered or all(own.find(each) is not None for each in target.classes.names)
    is_named = spec in (column_names.SCORES if len(own) == 2 else column_names.PREDICTION)
    return has_all and (is_named or spec in column_names.SCORES)


def merged(systems: Sequence[System], target: Target) -> list[System]:
    """One entry for a model whose label was saved beside its probabilities or its confidence."""
    found = list(systems)
    for labels in (each for each in systems if each.form == "labels"):
        if labels.columns.confidence is not None:
            continue
        others = [each for each in found if each.form in ("score", "matrix")]
        decided = (_deciding(each, labels, target) for each in others)
        if (source := next(filter(None, decided), None)) is not None:
            found = [source if e.spec == source.spec else e for e in found if e is not labels]
        elif partner := _confidence_of(labels, others, target):
            both = replace(labels, spec=f"{labels.spec}@{partner.spec}")
            found = [both if e is labels else e for e in found if e is not partner]
    found = [each for each in found if each.form != "score" or _is_probability(each, target)]
    return [each for each in found if not _is_doubtful(each, target)] or found


def _is_doubtful(system: System, target: Target) -> bool:
    """Beside any other: answers in words that the labels lack, or a feature called score."""
    if system.form == "labels":
        return not (target.codes_of(system.columns.columns[0]) >= 0).any()
    return column_names.words_of(system.spec) == "score" and system.fit < FITS


def _is_probability(system: System, target: Target) -> bool:
    return len(target.classes) <= 2 and (
        system.spec not in column_names.CONFIDENCE or not is_confidence(system.scores, 2)
    )


def _confidence_of(labels: System, others: Sequence[System], target: Target) -> System | None:
    def could_be(system: System) -> bool:
        # The labels may lack some of the model's classes, so a name can vouch for a low value.
        is_named = system.spec in column_names.CONFIDENCE or system.spec.lower().endswith("score")
        count = len(target.classes)
        return is_confidence(system.scores, 10**9 if is_named and count > 2 else count)

    fitting = [each for each in others if each.form == "score" and could_be(each)]
    return max(
        fitting, key=lambda each: column_names.shared_words(labels.spec, each.spec), default=None
    )


def _deciding(system: System, labels: System, target: Target) -> System | None:
    """The system, with all that its labels tell of it, if they follow from its scores."""
    codes, classes = target.codes_of(labels.columns.columns[0]), target.classes
    if (codes < 0).any():
        return None
    if system.form == "matrix":
        best = _best(system.columns)
        places, firsts = np.unique(best, return_index=True)
        meanings = np.full(len(system.columns.columns), -1)
        meanings[places] = codes[firsts]
        if (meanings[best] == codes).mean() < 0.99 or len({*codes[firsts]}) < len(places):
            return None
        own = system.columns.class_names or map(str, range(len(meanings)))
        if [classes.find(each) for each in own] == meanings.tolist() or meanings.min() < 0:
            return system
        return replace(system, options={"classes": [classes.names[at] for at in meanings]})
    pair = classes.conventional_pair()
    for positive in ([classes.find(pair[1])] if pair else [1, 0]) if len(classes) == 2 else ():
        low = system.scores[codes != positive].max(initial=-np.inf)
        high = system.scores[codes == positive].min(initial=np.inf)
        usual = 0 if system.spec in column_names.LOGITS else 0.5
        is_usual = low <= usual <= high and (usual == 0 or np.ptp(system.scores) <= 1)
        if is_usual or (low < high and np.isfinite(high - low) and usual):
            options: dict[str, Any] = {} if pair else {"positive": classes.names[positive or 0]}
            if not is_usual:
                options["threshold"] = {
                    system.spec: 0 if low <= 0 < high else short_cut(float(high), float(low))
                }
            return replace(system, options=options)
    return None
