"""A long table, with a row for each item and system, read as if it were a log."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

from howsure._core.columns import column_names
from howsure._core.columns.column import finite_numbers, refuse_rows
from howsure._core.data.labels import categories
from howsure._core.errors import InputError
from howsure._core.logs.further_scores import ScoreSpec
from howsure._core.logs.run import FIELD, FOLD, MARK, RUN, SCORE, Retention, Run
from howsure._core.results import Note
from howsure._core.tables import Table, read_table
from howsure._core.tables.names import folded
from howsure._core.wording import option, printable, quoted, suggestion

TOOL = "a long table"
MOST_SYSTEMS = 1000


def read_long_table(
    tables: Sequence[object],
    id: str,
    system: str,
    scores: Sequence[str],
    fields: Sequence[str],
    repeat: str | None = None,
    fold: str | None = None,
) -> list[Run]:
    """Systems come in the order of their names. Rows of one item and system are repeats.

    Those that differ in `repeat` are of different training runs, or cross-validations.
    """
    specs = [ScoreSpec.parsed(each) for each in scores]
    names = [id, *id.split(","), system, *scores, *(each.name for each in specs)]
    names += [*fields, *filter(None, [repeat, fold])]
    table, notes = read_table(tables, names=names, keep_all=True), list[Note]()
    keys = {"item": items_of(table, id, notes), "system": texts_of(table, system, "system", notes)}
    if keys["system"].n_unique() > MOST_SYSTEMS:
        raise InputError(f"There are over {MOST_SYSTEMS:,} systems, which is the limit.")
    values = [table.column(each.key if table.has(each.key) else each.name) for each in specs]
    own = {each.name for each in (table.column(system), *values)}
    own |= {table.column(id).name} if table.has(id) else set()
    named = (column for name in fields for column in table.any_named(name))
    others = {FIELD + each.name: each.text for each in named if each.name not in own}
    cells = {SCORE + each.name: np.array(finite_numbers(each)) for each in values}
    frame = pl.DataFrame({**keys, **cells, **others}).with_columns(task=pl.lit(""))
    cases = frame.select(*keys)
    if repeat or fold:
        frame = _with_runs(frame, table, repeat, fold, notes)
    if repeat:
        cases = frame.select("system", item=pl.format("{}/{}", "item", RUN))
    if cases.is_duplicated().any():
        frame = frame.with_columns(_marks(table, cases, own, id))
    source, runs, folds = table.sources[0], [], _fold_columns(table)
    by_system = frame.partition_by("system", as_dict=True, include_key=False)
    for (name,), rows in sorted(by_system.items()):
        run = Run(TOOL, [str(name)], Path(source.name), Retention.of(fields), list(source.paths))
        run.metrics[""] = dict.fromkeys(each.name for each in values)
        run.field_names, run.fold_columns = dict.fromkeys(table.names), folds
        run.notes += [*table.notes, *notes]
        runs.append(run.with_attempts(rows))
    return runs


def for_labellers(
    tables: Sequence[object], id: str, system: str, score: str, reply: str
) -> list[Run]:
    """With each system's `reply`, and of the other columns only those that describe the item."""
    runs = read_long_table(tables, id, system, [score], ["*", reply])
    every = pl.concat(each.attempts() for each in runs)
    names = [each.removeprefix(FIELD) for each in every.columns if each.startswith(FIELD)]
    if (found := next((each for each in names if folded(each) == folded(reply)), None)) is None:
        raise InputError(
            f"There is no column of replies {quoted(reply)}.{suggestion(reply, names)}"
        )
    varies = every.group_by("item").agg(pl.selectors.starts_with(FIELD).n_unique() > 1).drop("item")
    hidden = {FIELD + found, *(each.name for each in varies if each.any())}
    return [
        each.with_attempts(each.attempts().with_columns(reply=FIELD + found).drop(hidden))
        for each in runs
    ]


def _fold_columns(table: Table) -> list[str]:
    with suppress(InputError):  # The column holds lists, or its name stands twice.
        names = column_names.FOLD.among(table.names)
        return [name for name in names if categories(table.column(name))[0].codes.max() > 0]
    return []


def _with_runs(
    frame: pl.DataFrame, table: Table, repeat: str | None, fold: str | None, notes: list[Note]
) -> pl.DataFrame:
    for key, name, role in ((RUN, repeat, "repeat"), (FOLD, fold, "fold")):
        own = pl.lit(texts_of(table, name, role, notes)) if name else pl.lit("")
        frame = frame.with_columns(own.alias(key))
    unlike = frame.select(
        folds=pl.n_unique(FOLD).over("item", RUN) > 1,
        runs=pl.n_unique(RUN).over("system", "item") < pl.n_unique(RUN).over("system"),
    )
    if fold:
        remedy = "All systems must be tested on the same folds, and on each item once."
        remedy += f" If the splits were repeated, add {option('repeat')}." * (not repeat)
        refuse_rows(table.column(fold), unlike["folds"].to_numpy(), "an item in two folds", remedy)
    if repeat:
        what = "an item that is not in all the repeats of its system"
        remedy = (
            "Every repeat must test the same items: random train-test splits are not supported."
        )
        refuse_rows(table.column(repeat), unlike["runs"].to_numpy(), what, remedy)
    return frame


