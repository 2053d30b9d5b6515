"""A whole evaluation from a table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, get_args

from howsure._api.guessed_columns import with_columns
from howsure._api.labels import with_labels
from howsure._api.logs import from_logs
from howsure._api.report import Report
from howsure._api.texts import with_texts
from howsure._api.topics import with_topics
from howsure._core import checks
from howsure._core.data.class_names import class_names_from
from howsure._core.data.roles import MISSING_POLICIES, Missing
from howsure._core.errors import InputError
from howsure._core.inference.estimates import Inference
from howsure._core.metrics import Metric, MetricLike, resolve
from howsure._core.progress import shown_progress
from howsure._core.results import Direction
from howsure._core.wording import speaking_to
from howsure._evaluation.plan import Plan
from howsure._evaluation.record import Task
from howsure._evaluation.run import run
from howsure._evaluation.systems import unused_name

_DIRECTIONS: tuple[Direction, ...] = ("higher", "lower")


def evaluate(
    table: Any,
    *,
    label: str | None = None,
    model: str | None = None,
    baselines: str | Iterable[str] = (),
    slices: str | Iterable[str] = (),
    metrics: MetricLike | Iterable[MetricLike] = (),
    critical: str | Iterable[str] = (),
    id: str | None = None,
    group: str | None = None,
    stratum: str | None = None,
    weight: str | None = None,
    time: str | None = None,
    task: Task | None = None,
    positive: object = None,
    threshold: float | Mapping[str, float] | None = None,
    logits: bool = False,
    classes: Iterable[object] | Mapping[Any, Any] | None = None,
    missing: Missing = "refuse",
    better: Literal["higher", "lower"] | None = None,
    bounds: tuple[float | None, float | None] | None = None,
    margin: float | None = None,
    adjust: Literal["holm", "bh"] = "holm",
    method: str = "auto",
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    seed: int = 0,
    validation: Any = None,
    bins: int = 10,
    bin_strategy: Literal["uniform", "quantile"] = "uniform",
    calibrate: Literal["temperature", "platt", "isotonic"] | None = None,
    interval: tuple[str, str] | None = None,
    interval_level: float | None = None,
    error_costs: tuple[float, float] | None = None,
    min_recall: float | None = None,
    min_precision: float | None = None,
    min_accuracy: float | None = None,
    out_of_scope: str | None = None,
    detectors: str | Iterable[str] = (),
    current: str | None = None,
    rater: str | None = None,
    seconds: str | float | Mapping[str, str | float] | None = None,
    cost: str | float | Mapping[str, str | float] | None = None,
    inputs: str | Iterable[str] = (),
    text: str | None = None,
    image: str | None = None,
    embedding: str | None = None,
    find_slices: bool = False,
    error_category: str | None = None,
    redact: bool = False,
    shift: Any = None,
    edge_cases: Any = None,
    train: Any = None,
    text_similarity: float | None = None,
    embedding_similarity: float | None = None,
    stress: Any = None,
    study: Any = None,
    sample: Any = None,
    finite_population: bool = False,
    human: Any = None,
    human_columns: str | Iterable[str] = (),
    references: str | Iterable[str] = (),
    lines: bool = False,
    tokenize: str | None = None,
    normalise: bool = False,
    system: str | None = None,
    score: str | None = None,
    scheduler: Any = None,
    title: str | None = None,
    about: str | None = None,
) -> Report:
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
    arguments = dict(locals())
    with speaking_to("tables"):
        return report_for(plan_from(**arguments))


def report_for(plan: Plan) -> Report:
    with shown_progress() as progress:
        try:
            outcome = run(plan, progress)
        except InputError as error:
            if plan.guessed is None:
                raise
            raise InputError(f"{error}\n{plan.guessed}") from None
    return Report(outcome.evaluation, outcome.files, plan.metrics, outcome.failures)


def plan_from(table: Any, **given: Any) -> Plan:
    """A checked plan, from the arguments of `evaluate`."""
    tables = list(_tables(table))
    logs, given = from_logs(tables, given)
    given = given if logs else with_columns(tables, given)
    better = given["better"] and checks.one_of("better", given["better"], _DIRECTIONS)
    bounds, threshold = checks.bounds(given["bounds"]), given["threshold"]
    thresholds = threshold if isinstance(threshold, Mapping) else {None: threshold}
    metrics: dict[str, Metric] = {}
    for wanted in checks.several(given["metrics"]):
        metric = resolve(wanted, better, bounds)
        if metrics.get(metric.name, metric) != metric or callable(wanted):
            name = unused_name(metric.name, list(metrics))
            metric = metric if name == metric.name else replace(metric, name=name, title=name)
        metrics[metric.name] = metric
    columns = ["label", "id", "group", "stratum", "weight", "time", "out_of_scope", "current"]
    columns += ["rater", "text", "image", "embedding", "error_category"]
    lists = ("baselines", "slices", "critical", "detectors", "inputs", "references")
    named: dict[str, Any] = {k: checks.column(k, given[k]) for k in columns if given[k] is not None}
    named |= {k: [checks.column(k, each) for each in checks.several(given[k])] for k in lists}
    detectors = dict(map(_with_direction, named["detectors"]))
    named["detectors"] = list(detectors)
    plan = Plan(
        tables=logs.sources() if logs else tables,
        logs=logs,
        model=checks.column("model", given["model"]),
        metrics=list(metrics.values()),
        task=given["task"] and checks.one_of("task", given["task"], get_args(Task)),
        positive=given["positive"],
        classes=class_names_from(given["classes"]),
        detector_directions={name: way for name, way in detectors.items() if way},
        thresholds={
            None if k is None else str(k): checks.number("threshold", t)
            for k, t in thresholds.items()
            if t is not None
        },
        logits=checks.flag("logits", given["logits"]),
        missing=checks.one_of("missing", given["missing"], MISSING_POLICIES),
        better=better,
        bounds=bounds,
        margin=checks.margin(given["margin"]),
        adjust=checks.one_of("adjust", given["adjust"], ("holm", "bh")),
        inference=Inference.checked(
            given["method"], given["confidence_level"], given["n_resamples"], given["seed"]
        ),
        scheduler=given.get("scheduler"),
        title=given["title"] and str(given["title"]),
        about=given["about"] and str(given["about"]),
        command=given.get("command"),
        guessed=given.get("guessed"),
        **named,
    )
    return with_texts(with_labels(with_topics(plan, given), given), given)


def _with_direction(detector: str) -> tuple[str, Direction | None]:
    name, _, end = detector.rpartition(":")
    way = next((each for each in _DIRECTIONS if each == end and name), None)
    return (name if way else detector), way


def _tables(table: Any) -> Sequence[object]:
    if isinstance(table, list | tuple) and table and all(map(_is_record, table)):
        names = dict.fromkeys(name for record in table for name in record)
        return [{name: [record.get(name) for record in table] for name in names}]
    tables = list(table) if isinstance(table, list | tuple) else [table]
    if not tables:
        raise InputError("There is no table to evaluate: give a path or a data frame.")
    return tables


def _is_record(item: object) -> bool:
    """One row as a dict, where a table as a dict would hold nothing but columns."""
    return isinstance(item, Mapping) and any(
        isinstance(value, str) or not isinstance(value, Iterable) for value in item.values()
    )
