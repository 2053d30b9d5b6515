"""Multi-label classification as a task. An empty set is an answer, and not a missing one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from howsure._core.arrays import Floats, Ints, Mask, is_zero_one
from howsure._core.columns.column import Column, refuse_rows
from howsure._core.columns.objects import LISTS
from howsure._core.data.labels import Classes, ClassNames, natural_order
from howsure._core.data.predictions import Output, Predictions, Truth
from howsure._core.data.roles import Roles, SystemColumns
from howsure._core.data.thresholds import DEFAULT_THRESHOLD, decided
from howsure._core.errors import InputError
from howsure._core.measures.tallies import INVENTED, MISSED, RIGHT, Outcome
from howsure._core.metric import Metric
from howsure._core.results import Note
from howsure._core.wording import counted, listed, option, quoted
from howsure._tasks.kinds.task import Counting, Matcher, Things, objects
from howsure._tasks.multilabel.metrics import METRICS, Scored
from howsure._tasks.multilabel.reading import Matrix, Sets, of_cells, of_columns

Labels = frozenset[str]


class MultiLabel(Counting):
    name = "multilabel"
    title = "Multi-label classification"
    purpose = "multi-label classification"
    gives = things = "labels"
    kind = "label"
    metrics = METRICS
    takes_columns = has_label_sets = True

    def holds(self, cells: Sequence[Any]) -> bool:
        """Lists that are no classes, as one-hot rows are, and whose items recur, unlike ids."""
        if not all(isinstance(each, LISTS) for each in cells):
            return False
        items = [item for each in cells for item in each]
        if not all(isinstance(each, str | int | float) for each in items):
            return False
        sizes, texts = {len(each) for each in cells}, set(map(str, items))
        if len(sizes) == 1 and texts <= {"0", "1", "0.0", "1.0", "True", "False"}:
            marks = (sum(str(e)[0] in "1T" for e in each) for each in cells)
            return sizes != {1} and any(each != 1 for each in marks)
        has_fractions = any(isinstance(each, float) and each % 1 for each in items)
        return sizes != {1} and not has_fractions and 2 * len(texts) <= max(len(items), 20)

    def prepared(self, roles: Roles, classes: ClassNames, stored: Sequence[str] = ()) -> Roles:
        if isinstance(classes, Mapping) or any("=" in each for each in classes):
            raise InputError(
                f"For labels, {option('classes')} takes their names in order, as in cat,dog."
            )
        names = classes[0].split(",") if len(classes) == 1 else classes
        return replace(roles, classes=[each.strip() for each in names or stored])

    def read_truth(self, label: Column, roles: Roles) -> tuple[Truth, Mask, list[Note]]:
        by_name, given = roles.label_columns, list(map(str, roles.classes))
        found = of_columns([*by_name.values()], [*by_name]) if by_name else of_cells(label, roles)
        if isinstance(found, Matrix):
            names = [*(found.names or given or _named_by_systems(roles, found))]
            _refuse_other_width(label.describe(), found, names)
            odd = ((found.values != 0) & (found.values != 1)).any(axis=1) & ~found.absent
            refuse_rows(
                label,
                odd,
                "a label marked with neither 0 nor 1",
                "The truth takes no probabilities.",
            )
            values, absent, notes = _sets(found.values == 1, names), found.absent, []
        else:
            values = [frozenset(each or ()) for each in found.rows]
            absent, notes = np.array([each is None for each in found.rows]), [*found.notes]
            declared = Classes(tuple(given or _named_by_systems(roles)))
            seen = sorted(frozenset().union(*values), key=natural_order)
            places = {name: declared.find(name) for name in seen}
            if given and all(
                at is None and k.isdecimal() and int(k) < len(given) for k, at in places.items()
            ):
                values, seen = [frozenset(given[int(k)] for k in each) for each in values], given
                places = {name: at for at, name in enumerate(given)}
            spelt = {at: name for name, at in places.items()}
            names = [spelt.get(at, name) for at, name in enumerate(declared.names)]
            names = [
                *dict.fromkeys(
                    [*names, *seen] if given else sorted([*names, *seen], key=natural_order)
                )
            ]
        if not names:
            raise InputError(f"No row has any label in {label.describe()}.")
        is_ordered = isinstance(found, Matrix) or bool(given) or all(map(str.isdecimal, names))
        return (
            _Labelled(self, values=objects(values), kinds=tuple(names), is_ordered=is_ordered),
            absent,
            notes,
        )

    def read_output(self, system: SystemColumns, truth: Truth, roles: Roles) -> tuple[Output, Mask]:
        labelled, column = cast(_Labelled, truth), system.columns[0]
        if system.confidence is not None:
            raise InputError(
                f"{system.name} has one confidence a row. Give a probability for each label."
            )
        found = (
            of_columns(system.columns, system.class_names)
            if system.is_matrix
            else of_cells(column, roles, set(labelled.kinds))
        )
        if isinstance(found, Sets):
            absent = np.array([each is None for each in found.rows])
            said, notes = _matched(system.name, found, labelled, list(map(str, roles.classes)))
            return self.answers_of(system.name, truth, said, notes=notes), absent
        values, absent = _in_order(system, found, labelled), found.absent
        if roles.logits and not ((values < 0) | (values > 1)).any():
            raise InputError(
                f"The scores of {system.name} all lie from 0 to 1, so they are no logits. Leave "
                f"out {option('logits', True)}."
            )
        if is_zero_one(values):
            return self.answers_of(
                system.name, truth, _sets((values == 1) & ~absent[:, None], labelled.kinds)
            ), absent
        return self._scored(
            system, labelled, expit(values) if roles.logits else values, absent, roles
        ), absent

    def _scored(
        self, system: SystemColumns, truth: Things, scores: Floats, absent: Mask, roles: Roles
    ) -> Scored:
        are_probabilities = not ((scores < 0) | (scores > 1)).any()
        if not are_probabilities and system.threshold is None:
            raise InputError(
                f"The scores of {system.name} are not all from 0 to 1. Give "
                f"{option('logits', True)} if they are logits, or else the score from which a "
                f"label counts with {option('threshold')}."
            )
        cut = DEFAULT_THRESHOLD if system.threshold is None else system.threshold
        is_given = np.column_stack([decided(each, cut, 1) == 1 for each in scores.T])
        has_label, places = (
            np.zeros(scores.shape, np.bool_, "F"),
            {k: at for at, k in enumerate(truth.kinds)},
        )
        for row, labels in enumerate(truth.values):
            has_label[row, [places[each] for each in labels]] = True
        if absent.any():  # Those rows rank as badly as any could.
            scores = np.where(absent[:, None], np.where(has_label, -np.inf, np.inf), scores)
        plain = self.answers_of(system.name, truth, _sets(is_given & ~absent[:, None], truth.kinds))
        plain = replace(
            plain,
            description=f"a {'probability' if are_probabilities else 'score'} for each label",
            threshold=cut,
            scores_are_logits=roles.logits,
        )
        own = {each.name: getattr(plain, each.name) for each in fields(plain)}
        return Scored(
            **own, by_label=scores, has_label=has_label, are_probabilities=are_probabilities
        )

    def matcher(self, truth: Things, said: NDArray[Any], normalise: bool) -> Matcher:
        return _match

    def usual_metrics(self, rows: Predictions) -> list[Metric]:
        return list(self.catalogue().values())[: 7 if isinstance(rows.model, Scored) else 5]

    def events(self, truth: Truth, output: Output) -> dict[str, tuple[Floats, Mask]]:
        if not isinstance(output, Scored) or not output.are_probabilities:
            return {}
        columns = zip(output.by_label.T, output.has_label.T, strict=True)
        return dict(zip(cast(Things, truth).kinds, columns, strict=True))

    def corrected(self, rows: Predictions, metric: Metric, which: Ints | Mask) -> Output:
        output = super().corrected(rows, metric, which)
        if metric._needs or not isinstance(output, Scored):
            return output
        scores = output.by_label.copy()
        scores[which] = np.where(output.has_label[which], np.inf, -np.inf)
        return replace(output, by_label=scores)

    def shown(self, value: Any) -> str:
        return ", ".join(sorted(value, key=natural_order)) or "(no label)"


@dataclass(frozen=True, eq=False)
class _Labelled(Things):
    # Whether it is known which label each place in a list of scores stands for.
    is_ordered: bool = False


def _match(true: Labels, said: Labels) -> Iterator[tuple[str, Outcome]]:
    for label in sorted(true | said):
        yield label, INVENTED if label not in true else RIGHT if label in said else MISSED


def _sets(marks: Mask, names: Sequence[str]) -> list[Labels]:
    rows, places = np.nonzero(marks)
    labels, ends = objects(names)[places].tolist(), np.searchsorted(rows, np.arange(len(marks) + 1))
    return [frozenset(labels[start:end]) for start, end in pairwise(ends.tolist())]


def _named_by_systems(roles: Roles, truth: Matrix | None = None) -> Sequence[str]:
    """The labels that the first system with a column for each has, which no row need have."""
    names = next((each.class_names for each in roles.systems if each.class_names), ())
    return names if truth is None or names else [str(at) for at in range(truth.values.shape[1])]


def _refuse_other_width(whose: str, found: Matrix, names: Sequence[str]) -> None:
    if (width := found.values.shape[1]) != len(names):
        raise InputError(
            f"There are {counted(width, 'value')} a row in {whose}, but "
            f"{counted(len(names), 'label')}: {listed(map(quoted, names), 12)}. "
            f"Name them all, in order, with {option('classes')}."
        )


def _in_order(system: SystemColumns, found: Matrix, truth: _Labelled) -> Floats:
    """With a column for each of the truth's labels."""
    names = found.names
    if names is None and not truth.is_ordered:
        raise InputError(
            f"{system.name} has a number for each label, but does not say which. Name them, in "
            f"order, with {option('classes')}."
        )
    if names is None:
        _refuse_other_width(system.name, found, truth.kinds)
        return found.values
    own = Classes(tuple(names))
    places = [own.find(each) for each in truth.kinds]
    if lacking := [quoted(k) for k, at in zip(truth.kinds, places, strict=True) if at is None]:
        raise InputError(
            f"{system.name} has no value for the label {listed(lacking)}. "
            f"It has {listed(map(quoted, names), 12)}."
        )
    if extra := [quoted(names[at]) for at in sorted({*range(len(names))} - {*places})]:
        raise InputError(
            f"{system.name} has a value for {listed(extra)}, which is no label of the truth. Leave "
            f"that out, or name all the labels with {option('classes')}."
        )
    return found.values if places == [*range(len(names))] else found.values[:, np.array(places)]


def _matched(
    name: str, found: Sets, truth: Things, given: Sequence[str]
) -> tuple[list[Labels], tuple[Note, ...]]:
    """With each label spelt as the truth has it. A number may be a place among the `given` ones."""
    known, meant = Classes(truth.kinds), dict[str, str]()
    for label in sorted({label for each in found.rows for label in each or ()}):
        at = known.find(label)
        is_place = at is None and label.isdecimal() and int(label) < len(given)
        meant[label] = (
            truth.kinds[int(label)] if is_place else label if at is None else truth.kinds[at]
        )
    unknown, notes = sorted({*meant.values()} - {*truth.kinds}), found.notes
    if unknown and len(unknown) == len(meant):
        raise InputError(
            f"No label of {name} is one of the truth's: it gives {listed(map(quoted, unknown))}, "
            f"and the truth has {listed(map(quoted, truth.kinds))}. Write them alike."
        )
    if unknown:
        message = (
            f"{name} gives {counted(len(unknown), 'label')} that the truth never has. "
            "Those count as wrong, but not in macro F1."
        )
        notes += (Note("unknown_labels", message),)
    return [frozenset(meant[label] for label in each or ()) for each in found.rows], notes
