"""From a description and its table to a study's database."""

import sqlite3
import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from howsure._core.errors import InputError
from howsure._core.wording import counted, listed, printable
from howsure.human._conversations import reply_in
from howsure.human._study.assignment import Screens, check_size, lay_out
from howsure.human._study.blinding import blinding_warnings
from howsure.human._study.database import SCHEMA, database_of, upgrade
from howsure.human._study.description import Description, nameless
from howsure.human._study.items import open_table, read_items
from howsure.human._study.media import plain_clip, plain_png
from howsure.human._study.screens import Cell, new_code
from howsure.human._study.store import INSERT_SCREEN, new_token, opened, row_of
from howsure.human._study.toml_tables import Raters


@dataclass(frozen=True)
class Created:
    """`loads` has each rater's number of screens, and `study` names the systems that were found."""

    study: Description
    database: Path
    items: int
    loads: list[int]
    warnings: list[str]


def create(study: Description, path: Path, replace: bool) -> Created:
    """`path` is the TOML file, which the table and the database are beside."""
    _check_raters(study.raters, printable(str(path)))
    target = database_of(path)
    _check_target(target, replace)
    study, table = open_table(study, path.parent)
    check_size(study, int((~table.repeats).sum()))
    items = read_items(study, table)
    screens = lay_out(study, items, path.parent)
    try:
        with tempfile.TemporaryDirectory(prefix=".howsure-", dir=target.parent) as folder:
            draft = Path(folder, "draft.db")
            draft.touch(mode=0o600)  # It holds the links, and the key to the blinding.
            with closing(sqlite3.connect(draft)) as connection, connection:
                sizes = _fill(connection, study, screens)
            _check_target(target, replace)  # Someone may have answered meanwhile.
            draft.replace(target)
    except (OSError, sqlite3.Error) as fault:
        reason = getattr(fault, "strerror", fault)
        raise InputError(f"Cannot write {printable(str(target))}: {reason}.") from fault
    warnings = [*(each.message for each in table.notes), *blinding_warnings(study, items, sizes)]
    if not study.shown and table.has("prompt"):
        warnings.append('Raters will not see the prompt. To show it, give show = ["prompt"].')
    if study.raters.per_item == 1:
        warnings.append("With one rater to an item, agreement cannot be measured. Raise per_item.")
    return Created(study, target, len(items), [len(each) for each in screens], warnings)


def _check_raters(raters: Raters, name: str) -> None:
    if raters.who is None or raters.outside is None:
        raise InputError(
            f"Who are the raters, and is any from outside the team? In [raters] of {name}, give "
            'who = "..." and outside = true or false. The report repeats both.'
        )
    needs = {
        'consent = "..." (the text that they must agree to)': raters.consent,
        'ethics = "..." (the reference of the approval or exemption)': raters.ethics,
    }
    if raters.outside and (absent := [key for key, given in needs.items() if given is None]):
        raise InputError(
            f"Some raters are from outside the team, so [raters] of {name} needs {listed(absent)}."
        )


def _check_target(target: Path, replace: bool) -> None:
    if not target.exists():
        return
    name = printable(str(target))
    with opened(target) as store:
        if answers := store.answer_count():
            raise InputError(
                f"{name} holds {counted(answers, 'answer')}, and is never overwritten. For a new "
                "study, copy the TOML file to another name."
            )
    if not replace:
        raise InputError(
            f"{name} exists. To make it again give --replace; any links and spreadsheets that you "
            "have handed out will then stop working."
        )


def _fill(
    connection: sqlite3.Connection, study: Description, screens: Sequence[Screens]
) -> dict[Path, tuple[int, int]]:
    """Gives the size of each image."""
    connection.executescript(SCHEMA)
    upgrade(connection)
    run, sizes = connection.execute, {}
    run("INSERT INTO study VALUES (?)", [nameless(study).model_dump_json()])
    cells = dict.fromkeys(p.content for own in screens for each in own for p in each.panels)
    ids: dict[Cell, int] = {cell: number for number, cell in enumerate(cells, 1)}
    for cell, number in ids.items():
        row: tuple[int | None, str | None, bytes | None]
        if isinstance(cell, Path):
            image, sizes[cell] = plain_png(cell)
            kind, row = "image", (None, None, image)
        elif isinstance(cell, str):
            kind, row = "markdown" if study.items.markdown else "plain", (len(cell), cell, None)
        elif (kind := cell.kind) in ("audio", "video"):
            row = None, None, plain_clip(Path(cell.value), kind)
        else:
            row = len(reply_in(cell.value)), cell.value, None
        run("INSERT INTO contents VALUES (?, ?, ?, ?)", [number, *row])
        run("INSERT INTO kinds VALUES (?, ?)", [number, kind])
    for rater, (name, own) in enumerate(zip(study.raters.everyone, screens, strict=True), 1):
        run("INSERT INTO raters VALUES (?, ?, ?, NULL)", [rater, name, new_token()])
        for position, screen in enumerate(own, 1):
            panels = [(each.role, each.heading, ids[each.content]) for each in screen.panels]
            place = rater, position, new_code()
            run(INSERT_SCREEN, [*place, *row_of(screen, panels)])
    return sizes
