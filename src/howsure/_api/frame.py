"""A report's estimates as a data frame."""

import polars as pl

from howsure._datasets._saved import DatasetsPart
from howsure._engine.record.evaluation import Evaluation

DataFrame = pl.DataFrame

_SCHEMA = {
    "system": pl.String,
    "metric": pl.String,
    "slice": pl.String,
    "value": pl.Float64,
    "low": pl.Float64,
    "high": pl.Float64,
    "confidence_level": pl.Float64,
    "n": pl.Int64,
    "method": pl.String,
    "reason": pl.String,
}


def estimates_frame(evaluation: Evaluation) -> DataFrame:
    own = (e for each in evaluation.part(DatasetsPart).by_dataset for e in each.estimates)
    every = {(e.system, e.metric, e.slice): e for e in (*evaluation.estimates, *own)}
    rows = [
        {name: getattr(each, name) for name in _SCHEMA}
        | {"slice": ", ".join(f"{c.column}={c.value}" for c in each.slice) or None}
        for each in every.values()
    ]
    return pl.DataFrame(rows, schema=_SCHEMA)
