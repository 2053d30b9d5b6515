"""TREC's files, and tables with a row for each query and item, as a row for each query."""

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from howsure._core import checks
from howsure._core.columns.column import finite_numbers, refuse_rows
from howsure._core.columns.column_names import Names
from howsure._core.data.system_specs import possible_columns
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.tables import Table, read_table
from howsure._core.tables.files.finding import find_files
from howsure._core.tables.input_table import InputTable, from_columns
from howsure._core.tables.join import keys_of
from howsure._core.tables.reading import distinct_stems
from howsure._core.wording import counted, listed, option, option_name, quoted
from howsure._engine.plan import Request
from howsure._tasks.files import Items, OwnFile

JUDGEMENTS = "TREC judgements"
_OF_JUDGEMENTS = ("query", "0", "item", "grade")
_OF_A_RUN = ("query", "Q0", "item", "rank", "score", "tag")
_RANK = Names(r"(\w+_)?(rank|position)|rank_\w+(?<!score)")


def read_trec(files: Sequence[OwnFile]) -> list[Items]:
    return [_judgements(files[0]), *map(_run, files[1:])]


def _judgements(file: OwnFile) -> Items:
    lines = _lines(file, _OF_JUDGEMENTS, "grade").unique(["query", "item", "value"], keep="first")
    _refuse_repeats(file, lines.sort("line"))
    queries = lines.group_by("query").agg(
        pl.struct(key="item", value="value"), n=(pl.col("value") > 0).sum()
    )
    return Items(JUDGEMENTS, queries["query"], queries["key"], {"n_relevant": queries["n"]})


def _run(file: OwnFile) -> Items:
    lines = _lines(file, _OF_A_RUN, "score")
    _refuse_repeats(file, lines)
    # trec_eval holds scores in single precision, so it sees some ties that a double would not.
    order = [pl.col("value").cast(pl.Float32), pl.col("item")]
    queries = lines.group_by("query").agg(
        pl.col("item").sort_by(order, descending=True),
        rise=order[0]
        .sort_by(pl.col("rank").cast(pl.Float64, strict=False), -order[0])
        .diff()
        .max(),
    )
    if count := len(queries.filter(pl.col("rise") > 0)):
        message = (
            f"In {file}, the scores do not fall with the rank for "
            f"{counted(count, 'query', 'queries')}. As in trec_eval, the highest score comes "
            "first, and the rank is ignored."
        )
        file.notes.append(Note("ranks_ignored", message))
    return Items("TREC run", queries["query"], queries["item"])


def _lines(file: OwnFile, fields: Sequence[str], number: str) -> pl.DataFrame:
    text = pl.Series([file.text()]).str.split("\n").list.explode().str.strip_chars()
    words, is_run = pl.col("text").str.extract_all(r"\S+"), "rank" in fields
    lines = (
        pl.LazyFrame({"text": text})
        .with_row_index("line", 1)
        .filter(pl.col("text") != "", ~pl.col("text").str.starts_with("#"))
        .select("line", words=words)
        .select(
            "line",
            *(
                pl.col("words").list.get(at, null_on_oob=True).alias(name)
                for at, name in enumerate(fields)
                if name in ("query", "item", "rank", number)
            ),
            count=pl.col("words").list.len(),
        )
        .with_columns(value=pl.col(number).cast(pl.Float64, strict=False))
        .collect()
    )
    # A run's tag may hold spaces. An id with one would move the rank to where no number is.
    fits = pl.col("count") == len(fields)
    if is_run:
        fits |= (pl.col("count") > len(fields)) & pl.col("rank").str.contains(r"^\d+$")
    if len(odd := lines.filter(~fits)):
        line, count = odd.select("line", "count").row(0)
        order = " Give the judgements first, then the runs." * (count in (4, 6))
        raise InputError(
            f"Line {line:,} of {file} has {counted(count, 'field')}, where "
            f"{'a TREC run has' if is_run else 'TREC judgements have'} {len(fields)}: "
            f"{listed(fields, 6)}.{order}"
        )
    if len(odd := lines.filter(pl.col("value").is_finite().not_().fill_null(True))):
        line, given = odd.select("line", number).row(0)
        raise InputError(f"The {number} on line {line:,} of {file} is no number: {quoted(given)}.")
    return lines


