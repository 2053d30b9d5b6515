"""Outputs that can be scored, but are all but certainly not what their user takes them for."""

import numpy as np

from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.columns.column import Column, found_in
from howsure._core.data.design import Design
from howsure._core.data.labels import Classes, loose_key
from howsure._core.data.predictions import Truth
from howsure._core.data.roles import SystemColumns
from howsure._core.data.sampling import Sampling, SamplingValues
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.wording import is_quotable, listed, option, quoted
from howsure._tasks.classification.reading.class_names import classes_option

# Standard errors. A model that knows nothing goes this far once in 30,000 test sets.
CLEARLY = 4.0
_ENOUGH_ROWS = 10
# A value is cut off from the rest if it lies this many times their tail's length beyond them.
_JUMP = 10
_MOST_SPELT = 30


def refuse_misread_scores(
    system: SystemColumns,
    column: Column,
    scores: Floats,
    truth: Truth,
    logits: bool,
    sampling: Sampling | Design,
) -> None:
    if system.is_vetted or system.scored_class is not None or truth.positive is None:
        return
    positive, other = (truth.classes.names[at] for at in (truth.positive, 1 - truth.positive))
    as_they_are = classes_option({column.name: positive})
    known = ~np.isnan(scores) & (truth.codes >= 0)
    own, is_positive = scores[known], truth.codes[known] == truth.positive
    agreement = association(own, is_positive)
    if system.threshold is None and not logits:
        if (strays := _strays(scores)).any():
            what = f"a score far outside 0 to 1, such as {scores[strays][0]:g},"
            raise InputError(
                f"{found_in(column, strays, what)} The rest look like probabilities. Correct "
                f"those rows, or leave their cells empty; if they are right, say {as_they_are}."
            )
        if is_confidence(own, 2) and (~is_positive).sum() >= _ENOUGH_ROWS:
            is_borne_out = agreement >= CLEARLY or _expect_as_many(own, is_positive)
            if system.label_beside is not None or not is_borne_out:
                raise InputError(_of_confidence(system, column, positive, as_they_are))
    if agreement < -CLEARLY and _is_reversed_by_design(scores, truth, known, sampling):
        raise InputError(
            f"The scores in {column.describe()} are lower for the positive class, "
            f"{quoted(positive)}, than for {quoted(other)}. If they are scores for "
            f"{quoted(other)}, say {classes_option({column.name: other})}; if the model is that "
            f"wrong, say {as_they_are}."
        )


def _is_reversed_by_design(
    scores: Floats, truth: Truth, known: Mask, sampling: Sampling | Design
) -> bool:
    """Related rows run the wrong way by chance more easily."""
    if isinstance(sampling, Design):
        rows = np.flatnonzero(known)
        design = sampling.take(rows)
    else:
        values = SamplingValues(sampling)
        rows = np.flatnonzero(np.all([known, *(~absent for *_, absent in values.absent)], axis=0))
        design = values.design(len(rows), rows) if len(rows) else Design(0)
    return association(scores[rows], truth.codes[rows] == truth.positive, design) < -CLEARLY


