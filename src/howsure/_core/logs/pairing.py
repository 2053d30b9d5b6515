"""Pairs the systems of some logs by item, and lays them out as sources of a table."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import polars as pl

from howsure._core.arrays import Floats
from howsure._core.errors import InputError
from howsure._core.files import sha256_of
from howsure._core.logs.aggregation import Likelihood
from howsure._core.logs.further_scores import ScoreSpec
from howsure._core.logs.run import FIELD, Run
from howsure._core.logs.scores import ScoredRun, ScoringRules, first_metric, names_of, scored
from howsure._core.results import Note
from howsure._core.tables.input_table import InputTable, from_columns
from howsure._core.tables.names import folded
from howsure._core.wording import counted, listed, option, printable, quoted

GOLD = "right answer"


@dataclass(frozen=True)
class Logs:
    """Every system's `items` are the same ones, in the same order. `id` names their column."""

    systems: Sequence[ScoredRun]
    metric: str
    id: str
    notes: Sequence[Note]
    # Of every system in the logs, also those that were not chosen.
    names: Sequence[str]
    # How many items never reach the table, and why.
    left_out: Sequence[tuple[int, str]]
    # The tasks that some system was not run on, each with the scores of the others.
    partial: Mapping[str, Mapping[str, Floats]]
    further: Sequence[ScoreSpec] = ()
    # Whether a target may ask for the main score's relative change; whether the model is picked.
    has_targets: bool = False
    picks_model: bool = False

    @property
    def likelihood(self) -> Likelihood | None:
        return self.systems[0].likelihood

    @property
    def corpus(self) -> str | None:
        return self.systems[0].corpus

    @property
    def title(self) -> str:
        if self.likelihood:
            return self.likelihood.title
        return "pass rate" if self.metric == "pass" else f"mean {printable(self.metric)}"

    @property
    def has_tasks(self) -> bool:
        return self.systems[0].items["task"].n_unique() > 1

    @property
    def has_texts(self) -> bool:
        return self.systems[0].items["prompt"].is_not_null().any()

    def numbered(self, what: str, system: str) -> str:
        """A system's column of replies or of people's scores, whose name gives nothing away."""
        place = sorted(self.names, key=_lot).index(system)
        return what if len(self.names) == 1 else f"{what} {place + 1}"

    def sources(self) -> list[InputTable]:
        first = self.systems[0].items
        shared = {"task": first["task"]} if self.has_tasks else {}
        shared |= {key: first[key] for key in ("prompt", "target") if self.has_texts}
        if self.likelihood and self.likelihood.unit:
            shared[self.likelihood.unit] = first["size"]
        shared |= {GOLD: first["gold"]} if self.corpus else {}
        has_replies = self.has_texts or first["reply"].is_not_null().any()
        own = [
            {each.name: each.items["answer" if self.corpus else "score"]}
            | ({self.numbered("reply", each.name): each.items["reply"]} if has_replies else {})
            for each in self.systems
        ]
        taken = {folded(name) for name in (self.id, *shared, *(name for e in own for name in e))}
        for column in (name for name in first.columns if name.startswith(FIELD)):
            name = column.removeprefix(FIELD)
            shared[f"metadata.{name}" if folded(name) in taken else name] = first[column]
        own[0] |= shared
        digest, sources = cache(sha256_of), []
        for at, (system, columns) in enumerate(zip(self.systems, own, strict=True)):
            run, digests = system.run, [*map(digest, system.run.files)]
            columns = {self.id: first["id"], **columns}
            origin = {"stem": f"system{at}", "paths": run.files, "digests": digests}
            sources.append(from_columns(columns, run.tool, "item", name=str(run.path), **origin))
        return sources


def _lot(name: str) -> bytes:
    return hashlib.sha256(name.encode()).digest()


def item_key(runs: Sequence[Run]) -> pl.Expr:
    """Runs of one task each are paired whatever it is called, as long as the hashes agree."""
    several = any(len(each.metrics) > 1 for each in runs)
    return pl.format("{}/{}", "task", "item") if several else pl.col("item")


