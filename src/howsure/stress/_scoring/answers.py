"""What a model's outputs mean: its answer to each input, and how sure it is."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy.special import expit, softmax

from howsure._array_options import Given
from howsure._core import checks
from howsure._core.arrays import Floats
from howsure._core.columns.array_column import ArrayColumn
from howsure._core.concurrency import cached_property
from howsure._core.data.labels import Classes, class_names_from, read_classes
from howsure._core.data.thresholds import DEFAULT_THRESHOLD
from howsure._core.errors import InputError
from howsure._core.wording import listed, option, quoted, shortened
from howsure._tasks.classification.reading.class_names import order_and_meanings
from howsure._tasks.classification.reading.truth import numbered_classes
from howsure.stress._models.base import Failed, Model
from howsure.stress._scoring.free_text import Same, is_free_text, is_rewording

NO_ANSWER = "(no answer)"
# A quantity has flipped when it moves by this share of the predictions' standard deviation.
_TOLERANCE = 0.1
_MOST_WHOLE_CLASSES = 20
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Answer:
    """A class or a quantity. Its `label` is `None` where a reply names no answer."""

    label: str | None = None
    value: float | None = None
    confidence: float | None = None
    chances: dict[str, float] = field(default_factory=dict)

    def __str__(self) -> str:
        if self.value is not None:
            return f"{self.value:.6g}"
        return NO_ANSWER if self.label is None else shortened(self.label, 200)

    def chance_of(self, label: str, classes: Collection[str]) -> float | None:
        """As far as it is known: a stated confidence speaks of its label, and the other of two."""
        if self.chances or self.confidence is None:
            return next((p for name, p in self.chances.items() if same_label(name, label)), None)
        if same_label(self.label, label):
            return self.confidence
        is_other = len(classes) == 2 and any(same_label(each, label) for each in classes)
        return 1 - self.confidence if is_other else None


# `None` stands for a call that failed.
Answers = list[Answer | None]


def same_label(one: str | None, other: object) -> bool:
    if one is None or other is None:
        return one is other
    return Classes((one,)).find(other) is not None or Classes((str(other),)).find(one) is not None


@dataclass(frozen=True)
class OutputReader:
    """`names` are the classes of a list of scores or, the negative first, of one probability."""

    is_quantity: bool
    names: Sequence[str]
    is_probability: bool = False
    # Whether its user has said which class that probability is for.
    is_stated: bool = False
    # Of two classes, the one that wins from the threshold up.
    positive: str | None = None
    threshold: float = DEFAULT_THRESHOLD
    logits: bool = False
    tolerance: float = 0.0
    # Those of the labels, and the one that each of the model's own words stands for.
    classes: Classes = field(default_factory=lambda: Classes(()))
    meanings: Mapping[str, str] = field(default_factory=dict)
    # Whether it scores only its likeliest classes, so that the others' chances are not known.
    lists_few: bool = False
    # Whether two answers that are no classes say the same in other words.
    same: Same = is_rewording

    @classmethod
    def of(
        cls,
        outputs: Sequence[Any],
        y_true: ArrayColumn | None,
        is_quantity: bool | None,
        options: Given,
        role: str,
    ) -> Self:
        """From the outputs for unchanged inputs, and from the labels if there are any."""
        classes = Classes(()) if y_true is None else read_classes(y_true)[0]
        given, said = class_names_from(options.get("labels")), _classes_in(outputs)
        names, meanings, scored = (
            order_and_meanings(given, classes, said, role) if given else ([], {}, None)
        )
        numbers = np.array([_number(each) for each in outputs if each is not None], np.float64)
        are_numbers = len(numbers) > 0 and not np.isnan(numbers).any()
        has_fractions = are_numbers and any(
            _number(e) % 1 > 0 and (isinstance(e, float) or classes.find(e) is None)
            for e in outputs
        )
        logits = checks.flag("logits", options.get("logits", False))
        in_unit_range = are_numbers and bool(((numbers >= 0) & (numbers <= 1)).all())
        if is_quantity is None and y_true is None:
            is_quantity = has_fractions and not (in_unit_range or logits)
            if are_numbers and not has_fractions and len(set(numbers)) > _MOST_WHOLE_CLASSES:
                raise InputError(
                    "The model gives many different whole numbers. If they are quantities, say how "
                    f"far one has to move with {option('tolerance')}; if classes, give that as 0."
                )
        elif is_quantity is None and y_true is not None:
            is_many = len(classes) > _MOST_WHOLE_CLASSES and not given
            is_many = is_many and not (are_numbers and _number_classes(numbers, classes))
            is_numeric = are_numbers and y_true.numeric_share() == 1
            is_quantity = is_numeric and len(classes) > 2 and (has_fractions or is_many)
        if not names and len(classes) and not is_quantity and outputs and type(outputs[0]) is list:
            names = _unnamed_scores(len(outputs[0]), classes, is_named=bool(meanings))
        reader = cls(bool(is_quantity), names, logits=logits, classes=classes, meanings=meanings)
        if is_quantity:
            spread = float(np.nanstd(numbers)) if are_numbers else 0
            return replace(reader, tolerance=_TOLERANCE * spread)
        reader = replace(reader, lists_few=not logits and _list_few(outputs))
        are_floats = all(isinstance(each, float | None) for each in outputs)
        are_chances = are_floats and in_unit_range and not _are_labels(classes)
        is_scored = are_numbers and len(classes) <= 2 and (has_fractions or logits or are_chances)
        if is_scored and not (in_unit_range or logits):
            raise InputError(
                "The model's scores reach outside 0 to 1. Have it give probabilities or labels, or "
                f"say {option('logits', True)}; for a quantity, name a metric such as mae."
            )
        if (cut := options.get("threshold")) is not None:
            reader = replace(reader, threshold=checks.share("threshold", cut))
            own = list(first.chances) if (first := reader._answer(outputs[0])) else []
            if len(own) != 2 and not is_scored:
                raise InputError(
                    "A threshold is for the probabilities of two classes. Leave it out."
                )
            classes = classes.with_more(own)
        if not is_scored and cut is None:
            return reader
        named = [*map(reader._meant, names), *filter(None, [scored])]
        pair = _pair(classes.with_more(named), options.get("pos_label"))
        if not is_scored:
            return replace(reader, positive=pair[1])
        is_reversed = scored is not None and Classes(pair).find(scored) == 0
        names = pair[::-1] if is_reversed else pair
        return replace(
            reader, names=names, is_probability=True, positive=pair[1], is_stated=bool(scored)
        )

    def answers(self, model: Model, said: Sequence[Any]) -> Answers:
        return [
            None if isinstance(each, Failed) else self._answer(model._read(each)) for each in said
        ]

    def _answer(self, output: Any) -> Answer | None:
        if self.is_quantity:
            return None if math.isnan(value := _number(output)) else Answer(value=value)
        if isinstance(output, dict) and set(output) == {"label", "score"}:
            return Answer(self._meant(output["label"]), confidence=output["score"])
        if isinstance(output, dict) and isinstance(output.get("chances"), dict):
            answer, own = self._from_scores(output["chances"]), self._meant(output["decision"])
            if self.positive is not None or own not in answer.chances:
                return answer
            return replace(answer, label=own, confidence=answer.chances[own])
        if isinstance(output, dict | list):
            return self._from_scores(output)
        if self.is_probability:
            chance = float(expit(_number(output))) if self.logits else _number(output)
            if not -_ROUNDING <= chance <= 1 + _ROUNDING:
                return None
            chance = min(max(chance, 0.0), 1.0)
            return self._decided({self.names[0]: 1 - chance, self.names[1]: chance})
        return Answer(None if output is None else self._meant(str(output).strip()))

    @cached_property
    def _words(self) -> tuple[Classes, list[str]]:
        return Classes(tuple(self.meanings)), list(self.meanings.values())

    def _meant(self, word: str) -> str:
        said, meant = self._words
        return word if not meant or (at := said.find(word)) is None else meant[at]

    def _from_scores(self, output: dict[str, float] | list[float]) -> Answer:
        if isinstance(output, dict):
            names, output = list(output), list(output.values())
        else:
            names = list(self.names or map(str, range(len(output))))
        scores = np.array(output, np.float64)
        if len(names) != len(scores):
            raise InputError(
                f"The model gives {len(scores)} scores, and {len(names)} classes are named."
            )
        if not self.logits and (scores.min() < 0 or scores.sum() > 1.02):
            raise InputError(
                "The model's scores are not probabilities. If they are logits, say "
                f"{option('logits', True)}."
            )
        chances: dict[str, float] = {}
        shares = (softmax(scores) if self.logits else scores).tolist()
        for name, share in zip(map(self._meant, names), shares, strict=True):
            chances[name] = chances.get(name, 0.0) + share
        answer = self._decided(chances)
        return replace(answer, chances={}) if self.lists_few else answer

    def _decided(self, chances: dict[str, float]) -> Answer:
        label = max(chances, key=chances.__getitem__)
        if self.positive is not None:
            negative, positive = sorted(chances, key=lambda name: same_label(self.positive, name))
            label = positive if chances[positive] >= self.threshold else negative
        return Answer(label, confidence=chances[label], chances=chances)

    def flipped(self, before: Answer, after: Answer) -> bool:
        if before.value is not None and after.value is not None:
            return abs(after.value - before.value) > self.tolerance + 1e-9 * abs(before.value)
        if before.label == after.label:
            return False
        # Classes of the labels may differ by as little as a capital or a full stop.
        old, new = (self.classes.find(e.label) if e.label else None for e in (before, after))
        if old is not None or new is not None:
            return old != new
        if same_label(before.label, after.label):
            return False
        texts = [each.label for each in (before, after) if each.label and each.confidence is None]
        return len(texts) < 2 or not self.same(*texts)

    def is_free_text(self, answer: Answer | None) -> bool:
        if answer is None or answer.label is None or answer.confidence is not None:
            return False
        return is_free_text(answer.label) and self.classes.find(answer.label) is None


def _classes_in(outputs: Sequence[Any]) -> list[str]:
    """The model's own words for classes. A list of scores has none."""
    said: dict[str, None] = {}
    for each in outputs:
        if isinstance(each, dict):
            is_label = set(each) == {"label", "score"}
            scores = each["chances"] if isinstance(each.get("chances"), dict) else each
            said |= dict.fromkeys([each["label"]] if is_label else scores)
        elif each is not None and not isinstance(each, list):
            said[str(each).strip()] = None
    return list(said)


