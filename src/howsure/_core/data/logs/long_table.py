"""A long table, with a row for each item and system, read as if it were a log."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from howsure._core.data.column import refuse_rows
from howsure._core.data.labels import categories
from howsure._core.data.logs.run import FIELD, SCORE, Keeping, Run
from howsure._core.data.tables import read_table
from howsure._core.data.truth import finite_numbers
from howsure._core.errors import InputError
from howsure._core.results import Note

TOOL = "a long table"
MOST_SYSTEMS = 1000


def read_long_table(
    tables: Sequence[object], id: str, system: str, score: str, fields: Sequence[str]
) -> list[Run]:
    """Systems come in the order of their names. Rows of one item and system are repeats."""
    table = read_table(tables, names=[id, system, score, *fields])
    keys, notes = {}, list[Note]()
    for role, name in (("item", id), ("system", system)):
        texts, found = categories(column := table.column(name))
        refuse_rows(column, texts.codes < 0, f"no {role}", "Fill it in, or remove those rows.")
        keys[role], notes = pl.Series(texts.levels).gather(texts.codes), [*notes, *found]
    if keys["system"].n_unique() > MOST_SYSTEMS:
        raise InputError(f"There are over {MOST_SYSTEMS:,} systems, which is the limit.")
    values, own = table.column(score), {table.column(name).name for name in (id, system, score)}
    others = {c.name: c.text for name in fields for c in table.any_named(name) if c.name not in own}
    frame = pl.DataFrame(
        {
            **keys,
            SCORE + values.name: np.array(finite_numbers(values)),
            **{FIELD + k: v for k, v in others.items()},
        }
    ).with_columns(task=pl.lit(""))
    source, runs = table.sources[0], []
    for (name,), rows in sorted(
        frame.partition_by("system", as_dict=True, include_key=False).items()
    ):
        run = Run(TOOL, [str(name)], Path(source.name), Keeping.of(fields), list(source.paths))
        run.metrics[""], run.field_names = {values.name: None}, dict.fromkeys(table.names)
        run.notes += [*table.notes, *notes]
        run.add_all(rows)
        runs.append(run)
    return runs
