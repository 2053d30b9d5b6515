"""A task that holds each row's things against the truth's, once, and its usual metrics."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, Self, cast

import numpy as np
from numpy.typing import NDArray

from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.data.design import Design
from howsure._core.data.labels import natural_order
from howsure._core.data.predictions import Output, Predictions, Truth
from howsure._core.data.roles import Roles
from howsure._core.measures.base import Measure
from howsure._core.measures.proportions import Proportion
from howsure._core.measures.tallies import (
    INVENTED,
    MISSED,
    RIGHT,
    MacroF1,
    MicroMean,
    Outcome,
    Tally,
    f1_of,
)
from howsure._core.metric import Metric
from howsure._core.task import RowLoss, Task, mended

# From a row's truth and its answer to the kind and the outcome of each of their things.
Matcher = Callable[[Any, Any], Iterable[tuple[str, Outcome]]]


def objects(values: Sequence[object]) -> NDArray[Any]:
    return np.fromiter(values, object, len(values))


@dataclass(frozen=True, eq=False)
class Things(Truth):
    """A truth with the names of its `kinds`."""

    kinds: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Answers(Output):
    """`whole` is the truth and the values as they were read, and `places` its rows among those."""

    whole: tuple[Things, NDArray[Any]] = field(kw_only=True)
    places: Ints | None = None
    # By whether values are normalised. All parts of the rows share it.
    tallies: dict[bool, Tally] = field(default_factory=dict)
    # Rows whose answer could not be read, and so is empty.
    unread: Mask | None = None

    def take(self, rows: Ints) -> Self:
        places = rows if self.places is None else self.places[rows]
        unread = None if self.unread is None else self.unread[rows]
        return replace(super().take(rows), places=places, unread=unread)

    def tally(self, normalise: bool = False) -> Tally:
        truth, values = self.whole
        if normalise not in self.tallies:
            self.tallies[normalise] = cast(Counting, truth.task).tallied(truth, values, normalise)
        whole = self.tallies[normalise]
        return whole if self.places is None else whole.take(self.places)

    def row_f1(self, normalise: bool = False) -> Floats:
        """It is 1 where nothing is rightly given, and 0 where there is no answer."""
        counts = self.tally(normalise).by_row
        errors = counts[:, 1:].sum(axis=1)
        scores = np.where(errors > 0, f1_of(counts[:, 0], errors), 1)
        for lost in (each for each in (self.absent, self.unread) if each is not None):
            scores[lost] = 0
        return scores


def answers(output: Output) -> Answers:
    assert isinstance(output, Answers)
    return output


def is_normalised(metric: Metric) -> bool:
    return bool(metric._settings.get("normalise"))


class Counting(Task):
    """It reads a `Things` and `Answers`, with an empty answer where there is none."""

    takes_objects = True
    # What a kind is called, and what its things are, as in "types" of "entities".
    kind: ClassVar[str]
    things: ClassVar[str]
    outcomes: ClassVar[tuple[Outcome, ...]] = (RIGHT, MISSED, INVENTED)
    # What its outcomes mean, for the table by kind.
    explanation: ClassVar[str] = ""

    def matcher(self, truth: Things, said: NDArray[Any], normalise: bool) -> Matcher:
        raise NotImplementedError

    def things_of(self, values: Sequence[object], kinds: Iterable[str]) -> Things:
        return Things(
            self, values=objects(values), kinds=tuple(sorted(set(kinds), key=natural_order))
        )

    def answers_of(self, name: str, truth: Truth, said: Sequence[object], **more: Any) -> Answers:
        values = objects(said)
        return Answers(name, self.gives, values=values, whole=(cast(Things, truth), values), **more)

    def tallied(self, truth: Things, said: NDArray[Any], normalise: bool) -> Tally:
        match, places = (
            self.matcher(truth, said, normalise),
            {k: at for at, k in enumerate(truth.kinds)},
        )
        codes = {each: at for at, each in enumerate(self.outcomes)}
        found = [
            number
            for row, pair in enumerate(zip(truth.values, said, strict=True))
            for kind, outcome in match(*pair)
            for number in (row, places.setdefault(kind, len(places)), codes[outcome])
        ]
        rows, kinds, own = np.array(found, np.intp).reshape(-1, 3).T.copy()
        return Tally(
            len(said), rows, kinds, own, tuple(places), len(truth.kinds), self.outcomes, self.kind
        )

    def has_worst_answer(self, roles: Roles) -> bool:
        return True

    def row_loss(self, rows: Predictions, metric: Metric) -> RowLoss:
        """A row fails if anything in it is wrong."""
        losses = {
            e.name: (answers(e).row_f1(is_normalised(metric)) < 1).astype(np.float64)
            for e in rows.systems
        }
        return RowLoss("failure rate", losses, (0, 1), is_error=True)

    def metric_loss(self, rows: Predictions, metric: Metric) -> RowLoss | None:
        """A row's own F1 stands in for a metric that is no mean of the rows."""
        if metric._over(rows.truth, rows.model, rows.design).row_values() is not None:
            return super().row_loss(rows, metric)
        losses = {e.name: 1 - answers(e).row_f1(is_normalised(metric)) for e in rows.systems}
        return RowLoss("shortfall in a row's F1", losses, (0, 1))

    def corrected(self, rows: Predictions, metric: Metric, which: Ints | Mask) -> Output:
        """The tally is spliced, since a search for the errors that matter asks for many."""
        model, truth, normalise = (
            answers(rows.model),
            cast(Things, rows.truth),
            is_normalised(metric),
        )
        is_mended = np.zeros(rows.design.n, np.bool_)
        is_mended[which] = True
        own = model.tally(normalise)
        own = replace(
            own, codes=np.where(is_mended[own.rows] & own.counts[:2].any(0), 0, own.codes)
        )
        own = own.only(~is_mended[own.rows] | (own.codes == 0))
        values = mended(model.need_values(), truth.values, which)
        absent, unread = (
            None if e is None else e & ~is_mended for e in (model.absent, model.unread)
        )
        return replace(
            model,
            values=values,
            whole=(truth, values),
            places=None,
            tallies={normalise: own},
            absent=absent,
            unread=unread,
        )


