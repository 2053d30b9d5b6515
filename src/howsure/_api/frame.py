"""A report's estimates as rows, and as a data frame."""

from collections.abc import Iterator

import polars as pl

from howsure._core.results import Estimate
from howsure._datasets._saved import DatasetsPart
from howsure._engine.record.evaluation import Evaluation
from howsure.slices._fairness._saved import FairnessPart

DataFrame = pl.DataFrame

_NAMES = {"system": pl.String, "metric": pl.String, "slice": pl.String}
_FIGURES = {
    "value": pl.Float64,
    "low": pl.Float64,
    "high": pl.Float64,
    "confidence_level": pl.Float64,
    "n": pl.Int64,
    "method": pl.String,
    "reason": pl.String,
}


def estimates_frame(evaluation: Evaluation) -> DataFrame:
    rows = [
        (*key, *(getattr(each, name) for name in _FIGURES))
        for key, each in dict(_estimates(evaluation)).items()
    ]
    return pl.DataFrame(rows, schema=_NAMES | _FIGURES, orient="row")


def _estimates(evaluation: Evaluation) -> Iterator[tuple[tuple[str, str, str | None], Estimate]]:
    """By system, metric and slice, as `Report.estimate` takes them."""
    own = (e for each in evaluation.part(DatasetsPart).by_dataset for e in each.estimates)
    for each in (*evaluation.estimates, *own):
        rows = ", ".join(f"{c.column}={c.value}" for c in each.slice)
        yield (each.system, each.metric, rows or None), each
    model = evaluation.systems[0].name
    for found in evaluation.part(FairnessPart).by_column:
        for name, figure in found.figures.items():
            yield (model, name, found.column), figure
        for group in found.result.groups:
            yield (model, "impact_ratio", f"{found.column}={group.group}"), group.impact_ratio
