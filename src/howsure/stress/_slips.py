"""Holds a model's answers to unchanged inputs against the labels, as a report would."""

from dataclasses import replace

import numpy as np

from howsure._array_options import Given
from howsure._core.data.array_column import ArrayColumn, derived
from howsure._core.data.classifiers import how_to_name
from howsure._core.data.labels import recoded, respelling_note
from howsure._core.data.misreadings import mixed_up_notes, refuse_misread_scores
from howsure._core.data.predictions import Truth
from howsure._core.data.roles import Roles, SystemColumns
from howsure._core.data.truth import describe_classes, read_class_truth
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.wording import listed, quoted
from howsure.stress._session import Subject


def vetted(subject: Subject, role: str, y_true: ArrayColumn, options: Given) -> list[Note]:
    """Stops where the answers are all but certainly misread. `role` is model or baseline."""
    reading, answers = subject.reading, subject.originals
    if reading.is_quantity:
        return []
    truth = read_class_truth(y_true, Roles("classes", y_true, []))[0]
    if reading.is_probability:
        if len(truth.classes) == 2 and not reading.is_stated:
            chances = [each.chances[reading.names[1]] if each else np.nan for each in answers]
            system = replace(_system(role, chances), threshold=options.get("threshold"))
            truth = replace(truth, positive=truth.classes.find(reading.positive))
            refuse_misread_scores(
                system, system.columns[0], np.array(chances), truth, reading.logits
            )
        return []
    system = _system(role, [each.label if each else None for each in answers])
    said = [
        *dict.fromkeys(e for each in answers if each for e in each.chances or [each.label] if e)
    ]
    if said and all(truth.classes.find(each) is None for each in said):
        raise InputError(
            f"The {role} answers {listed(map(quoted, said))}, but "
            f"{describe_classes(y_true, truth.classes, truth.codes)} "
            + how_to_name(system.columns[0], truth)
        )
    return _of_labels(replace(system, is_named=bool(reading.meanings)), truth)


def _system(role: str, values: list[float] | list[str | None]) -> SystemColumns:
    column = derived(ArrayColumn(values, f"the {role}'s answers"), values)
    column.name = role
    return SystemColumns(f"the {role}", [column])


def _of_labels(system: SystemColumns, truth: Truth) -> list[Note]:
    column, classes = system.columns[0], truth.classes
    texts = column.texts()
    found = [classes.find(level) for level in texts.levels]
    pairs = list(zip(texts.levels, found, strict=True))
    odd = {level: at for at, level in enumerate(e for e, code in pairs if code is None)}
    codes = recoded(texts, [len(classes) + odd[e] if code is None else code for e, code in pairs])
    notes = mixed_up_notes(system, codes, [*classes.names, *odd], truth)
    if odd:
        message = (
            f"{(codes >= len(classes)).sum():,} of {(codes >= 0).sum():,} answers to unchanged "
            f"inputs are not among the labels' classes, such as {quoted(next(iter(odd)))}. They "
            "count as wrong."
        )
        notes.append(Note("unknown_labels", message))
    if any(code is not None and level != classes.names[code] for level, code in pairs):
        notes.append(respelling_note(column, texts, found, classes))
    return notes
