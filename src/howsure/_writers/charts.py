"""Each chart of a document as a file that stands alone."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from howsure._core.document.blocks import Document, Figure
from howsure._core.document.charts import Chart, Panels
from howsure._core.errors import InputError
from howsure._core.outputs import (
    CHART_ENDINGS,
    all_or_none,
    checked_output,
    write_table,
    write_whole,
)
from howsure._writers.drawing import FULL, WIDE, drawn
from howsure._writers.files import warn_of_fonts
from howsure._writers.pdf.fonts import advice, typesetter
from howsure._writers.pdf.typesetting import to_picture


def checked_charts(path: str | os.PathLike[str]) -> Path:
    """What can be refused before the work is done. Nothing is written under this very name."""
    target = checked_output(path, (), CHART_ENDINGS, is_written=False)
    if target.suffix.lower() != ".svg":
        typesetter()
    return target


def write_charts(document: Document, path: str | os.PathLike[str]) -> list[Path]:
    """All or none, each with its section's name added to that of `path`."""
    target = checked_charts(path)
    ending, missing = target.suffix.lower(), list[str]()
    charts = {target.with_stem(f"{target.stem}-{name}"): each for name, each in _named(document)}
    if not charts:
        raise InputError("This report has no charts to save.")
    with all_or_none():
        for file, chart in charts.items():
            checked_output(file, (), CHART_ENDINGS)
            width = FULL if isinstance(chart, Panels) else WIDE
            if ending == ".svg":
                write_whole(file, drawn(chart, width).svg(on_card=True).encode())
                continue
            content, unshown = to_picture(chart, width, ending[1:])
            # Like a table, a PNG has its checksum beside it.
            (write_whole if ending == ".pdf" else write_table)(file, content)
            missing += unshown
    warn_of_fonts(target, advice([*dict.fromkeys(missing)]))
    return list(charts)


def _named(document: Document) -> Iterator[tuple[str, Chart]]:
    places: list[tuple[str, Iterable[object]]] = [
        ("summary", (document.opening.figure, *document.opening.blocks)),
        *((each.anchor, (each.figure, *each.details)) for each in document.sections),
    ]
    taken = set[str]()
    for anchor, blocks in places:
        for chart in (c for each in blocks if isinstance(each, Figure) for c in each.charts):
            names = (anchor, *(f"{anchor}-{number}" for number in range(2, len(taken) + 2)))
            taken.add(name := next(each for each in names if each not in taken))
            yield name, chart