def items_of(table: Table, id: str, notes: list[Note]) -> pl.Series:
    """`dataset,id` means both of those columns, unless one has that very name."""
    parts = [texts_of(table, e, "item", notes) for e in ([id] if table.has(id) else id.split(","))]
    return pl.select(pl.concat_str(map(pl.lit, parts), separator="/")).to_series()


def texts_of(table: Table, name: str, role: str, notes: list[Note]) -> pl.Series:
    texts, found = categories(column := table.column(name))
    refuse_rows(column, texts.codes < 0, f"no {role}", "Fill it in, or remove those rows.")
    notes += found
    return pl.Series(texts.levels).gather(texts.codes)


def _marks(table: Table, keys: pl.DataFrame, own: set[str], id: str) -> list[pl.Series]:
    """The columns that tell repeats apart. One that tells items apart is refused."""
    rows = keys
    for name in (each for each in table.names if each not in own):
        with suppress(InputError):  # It holds lists, or its name stands twice.
            rows = rows.with_columns(table.column(name).text.str.strip_chars().alias(MARK + name))
    marks = differing(rows)
    if mark := telling_items_apart(rows, marks):
        name = mark.removeprefix(MARK)
        first = rows.filter(pl.n_unique(mark).over("system", "item") > 1).row(0, named=True)
        raise InputError(
            f"The rows of {quoted(first['system'])} with the id {quoted(first['item'])} differ in "
            f"{quoted(name)}, so they look like different items, and not like repeats of one. If "
            f"the ids start again with each, give {printable(option('id', f'{name},{id}'))}. If "
            'they are repeats, rename that column to "repeat".'
        )
    return [rows[each] for each in marks]


_OF_REPEATS = {
    *("repeat", "repetition", "rep", "replicate", "epoch", "seed", "run", "trial", "attempt"),
    *("try", "sample", "draw", "round", "iteration", "iter", "generation", "rollout"),
    *("rater", "annotator", "judge", "grader", "worker", "user", "reviewer", "expert"),
}
_OF_ITEMS = {
    *("dataset", "benchmark", "task", "subtask", "subset", "split", "subject", "corpus", "suite"),
    *("category", "domain", "topic", "language", "lang", "question", "gold", "target"),
}
# Repeats that are numbered may vary these on purpose.
_OF_INPUTS = {"prompt", "input", "query"}
_ENDINGS = re.compile(r"[\W_]*(?:id|idx|index|name|no|number)?$")
_KEYS = ["system", "item"]


def differing(rows: pl.DataFrame) -> list[str]:
    """The marks that differ between the rows of some system and item, fewest values first."""
    varies = rows.group_by(_KEYS).agg(pl.selectors.starts_with(MARK).n_unique() > 1).drop(_KEYS)
    found = [each.name for each in varies if each.any()]
    return sorted(found, key=lambda mark: rows[mark].n_unique())


def telling_items_apart(rows: pl.DataFrame, marks: list[str]) -> str | None:
    """One of the `differing` marks that describes the item, and so should not differ."""
    names = {mark: _ENDINGS.sub("", mark.removeprefix(MARK).casefold()) for mark in marks}
    numbering = [mark for mark in marks if _OF_REPEATS & {*re.split(r"[\W_]+", names[mark])}]
    are_numbered = not rows.select(*_KEYS, *numbering).is_duplicated().any()
    for mark in (each for each in marks if each not in numbering):
        if names[mark] in _OF_ITEMS:
            return mark
        if not are_numbered and (names[mark] in _OF_INPUTS or _was_planned(rows, mark, numbering)):
            return mark
    return None


def _was_planned(rows: pl.DataFrame, mark: str, numbering: list[str]) -> bool:
    """Unlike a reply or a time, it takes few values once each, or the same for every system."""
    most = rows.group_by(_KEYS).len()["len"].to_numpy().max()
    is_few = rows[mark].n_unique() <= most < len(rows) / rows["system"].n_unique()
    if is_few and not rows.select(*_KEYS, *numbering, mark).is_duplicated().any():
        return True
    own = rows.group_by(_KEYS).agg(
        pl.len(), values=pl.col(mark).hash().sum(), kinds=pl.n_unique(mark)
    )
    shared = own.group_by("item", "len").agg(
        systems=pl.len(), is_same=pl.n_unique("values") == 1, kinds=pl.max("kinds")
    )
    shared = shared.filter(pl.col("systems") > 1, pl.col("kinds") > 1)
    return len(shared) > 1 and shared["is_same"].all()
