"""Reading a classifier's output: which form it has, and predicted labels."""

import re
from dataclasses import replace

import numpy as np

from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.columns.column import ID_DOUBT, Column, found_in, refuse_rows
from howsure._core.data.labels import recoded, respelling_note, strict_key
from howsure._core.data.predictions import Output, Truth
from howsure._core.data.roles import Roles, SystemColumns
from howsure._core.data.thresholds import decided
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.wording import is_quotable, listed, option, quoted
from howsure._tasks.classification.reading.class_names import classes_option
from howsure._tasks.classification.reading.matrices import read_matrix
from howsure._tasks.classification.reading.misreadings import (
    likely_meanings,
    mixed_up_notes,
    refuse_misread_scores,
)
from howsure._tasks.classification.reading.scores import (
    fraction_scores,
    from_scores,
    refuse_vast_logits,
)
from howsure._tasks.classification.reading.truth import describe_classes

# Answers that are no class keep a code each, as MCC tells them apart, up to this many.
MOST_UNKNOWN_CODES = 100
_DECIMAL = re.compile(r"[.,]\d|\d%")


def read_classifier(
    system: SystemColumns, truth: Truth, label: Column, roles: Roles
) -> tuple[Output, Mask]:
    """The output, and the rows where the system gave none."""
    logits = roles.logits
    if system.is_matrix:
        return read_matrix(system, truth, logits)
    column = system.columns[0]
    if system.confidence is not None:
        return _read_labels_with_confidence(system, system.confidence, truth)
    scores = fraction_scores(column, truth.classes)
    if scores is None and system.scored_class is None and not _holds_scores(system, truth, roles):
        output, absent = _read_labels(system, truth)
        if truth.is_binary and truth.positive is not None and output.decisions is not None:
            output = _with_hard_scores(output, output.decisions, column, truth)
        return output, absent
    scores = column.numbers() if scores is None else scores
    refuse_vast_logits(column, scores, logits)
    if not truth.is_binary and len(truth.classes) > 1:
        both = f"{system.label_beside}@{column.name}"
        raise InputError(
            f"One score per row, as in {column.describe()}, suits two classes, but "
            f"{describe_classes(label, truth.classes, truth.codes)} Correct the labels, or give a "
            "predicted label, or a column for each class. If the labels are a quantity, choose a "
            "metric for regression."
            + f" If it is the confidence in a label, give {option(system.role, both)}."
            * (system.label_beside is not None)
        )
    refuse_misread_scores(system, column, scores, truth, logits, roles.sampling)
    scores = _for_the_positive(system, scores, truth, logits)
    return from_scores(system, column, scores, truth, logits), np.isnan(scores)


def _for_the_positive(system: SystemColumns, scores: Floats, truth: Truth, logits: bool) -> Floats:
    if system.scored_class is None or truth.classes.find(system.scored_class) == truth.positive:
        return scores
    if truth.classes.find(system.scored_class) is None:
        raise InputError(
            f"{system.name} is said to score {quoted(system.scored_class)}, but the classes are "
            f"{listed(map(quoted, truth.classes.names))}."
        )
    # Rounded, so that 1 - 0.7 meets a threshold of 0.3.
    return -scores if logits or (np.abs(scores - 0.5) > 0.5).any() else (1 - scores).round(15)


def _holds_scores(system: SystemColumns, truth: Truth, roles: Roles) -> bool:
    column = system.columns[0]
    if column.numeric_share() <= 0.5:
        return False
    if column.numeric_share() == 1:
        numbers = column.numbers()
        has_fractions = bool((numbers > np.floor(numbers)).any())
        if has_fractions and not any("." in name or "," in name for name in truth.classes.names):
            return True
    texts = column.texts()
    known = np.array([truth.classes.find(level) is not None for level in texts.levels])
    if truth.is_binary and (system.threshold is not None or roles.logits):
        # Beside a model's logits or threshold, a baseline's plain labels stay labels.
        return not known.all() or (roles.logits and len(roles.systems) == 1)
    if len(truth.classes) > 2:
        if not known.any():
            return any("." in level for level in texts.levels[:20])
        # A placeholder such as ? in both columns must not make labels of all the scores.
        decimal = np.array([bool(_DECIMAL.search(level)) for level in texts.levels])
        is_score = (decimal & ~known)[texts.codes[texts.codes >= 0]]
        return bool(is_score.mean() > 0.5 and not any(map(_DECIMAL.search, truth.classes.names)))
    if known.sum() == 1 and {strict_key(level) for level in texts.levels} == {"0", "1"}:
        raise InputError(
            f"The predictions in {column.describe()} are 0 and 1, but the labels are "
            f"{listed(map(quoted, truth.classes.names))}. {how_to_name(column, truth)}"
        )
    if not known.any():
        # A column of 0 and 1 may number the classes in any order, so it is not taken for scores.
        numbers_classes = {strict_key(level) for level in texts.levels} <= {"0", "1"}
        return not numbers_classes and (truth.positive is not None or len(known) > 2)
    # One stray answer among the labels is a wrong label; a run of other numbers is a scale.
    strays = [level for level, ok in zip(texts.levels, known, strict=True) if not ok]
    return sum(any(map(str.isdigit, level)) for level in strays) > 1


