"""The keywords of `evaluate`, as docs/generate.py writes them. Do not edit."""

# ruff: noqa: E501
# fmt: off

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict

from howsure._core.metric import MetricLike


class Keywords(TypedDict, total=False):
    task: Literal["binary", "multiclass", "regression", "scores", "text", "ranking", "multilabel", "spans", "fields", "forecasting", "survival", "detection", "segmentation"] | None
    label: str | None
    model: str | None
    baselines: str | Iterable[str] | None
    metrics: MetricLike | Iterable[MetricLike] | None
    slices: str | Iterable[str] | None
    positive: object
    threshold: float | Mapping[str, float] | None
    group: str | None
    id: str | None
    missing: Literal["refuse", "wrong", "drop"]
    logits: bool
    classes: Iterable[object] | Mapping[Any, Any] | None
    better: Literal["higher", "lower"] | None
    bounds: tuple[float | None, float | None] | None
    time: str | None
    weight: str | None
    stratum: str | None
    margin: float | None
    critical: str | Iterable[str] | None
    inputs: str | Iterable[str] | None
    text: str | None
    image: str | None
    validation: Any
    references: str | Iterable[str] | None
    confidence_level: float
    adjust: Literal["holm", "bh"]
    method: str
    n_resamples: int
    seed: int
    scheduler: Any
    title: str | None
    about: str | None
    redact: bool
    lines: bool
    tokenize: str | None
    normalise: bool
    item: str | None
    series: str | None
    history: Any
    season: int | None
    cutoff: str | None
    event: str | None
    horizon: float | None
    images: Any
    ignore: int | str | None
    background: int | str | None
    fold: str | None
    repeat: str | None
    runs: bool | None
    candidates: str | Iterable[str] | None
    human: Any
    human_columns: str | Iterable[str] | None
    sample: Any
    finite_population: bool
    system: str | None
    score: str | Iterable[str] | None
    dataset: str | None
    pool_tasks: bool | None
    favourable: object
    find_slices: bool
    calibrate: Literal["temperature", "platt", "isotonic"] | None
    bins: int
    bin_strategy: Literal["uniform", "quantile"]
    interval: tuple[str, str] | None
    interval_level: float | None
    conformal: float | None
    min_recall: float | None
    min_precision: float | None
    error_costs: tuple[float | None, float | None] | None
    out_of_scope: str | None
    min_accuracy: float | None
    detectors: str | Iterable[str] | None
    current: str | None
    rater: str | None
    seconds: str | float | Mapping[str, str | float] | None
    cost: str | float | Mapping[str, str | float] | None
    train: Any
    embedding: str | None
    text_similarity: float | None
    embedding_similarity: float | None
    shift: Any
    edge_cases: Any
    stress: Any
    study: Any
    error_category: str | None
