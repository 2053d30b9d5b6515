"""One system's score on each item: on the chosen metric, with its repeats as one."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
from numpy.typing import NDArray

from howsure._core.data.roles import Missing
from howsure._core.errors import InputError
from howsure._core.logs.aggregation import LIKELIHOODS, Likelihood, reduced
from howsure._core.logs.run import (
    FIELD,
    FOLD,
    FOLDS,
    MARK,
    PAIR,
    RUN,
    RUNS,
    SCORE,
    SIZE,
    VOID,
    Run,
    as_text,
)
from howsure._core.results import Note
from howsure._core.tables.names import folded, plainest
from howsure._core.wording import counted, listed, option, printable, quoted, suggestion


@dataclass(frozen=True)
class ScoredRun:
    """`attempts` have each `score` that counts, and `items` theirs as `missing` has it counted.

    `metrics` says which of each task's metrics that is.
    """

    name: str
    run: Run
    metrics: dict[str, str]
    attempts: pl.DataFrame
    items: pl.DataFrame
    is_lower: bool
    reducer: str | None
    likelihood: Likelihood | None
    # The catalogue's metric, where each item has its `gold` and its `answer` in place of a score.
    corpus: str | None = None

    def by_run(self, column: str) -> NDArray[Any]:
        """The `RUNS` or `FOLDS`, with a row for each item."""
        lists = self.items[column]
        return lists.list.to_array(len(lists[0])).to_numpy()


@dataclass(frozen=True)
class ScoringRules:
    """What a missing score counts as. People see `one_repeat`, and so then must the judge."""

    missing: Missing
    better: object = None
    bounds: tuple[float, float] | None = None
    one_repeat: bool = False


def names_of(runs: Sequence[Run]) -> list[str]:
    """Each system's plainest name that no other has."""
    found = plainest([run.names for run in runs], [run.path for run in runs])
    return [printable(as_text(name)) for name in found]


def bare(metric: str) -> str:
    """Without lm-evaluation-harness's filter."""
    return metric.partition(",")[0]


def first_metric(run: Run, name: str, notes: list[Note]) -> str:
    every = [metric for own in run.metrics.values() for metric in own]
    if not every:
        raise nothing_scored(name, run.attempts())
    every.sort(key=lambda each: each != run.headline)
    usable = [each for each in every if each not in run.unreadable] or every
    if usable[0] != every[0]:
        why = run.unreadable[every[0]]
        message = f"{every[0].removesuffix(',none')} comes first, but was skipped: {why}."
        notes.append(Note("metric_passed_over", message))
    return bare(usable[0]) if run.has_filters else usable[0]


def nothing_scored(name: str, attempts: pl.DataFrame) -> InputError:
    if len(attempts) and attempts["failed"].fill_null(False).all():
        return InputError(
            f"All {counted(len(attempts), 'call')} of {name} ended in an error of the provider or "
            "the harness, so there is no answer to score. Fix that, and run it again."
        )
    return InputError(
        f"None of the {counted(len(attempts), 'sample')} of {name} has a score that counts. "
        "Score the log."
    )


def scored(run: Run, name: str, wanted: str, rules: ScoringRules, notes: list[Note]) -> ScoredRun:
    metrics = _of_each_task(run, name, wanted, notes)
    attempts = pl.concat([_attempts_at(run, task, metric) for task, metric in metrics.items()])
    if attempts["score"].is_null().all():
        raise nothing_scored(name, attempts)
    _refuse_unlike_repeats(name, attempts, run)
    first = next(iter(metrics.values()))
    reducer = run.reducers[first][1] if first in run.reducers else None
    likelihood = LIKELIHOODS[bare(first)] if first in run.likelihoods else None
    is_lower = rules.better == "lower" or (
        rules.better is None and bool(run.lower_is_better & {*metrics.values()})
    )
    value = _counted_as(name, attempts, rules, notes, is_lower=is_lower)
    used, human, of_people = attempts, pl.col("human"), {}
    if "human" in attempts.columns:
        used = attempts.filter(human.is_not_null() | human.is_null().all().over("task", "item"))
        of_people = {"human": human.mean()}
        of_people |= {"agrees": (human == value).mean()} if run.knows_replies else {}
    elif rules.one_repeat:
        used = _one_repeat(attempts, notes)
    items = used.group_by("task", "item", maintain_order=True).agg(
        pl.col("hash", "prompt", "target", "confidence", "right", "size", "pair").first(),
        pl.col("reply")
        .sort_by(value, descending=is_lower, nulls_last=True, maintain_order=True)
        .first(),
        pl.selectors.starts_with(FIELD).first(),
        pl.col("seconds", "cost").mean(),
        pl.col("cached").any(),
        # People label single replies, so it is those that the judge has to score.
        score=reduced(value, None if of_people or rules.one_repeat else reducer),
        repeats=value.count(),
        replies=pl.n_unique("reply"),
        passes=(value == 1).sum(),
        is_verdict=value.is_in([0.0, 1.0]).all(),
        spread=value.var(),
        **of_people,
    )
    if RUN in used.columns:
        items = _with_runs(items, used, value)
    kept = attempts.select(
        *("task", "item", "score", "as_logged", "size", "failed", "invalid", "pair"),
        pl.selectors.starts_with(MARK),
    )
    return ScoredRun(name, run, metrics, kept, items, is_lower, reducer, likelihood)


