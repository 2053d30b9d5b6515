"""Running Typst on the templates."""

import json
from importlib.resources import files

from howsure._core.document.blocks import Document
from howsure._core.errors import InputError
from howsure._core.forks import starting_workers
from howsure._writers.pdf.content import content_of
from howsure._writers.pdf.fonts import fonts_for, typesetter

_TEMPLATES = ("words.typ", "tables.typ", "figures.typ", "report.typ")


def to_pdf(document: Document, paper: str = "a4") -> tuple[bytes, list[str]]:
    """The file, and the characters that it cannot show."""
    typst, content = typesetter(), content_of(document)
    starting_workers("typst")
    fonts = fonts_for(json.dumps(content, ensure_ascii=False))
    content["paper"] = {"letter": "us-letter"}.get(paper, paper)
    data = json.dumps(content | {"families": fonts.families, "lacks-fonts": bool(fonts.missing)})
    source = b"\n".join(files(__package__).joinpath(name).read_bytes() for name in _TEMPLATES)
    try:
        pdf = typst.compile(source, font_paths=fonts.book, sys_inputs={"document": data})
    except typst.TypstError as error:
        raise InputError(f"Cannot typeset the PDF: {error.message}.") from error
    return pdf, fonts.missing
