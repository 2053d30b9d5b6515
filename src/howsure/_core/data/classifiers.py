"""Reading a classifier's output: labels, probabilities, logits or ranking scores."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit, softmax

from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.data.column import Column, found_in, refuse_rows
from howsure._core.data.labels import recoded, respelling_note, strict_key
from howsure._core.data.predictions import Output, Truth, View
from howsure._core.data.roles import Roles, SystemColumns
from howsure._core.data.truth import LARGEST_VALUE, describe_classes, matrix_class_names
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.wording import counted, listed, option, quoted

DEFAULT_THRESHOLD = 0.5
# Answers that are no class keep a code each, as MCC tells them apart, up to this many.
MOST_UNKNOWN_CODES = 100


def read_classifier(
    system: SystemColumns, truth: Truth, label: Column, roles: Roles
) -> tuple[Output, Mask]:
    """The output, and the rows where the system gave none."""
    logits = roles.logits
    if system.is_matrix:
        return _read_matrix(system, truth, logits)
    column = system.columns[0]
    if system.confidence is not None:
        return _read_labels_with_confidence(system, system.confidence, truth)
    if not _holds_scores(system, truth, roles):
        output, absent = _read_labels(system.name, column, truth)
        if truth.is_binary and truth.positive is not None and output.decisions is not None:
            output = _with_hard_scores(output, output.decisions, column, truth)
        return output, absent
    scores = column.numbers()
    _refuse_vast_logits(column, scores, logits)
    if not truth.is_binary and len(truth.classes) > 1:
        raise InputError(
            f"One score per row, as in {column.describe()}, suits two classes, but "
            f"{describe_classes(label, truth.classes, truth.codes)} Correct the labels, or give a "
            "predicted label, or a column for each class. If the labels are a quantity, choose a "
            "metric for regression."
        )
    return _from_scores(system, column, scores, truth, logits), np.isnan(scores)


def _refuse_vast_logits(column: Column, values: Floats, logits: bool) -> None:
    if logits:
        vast = np.isfinite(values) & (np.abs(values) > LARGEST_VALUE)
        refuse_rows(column, vast, "a logit beyond 1e50", "Correct it.")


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
        return not known.any() and any("." in level for level in texts.levels[:20])
    if known.sum() == 1 and {strict_key(level) for level in texts.levels} == {"0", "1"}:
        raise InputError(
            f"The predictions in {column.describe()} are 0 and 1, but the labels are "
            f"{listed(map(quoted, truth.classes.names))}. Code both alike."
        )
    if not known.any():
        return truth.positive is not None or len(known) > 2
    # One stray answer among the labels is a wrong label; a run of other numbers is a scale.
    strays = [level for level, ok in zip(texts.levels, known, strict=True) if not ok]
    return sum(any(map(str.isdigit, level)) for level in strays) > 1


def _read_labels(name: str, column: Column, truth: Truth) -> tuple[Output, Mask]:
    texts, classes = column.texts(), truth.classes
    found = [classes.find(level) for level in texts.levels]
    unknown = [level for level, code in zip(texts.levels, found, strict=True) if code is None]
    if unknown and len(unknown) == len(found):
        hint = f" If they are scores, name the positive class with {option('positive')}."
        raise InputError(
            f"The predictions in {column.describe()} ({listed(map(quoted, unknown))}) share no "
            f"class with the labels ({listed(map(quoted, classes.names))}). Spell both alike."
            + hint
            * (truth.is_binary and column.numeric_share() == 1)
        )
    extra = {text: len(classes) + min(i, MOST_UNKNOWN_CODES) for i, text in enumerate(unknown)}
    pairs = list(zip(texts.levels, found, strict=True))
    decisions = recoded(texts, [extra[level] if code is None else code for level, code in pairs])
    notes = []
    if unknown:
        what = f"an answer that is no class of the labels ({listed(map(quoted, unknown), 3)})"
        message = found_in(column, decisions >= len(classes), what) + " These count as wrong."
        notes.append(Note("unknown_labels", message))
    if any(code is not None and level != classes.names[code] for level, code in pairs):
        notes.append(respelling_note(column, texts, found, classes))
    why = f"This metric needs scores, and {column.describe()} holds predicted labels."
    output = Output(
        name,
        "predicted labels",
        decisions=decisions,
        gives_labels=True,
        why_not={"scores": why, "probabilities": why},
        notes=tuple(notes),
    )
    return output, texts.codes < 0


def _with_hard_scores(output: Output, decisions: Ints, column: Column, truth: Truth) -> Output:
    """Numeric labels serve as scores too, since a tree really can output only 0 and 1."""
    if column.numeric_share() < 1:
        return output
    numbers = column.numbers()
    if (decisions >= 2).any():
        return (
            replace(output, scores=numbers) if strict_key(truth.classes.names[1]) == "1" else output
        )
    scores = np.where(np.isnan(numbers), np.nan, decisions == truth.positive)
    return replace(output, scores=scores, probabilities=scores)


def _read_labels_with_confidence(
    system: SystemColumns, column: Column, truth: Truth
) -> tuple[Output, Mask]:
    output, absent = _read_labels(system.name, system.columns[0], truth)
    confidence = column.numbers()
    refuse_rows(
        column,
        (confidence < 0) | (confidence > 1),
        "a confidence outside 0 to 1",
        "Give the probability of the predicted label; write a percentage with its % sign.",
    )
    output = replace(output, description="predicted labels with confidence", confidence=confidence)
    decisions = output.need_decisions()
    if truth.is_binary and truth.positive is not None and (decisions < 2).all():
        scores = np.where(decisions == truth.positive, confidence, 1 - confidence)
        output = replace(output, scores=scores, probabilities=scores, gives_labels=False)
        if system.threshold is not None:
            decisions = _decided(scores, system.threshold, truth.positive)
            output = replace(output, decisions=decisions, threshold=system.threshold)
    return output, absent | np.isnan(confidence)


def _from_scores(
    system: SystemColumns, column: Column, scores: Floats, truth: Truth, logits: bool
) -> Output:
    if truth.positive is None:
        raise InputError(truth.why_no_positive)
    outside = (scores < 0) | (scores > 1)
    why_not: dict[View, str] = {}
    notes = list(_reversal_notes(system.name, scores, truth))
    threshold, probabilities, description = system.threshold, None, "ranking scores"
    if logits or not outside.any():
        probabilities = expit(scores) if logits else scores
        description = "logits" if logits else "probabilities"
        threshold = DEFAULT_THRESHOLD if threshold is None else threshold
        if not 0 <= threshold <= 1:
            raise InputError(
                f"The threshold for {system.name} is a probability, so it cannot be {threshold:g}."
            )
    else:
        found = found_in(column, outside, f"scores outside 0 to 1, such as {scores[outside][0]:g},")
        remedy = f"If they are logits, say so with {option('logits', True)}"
        if outside.mean() <= 0.1:
            message = f"{found} So they are only ranked; if they are probabilities, correct those."
            notes.append(Note("stray_scores", message))
        else:
            message = f"The scores of {system.name} reach outside 0 to 1, so are not probabilities."
            notes.append(Note("ranking_scores", message))
        why_not["probabilities"] = f"This metric needs probabilities. {found} {remedy}."
        why_not["decisions"] = (
            f"This metric needs decisions. {found} {remedy}; if not, say from which score a row "
            f"counts as positive with {option('threshold', 5)} or the like."
        )
    if logits and not outside.any() and len(scores) >= 20:
        message = f"All the logits of {system.name} lie from 0 to 1. Are they probabilities?"
        notes.append(Note("logits_in_unit_range", message))
    decisions = None
    if threshold is not None:
        decisions = _decided(scores, logit(threshold) if logits else threshold, truth.positive)
    return Output(
        system.name,
        description,
        decisions=decisions,
        scores=scores,
        probabilities=probabilities,
        scores_are_logits=logits,
        threshold=threshold,
        why_not=why_not,
        notes=tuple(notes),
    )


def _reversal_notes(name: str, scores: Floats, truth: Truth) -> Iterator[Note]:
    """A score is never flipped, but one that clearly points the wrong way is worth a question."""
    step = max(len(scores) // 10_000, 1)
    scores, codes = scores[::step], truth.codes[::step]
    known = np.isfinite(scores) & (codes >= 0)
    if truth.positive is None or np.count_nonzero(known) < 10:
        return
    signs, positive = np.sign(scores[known] - scores[known].mean()), codes[known] == truth.positive
    centred = positive - positive.mean()
    if (signs * centred).sum() < -3.5 * np.sqrt(np.square(centred).sum()):
        message = (
            f"{name} scores the positive class, {quoted(truth.classes.names[truth.positive])}, "
            "lower than the other. Are its scores for the other class?"
        )
        yield Note("reversed_scores", message)


def _decided(scores: Floats, cut: float, positive: int) -> Ints:
    """Positive from the cut upwards."""
    with np.errstate(over="ignore"):
        # A float32 0.7 is a little under 0.7, and must not fall below a threshold of 0.7.
        narrow = float(np.float32(cut))
        if narrow < cut and np.array_equal(scores, scores.astype(np.float32), equal_nan=True):
            cut = narrow
    return np.asarray((scores >= cut) == bool(positive), np.intp)


def _read_matrix(system: SystemColumns, truth: Truth, logits: bool) -> tuple[Output, Mask]:
    classes = truth.classes
    scores = np.full((len(truth.codes), len(classes)), -np.inf if logits else 0.0, order="F")
    names = matrix_class_names(system, classes)
    for name, column in zip(names, system.columns, strict=True):
        values = column.numbers()
        unusable = np.isposinf(values) if logits else np.isinf(values)
        refuse_rows(column, unusable, "an infinite score", "Give a finite number there.")
        _refuse_vast_logits(column, values, logits)
        scores[:, classes.find(name)] = values
    absent = np.isnan(scores).any(axis=1) | np.isneginf(scores).all(axis=1)
    scores[absent] = 1 / len(classes)
    probabilities, notes, why = _matrix_probabilities(system, scores, logits)
    if truth.is_binary and truth.positive is not None and (logits or probabilities is not None):
        own, other = scores[:, truth.positive], scores[:, 1 - truth.positive]
        flat = own - other if logits else own / (own + other)
        output = _from_scores(system, system.columns[0], flat, truth, logits)
        return replace(output, notes=(*notes, *output.notes)), absent
    if system.threshold is not None:
        if truth.is_binary and truth.positive is None:
            raise InputError(truth.why_no_positive)
        raise InputError(
            f"A threshold applies to the probability of one positive class out of two, and "
            f"{system.name} predicts whichever of {len(classes)} classes scores highest."
        )
    best = scores.max(axis=1, keepdims=True)
    if tied := int((((scores == best).sum(axis=1) > 1) & ~absent).sum()):
        message = (
            f"{system.name} ties for its highest score on {counted(tied, 'row')}. Its decision "
            "there is the tied class that comes first by number or alphabet."
        )
        notes.append(Note("tied_decisions", message))
    kind = "logits" if logits else "scores" if probabilities is None else "probabilities"
    # Logits compare within a row only; log probabilities compare between rows as well.
    ranked = _log_softmax(scores - best) if logits else scores
    output = Output(
        system.name,
        f"{kind} for {len(names)} classes",
        decisions=scores.argmax(axis=1),
        scores=ranked,
        probabilities=probabilities,
        scores_are_logits=logits,
        why_not={"probabilities": f"This metric needs probabilities. {why}"},
        notes=tuple(notes),
    )
    return output, absent


def _log_softmax(below_best: Floats) -> Floats:
    """With `log1p`, so that very confident rows keep their order instead of all reading 0."""
    others = np.exp(below_best)
    others[np.arange(len(others)), below_best.argmax(axis=1)] = 0
    return np.asarray(below_best - np.log1p(others.sum(axis=1, keepdims=True)))


def _matrix_probabilities(
    system: SystemColumns, scores: Floats, logits: bool
) -> tuple[Floats | None, list[Note], str]:
    if logits:
        return softmax(scores, axis=1), [], ""
    sums = scores.sum(axis=1)
    gaps = np.abs(sums - 1)
    # Rounding to two decimals moves each class by at most 0.005.
    rounding = min(0.005 * scores.shape[1], 0.05) + 1e-9
    unfit = (gaps > rounding) | (scores < 0).any(axis=1)
    if unfit.any():
        where = system.columns[0].locate(np.flatnonzero(unfit))
        why = (
            f"The columns of {system.name} are negative or do not add up to 1 on "
            f"{counted(int(unfit.sum()), 'row')} ({where}), so they are only ranked. If they are "
            f"logits, say so with {option('logits', True)}."
        )
        return None, [Note("not_probabilities", why)], why
    notes = []
    if gaps.max() > 1e-6:
        message = (
            f"The probabilities of {system.name} add up to 1 only within {gaps.max():.2g}, as "
            "rounding leaves them, and were rescaled."
        )
        notes.append(Note("renormalised", message))
    return scores / sums[:, None], notes, ""