def association(scores: Floats, is_positive: Mask, design: Design | None = None) -> float:
    """How many standard errors higher the positives' scores are, on at most 20,000 rows."""
    step = max(len(scores) // 10_000, 1)
    scores, is_positive = scores[::step], is_positive[::step]
    if not len(scores) or is_positive.all() or not is_positive.any():
        return 0.0
    _, places, counts = np.unique(scores, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - counts / 2)[places]
    if len(counts) == 1:
        return 0.0
    sides = (each - each.mean() for each in (ranks, is_positive * 1.0))
    products = np.prod([each / each.std() for each in sides], axis=0)
    layers = [each.groups for each in design.layers()] if design else []
    errors = [_jackknife(each[::step], products) for each in layers if each is not None]
    return float(products.mean() / max([1 / np.sqrt(len(scores) - 1), *errors]))


def _jackknife(groups: Ints, values: Floats) -> float:
    """The standard error of their mean, from leaving out one group at a time."""
    others = np.maximum(len(values) - np.bincount(groups), 1)
    return float(np.linalg.norm(np.bincount(groups, values - values.mean()) / others))


def _expect_as_many(scores: Floats, is_positive: Mask) -> bool:
    """Where most rows are positive, a weak model's probabilities are all high, and rightly so."""
    rows = max(len(scores), 1)
    excess = abs(float(scores.sum()) - is_positive.sum()) / rows
    return bool(excess < max(0.05, 1.2 / np.sqrt(rows)) and is_positive.sum() > 0.65 * rows)


def is_confidence(scores: Floats, classes: int) -> bool:
    """The probability of the likeliest class is never under an even share."""
    scores = scores[~np.isnan(scores)]
    in_range = len(scores) > 0 and scores.min() >= 1 / classes - 1e-3 and scores.max() <= 1
    return bool(in_range and len(np.unique(scores[:1000])) > 2)


def _of_confidence(system: SystemColumns, column: Column, positive: str, as_they_are: str) -> str:
    found = (
        f"No score in {column.describe()} is under 0.5, so it looks like the confidence in a "
        f"predicted label, and not the probability of {quoted(positive)}."
    )
    if system.label_beside is None:
        return f"{found} Give that label with it; or, if the scores are right, say {as_they_are}."
    return (
        f"{found} Give both, as {option(system.role, f'{system.label_beside}@{column.name}')}; or, "
        f"if the scores are right, say {option('threshold', 0.5)}."
    )


def _strays(scores: Floats) -> Mask:
    """Such as -1 for a failure or 85 for 0.85. Scores on a scale of their own run on past 1."""
    inside, strays = (scores >= 0) & (scores <= 1), np.zeros(len(scores), np.bool_)
    outside = ~inside & ~np.isnan(scores)
    if not 0 < outside.sum() < inside.sum() or len(values := np.unique(scores[inside])) < 3:
        return strays
    for sign, beyond in ((1, scores > 1), (-1, scores < 0)):
        tail = np.sort(sign * values)[-_ENOUGH_ROWS:]
        if beyond.any() and (sign * scores[beyond]).min() - tail[-1] > _JUMP * (
            tail.mean() - tail[0]
        ):
            strays |= beyond
    return strays


def mixed_up_notes(
    system: SystemColumns, answers: Ints, names: list[str], truth: Truth
) -> list[Note]:
    """`answers` are places among `names`, which start with the classes; -1 where there is none.

    Numbers that are no class stop the run, since no model that is merely poor gives those.
    """
    known = (answers >= 0) & (truth.codes >= 0)
    said, meant, classes = answers[known], truth.codes[known], truth.classes
    if system.is_vetted or (said == meant).all():
        return []
    shift = _shift(said, meant, names, classes)
    if not (moves := shift or likely_meanings(said, meant, len(classes))):
        return []
    strangers = [names[at] for at in moves if at >= len(classes)]
    pairs = {names[at]: classes.names[to] for at, to in moves.items()}
    is_spelt = len(pairs) <= _MOST_SPELT and all(map(is_quotable, strangers))
    remedy = f"say {classes_option(pairs)}" if is_spelt else "rename them"
    right = int((_moved(said, moves) == meant).sum())
    gain = f"right on {right:,} of {len(said):,} rows (accuracy {right / len(said):.2f})"
    if strangers and not system.is_named and all(_whole(each) is not None for each in strangers):
        first, its = next(iter(pairs.items()))
        step = (_whole(first) or 0) - (_whole(its) or 0)
        how = f"{'higher' if step > 0 else 'lower'} by 1 than" if shift else "otherwise than"
        own = listed(map(quoted, sorted(pairs, key=lambda name: _whole(name) or 0)))
        raise InputError(
            f"{system.name} numbers the classes {how} the labels do: it answers {own}, and they "
            f"are {listed(map(quoted, classes.names))}. Renumbered, it is {gain}. If that is what "
            f"it means, {remedy}."
        )
    message = (
        f"The classes of {system.name} look mixed up: matched in another order, it would be "
        f"{gain}. If that is what it means, {remedy}."
    )
    return [Note("classes_mixed_up", message)]


def likely_meanings(said: Ints, meant: Ints, classes: int) -> dict[int, int]:
    """Answers that are mostly given for another class, and are most of what that class gets."""
    cells, counts = np.unique(said * classes + meant, return_counts=True)
    answers, truths = np.divmod(cells, classes)
    sizes = np.bincount(meant, minlength=classes)
    is_main = (2 * counts > np.bincount(said)[answers]) & (2 * counts > sizes[truths])
    is_main &= (counts >= 3) & (answers != truths)
    moves = dict(zip(answers[is_main].tolist(), truths[is_main].tolist(), strict=True))
    for start in set(moves) - set(moves.values()):
        end = start
        while end in moves:
            end = moves[end]
        if start < classes:  # The answer that is displaced takes the class that was left.
            moves[end] = start
    if not moves:
        return {}
    before, after = said == meant, _moved(said, moves) == meant
    gained, lost = int((after & ~before).sum()), int((before & ~after).sum())
    # By class, since a model that always gives the rarer class also gains by a swap.
    recalls = np.bincount(meant, after * 1.0 - before, classes) / np.maximum(sizes, 1)
    moved = list(moves.values())
    chance = np.sqrt((1 / np.maximum(sizes[moved], 1)).sum())
    is_clear = gained - lost > CLEARLY * np.sqrt(gained + lost)
    return moves if is_clear and recalls[moved].sum() > max(0.2 * len(moved), 3 * chance) else {}


def _shift(said: Ints, meant: Ints, names: list[str], classes: Classes) -> dict[int, int]:
    given, right = np.flatnonzero(np.bincount(said)).tolist(), (said == meant).sum()
    numbers = [_whole(names[at]) for at in given] if given[-1] >= len(classes) else [None]
    for step in (1, -1) if None not in numbers else ():
        found = [classes.find((number or 0) - step) for number in numbers]
        moves = {at: to for at, to in zip(given, found, strict=True) if to is not None}
        if len(moves) == len(given) and (_moved(said, moves) == meant).sum() > right:
            return moves
    return {}


def _whole(name: str) -> int | None:
    key = loose_key(name).removeprefix("label_")
    return int(key) if key.removeprefix("-").isdecimal() and len(key) < 19 else None


def _moved(said: Ints, moves: dict[int, int]) -> Ints:
    places = np.arange(max(int(said.max()), *moves) + 1)
    places[list(moves)] = list(moves.values())
    return np.asarray(places[said])
