"""One system's score on each item: on the chosen metric, with its repeats as one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from howsure._core.data.logs.run import FIELD, SCORE, Run
from howsure._core.data.roles import Missing
from howsure._core.data.tables.names import folded
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.wording import counted, listed, option, printable, quoted, suggestion


@dataclass(frozen=True)
class Scored:
    """`attempts` have the `score` as it was logged, and `items` as `missing` has it counted.

    `metrics` says which of each task's metrics that is.
    """

    name: str
    run: Run
    metrics: dict[str, str]
    attempts: pl.DataFrame
    items: pl.DataFrame


def names_of(runs: Sequence[Run]) -> list[str]:
    """Each system's plainest name that no other has."""
    taken = Counter(name for run in runs for name in set(map(folded, run.names)))
    found = [next((name for name in run.names if taken[folded(name)] == 1), None) for run in runs]
    if None in found:
        raise InputError(f"{printable(str(runs[found.index(None)].path))} is given twice.")
    return [printable(str(name)) for name in found]


def bare(metric: str) -> str:
    """Without lm-evaluation-harness's filter."""
    return metric.partition(",")[0]


def first_metric(run: Run, name: str, notes: list[Note]) -> str:
    every = [metric for own in run.metrics.values() for metric in own]
    if not every:
        raise nothing_scored(name, run.attempts())
    usable = [each for each in every if each not in run.unreadable] or every
    if usable[0] != every[0]:
        message = f"{bare(every[0])} comes first, but is passed over: {run.unreadable[every[0]]}."
        notes.append(Note("metric_passed_over", message))
    return bare(usable[0]) if run.tool.startswith("lm-") else usable[0]


def nothing_scored(name: str, attempts: pl.DataFrame) -> InputError:
    if len(attempts) and attempts["failed"].fill_null(False).all():
        return InputError(
            f"All {counted(len(attempts), 'call')} of {name} ended in an error of the provider or "
            "the harness, so there is no answer to score. Mend that, and run it again."
        )
    return InputError(
        f"None of the {counted(len(attempts), 'sample')} of {name} has a score. Score the log."
    )


def scored(
    run: Run, name: str, wanted: str, missing: Missing, worst: float | None, notes: list[Note]
) -> Scored:
    metrics = _of_each_task(run, name, wanted, notes)
    every, parts = run.attempts(), []
    for task, metric in metrics.items():
        rows = every.filter(task=task).with_columns(score=SCORE + metric)
        # Each filter has lines of its own, and those of the others are no attempts at this one.
        rows = rows.drop_nulls("score") if "," in metric and run.tool.startswith("lm-") else rows
        parts.append(rows.drop(pl.selectors.starts_with(SCORE)))
    attempts = pl.concat(parts).with_columns(
        pl.col("score").fill_nan(None), pl.col("failed").fill_null(False)
    )
    if attempts["score"].is_null().all():
        raise nothing_scored(name, attempts)
    value = _counted_as(name, attempts, missing, worst, notes)
    items = attempts.group_by("task", "item", maintain_order=True).agg(
        pl.col("hash", "prompt", "reply", "target", "confidence", "right").first(),
        pl.selectors.starts_with(FIELD).first(),
        pl.col("seconds", "cost").mean(),
        score=value.sort().mean(),
        repeats=value.count(),
        passes=(value == 1).sum(),
        is_verdict=value.is_in([0.0, 1.0]).all(),
        spread=value.var(),
    )
    return Scored(
        name, run, metrics, attempts.select("task", "item", "score", "failed", "cached"), items
    )


def _of_each_task(run: Run, name: str, wanted: str, notes: list[Note]) -> dict[str, str]:
    found = {}
    for task, own in run.metrics.items():
        fits = [m for m in own if folded(wanted) == folded(m)] or [
            m for m in own if folded(wanted) == folded(bare(m))
        ]
        if fits:
            found[task] = fits[0]
        if len(fits) > 1:
            message = (
                f"Of the filters of {bare(wanted)}, this uses the first. Choose with "
                f"{option('metric')}: {listed(map(quoted, fits), last='or')}."
            )
            notes.append(Note("filter_chosen", message))
    known = list(
        dict.fromkeys(m.removesuffix(",none") for own in run.metrics.values() for m in own)
    )
    if not known:
        raise nothing_scored(name, run.attempts())
    if not found:
        raise InputError(
            f"{name} has no metric {quoted(wanted)}.{suggestion(wanted, known)} "
            f"It has {listed(map(quoted, known), 12)}."
        )
    if why := next(
        (run.unreadable[each] for each in found.values() if each in run.unreadable), None
    ):
        raise InputError(f"The metric {quoted(wanted)} of {name} cannot be used: {why}.")
    if lacking := [quoted(task) for task in run.metrics if task not in found]:
        notes.append(
            Note("rows_left_out", f"Left out the tasks without {wanted}: {listed(lacking)}.")
        )
    return found


def _counted_as(
    name: str, attempts: pl.DataFrame, missing: Missing, worst: float | None, notes: list[Note]
) -> pl.Expr:
    """An error is no wrong answer, so the user says what it is to count as."""
    errors = int(attempts["failed"].sum())
    if not (gaps := attempts["score"].null_count()):
        return pl.col("score")
    kinds = [f"{errors:,} ended in an error"] * bool(errors) + [
        f"{gaps - errors:,} got no score"
    ] * (gaps > errors)
    found = f"Of the {counted(len(attempts), 'sample')} of {name}, {listed(kinds)}."
    if missing == "refuse":
        raise InputError(
            f"{found} Count them as wrong with {option('missing', 'wrong')}, or leave them out "
            f"with {option('missing', 'drop')}."
        )
    if missing == "drop":
        notes.append(Note("rows_left_out", f"{found} They are left out."))
        return pl.col("score")
    if worst is None and not attempts["score"].is_between(0, 1).all():
        raise InputError(f"{found} No worst score is known: declare {option('bounds')}.")
    notes.append(Note("unanswered", f"{found} They count as wrong."))
    return pl.col("score").fill_null(worst or 0.0)
