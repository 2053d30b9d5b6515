"""A plan from logs or from a long table, which say for themselves what the systems are."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from howsure._core import checks
from howsure._core.checks import is_given
from howsure._core.data.roles import MISSING_POLICIES
from howsure._core.errors import InputError
from howsure._core.files import path_from
from howsure._core.logs import read_logs
from howsure._core.logs.human_labels import HumanLabels
from howsure._core.logs.long_table import read_long_table
from howsure._core.logs.pairing import GOLD, Logs, paired
from howsure._core.logs.run import Retention, Run
from howsure._core.logs.scores import ScoringRules, names_of
from howsure._core.results import Note
from howsure._core.tables.names import folded
from howsure._core.wording import (
    current_audience,
    disclose,
    listed,
    option,
    option_name,
    printable,
    quoted,
    shortened,
    suggestion,
)
from howsure._engine.plan import Request
from howsure._logs.corpus import accept_pairs, with_corpus_metric
from howsure._logs.headlines import figures_of, refuse_other_headline
from howsure._logs.own_metrics import with_own_metrics
from howsure._tasks.catalogue import is_of_scores

_FIELDS = (
    "slices",
    "critical",
    "group",
    "stratum",
    "weight",
    "time",
    "shift",
    "inputs",
    "edge_cases",
    "dataset",
)
FOR_TABLES = ("label", "task", "current", "validation", "train", "out_of_scope", "lines")
_FOR_SCORES = ("weight", "bounds", "sample", "human")


def from_logs(request: Request) -> Request:
    """As it would be for a wide table of the logs' scores."""
    tables, given = list(request.tables), request.options
    marks = [
        each for name in _FIELDS for each in checks.several(given[name]) if isinstance(each, str)
    ]
    fields = [name for mark in marks for name in (mark, mark.partition("=")[0])]
    fields += ["*"] * bool(given["find_slices"] and not given["inputs"])
    id = "id" if given["id"] is None else checks.column("id", given["id"])
    system, score = _long_columns(given)
    if is_long := system is not None:
        named = (given[e] and checks.column(e, given[e]) for e in ("repeat", "fold"))
        runs, asked = read_long_table(tables, id, str(system), score, fields, *named), []
    else:
        runs = read_logs(tables, Retention.of(name.removeprefix("metadata.") for name in fields))
        runs, given = with_own_metrics(runs, given) if runs else (runs, given)
        asked = [each for each in checks.several(given["metrics"]) if not _is_summary(each, runs)]
        runs = [each.scoring_amount(str(asked[0])) for each in runs] if asked else runs
    if not runs:
        return request
    if idle := [option_name(name) for name in FOR_TABLES if is_given(given[name])]:
        raise InputError(
            f"These are ready-made scores, so they do not take {listed(idle, last='or')}."
        )
    if len(asked) > 1 or not all(isinstance(each, str) for each in asked):
        raise InputError(
            "A report takes one of a log's metrics, by its name. Make a report for each."
        )
    bounds = checks.bounds(given["bounds"])
    missing = checks.one_of("missing", given["missing"], MISSING_POLICIES)
    every, model, baselines = names_of(runs), given["model"], checks.several(given["baselines"])
    runs = _chosen(runs, every[0], []) if request.picks_model else _chosen(runs, model, baselines)
    if is_long and missing == "wrong" and given["better"] is None:
        raise InputError(f"Are higher or lower scores better? Say so with {option('better')}.")
    people = labelled = None
    for run in runs if not any(is_given(given[name]) for name in _FOR_SCORES) else ():
        accept_pairs(run)
    if given["human"] is not None:
        columns = [
            checks.column("human_columns", e) for e in checks.several(given["human_columns"])
        ]
        people = HumanLabels.read(given["human"], id, system, score, columns)
        labelled = people.beside(runs)
    is_drawn = (
        not is_long and people is not None and (people.saw_a_sheet or is_given(given["sample"]))
    )
    rules = ScoringRules(missing, given["better"], bounds, is_drawn)
    logs = replace(paired(labelled or runs, asked[0] if asked else None, rules, id), names=every)
    if (logs := with_corpus_metric(logs)).corpus and given["tokenize"]:
        for each in logs.systems:  # The log's figure is with the harness's own tokeniser.
            each.run.logged.clear()
    _refuse_other_figures(logs, given, is_named=bool(asked))
    _refuse_unknown_fields(logs, marks)
    implied = _implied(logs, given, is_long)
    if people and labelled:
        implied |= {"human": people.source(logs), "human_columns": [e.name for e in logs.systems]}
    if not request.picks_model:
        implied |= {"model": logs.systems[0].name, "baselines": [e.name for e in logs.systems[1:]]}
    return replace(request, tables=logs.sources(), options={**given, **implied}, logs=logs)


def _is_summary(name: object, runs: list[Run]) -> bool:
    """Such as mean or p95, which are taken of whichever of the log's metrics is chosen."""
    own = {folded(each) for run in runs for metrics in run.metrics.values() for each in metrics}
    return name == "mean" or (is_of_scores(name) and folded(str(name)) not in own)


def _summaries(logs: Logs, given: Mapping[str, Any]) -> list[Any]:
    """In the order asked for. The log's own metric stands for its mean, which is always given."""
    runs, named = [each.run for each in logs.systems], checks.several(given["metrics"])
    return [*dict.fromkeys([*(e if _is_summary(e, runs) else "mean" for e in named), "mean"])]


