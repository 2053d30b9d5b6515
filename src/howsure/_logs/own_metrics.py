"""A metric of its own for each dataset, or each task of a log."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from howsure._core import checks
from howsure._core.errors import InputError
from howsure._core.logs.further_scores import metrics_called
from howsure._core.logs.run import AMOUNTS, SCORE, VOID, Run
from howsure._core.logs.scores import bare, first_metric
from howsure._core.metric import KNOWN_AS
from howsure._core.tables.names import folded
from howsure._core.wording import listed, printable, quoted, suggestion
from howsure._tasks.catalogue import catalogued, is_of_scores

# With these, a report counts each item once, and not each task.
POOLING = ("pool_tasks", "human", "sample", "candidates")
_OWN = "task score"


def metrics_by_dataset(given: object, names: Sequence[str]) -> tuple[dict[str, Any], list[Any]]:
    """Those that are given as `DATASET=NAME` or in a dict, and those for all the datasets."""
    pairs, general = [*given.items()] if isinstance(given, Mapping) else [], []
    for each in () if isinstance(given, Mapping) else checks.several(given):
        # A metric's own name may have an equals sign, as in pinball=0.9.
        if isinstance(each, str) and "=" in each and not (catalogued(each) or each in KNOWN_AS):
            starts = [name for name in names if folded(each).startswith(folded(name) + "=")]
            parts = each.split("=", max(starts, key=len, default="").count("=") + 1)
            pairs.append(("=".join(parts[:-1]), parts[-1]))
        else:
            general.append(each)
    own = {}
    for wanted, metric in pairs:
        alike = [each for each in names if folded(each) == folded(str(wanted))]
        if not alike:
            raise InputError(
                f"There is no dataset {quoted(wanted)}.{suggestion(str(wanted), names)} There are "
                f"{listed(map(quoted, names), 12)}."
            )
        if (name := wanted if wanted in alike else alike[0]) in own:
            raise InputError(f"{printable(name)} is given two metrics. Keep one.")
        own[name] = metric
    # Beside the datasets' own, that is the name of their average, which a target may give.
    return own, [each for each in general if not (own and each == "mean")]


def with_own_metrics(runs: list[Run], given: Mapping[str, Any]) -> tuple[list[Run], dict[str, Any]]:
    """Where the tasks' metrics differ, runs whose first metric is whichever one each task has."""
    first = runs[0]
    if len(first.metrics) < 2 or any(checks.is_given(given[each]) for each in POOLING):
        return runs, dict(given)
    named, general = metrics_by_dataset(given["metrics"], list(first.metrics))
    asked = [each for each in general if not is_of_scores(each)]
    # Beside the tasks' own metrics, or their "mean", a cost or a latency is a further score.
    has_main = bool(named) or "mean" in general
    asked = [e for e in asked if not (has_main and folded(str(e).partition(":")[0]) in AMOUNTS)]
    if not named and (asked or checks.is_given(given["score"])):
        return runs, dict(given)
    if named and checks.is_given(given["score"]):
        raise InputError("Where tasks have their own metrics, name the others as metrics too.")
    main, chosen = str(asked[0]) if asked else first_metric(first, first.names[0], []), {}
    if not (named or all(_is_share(first, k, _found(first, k, main)) for k in first.metrics)):
        return runs, dict(given)
    for task, own in first.metrics.items():
        found = _found(first, task, str(named.get(task, main)))
        if task in named and not (found and _is_share(first, task, found)):
            usable = [e.removesuffix(",none") for e in own if _is_share(first, task, e)]
            raise InputError(
                f"{quoted(named[task])} is not among the scores of {quoted(task)} that can stand "
                f"beside other tasks': {listed(map(quoted, usable), 12) or 'it has none'}."
            )
        others = [] if asked else sorted(own, key=lambda each: each != first.headline)
        if usable := [e for e in (found, *others) if e and _is_share(first, task, e)]:
            chosen[task] = usable[0]
    if not named and {*map(bare, chosen.values())} <= {bare(main)}:
        return runs, dict(given)
    if not all(any(e in run.metrics.get(k, ()) for k, e in chosen.items()) for run in runs):
        return runs, {**given, "metrics": general}  # Pairing says which system lacks the metric.
    rest = [each for each in general if each not in asked[:1]]
    rest = [_OWN, *rest] if not all(map(is_of_scores, rest)) else rest
    return [_scored_by(each, chosen) for each in runs], {**given, "metrics": rest}


def _found(run: Run, task: str, wanted: str) -> str | None:
    return metrics_called(run, wanted).get(task)


def _is_share(run: Run, task: str, metric: str | None) -> bool:
    """Whether it is a mean of scores from 0 to 1, of which more is better. None passes."""
    if metric in {*run.likelihoods, *run.unreadable, *run.reducers, *run.lower_is_better}:
        return False
    if metric is None:
        return True
    return run.attempts().filter(task=task)[SCORE + metric].drop_nans().is_between(0, 1).all()


def _scored_by(run: Run, chosen: Mapping[str, str]) -> Run:
    own = {task: each for task, each in chosen.items() if each in run.metrics.get(task, ())}
    attempts = run.attempts()
    for kind in (SCORE, VOID):
        cells = [
            pl.when(task=task).then(pl.col(kind + each))
            for task, each in own.items()
            if kind + each in attempts.columns
        ]
        attempts = (
            attempts.with_columns(pl.coalesce(cells).alias(kind + _OWN)) if cells else attempts
        )
    logged = {
        (task, _OWN): e for (task, metric), e in run.logged.items() if own.get(task) == metric
    }
    return replace(
        run.with_attempts(attempts),
        metrics={k: {_OWN: None} | e if k in own else e for k, e in run.metrics.items()},
        logged=run.logged | logged,
        model_graded=run.model_graded | ({_OWN} if run.model_graded & {*own.values()} else set()),
        headline=_OWN,
        own_metrics=own,
    )