# The weights of misses and false alarms beside the hits, in each share's denominator.
_SHARES = {"f1": (0.5, 0.5), "precision": (0.0, 1.0), "recall": (1.0, 0.0)}


def _share(weights: tuple[float, float], totals: Floats) -> Floats:
    hits, misses, alarms = np.moveaxis(totals, -1, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(hits / (hits + weights[0] * misses + weights[1] * alarms))


def _micro(
    share: str, truth: Truth, output: Output, design: Design, normalise: bool = False
) -> Measure:
    counts, weights = answers(output).tally(normalise).by_row, _SHARES[share]
    things = cast(Counting, truth.task).things
    reason = f"It gives no {things}." if share == "precision" else f"The truth has no {things}."
    counted = (counts * (1, *weights)).sum(axis=1) * (2 if share == "f1" else 1)
    return MicroMean(
        design, counts, formula=partial(_share, weights), if_undefined=reason, things=counted
    )


def _macro(truth: Truth, output: Output, design: Design, normalise: bool = False) -> Measure:
    return MacroF1(design, answers(output).tally(normalise))


def all_right(truth: Truth, output: Output, design: Design, normalise: bool = False) -> Measure:
    return Proportion(design, answers(output).row_f1(normalise) == 1)


def shared_metrics(things: str, kind: str, micro: bool = False, **more: Any) -> tuple[Metric, ...]:
    """F1, precision, recall and macro F1. With `micro`, the first three say so in their names."""
    descriptions = {
        "f1": f"The harmonic mean of precision and recall, over all the {things} together.",
        "precision": f"The share of the {things} given that are right.",
        "recall": f"The share of the true {things} that are found.",
    }
    share: Callable[..., Metric] = partial(Metric, **more)
    macro = f"The mean F1 of the {kind}s in the truth, so that a rare one counts as much as any."
    return (
        *(
            share(
                name + "_micro" * micro,
                "micro " * micro + name.replace("f1", "F1"),
                words,
                "higher",
                (0, 1),
                _measure=partial(_micro, name),
                _is_share=name != "f1",
            )
            for name, words in descriptions.items()
        ),
        share("f1_macro", "macro F1", macro, "higher", (0, 1), _macro),
    )
