"""Perturbations of table rows. `columns` are those that may change; by default all."""

from collections.abc import Collection, Sequence

from numpy.random import Generator

from howsure.stress._inputs.tables import Row, TableInputs, is_ordinary

Columns = Sequence[str] | None


def _some(
    table: TableInputs,
    row: Row,
    columns: Columns,
    among: Collection[str],
    share: float,
    rng: Generator,
) -> list[tuple[str, float]]:
    """The cells to change, each with a random number from 0 to 1 of its own."""
    names = table.columns(columns)
    drawn = zip(names, *rng.random((2, len(names))).tolist(), strict=True)
    return [
        (n, own) for n, luck, own in drawn if luck < share and n in among and is_ordinary(row[n])
    ]


def _one(table: TableInputs, row: Row, columns: Columns, rng: Generator) -> list[tuple[str, float]]:
    cells = _some(table, row, columns, table.quantities, 1, rng)
    return [cells[rng.integers(len(cells))]] if cells else []


def missing(
    table: TableInputs, row: Row, share: float, rng: Generator, *, columns: Columns = None
) -> Row:
    return row | {name: None for name, _ in _some(table, row, columns, table.names, share, rng)}


def unusual(
    table: TableInputs, row: Row, share: float, rng: Generator, *, columns: Columns = None
) -> Row:
    """A value that does occur: the column's least or greatest, or its rarest category."""
    known = {*table.quantities, *table.categories}
    for name, side in _some(table, row, columns, known, share, rng):
        if quantity := table.quantities.get(name):
            row[name] = quantity.low if side < 0.5 else quantity.high
        else:
            row[name] = table.categories[name][0]
    return row


def out_of_range(
    table: TableInputs, row: Row, by: float, rng: Generator, *, columns: Columns = None
) -> Row:
    for name, side in _one(table, row, columns, rng) if by else ():
        quantity = table.quantities[name]
        step = max(by * quantity.spread, quantity.is_whole)
        value = quantity.low - step if side < 0.5 else quantity.high + step
        row[name] = quantity.fitted(value, row[name])
    return row


def unseen(
    table: TableInputs, row: Row, share: float, rng: Generator, *, columns: Columns = None
) -> Row:
    """A yes or no has no third value to give way to."""
    for name, _ in _some(table, row, columns, table.categories, share, rng):
        known = table.categories[name]
        if all(isinstance(each, str) for each in known):
            row[name] = next(
                new for n in range(len(known) + 1) if (new := "unseen" + "_" * n) not in known
            )
        elif not any(isinstance(each, str) for each in known) and not set(known) <= {0, 1}:
            row[name] = max(known) + 1
    return row


def noise(
    table: TableInputs, row: Row, spread: float, rng: Generator, *, columns: Columns = None
) -> Row:
    """It stays within each column's range, as leaving that is another test."""
    for name, _ in _some(table, row, columns, table.quantities, 1, rng):
        quantity = table.quantities[name]
        value = row[name] + spread * quantity.spread * rng.standard_normal()
        row[name] = quantity.fitted(min(max(value, quantity.low), quantity.high), row[name])
    return row


def units(
    table: TableInputs, row: Row, factor: float, rng: Generator, *, columns: Columns = None
) -> Row:
    for name, _ in _one(table, row, columns, rng) if factor else ():
        row[name] = table.quantities[name].fitted(row[name] * factor, row[name])
    return row
