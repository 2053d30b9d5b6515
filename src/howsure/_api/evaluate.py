"""A whole evaluation from a table."""

from inspect import Parameter, Signature
from typing import TYPE_CHECKING, Any, Unpack

from howsure._api.report import Report
from howsure._core.errors import InputError
from howsure._core.wording import speaking_to
from howsure._engine.plan import Plan
from howsure._registry import every_option
from howsure._registry.running import outcome_of, plan_from

if TYPE_CHECKING:
    from howsure._api.keywords import Keywords


def evaluate(table: Any, **options: Unpack["Keywords"]) -> Report:
    """Evaluate a model against its baselines, overall and on slices, and return a `Report`.

    `table` is a path, a data frame, a dict of columns or a list of records; a list of tables to be
    joined on `id`; or the logs of a harness, which need nothing more. Without `label` or `model`,
    they are found by the columns' names and contents.

    The other arguments are the flags of `howsure report`, and name the table's columns. Where a
    flag is repeatable, give one value or a list. Some take more in Python:

    - `metrics`: also a `Metric`, or a function `f(y_true, y_pred)`.
    - `threshold`, `seconds`, `cost`: one value, or a dict by system.
    - `classes`: a list, or a dict from answer to class.
    - `stress`, `sample`: also the result of `stress.run` or `labels.sample`.
    - `scheduler`: also a `distributed.Client`.

    >>> rows = {"late": [1, 1, 0, 0] * 25, "p": [0.9, 0.4, 0.3, 0.2] * 25}
    >>> print(evaluate(rows, label="late", model="p").estimate("accuracy"))
    0.750 (95% CI 0.657 to 0.825), n = 100
    """
    with speaking_to("tables"):
        return report_for(plan_from(table, None, **options))


# For a notebook's completion, and for `help`.
vars(evaluate)["__signature__"] = Signature(
    [
        Parameter("table", Parameter.POSITIONAL_OR_KEYWORD),
        *(
            Parameter(k, Parameter.KEYWORD_ONLY, default=e.default)
            for k, e in every_option().items()
        ),
    ]
)


def report_for(plan: Plan) -> Report:
    try:
        outcome = outcome_of(plan)
    except InputError as error:
        if plan.guessed is None:
            raise
        raise InputError(f"{error}\n{plan.guessed}") from None
    return Report(
        outcome.evaluation, outcome.files, plan.metrics, outcome.failures, outcome.prompts
    )