def _list_few(outputs: Sequence[Any]) -> bool:
    dicts = (each for each in outputs if isinstance(each, dict))
    scored = [each for each in dicts if not any(isinstance(e, str) for e in each.values())]
    is_short = any(sum(each.values()) < 0.98 for each in scored)
    return is_short and len(set(map(frozenset, scored))) > 1


def _number_classes(numbers: Floats, classes: Classes) -> bool:
    """Whether they are all classes, or would be if both counted from 0 or both from 1."""
    counts = any(
        all(classes.find(at + start) is not None for at in range(len(classes))) for start in (0, 1)
    )
    return any(
        all(classes.find(each + step) is not None for each in np.unique(numbers).tolist())
        for step in ((0, 1, -1) if counts else (0,))
    )


def _number(output: Any) -> float:
    try:
        return number if math.isfinite(number := float(output)) else math.nan
    except (TypeError, ValueError):
        return math.nan


def _unnamed_scores(count: int, classes: Classes, *, is_named: bool) -> list[str]:
    if (names := numbered_classes(count, classes)) is not None:
        return names
    if is_named:
        return list(map(str, range(count)))
    raise InputError(
        f"The model gives {count} scores, and it is not known which class each is for (the labels "
        f"are {listed(map(quoted, classes.names))}). Give their order with {option('labels')}."
    )


def _are_labels(classes: Classes) -> bool:
    """Whether outputs of 0.0 and 1.0 can be the classes themselves."""
    return not len(classes) or classes.conventional_pair() == ("0", "1")


def _pair(classes: Classes, positive: object) -> tuple[str, str]:
    """The negative class and the positive one."""
    usual = classes.conventional_pair()
    if positive is None and usual is None:
        choices = listed((option("positive", name) for name in classes.names), last="or")
        raise InputError(f"Which class is the model's probability of? Say so with {choices}.")
    wanted = str(positive) if positive is not None else usual[1] if usual else ""
    classes = classes.with_more(usual if usual and positive is None else [wanted])
    if len(classes) > 2:
        raise InputError(f"The positive class {quoted(positive)} is not among the labels.")
    at = classes.find(wanted) or 0
    return (classes.names[1 - at] if len(classes) == 2 else f"not {wanted}"), classes.names[at]
