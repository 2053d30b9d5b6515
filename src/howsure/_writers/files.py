"""Writing a document in the format that a file's ending names."""

import os
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from howsure._core import checks
from howsure._core.errors import InputError
from howsure._core.files import path_from
from howsure._core.outputs import REPORT_ENDINGS, checked_output, write_whole
from howsure._core.wording import current_audience, printable
from howsure._writers.figure_folder import FigureFolder

if TYPE_CHECKING:
    from howsure._core.document.blocks import Document

# A stress run or a study has no model card.
ENDINGS_WITHOUT_CARD = tuple(ending for ending in REPORT_ENDINGS if ending != ".yaml")
PAPERS = ("a4", "letter")
_PAGE_ENDINGS = tuple(ending for ending in ENDINGS_WITHOUT_CARD if ending != ".json")


class FontWarning(UserWarning):
    """A file was written, but some of its characters will not show."""


def checked_target(
    path: str | os.PathLike[str],
    inputs: Iterable[Path],
    endings: Sequence[str] = REPORT_ENDINGS,
    kind: str | None = None,
) -> Path:
    """Refuses what `write_document` would, so that it can be asked before the work is done."""
    if path_from(path).suffix.lower() in (".svg", ".png"):
        how = "--charts" if current_audience() == "command line" else "save_charts"
        raise InputError(f"A report has several charts. To save them as pictures, use {how}.")
    target = checked_output(path, inputs, endings, kind)
    if target.suffix.lower() == ".pdf":
        from howsure._writers.pdf.fonts import typesetter

        typesetter()
    elif target.suffix.lower() == ".md":
        FigureFolder(target).check()
    return target


def write_document(document: "Document", path: str | os.PathLike[str], paper: str = "a4") -> None:
    """As `.html`, `.pdf`, `.md` or `.tex`, whole or not at all."""
    target, paper = checked_target(path, (), _PAGE_ENDINGS), checks.one_of("paper", paper, PAPERS)
    match target.suffix.lower():
        case ".pdf":
            from howsure._writers.pdf.fonts import advice
            from howsure._writers.pdf.typesetting import to_pdf

            content, missing = to_pdf(document, paper)
            write_whole(target, content)
            warn_of_fonts(target, advice(missing))
        case ".tex":
            from howsure._writers.latex.tables import to_latex
            from howsure._writers.latex.text import engine_advice

            source = to_latex(document, target.stem)
            write_whole(target, source.encode())
            warn_of_fonts(target, engine_advice(source))
        case ".md":
            from howsure._writers.markdown import to_markdown

            folder = FigureFolder(target)
            text = to_markdown(document, folder.keep)
            with folder.written():
                write_whole(target, text.encode(errors="replace"))
        case _:
            from howsure._writers.html import to_html

            write_whole(target, to_html(document).encode(errors="replace"))


def warn_of_fonts(target: Path, trouble: str) -> None:
    if trouble:
        # The level is that of whoever called `save`.
        warnings.warn(f"{printable(target.name)} {trouble}", FontWarning, stacklevel=4)
