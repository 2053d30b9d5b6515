"""lm-evaluation-harness's metrics of a whole task, whose samples hold a truth and an answer."""

import json
import math
from dataclasses import replace
from typing import Any

import polars as pl

from howsure._array_options import predictions_from
from howsure._core.errors import InputError
from howsure._core.logs.pairing import Logs
from howsure._core.logs.run import Run
from howsure._core.logs.scores import ScoredRun, bare
from howsure._core.metric import Metric
from howsure._core.wording import quoted
from howsure._tasks.catalogue import metric

# A task may average F1 over its classes in any of these ways, and only its logged figure tells.
_WAYS_OF_F1 = ("f1", "f1_macro", "f1_weighted", "f1_micro")


def accept_pairs(run: Run) -> None:
    """Unless several tasks have the metric: their items together give no figure of the harness."""
    for name in run.pairs:
        if sum(name in own for own in run.metrics.values()) > 1:
            run.unreadable[name] = "it is of one task as a whole. Give one task's file of samples"
        else:
            del run.unreadable[name]


def with_corpus_metric(logs: Logs) -> Logs:
    """With the truth and the answers as columns, if the metric is of such pairs."""
    are_pairs = [{*each.metrics.values()} <= each.run.pairs for each in logs.systems]
    if not any(are_pairs):
        return logs
    if not all(are_pairs):
        raise InputError(f"Only some of the logs hold a score for each item as {logs.metric}.")
    name = _name_of(logs.systems[0])
    systems = [
        replace(each, items=each.items.with_columns(*_columns(each.items["pair"])), corpus=name)
        for each in logs.systems
    ]
    for each in systems[1:]:
        if not each.items["gold"].equals(systems[0].items["gold"]):
            raise InputError(
                f"{each.name} and {systems[0].name} were scored against different answers, so "
                "they cannot be compared."
            )
    return replace(logs, systems=systems)


def _name_of(system: ScoredRun) -> str:
    ((task, logged_as),) = system.metrics.items()
    if (name := bare(logged_as)) != "f1":
        return name
    logged = system.run.logged.get((task, logged_as))
    is_binary = all(
        {*each.drop_nulls()} <= {"0", "1"} for each in _columns(system.attempts["pair"])
    )
    if logged is None and not is_binary:
        raise InputError(
            f"The f1 of {quoted(system.name)} is over several classes, and only the harness's "
            "file of results tells how they were averaged. Put that beside the samples."
        )
    ways = _WAYS_OF_F1[not is_binary :]
    figures = (corpus_figure(each, system.attempts) for each in ways)
    agree = (logged is None or math.isclose(e or 0, logged, abs_tol=1e-6) for e in figures)
    return next((way for way, fits in zip(ways, agree, strict=True) if fits), ways[0])


def corpus_figure(name: str, attempts: pl.DataFrame) -> float | None:
    wanted: Metric = metric(name)
    gold, answers = (each.to_list() for each in _columns(attempts["pair"].drop_nulls()))
    rows = predictions_from(
        wanted._task, gold, {"answers": answers}, {"missing": "wrong"}, "targets"
    )
    measure = wanted._over(rows.truth, rows.model, rows.design)
    return measure.value if measure.is_defined else None


def _columns(pairs: pl.Series) -> list[pl.Series]:
    def cell(value: Any) -> Any:
        return str(int(value)) if isinstance(value, int | float) else value

    read = [(None, None) if each is None else json.loads(each) for each in pairs]
    gold, answers = ([cell(each[at]) for each in read] for at in (0, 1))
    if any(isinstance(each, list) for each in gold):
        # The harness keeps as many references as the item with the fewest has.
        lists = [each if isinstance(each, list) else [each] for each in gold]
        fewest = min(map(len, lists))
        gold = [each[:fewest] for each in lists]
    return [pl.Series("gold", gold), pl.Series("answer", answers, pl.String)]
