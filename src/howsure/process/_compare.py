"""The model against the way that the job is done today."""

import numbers
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from howsure._array_options import (
    Options,
    Values,
    adapted,
    check_names,
    check_truth,
    inference_from,
    input_notes,
    metric_from,
    roles_from,
)
from howsure._core import checks
from howsure._core.columns.array_column import ArrayColumn
from howsure._core.columns.column import Column
from howsure._core.columns.indexes import by_index
from howsure._core.columns.tensors import without_tensors
from howsure._core.data.assemble import assemble
from howsure._core.data.labels import categories
from howsure._core.data.predictions import Predictions
from howsure._core.data.roles import Roles
from howsure._core.inference.comparisons import paired_test
from howsure._core.inference.estimates import infer
from howsure._core.metric import MetricLike
from howsure._core.results import Note
from howsure.process._results import ProcessComparison
from howsure.process._teamwork import Amount, Spending, Work, amount, teamwork

CASES_NOT_NAMED = Note(
    "cases_not_named",
    "Each row was taken for a case of its own. If people shared cases, give the cases' ids, or "
    "the intervals are too narrow.",
)


@by_index
def compare(
    metric: MetricLike,
    y_true: Values,
    y_pred: Values,
    current: Values,
    *,
    raters: Values = None,
    current_threshold: float | None = None,
    confidence: Values = None,
    seconds: Values = None,
    cost: Values = None,
    model_seconds: Values = None,
    model_cost: Values = None,
    margin: float | None = None,
    **options: Unpack[Options],
) -> ProcessComparison:
    """Compare the model with the current process, on the rows that `current` has a value for.

    With several people to a case, give a row for each judgement, the cases as `ids` and the people
    as `raters`. `threshold` applies to both, unless `current_threshold` is given. `seconds` and
    `cost` are the current process's, and `model_seconds` and `model_cost` the model's: each is a
    number or a column. `confidence` decides which rows the model hands over first, in place of its
    scores; a regression needs it. For ready-made scores, give `"mean"` and `y_true=None`.

    >>> result = compare("accuracy", [1, 0, 1, 0], [0.9, 0.2, 0.4, 0.1], [1, 1, 1, None])
    >>> result.rows, result.comparison.difference.value, result.overlap.mended.value
    (3, 0.0, 1.0)
    """
    inference, margin = inference_from(options, holds_anytime=True), checks.margin(margin)
    chosen = metric_from(metric, options)
    check_names(options, chosen._task, chosen.name)
    check_truth(chosen, y_true)
    given: dict[str, Any] = dict(options)
    unnamed = raters is not None and given.get("ids") is None and given.get("groups") is None
    if raters is not None and given.get("ids") is not None:
        cases = given.pop("ids")
        given["groups"] = cases if given.get("groups") is None else given["groups"]
    roles, order = roles_from(chosen._task, y_true, {"y_pred": y_pred, "current": current}, given)
    people, sureness = _column(raters, "raters", roles), _column(confidence, "confidence", roles)
    cut = roles.systems[1].threshold
    if current_threshold is not None:
        cut = checks.number("current_threshold", current_threshold)
    roles = replace(
        roles,
        systems=[roles.systems[0], replace(roles.systems[1], threshold=cut, is_partial=True)],
        sampling=replace(roles.sampling, rater=people),
        extras=[] if sureness is None else [(sureness, "confidence")],
    )
    judged = assemble(roles, order)
    chosen = adapted(chosen, judged, options)
    model, other = (chosen._over(judged.truth, each, judged.design) for each in judged.systems)
    checks.margin_fits(margin, chosen.title, model.bounds)
    tested = paired_test(model, other, chosen.direction, inference)
    tested = tested if people is None else replace(tested, rows=0)

    def spent(name: str, values: Values) -> Amount | None:
        is_one = isinstance(values := without_tensors(values), numbers.Real)
        return amount(name, float(values) if is_one else _column(values, name, roles), judged.rows)

    work = Work(
        people_in(people, judged),
        Spending(spent("model_seconds", model_seconds), spent("model_cost", model_cost)),
        Spending(spent("seconds", seconds), spent("cost", cost)),
    )
    inference = replace(inference, strict=False)
    confidences = None if sureness is None else sureness.numbers()[judged.rows]
    return ProcessComparison(
        **vars(teamwork(judged, chosen, confidences, work, inference)),
        model=infer([model], inference).estimate,
        current=infer([other], inference).estimate,
        comparison=tested.judged(tested.p_value, margin),
        warnings=(*input_notes(judged), *[CASES_NOT_NAMED] * unnamed),
    )


def people_in(raters: Column | None, judged: Predictions) -> int | None:
    return None if raters is None else len(np.unique(categories(raters)[0].codes[judged.rows]))


def _column(values: Values, name: str, roles: Roles) -> Column | None:
    if values is None:
        return None
    column = ArrayColumn(values, name)
    checks.same_length({"y_pred": len(roles.systems[0].columns[0]), name: len(column)})
    return column
