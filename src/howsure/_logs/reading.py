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
from howsure._core.logs.further_scores import ScoreSpec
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
from howsure._logs.score_specs import Wanted, wanted, with_further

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
    scores = [checks.column("score", each) for each in checks.several(given["score"])]
    system = _system_column(given)
    if is_long := system is not None:
        named = (given[e] and checks.column(e, given[e]) for e in ("repeat", "fold"))
        runs = read_long_table(tables, id, str(system), scores, fields, *named)
    else:
        runs = read_logs(tables, Retention.of(name.removeprefix("metadata.") for name in fields))
        runs, given = with_own_metrics(runs, given) if runs else (runs, given)
    if not runs:
        if scores:
            raise _needs_long_columns()
        return request
    if idle := [option_name(name) for name in FOR_TABLES if is_given(given[name])]:
        raise InputError(
            f"These are ready-made scores, so they do not take {listed(idle, last='or')}."
        )
    asked = wanted(scores, checks.several(given["metrics"]), runs)
    main, given = asked.main.name if asked.main else None, _with_direction(given, asked.main)
    runs = [each.scoring_amount(main) for each in runs] if main else runs
    score = str(main) if is_long else "score"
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
    is_drawn = people is not None and (
        (is_given(given["sample"]) and people.system is None)
        or (people.saw_a_sheet and not is_long)
    )
    if people and not (is_long and is_drawn):
        labelled = people.beside(runs)
    rules = ScoringRules(missing, given["better"], bounds, is_drawn)
    logs = replace(paired(labelled or runs, main, rules, id), names=every)
    if (logs := with_corpus_metric(logs)).corpus and given["tokenize"]:
        for each in logs.systems:  # The log's figure is with the harness's own tokeniser.
            each.run.logged.clear()
    _refuse_other_figures(logs, given, asked)
    logs = _beside(with_further(logs, asked.further), given, picks_model=request.picks_model)
    _refuse_unknown_fields(logs, marks)
    implied = _implied(logs, given, is_long, asked.summaries)
    if people and labelled:
        implied |= {"human": people.source(logs), "human_columns": [e.name for e in logs.systems]}
    if not request.picks_model:
        implied |= {"model": logs.systems[0].name, "baselines": [e.name for e in logs.systems[1:]]}
    return replace(request, tables=logs.sources(), options={**given, **implied}, logs=logs)


def _with_direction(given: Mapping[str, Any], main: ScoreSpec | None) -> Mapping[str, Any]:
    if main is None or main.direction is None:
        return given
    if given["better"] not in (None, main.direction):
        raise InputError(
            f"{option('better', given['better'])} goes against the {main.direction} of "
            f"{quoted(main.name)}. Keep one."
        )
    return {**given, "better": main.direction}


def _beside(logs: Logs, given: Mapping[str, Any], *, picks_model: bool) -> Logs:
    """Less the further scores that this report could not be right about."""
    further = logs.further
    if further and (given["repeat"] or given["fold"]):
        names = listed(map(option_name, ("repeat", "fold")), last="or")
        raise InputError(f"With {names}, a report takes one score. Make a report for each.")
    if picks_model:  # Picking the best would flatter them, unlike its cost.
        further = [each for each in further if each.kind]
        if named := [each.name for each in logs.further if each.is_named and not each.kind]:
            raise InputError(
                f"{quoted(named[0])} is not corrected for picking among "
                f"{option_name('candidates')}. Leave it out, or name the model."
            )
    has_targets = current_audience() == "plan"
    return replace(logs, further=further, has_targets=has_targets, picks_model=picks_model)


def if_meant_as_log(tables: list[object]) -> str:
    """A sentence to end an error with, where a source is named like a log but is none."""
    paths = [path_from(each) for each in tables if isinstance(each, str | os.PathLike)]
    if not (logs := [e for e in paths if e.suffix.lower() in (".json", ".jsonl", ".eval", "")]):
        return ""
    fault = "is not laid out as a harness writes one" if logs[0].exists() else "does not exist"
    return f" If you meant a log: {printable(shortened(str(logs[0]), 200))} {fault}."


def _system_column(given: Mapping[str, Any]) -> str | None:
    """Only a long table has one."""
    if given["system"] is None:
        return None
    if not all(is_given(given[each]) for each in ("id", "score")):
        raise _needs_long_columns()
    return checks.column("system", given["system"])


def _needs_long_columns() -> InputError:
    names = listed(option_name(each) for each in ("id", "system", "score"))
    return InputError(f"A long table needs {names}: its columns of items, systems and scores.")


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


def _refuse_other_figures(logs: Logs, given: Mapping[str, Any], asked: Wanted) -> None:
    """Those that the log does not bear out, and options that would take a loss for a score."""
    if asked.main is None:
        refuse_other_headline(logs.systems[0])
    for each in logs.systems:
        list(figures_of(each))
    if (logs.likelihood or logs.corpus) and asked.summaries != ["mean"]:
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


def _implied(
    logs: Logs, given: Mapping[str, Any], is_long: bool, summaries: list[Any]
) -> dict[str, Any]:
    first, names = logs.systems[0], [each.name for each in logs.systems]
    disclose(names)
    slices = [*["task"] * logs.has_tasks, *checks.several(given["slices"])]
    if logs.corpus:
        return {"id": logs.id, "label": GOLD, "metrics": [logs.corpus], "slices": slices}
    are_marks = all(e.attempts["score"].is_in([0.0, 0.5, 1.0]).all() for e in logs.systems)
    of_marks = (0, 1) if are_marks and not logs.likelihood else None
    is_sheet = given["human"] is not None and not given["human_columns"]
    is_sheet &= not is_long or is_given(given["sample"])
    return {
        "id": logs.id,
        "metrics": summaries,
        "better": given["better"] or (None if is_long else "lower" if first.is_lower else "higher"),
        "bounds": given["bounds"] or ((0, None) if first.run.scores_amount else of_marks),
        "weight": logs.likelihood.unit if logs.likelihood else given["weight"],
        "slices": slices,
        "human_columns": [logs.numbered("score", e) for e in names]
        if is_sheet
        else given["human_columns"],
    }