def _with_runs(items: pl.DataFrame, attempts: pl.DataFrame, value: pl.Expr) -> pl.DataFrame:
    """An item's `score` is then that of the first run, and it has none unless every run has."""
    runs = attempts.group_by("item", RUN).agg(pl.first(FOLD), score=reduced(value, None))
    lists = (
        runs.sort(RUN)
        .group_by("item")
        .agg(
            pl.col("score").alias(RUNS),
            pl.col(FOLD).alias(FOLDS),
            score=pl.when(pl.col("score").null_count() == 0).then(pl.first("score")),
        )
    )
    return items.drop("score").join(lists, on="item", maintain_order="left")


def _attempts_at(run: Run, task: str, metric: str) -> pl.DataFrame:
    rows, own = run.attempts().filter(task=task), run.reducers.get(metric, [metric])[0]
    # Each filter has lines of its own, and those of the others are no attempts at this one.
    rows = rows.drop_nulls(SCORE + own) if run.has_filters else rows
    score = pl.col(SCORE + own).fill_nan(None)
    return rows.with_columns(
        pl.col("failed", "invalid").fill_null(False),
        score=score,
        as_logged=pl.coalesce(score, *{VOID + own} & {*rows.columns}).fill_nan(None),
        size=pl.col(SIZE + own) if SIZE + own in rows.columns else 1.0,
        pair=pl.col(PAIR + own) if PAIR + own in rows.columns else pl.lit(None, pl.String),
    ).drop(pl.selectors.starts_with(SCORE, VOID, SIZE, PAIR))


def _refuse_unlike_repeats(name: str, attempts: pl.DataFrame, run: Run) -> None:
    fields = [each.removeprefix(FIELD) for each in attempts.columns if each.startswith(FIELD)]
    used = {FIELD + each: quoted(each) for each in fields if folded(each) in run.retention.fields}
    for column, what in ({"hash": "their content"} | used).items():
        kinds = attempts.select("task", "item", column).drop_nulls().unique(maintain_order=True)
        if len(unlike := kinds.filter(pl.struct("task", "item").is_duplicated())):
            raise InputError(
                f"Samples of {name} with the id {quoted(unlike['item'][0])} differ in {what}, so "
                "they are not repeats of one item. Give each an id, or a description, of its own."
            )


def _one_repeat(attempts: pl.DataFrame, notes: list[Note]) -> pl.DataFrame:
    """By a lot that is the same every time, since the first in a log may be the quickest."""
    lots = pl.Series([zlib.crc32(each.encode()) for each in attempts["item"]], dtype=pl.Int64)
    chosen = attempts.with_columns(lot=lots).filter(
        (pl.int_range(pl.len()) == pl.col("lot") % pl.len()).over("task", "item")
    )
    if len(chosen) < len(attempts):
        message = (
            "People saw one repeat of each item, so the log's scores are those of that repeat."
        )
        notes.append(Note("one_repeat", message))
    return chosen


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
    if why := next(filter(None, map(run.unreadable.get, found.values())), None):
        raise InputError(f"The metric {quoted(wanted)} of {name} cannot be used: {why}.")
    headline = run.reducers.get(run.headline or "")
    if headline and headline[0] in found.values() and run.headline not in run.unreadable:
        message = (
            "This is the mean of each item's epochs. For the log's own headline, give "
            f"{printable(option('metric', run.headline))}."
        )
        notes.append(Note("headline_differs", message))
    if lacking := [quoted(task) for task in run.metrics if task not in found]:
        notes.append(
            Note("rows_left_out", f"Left out the tasks without {wanted}: {listed(lacking)}.")
        )
    return found


def _counted_as(
    name: str, attempts: pl.DataFrame, rules: ScoringRules, notes: list[Note], *, is_lower: bool
) -> pl.Expr:
    """An error is no wrong answer, so the user says what it is to count as."""
    unscored = attempts.filter(pl.col("score").is_null())
    if not (gaps := len(unscored)):
        return pl.col("score")
    errors = len(unscored.filter("failed"))
    void = unscored.filter(failed=False)["as_logged"].count()
    counts = {
        "ended in an error": errors,
        "got no valid score, as the grader failed or the sample is marked invalid": void,
        "got no score": gaps - errors - void,
    }
    kinds = [f"{count:,} {what}" for what, count in counts.items() if count]
    found = f"Of the {counted(len(attempts), 'sample')} of {name}, {listed(kinds)}."
    if rules.missing == "refuse":
        raise InputError(
            f"{found} Count them as wrong with {option('missing', 'wrong')}, or leave them out "
            f"with {option('missing', 'drop')}."
        )
    if rules.missing == "drop":
        notes.append(Note("rows_left_out", f"{found} They are left out."))
        return pl.col("score")
    worst = (rules.bounds or (0, 1))[is_lower]
    if not math.isfinite(worst) or not (rules.bounds or attempts["score"].is_between(0, 1).all()):
        raise InputError(f"{found} No worst score is known: declare {option('bounds')}.")
    notes.append(Note("unanswered", f"{found} They count as wrong, with a score of {worst:g}."))
    return pl.col("score").fill_null(worst)
