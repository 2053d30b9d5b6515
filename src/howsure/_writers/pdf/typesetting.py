"""Running Typst on the templates."""

import json
from importlib.resources import files

from howsure._core.document.blocks import Document
from howsure._core.document.charts import Chart
from howsure._core.errors import InputError
from howsure._core.forks import starting_workers
from howsure._writers.pdf.content import Data, chart_data, content_of
from howsure._writers.pdf.fonts import fonts_for, typesetter

_REPORT = ("words.typ", "tables.typ", "figures.typ", "report.typ")
_PICTURE = ("words.typ", "figures.typ", "picture.typ")


def to_pdf(document: Document, paper: str = "a4") -> tuple[bytes, list[str]]:
    """The file, and the characters that it cannot show."""
    content = content_of(document) | {"paper": {"letter": "us-letter"}.get(paper, paper)}
    return _typeset(_REPORT, content)


def to_picture(chart: Chart, width: int, format: str) -> tuple[bytes, list[str]]:
    """The same of one chart, as "pdf" or "png"."""
    # pdfLaTeX warns of a figure in any later version of PDF.
    return _typeset(
        _PICTURE, chart_data(chart, width), format=format, ppi=300, pdf_standards=["1.5"]
    )


def _typeset(templates: tuple[str, ...], content: Data, **how: object) -> tuple[bytes, list[str]]:
    typst = typesetter()
    starting_workers("typst")
    fonts = fonts_for(json.dumps(content, ensure_ascii=False))
    data = json.dumps(content | {"families": fonts.families, "lacks-fonts": bool(fonts.missing)})
    source = b"\n".join(files(__package__).joinpath(name).read_bytes() for name in templates)
    try:
        made = typst.compile(source, font_paths=fonts.book, sys_inputs={"document": data}, **how)
    except typst.TypstError as error:
        raise InputError(f"Cannot typeset the PDF: {error.message}.") from error
    return made, fonts.missing
