"""The items of a study, read from the user's table, and their images."""

import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from howsure._core.checks import needed
from howsure._core.data.images import READING_FAULTS, image_files, opened
from howsure._core.errors import InputError
from howsure._core.tables import Table
from howsure._core.tables.column import TableColumn
from howsure._core.tables.reading import read_table
from howsure._core.wording import counted, listed, printable, quoted
from howsure.human._study.description import Description, TaskStudy
from howsure.human._study.screens import Cell, Question

MOST_CHARACTERS = 100_000


@dataclass(frozen=True)
class Item:
    """`cells` can be shown. For a task, `right` has the label and each probe's answer, if any."""

    id: str | None
    cells: dict[str, Cell]
    right: tuple[str | None, ...] = ()
    advice: str | None = None


def open_table(study: Description, folder: Path) -> Table:
    names = [*study.shown]
    if isinstance(study, TaskStudy):
        names += [study.items.label, study.items.advice, *(q.answer for q in study.understanding)]
    else:
        names += study.items.systems
    return read_table([folder / study.items.table], names=names, id=study.items.id)


def read_items(study: Description, table: Table) -> list[Item]:
    ids = table.column(study.items.id).spelled(np.arange(table.rows))
    systems = [] if isinstance(study, TaskStudy) else study.items.systems
    for name in systems:
        remedy = 'Write what raters should see there, such as "(no answer)", or delete the rows.'
        _refuse_gaps(table.column(name), remedy)
    columns = {
        name: _cells(table.column(name), name in study.items.images)
        for name in [*study.shown, *systems]
    }
    right: list[list[str | None]] = []
    advice: Sequence[str | None] = [None] * table.rows
    if isinstance(study, TaskStudy):
        right = [_chosen(table.column(study.items.label), study.decision)]
        advice = _chosen(table.column(study.items.advice), study.decision)
        for place, probe in enumerate(study.understanding):
            right.append(_chosen(table.column(probe.answer), study.probe(place)))
    return [
        Item(
            ids[row],
            {name: cells[row] for name, cells in columns.items()},
            tuple(each[row] for each in right),
            advice[row],
        )
        for row in range(table.rows)
    ]


def _refuse_gaps(column: TableColumn, remedy: str) -> None:
    if len(empty := np.flatnonzero(column.texts().codes < 0)):
        raise InputError(
            f"The {column.describe()} is empty in {len(empty):,} of {counted(len(column), 'row')} "
            f"({column.locate(empty)}). {remedy}"
        )


def _refusal(column: TableColumn, rows: list[int], problem: str) -> InputError:
    first = np.array(rows[:1])
    also = f" {counted(len(rows), 'row')} are like this." * (len(rows) > 1)
    cell = quoted(column.spelled(first)[0])
    return InputError(f"In {column.describe()}, {cell} on {column.locate(first)} {problem}{also}")


def _cells(column: TableColumn, are_images: bool) -> Sequence[Cell]:
    rows = np.arange(len(column))
    texts = [(text or "").rstrip().lstrip("\r\n") for text in column.spelled(rows)]
    if not are_images:
        if long := [row for row, text in enumerate(texts) if len(text) > MOST_CHARACTERS]:
            raise _refusal(column, long, f"is over the limit of {MOST_CHARACTERS:,} characters.")
        return texts
    files = image_files(column, rows)
    if lost := [row for row, file in enumerate(files) if texts[row] and file is None]:
        raise _refusal(column, lost, "is not a file. Paths count from the table's folder.")
    return [file or "" for file in files]


def _chosen(column: TableColumn, question: Question) -> list[str | None]:
    _refuse_gaps(column, "Fill them in, or delete them.")
    texts = column.texts()
    found = [question.with_value(level) or question.find(level) for level in texts.levels]
    values = [each and each.value for each in found]
    if strays := [row for row, code in enumerate(texts.codes) if values[code] is None]:
        known = listed((quoted(each.value) for each in question.options), last="or")
        raise _refusal(column, strays, f"is not among the choices: {known}.")
    return [values[code] for code in texts.codes]


LONGEST_SIDE = 2048


def plain_png(path: Path) -> tuple[bytes, tuple[int, int]]:
    """Upright, in sRGB and on white. Also gives its size."""
    pillow, colours = (needed(f"PIL.{name}", "Studies of images") for name in ("Image", "ImageCms"))
    try:
        original = opened(path)
        image = original.convert("RGBA")
    except READING_FAULTS as fault:
        raise InputError(
            f"{printable(str(path))} cannot be read as an image ({printable(str(fault))}). Give a "
            "PNG, JPEG, WebP, GIF, BMP or TIFF file."
        ) from fault
    if profile := original.info.get("icc_profile"):
        with suppress(colours.PyCMSError):  # Browsers, too, ignore a profile that does not fit.
            srgb, mode = colours.createProfile("sRGB"), "RGBA" if original.mode == "RGBA" else "RGB"
            converted = colours.profileToProfile(
                original, io.BytesIO(profile), srgb, outputMode=mode
            )
            image = converted.convert("RGBA")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE), pillow.Resampling.LANCZOS)
    page, content = pillow.new("RGB", image.size, "white"), io.BytesIO()
    page.paste(image, mask=image)
    page.save(content, "PNG", compress_level=3)
    return content.getvalue(), page.size
