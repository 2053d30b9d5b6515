"""A document as one page that needs no script, font or network."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from itertools import groupby

from jinja2 import Environment, StrictUndefined, Template
from markupsafe import Markup

from howsure._report.charts import Chart
from howsure._report.document import Document, Row, Table
from howsure._report.drawing.svg import NARROW, WIDE, is_wide, to_svg
from howsure._report.text import Text, plain


def to_html(document: Document) -> str:
    style = _resource("page.css")
    fingerprint = b64encode(sha256(style.encode()).digest()).decode()
    page = _template().render(document=document, style=Markup(style), fingerprint=fingerprint)
    return page.lstrip()


def _resource(name: str) -> str:
    return files("howsure._report").joinpath(name).read_text(encoding="utf-8")


@cache
def _template() -> Template:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "drawings": _drawings,
        "kind": lambda block: type(block).__name__,
        "plain": plain,
        "row_groups": _row_groups,
    }
    return environment.from_string(_resource("page.html.jinja"))


def _drawings(chart: Chart) -> list[tuple[str, Markup]]:
    """A wide chart is drawn again for phones, since shrinking it would shrink its text."""
    widths = {"wide": WIDE, "narrow": NARROW} if is_wide(chart) else {"half": NARROW}
    return [(kind, Markup(to_svg(chart, width))) for kind, width in widths.items()]


def _row_groups(table: Table) -> list[tuple[Text, list[Row]]]:
    return [(group, list(rows)) for group, rows in groupby(table.rows, lambda row: row.group)]