def if_meant_as_log(tables: list[object]) -> str:
    """A sentence to end an error with, where a source is named like a log but is none."""
    paths = [path_from(each) for each in tables if isinstance(each, str | os.PathLike)]
    if not (logs := [e for e in paths if e.suffix.lower() in (".json", ".jsonl", ".eval", "")]):
        return ""
    fault = "is not laid out as a harness writes one" if logs[0].exists() else "does not exist"
    return f" If you meant a log: {printable(shortened(str(logs[0]), 200))} {fault}."


def _long_columns(given: Mapping[str, Any]) -> tuple[str | None, str]:
    """Those of the systems and the scores. Only a long table has one of systems."""
    if given["system"] is None and given["score"] is None:
        return None, "score"
    if any(given[each] is None for each in ("id", "system", "score")):
        names = listed(option_name(each) for each in ("id", "system", "score"))
        raise InputError(f"A long table needs {names}: its columns of items, systems and scores.")
    return checks.column("system", given["system"]), checks.column("score", given["score"])


def _chosen(runs: list[Run], model: object, baselines: list[object]) -> list[Run]:
    """The model first. Unless baselines are named, all the others are baselines."""
    names = names_of(runs)
    runs = [replace(run, names=[name]) for run, name in zip(runs, names, strict=True)]

    def place(wanted: object) -> int:
        if folded(str(wanted)) not in (known := [*map(folded, names)]):
            near = suggestion(str(wanted), names)
            raise InputError(
                f"There is no system {quoted(wanted)}.{near} There are "
                f"{listed(map(quoted, names), 12)}."
            )
        return known.index(folded(str(wanted)))

    others = [*map(place, baselines)]
    free = [at for at in range(len(runs)) if at not in others] or [0]
    first = free[0] if model is None else place(model)
    # The order of the files is the user's choice. That within one of them is not.
    rivals = [names[at] for at in free if runs[at].path == runs[first].path]
    if model is None and len(rivals) > 1:
        choices = printable(listed((option("model", each) for each in rivals), last="or"))
        if current_audience() == "plan":
            raise InputError(
                f"{printable(str(runs[first].path))} holds {len(rivals):,} systems. Which is the "
                f"model that the targets are for? Under [systems], give {choices}."
            )
        message = (
            f"Took {quoted(names[first])}, the first of {len(rivals):,} systems, as the model. "
            f"Choose another with {option('model')}."
        )
        runs[first].notes = [*runs[first].notes, Note("model_taken", message)]
    return [runs[at] for at in dict.fromkeys([first, *(others or range(len(runs)))])]


def _refuse_other_figures(logs: Logs, given: Mapping[str, Any], *, is_named: bool) -> None:
    """Those that the log does not bear out, and options that would take a loss for a score."""
    if not is_named:
        refuse_other_headline(logs.systems[0])
    for each in logs.systems:
        list(figures_of(each))
    if (logs.likelihood or logs.corpus) and len(_summaries(logs, given)) > 1:
        raise InputError(f"The {logs.title} is no mean of scores, so it has no percentiles.")
    if logs.likelihood and (idle := [option_name(e) for e in _FOR_SCORES if is_given(given[e])]):
        raise InputError(
            f"The {logs.title} is made from log-likelihoods, so they do not take "
            f"{listed(idle, last='or')}. Choose another metric with {option('metric')}."
        )


def _refuse_unknown_fields(logs: Logs, marks: list[str]) -> None:
    known = [*logs.systems[0].run.field_names, *["task"] * logs.has_tasks]
    own = {*map(folded, (*known, logs.id, "prompt", "target", "*"))}
    for mark in marks:
        if not {folded(e.removeprefix("metadata.")) for e in (mark, mark.partition("=")[0])} & own:
            fields = listed(map(quoted, known), 12) or "none"
            raise InputError(
                f"The items have no field {quoted(mark)}.{suggestion(mark, known)} "
                f"They have {fields}."
            )


def _implied(logs: Logs, given: Mapping[str, Any], is_long: bool) -> dict[str, Any]:
    first, names = logs.systems[0], [each.name for each in logs.systems]
    disclose(names)
    slices = [*["task"] * logs.has_tasks, *checks.several(given["slices"])]
    if logs.corpus:
        return {"id": logs.id, "label": GOLD, "metrics": [logs.corpus], "slices": slices}
    are_marks = all(e.attempts["score"].is_in([0.0, 0.5, 1.0]).all() for e in logs.systems)
    of_marks = (0, 1) if are_marks and not logs.likelihood else None
    is_sheet = given["human"] is not None and not given["human_columns"] and not is_long
    return {
        "id": logs.id,
        "metrics": given["metrics"] if is_long and given["metrics"] else _summaries(logs, given),
        "better": given["better"] or (None if is_long else "lower" if first.is_lower else "higher"),
        "bounds": given["bounds"] or ((0, None) if first.run.scores_amount else of_marks),
        "weight": logs.likelihood.unit if logs.likelihood else given["weight"],
        "slices": slices,
        "human_columns": [logs.numbered("score", e) for e in names]
        if is_sheet
        else given["human_columns"],
    }