def paired(runs: Sequence[Run], metric: str | None, rules: ScoringRules, id: str = "id") -> Logs:
    names, notes = names_of(runs), [note for run in runs for note in run.notes]
    for ending in (each for run in runs for each in run.unfinished):
        if rules.missing != "drop":
            raise InputError(
                f"{ending}, and the samples that it lacks may be the hard ones. Complete it with "
                f"inspect eval-retry, or go on without them with {option('missing', 'drop')}."
            )
        notes.append(Note("unfinished_run", f"{ending}, so it lacks items or repeats."))
    metric = metric or first_metric(runs[0], names[0], notes)
    systems = [
        scored(run, name, metric, rules, notes) for run, name in zip(runs, names, strict=True)
    ]
    _refuse_other_filters(systems)
    whole = [replace(each, items=each.items.with_columns(id=item_key(runs))) for each in systems]
    systems = _on_shared_items(whole, notes)
    if not (shared := len(systems[0].items)):
        raise InputError(f"{listed(names)} have no item in common, so they cannot be compared.")
    unshared = pl.concat([each.items["id"] for each in whole]).n_unique() - shared
    if more := [f"{e.name} has {len(e.items):,}" for e in whole if len(e.items) > shared]:
        message = (
            f"The systems were run on different items ({listed(more)}). Every overall figure is "
            f"of the {counted(shared, 'item')} that they share."
        )
        notes.append(Note("items_not_shared", message))
    used, partial = {task for each in systems for task in each.items["task"].unique()}, {}
    for task in sorted({task for each in whole for task in each.items["task"].unique()} - used):
        own = [replace(each, items=each.items.filter(task=task)) for each in whole]
        own = _on_shared_items([each for each in own if len(each.items)], notes)
        if len(scores := pl.DataFrame({e.name: e.items["score"] for e in own}).drop_nulls()):
            partial[task] = {each.name: each.to_numpy() for each in scores}
    counts = [
        (unshared, "not every system was run on them"),
        (_without_metric(systems), f"their task has no {printable(metric)}"),
    ]
    left_out = [(count, why) for count, why in counts if count]
    return Logs(systems, metric, id, list(dict.fromkeys(notes)), names, left_out, partial)


def _on_shared_items(systems: Sequence[ScoredRun], notes: list[Note]) -> list[ScoredRun]:
    ids = pl.concat([each.items.select("id") for each in systems])
    shared = ids.filter(pl.len().over("id") == len(systems)).unique().sort("id")
    found = [
        replace(e, items=shared.join(e.items, on="id", maintain_order="left")) for e in systems
    ]
    for system in found[1:]:
        _check_same_items(system, found[0], notes)
    return found


def _check_same_items(system: ScoredRun, first: ScoredRun, notes: list[Note]) -> None:
    own, theirs = system.items, first.items
    differing = own.filter((own["hash"] != theirs["hash"]) | (own["size"] != theirs["size"]))
    if len(differing):
        raise InputError(
            f"{counted(len(differing), 'item')} of {system.name} have the id of an item of "
            f"{first.name} but another content, such as {quoted(differing['id'][0])}. The runs are "
            "of different data or of another order, and cannot be paired."
        )
    others = int((own["target"] != theirs["target"]).sum())
    if others and system.run.tool == first.run.tool:
        message = (
            f"The target of {counted(others, 'item')} is not the same for {system.name} as for "
            f"{first.name}. Check that both were scored against the same answers."
        )
        notes.append(Note("targets_differ", message))


def _without_metric(systems: Sequence[ScoredRun]) -> int:
    """The items of the tasks on which no system has the metric."""
    used = [task for each in systems for task in each.metrics]
    idle = [
        each.run.attempts().filter(~pl.col("task").is_in(used)).select("task", "item")
        for each in systems
        if len(each.run.metrics) > len(each.metrics)
    ]
    return pl.concat(idle).n_unique() if idle else 0


def _refuse_other_filters(systems: Sequence[ScoredRun]) -> None:
    for each in systems[1:]:
        for task, metric in each.metrics.items():
            if systems[0].metrics.get(task, metric) != metric:
                raise InputError(
                    f"{systems[0].name} is scored by {quoted(systems[0].metrics[task])} and "
                    f"{each.name} by {quoted(metric)}. Name one metric with its filter."
                )
