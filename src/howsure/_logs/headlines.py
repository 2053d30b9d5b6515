"""Holds the figure that a log gives against the one that its samples give."""

import math
from collections.abc import Iterator

import polars as pl

from howsure._core.errors import InputError
from howsure._core.logs.aggregation import reduced
from howsure._core.logs.scores import ScoredRun
from howsure._core.wording import listed, option, printable, quoted
from howsure._logs._saved import Headline
from howsure._logs.corpus import corpus_figure


def figures_of(system: ScoredRun) -> Iterator[Headline]:
    """On all of the log's items, whichever are shared. An unexplained difference is refused."""
    for task, metric in system.metrics.items():
        own, logged = system.attempts.filter(task=task), system.run.logged.get((task, metric))
        if logged is None or (ours := _figure(system, own, pl.col("score"))) is None:
            continue
        why = None
        if not _agree(logged, ours) and not (why := _explanation(system, own, logged)):
            others = [e.removesuffix(",none") for e in system.run.metrics[task] if e != metric]
            choice = f", or choose {listed(map(quoted, others), last='or')} with {option('metric')}"
            raise InputError(
                f"The log of {system.name} gives {logged:.6g} for "
                f"{quoted(metric)}{f' on {printable(task)}' * bool(task)}, but its samples give "
                f"{ours:.6g}. Either the metric is not a mean of their scores, or they are not "
                "that run's samples. Check that the run's files are "
                f"complete{choice * bool(others)}."
            )
        yield Headline(task=task, logged=logged, recomputed=ours, explanation=why)


def refuse_other_headline(system: ScoredRun) -> None:
    """For a report that was asked for no metric, and so stands for the log's headline."""
    run = system.run
    for task, figures in run.headline_figures.items():
        own = system.attempts.filter(task=task)
        ours = _figure(system, own, pl.col("as_logged"))
        if ours is not None and not any(_agree(each, ours) for each in figures.values()):
            (title, value), metric = next(iter(figures.items())), system.metrics[task]
            raise InputError(
                f"The headline of {system.name}'s log is {quoted(title)}, at {value:.6g}, and "
                f"cannot be worked out from its samples. For the mean of their scores, {ours:.6g}, "
                f"give {printable(option('metric', metric))}."
            )


def _agree(logged: float, ours: float | None) -> bool:
    return ours is not None and math.isclose(logged, ours, rel_tol=1e-6, abs_tol=1e-6)


def _figure(system: ScoredRun, attempts: pl.DataFrame, scores: pl.Expr) -> float | None:
    if system.corpus:
        return corpus_figure(system.corpus, attempts)
    items = attempts.group_by("item").agg(
        pl.col("size").first(), own=reduced(scores, system.reducer)
    )
    items = items.drop_nulls()
    if not (size := math.fsum(items["size"])):
        return None
    mean = math.fsum(items["own"] * items["size"]) / size
    return system.likelihood.figure(mean) if system.likelihood else mean


def _explanation(system: ScoredRun, attempts: pl.DataFrame, logged: float) -> str | None:
    """The known ways in which a harness counts otherwise."""
    as_logged, each_alone = pl.col("as_logged"), attempts.with_columns(item=pl.int_range(pl.len()))
    if _agree(logged, _figure(system, attempts, as_logged)):
        return "The log counts samples that are marked invalid, or on which a grader failed."
    if _agree(logged, _figure(system, each_alone, as_logged)):
        return "The log counts every repeat as an item."
    zeroed = (_figure(system, each, as_logged.fill_null(0)) for each in (attempts, each_alone))
    if any(_agree(logged, each) for each in zeroed):
        return "The log counts errors and unscored samples as wrong."
    return None