def _refuse_repeats(file: OwnFile, lines: pl.DataFrame) -> None:
    if len(twice := lines.filter(~pl.col("item").is_first_distinct().over("query"))):
        line, query, item = twice.select("line", "query", "item").row(0)
        raise InputError(
            f"{file} has the item {quoted(item)} twice for the query {quoted(query)} (see line "
            f"{line:,}). Keep one of those lines."
        )


def from_long_tables(request: Request) -> Request:
    """Tables that lack the column of items are taken to have a row for each query already."""
    given = request.options
    if None in (given["id"], given["label"]) or not (given["model"] or given["candidates"]):
        names = listed(map(option_name, ("id", "label", "model")))
        raise InputError(
            f"{option_name('item')} needs {names}: the columns of queries, relevance and scores."
        )
    if given["repeat"] is not None:
        raise InputError(
            f"{option_name('item')} does not go with {option_name('repeat')}. Give each run a "
            f"column of scores, with {option_name('runs')}, or give a row for each query and "
            "repeat, with lists of items."
        )
    id, item, label = (checks.column(each, given[each]) for each in ("id", "item", "label"))
    specs = [e for k in ("model", "baselines", "candidates") for e in checks.several(given[k])]
    scores = [name for each in specs for name in possible_columns(checks.column("model", each))]
    paths = [e if isinstance(e, str | os.PathLike) else None for e in request.tables]
    stems = distinct_stems([(each and find_files(os.fsdecode(each))) or None for each in paths])
    tables, has_items = [], False
    for source, stem in zip(request.tables, stems, strict=True):
        own = [name.removeprefix(f"{stem}.") for name in (label, *scores)]
        table = read_table([source], names=[id, item, *own], keep_all=True)
        has_items |= table.has(item)
        tables.append(_by_query(table, id, item, own, stem) if table.has(item) else source)
    if not has_items:
        table.column(item)
    return replace(request, tables=tables).implying(task="ranking")


def _by_query(table: Table, id: str, item: str, roles: Sequence[str], stem: str) -> InputTable:
    """Of the columns with no role, those stay that have one value for each query."""
    keys = {"query": table.column(id), "key": table.column(item)}
    rows = pl.DataFrame({name: keys_of(each.cells) for name, each in keys.items()})
    for name, each in keys.items():
        what = "no query" if name == "query" else "no item"
        refuse_rows(each, rows[name].is_null().to_numpy(), what, "Fill it in, or remove the rows.")
    remedy = (
        "Keep one row for each. If they are several systems' rows, give each system a column of "
        f"scores, or a file, and name the others with {option('baselines')}."
    )
    refuse_rows(keys["key"], rows.is_duplicated().to_numpy(), "an item twice in a query", remedy)
    numbered = {each.name for name in roles for each in table.any_named(name)}
    columns, notes = {id: rows["query"].unique(maintain_order=True)}, list[Note]()
    for name in table.names:
        if name in (keys["query"].name, keys["key"].name) or table.names.count(name) > 1:
            continue
        if name not in numbered:
            own = rows.with_columns(value=table.column(name).cells).group_by(
                "query", maintain_order=True
            )
            if (own.agg(pl.n_unique("value"))["value"] == 1).all():
                columns[name] = own.agg(pl.first("value"))["value"]
            continue
        values = np.array(finite_numbers(table.column(name)))
        if name in _RANK and not np.nansum(values % 1):
            values = -values
            notes.append(Note("ranks_read", f"In {quoted(name)}, the lowest rank comes first."))
        pairs = rows.with_columns(value=pl.Series(values, nan_to_null=True))
        kept = pl.struct("key", "value").filter(pl.col("value").is_not_null())
        lists = pairs.group_by("query", maintain_order=True).agg(kept)["key"]
        columns[name] = lists.scatter(np.flatnonzero(lists.list.len() == 0), None)
    source = table.sources[0]
    digests = [*filter(None, [source.sha256])]
    origin = {"paths": source.paths, "digests": digests, "notes": [*table.notes, *notes]}
    made = from_columns(columns, source.format, "row", name=source.name, stem=stem, **origin)
    return replace(made, places=np.flatnonzero(rows["query"].is_first_distinct().to_numpy()) + 1)
