"""The scores beside the main one: how they are named, and their values on each item."""

import re
from dataclasses import dataclass, replace
from typing import Literal, Self

import polars as pl

from howsure._core.data.roles import Missing
from howsure._core.errors import InputError
from howsure._core.logs.aggregation import reduced
from howsure._core.logs.run import AMOUNTS, SCORE, Run
from howsure._core.logs.scores import ScoredRun, bare
from howsure._core.tables.names import folded
from howsure._core.wording import counted, option, quoted

Kind = Literal["cost", "latency"]

_ENDING = re.compile(
    r"(?i)(?P<name>.+):(?:(?P<direction>higher|lower)|(?P<summary>mean|median|p\d{1,2}(?:\.\d{1,6})?))"
)
_KINDS: dict[Kind, set[str]] = {
    "cost": {"cost", "costs", "price", "usd", "dollars", "spend"},
    "latency": {"latency", "seconds", "secs", "duration", "runtime", "time", "ms", "ttft"},
}


@dataclass(frozen=True)
class ScoreSpec:
    """`latency:lower:p95`. A report calls it by its `key`. If `is_named`, it was asked for."""

    key: str
    name: str
    direction: Literal["higher", "lower"] | None = None
    summary: str | None = None
    is_named: bool = True

    @classmethod
    def parsed(cls, given: str) -> Self:
        spec = cls(given, given)
        while found := _ENDING.fullmatch(spec.name):
            part = "direction" if found["direction"] else "summary"
            if getattr(spec, part):
                raise InputError(f"{quoted(given)} gives its {part} twice. Keep one.")
            spec = replace(spec, name=found["name"], **{part: found[part].lower()})  # type: ignore[arg-type]
        return spec

    @property
    def kind(self) -> Kind | None:
        """By its name, which decides only the words that it is told in, and what is charted."""
        words = {*re.split(r"[\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name).lower())}
        kinds = (kind for kind, known in _KINDS.items() if words & known)
        return None if self.direction == "higher" else next(kinds, None)


def metrics_called(run: Run, name: str) -> dict[str, str]:
    """By task. Of several filters it is the first."""
    found: dict[str, str] = {}
    for task, own in run.metrics.items():
        fits = [m for same in (str, bare) for m in own if folded(same(m)) == folded(name)]
        found |= {task: fits[0]} if fits else {}
    return found


def values_of(system: ScoredRun, spec: ScoreSpec, missing: Missing) -> pl.DataFrame | None:
    """For each of its items, the `score`, and those of its `repeats` in order. Some may be null."""
    run, attempts, reducer = system.run, system.run.attempts(), None
    if metrics := metrics_called(run, spec.name):
        parts = []
        for task, metric in metrics.items():
            own, reducer = run.reducers.get(metric, (metric, None))
            # A null is an attempt that is not about this metric, and NaN one that got no score.
            value = pl.when("failed").then(pl.coalesce(SCORE + own, float("nan")))
            parts.append(
                attempts.filter(task=task).with_columns(value=value.otherwise(SCORE + own))
            )
        attempts = _counted(pl.concat(parts).drop_nulls("value"), system.name, spec, missing)
    elif (column := AMOUNTS.get(folded(spec.name))) and run.has_amount(column):
        attempts = attempts.filter(pl.col(column) >= 0).with_columns(value=column)
    else:
        return None
    items = attempts.group_by("task", "item").agg(
        score=reduced(pl.col("value"), reducer), repeats=pl.col("value").sort()
    )
    keys = system.items.select("task", "item")
    return keys.join(items, on=keys.columns, how="left", maintain_order="left")


def _counted(attempts: pl.DataFrame, name: str, spec: ScoreSpec, missing: Missing) -> pl.DataFrame:
    scored = attempts.filter(pl.col("value").is_not_nan())
    if (gaps := len(attempts) - len(scored)) and missing == "refuse" and spec.is_named:
        raise InputError(
            f"{counted(gaps, 'sample')} of {name} got no {quoted(spec.name)}. Go on without them "
            f"with {option('missing', 'drop')}."
        )
    has_worst = spec.direction and not spec.kind and scored["value"].is_between(0, 1).all()
    if missing == "wrong" and has_worst:
        return attempts.with_columns(pl.col("value").fill_nan(float(spec.direction == "lower")))
    return scored
