"""The periods, sites or sources that a column names, each against a reference."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from howsure._array_options import Options, Values, inference_from, input_notes
from howsure._core import checks
from howsure._core.arrays import Ints, rows_by_code
from howsure._core.columns.column import MISSING, Column
from howsure._core.columns.indexes import by_index
from howsure._core.data.features import chosen_columns, feature_of
from howsure._core.data.labels import loose_key
from howsure._core.data.predictions import Predictions
from howsure._core.data.sampling import tells_time
from howsure._core.data.slices import Slicing, cut, periods_of
from howsure._core.errors import InputError
from howsure._core.metric import MetricLike
from howsure._core.tables import read_table
from howsure._core.wording import disclose, listed, quoted, suggestion
from howsure.calibration._forecast import Binning
from howsure.slices._arrays import scored_by
from howsure.slices._search.bins import with_rare_pooled
from howsure.slices._shift.changes import Sample, ShiftProblem, shifted
from howsure.slices._shift.results import Shift

MOST_SETTINGS = 50


@by_index
def shift(
    metric: MetricLike,
    y_true: Values,
    y_pred: Values,
    by: Values,
    *,
    reference: object = None,
    inputs: Any = None,
    slices: str | Iterable[str] = (),
    **options: Unpack[Options],
) -> Shift:
    """Compare each period, site or source in `by` with the `reference` one.

    That is by default the earliest period, or else the value with the most rows. `inputs` is a
    table whose columns may have moved. For each of its columns in `slices`, the change is split
    into another mix of its slices and a change within them. Of the other columns, only categories
    that at least 20 rows share are named.

    >>> site, right = ["here"] * 200 + ["there"] * 100, [1] * 180 + [0] * 50 + [1] * 70
    >>> (there,) = shift("accuracy", [1] * 300, right, site).settings
    >>> there.name, there.metrics[0].comparison.verdict
    ('there', 'worse')
    """
    chosen, predictions, column = scored_by(metric, y_true, y_pred, by, options)
    slicing, notes = settings_in(column, predictions.rows), list(input_notes(predictions))
    names = [checks.column("slices", each) for each in checks.several(slices)]
    if names and inputs is None:
        raise InputError("slices names columns of inputs, so give that table too.")
    columns, sliced = [], []
    if inputs is not None:
        table = read_table([inputs], names=["*", *names])
        checks.same_length({"y_pred": predictions.rows_read, "inputs": table.rows})
        columns, sliced = chosen_columns(table, (), (), notes), [*map(table.column, names)]
    features = (feature_of([(each, predictions.rows)]) for each in columns)
    own = {each.name for each in sliced}
    question = ShiftProblem(
        samples=samples_of(predictions, slicing, reference_in(slicing, column, reference)),
        one_sample=True,
        over_time=tells_time(column),
        metrics=[chosen],
        label="y_true",
        features=(each if each.column in own else with_rare_pooled(each) for each in features),
        slices=[feature_of([(each, predictions.rows)]) for each in sliced],
        binning=Binning(),
    )
    found = shifted(question, inference_from(options))
    return replace(found, warnings=(*notes, *slicing.notes, *found.warnings))


def settings_in(column: Column, rows: Ints | slice) -> Slicing:
    slicing = periods_of(column, rows) if tells_time(column) else cut(column, rows)
    disclose(slicing.values)
    if not 2 <= len(slicing.values) <= MOST_SETTINGS:
        raise InputError(
            f"A shift compares 2 to {MOST_SETTINGS} periods, sites or sources, and "
            f"{column.describe()} has {len(slicing.values):,}."
        )
    return slicing


def reference_in(slicing: Slicing, column: Column, wanted: object) -> int:
    if wanted is None:
        sizes = np.bincount(slicing.codes) * (np.array(slicing.values) != MISSING)
        return 0 if tells_time(column) else int(sizes.argmax())
    keys = list(map(loose_key, slicing.values))
    if loose_key(str(wanted)) not in keys:
        raise InputError(
            f"The reference {quoted(wanted)} is not among the settings of {column.describe()}: "
            f"{listed(map(quoted, slicing.values), 12)}.{suggestion(str(wanted), slicing.values)}"
        )
    return keys.index(loose_key(str(wanted)))


def samples_of(predictions: Predictions, slicing: Slicing, reference: int) -> list[Sample]:
    model = replace(
        predictions, systems=predictions.systems[:1], design=predictions.design.unstratified
    )
    parts = [(rows, model.take(rows)) for rows in rows_by_code(slicing.codes, 0)]
    samples = [
        Sample(rows, part.design, name, part)
        for name, (rows, part) in zip(slicing.values, parts, strict=True)
    ]
    return [samples.pop(reference), *samples]
