"""Which decision is the favourable one, and the rates at which it is given."""

from dataclasses import dataclass, replace

import numpy as np

from howsure._core.columns.array_column import derived
from howsure._core.columns.column import finite_numbers
from howsure._core.data.design import Design
from howsure._core.data.labels import Classes, read_classes
from howsure._core.data.predictions import Output, Truth
from howsure._core.data.roles import Roles, SystemColumns
from howsure._core.errors import InputError
from howsure._core.measures.base import Measure
from howsure._core.measures.proportions import Proportion
from howsure._core.metric import Metric
from howsure._core.wording import listed, option, quoted, suggestion
from howsure._tasks.catalogue import CATALOGUE

SELECTION_RATE = CATALOGUE["selection_rate"]
# The fields of a `GroupRates`, as the metrics that they are if the favourable class is positive.
_RATES = {
    "favourable_rate": SELECTION_RATE,
    "true_positive_rate": CATALOGUE["recall"],
    "false_positive_rate": CATALOGUE["false_positive_rate"],
    "precision": CATALOGUE["precision"],
}


@dataclass(frozen=True)
class Outcome:
    """The `favourable` one among the classes, and the one that counts as being `selected`."""

    classes: Classes
    favourable: int
    selected: int

    @classmethod
    def among(cls, classes: Classes, positive: int | None, named: object) -> "Outcome":
        there = listed(map(quoted, classes.names), most=8)
        if (favourable := positive if named is None else classes.find(named)) is not None:
            return cls(classes, favourable, favourable if positive is None else positive)
        if named is None:
            raise InputError(
                f"Which outcome is good for the person? Name it with {option('favourable')}. "
                f"There are {there}."
            )
        raise InputError(
            f"The favourable outcome {quoted(named)} is not among {there}."
            + suggestion(str(named), classes.names)
        )

    @classmethod
    def of(cls, truth: Truth, named: object) -> "Outcome":
        if not truth.task.has_classes:
            raise InputError(
                f"The figures of fairness are for decisions, and not for {truth.task.purpose}."
            )
        return cls.among(truth.classes, truth.positive, named)

    @property
    def name(self) -> str:
        return self.classes.names[self.favourable]

    def rates(self, truth: Truth) -> dict[str, Metric]:
        def of_class(metric: Metric) -> Metric:
            def measure(truth: Truth, output: Output, design: Design) -> Measure:
                return metric._over(replace(truth, positive=self.favourable), output, design)

            return replace(metric, name=f"favourable {metric.name}", _measure=measure)

        if truth.task.has_truth:
            return {key: of_class(metric) for key, metric in _RATES.items()}
        return {"favourable_rate": share_of(self.favourable == self.selected)}


def share_of(selected: bool) -> Metric:
    """Of the rows that were selected, or were not, where there is no truth."""

    def measure(_: Truth, output: Output, design: Design) -> Proportion:
        return Proportion(design, output.need_values() == selected)

    return replace(SELECTION_RATE, _measure=measure, _needs=None)


def without_truth(roles: Roles, named: object) -> tuple[Roles, Outcome]:
    """Each system's decisions as ready-made scores: 1 for being selected, and otherwise 0."""
    systems, outcomes = zip(*(_selected(each, named) for each in roles.systems), strict=True)
    return replace(roles, systems=systems), outcomes[0]


def _selected(system: SystemColumns, named: object) -> tuple[SystemColumns, Outcome]:
    column, *others = system.columns
    if others:
        raise InputError(f"Without {option('label')}, give {system.name} as a single column.")
    if system.threshold is not None:
        scores = finite_numbers(column)
        column = derived(column, np.where(np.isnan(scores), np.nan, scores >= system.threshold))
    classes, codes, _ = read_classes(column)
    if len(classes) > 2 and column.numeric_share() == 1:
        raise InputError(
            f"{system.name} gives scores, and fairness is judged on decisions. Say from which "
            f"score a row is selected, with {option('threshold')}, or name the truth with "
            f"{option('label')}."
        )
    pair = classes.conventional_pair()
    classes = classes.with_more(pair or ())
    outcome = Outcome.among(classes, classes.find(pair[1]) if pair else None, named)
    values = np.where(codes < 0, np.nan, codes == outcome.selected)
    return replace(system, columns=[derived(column, values)], threshold=None), outcome