def how_to_name(column: Column, truth: Truth) -> str:
    texts, names = column.texts(), truth.classes.names
    known = (texts.codes >= 0) & (truth.codes >= 0)
    moves = likely_meanings(texts.codes[known] + len(names), truth.codes[known], len(names))
    pairs = {texts.levels[at - len(names)]: names[to] for at, to in moves.items()}
    if not all(map(is_quotable, (*pairs, *pairs.values()))) or not pairs:
        return f"Spell both alike, or say {classes_option({'ANSWER': 'CLASS'})} for each answer."
    return f"If the answers mean what they seem to, say {classes_option(pairs)}."


def _read_labels(system: SystemColumns, truth: Truth) -> tuple[Output, Mask]:
    name, column = system.name, system.columns[0]
    texts, classes = column.texts(), truth.classes
    found = [classes.find(level) for level in texts.levels]
    unknown = [level for level, code in zip(texts.levels, found, strict=True) if code is None]
    if unknown and len(unknown) == len(found):
        hint = f" If they are scores, give {option('positive')} and {option('threshold', 0.5)}."
        raise InputError(
            f"The predictions in {column.describe()} ({listed(map(quoted, unknown))}) share no "
            f"class with the labels ({listed(map(quoted, classes.names))}). "
            + (ID_DOUBT.message if truth.task.looks_like_ids(truth) else how_to_name(column, truth))
            + hint * (truth.is_binary and column.numeric_share() == 1)
        )
    extra = {text: len(classes) + at for at, text in enumerate(unknown)}
    pairs = list(zip(texts.levels, found, strict=True))
    answers = recoded(texts, [extra[level] if code is None else code for level, code in pairs])
    decisions = np.minimum(answers, len(classes) + MOST_UNKNOWN_CODES)
    notes = mixed_up_notes(system, answers, [*classes.names, *unknown], truth)
    if unknown:
        what = (
            f"an answer that is not one of the labels' classes ({listed(map(quoted, unknown), 3)})"
        )
        message = found_in(column, decisions >= len(classes), what) + " These count as wrong."
        notes.append(Note("unknown_labels", message))
    if any(code is not None and level != classes.names[code] for level, code in pairs):
        notes.append(respelling_note(column, texts, found, classes))
    why = f"This metric needs scores, and {column.describe()} holds predicted labels."
    output = Output(
        name,
        "predicted labels",
        decisions=decisions,
        other_answers=tuple(unknown[:MOST_UNKNOWN_CODES]),
        gives_labels=True,
        why_not={"scores": why, "probabilities": why},
        notes=tuple(notes),
    )
    return output, texts.codes < 0


def _with_hard_scores(output: Output, decisions: Ints, column: Column, truth: Truth) -> Output:
    """Two labels serve as scores too, since a tree really can output only 0 and 1."""
    if (decisions >= 2).any():
        return replace(output, scores=column.numbers()) if column.numeric_share() == 1 else output
    scores = np.where(decisions < 0, np.nan, decisions == truth.positive)
    return replace(output, scores=scores, probabilities=scores)


def _read_labels_with_confidence(
    system: SystemColumns, column: Column, truth: Truth
) -> tuple[Output, Mask]:
    output, absent = _read_labels(system, truth)
    confidence = column.numbers()
    refuse_rows(
        column,
        (confidence < 0) | (confidence > 1),
        "a confidence outside 0 to 1",
        "Give the probability of the predicted label; write a percentage with its % sign.",
    )
    output = replace(output, description="predicted labels with confidence", confidence=confidence)
    decisions = output.need_decisions()
    if truth.is_binary and truth.positive is None:
        output = replace(output, why_not=dict.fromkeys(output.why_not, truth.why_no_positive))
    elif truth.is_binary and (decisions < 2).all():
        for code in (0, 1):
            own = confidence[decisions == code]
            if len(own) >= 5 and (own < 0.5).mean() > 0.9:
                raise InputError(
                    f"Where {system.name} predicts {quoted(truth.classes.names[code])}, "
                    f"{column.describe()} is under 0.5, so it is not the confidence in that label. "
                    "If it is the probability of the positive class, give that column alone."
                )
        scores = np.where(decisions == truth.positive, confidence, 1 - confidence)
        output = replace(output, scores=scores, probabilities=scores, gives_labels=False)
        if system.threshold is not None:
            decisions = decided(scores, system.threshold, truth.positive or 0)
            output = replace(output, decisions=decisions, threshold=system.threshold)
    return output, absent | np.isnan(confidence)
