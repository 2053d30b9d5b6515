"""What the systems of some logs replied, as a long table for people to rate."""

from collections.abc import Sequence

import polars as pl

from howsure._core.errors import InputError
from howsure._core.logs.pairing import item_key
from howsure._core.logs.run import FIELD, Run
from howsure._core.logs.scores import names_of
from howsure._core.results import Note
from howsure._core.tables.input_table import InputTable, from_columns
from howsure._core.wording import counted, listed, quoted

_KEYS = ["item", "system"]


def replies(runs: Sequence[Run], chosen: Sequence[str]) -> InputTable:
    """Of the items that every `chosen` system answered, with `prompt`, `target` and the fields."""
    named = dict(zip(names_of(runs), runs, strict=True))
    if set(chosen) <= named.keys():  # Or else the study says which name is unknown.
        named = {name: named[name] for name in chosen or named}
    every = pl.concat(
        [
            run.attempts().with_columns(item=item_key(runs), system=pl.lit(name))
            for name, run in named.items()
        ],
        how="diagonal",
    )
    if len(unlike := every.filter(pl.col("hash").drop_nulls().n_unique().over("item") > 1)):
        raise InputError(
            f"The item {quoted(unlike['item'][0])} is not the same in every log. The runs are of "
            "different data or of another order, and cannot be paired."
        )
    answered = every.filter(~pl.col("failed").fill_null(False))
    firsts = answered.unique(_KEYS, keep="first", maintain_order=True)
    rows, logs = (
        firsts.filter(pl.len().over("item") == len(named)),
        listed(dict.fromkeys(str(e.path) for e in runs)),
    )
    if rows.is_empty():
        raise InputError(f"No item of {logs} has a reply from every system.")
    notes = [note for run in named.values() for note in run.notes]
    if lost := every["item"].n_unique() - rows["item"].n_unique():
        message = f"Left out {counted(lost, 'item')} on which a system failed or was not run."
        notes.append(Note("items_not_shared", message))
    if answered.select(pl.col("reply").n_unique().over(_KEYS).max()).item() > 1:
        notes.append(Note("first_repeat", "Of a system's replies to an item, the first is rated."))
    reply = pl.col("reply").fill_null("")
    output = pl.when(reply.str.strip_chars() == "").then(pl.lit("(no answer)")).otherwise(reply)
    columns = rows.select(*_KEYS, "prompt", "target", output=output).to_dict()
    taken = {*columns}
    for column in (each for each in rows.columns if each.startswith(FIELD)):
        name = column.removeprefix(FIELD)
        columns[f"metadata.{name}" if name.casefold() in taken else name] = rows[column]
    return from_columns(columns, "log", "reply", name=logs, stem="logs", notes=notes)
