"""A document as one page that loads nothing, and reads without its script."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, StrictUndefined, Template
from markupsafe import Markup

from howsure._core.document.blocks import Document
from howsure._core.document.charts import Chart
from howsure._core.document.text import plain
from howsure._writers.drawing import NARROW, WIDE, drawn


def to_html(document: Document) -> str:
    parts = {"style": _resource("page.css"), "script": _resource("page.js")}
    hashes = {k: b64encode(sha256(v.encode()).digest()).decode() for k, v in parts.items()}
    inline = {kind: Markup(text) for kind, text in parts.items()}
    return _template().render(document=document, hashes=hashes, **inline).lstrip()


def _resource(name: str) -> str:
    return files("howsure._writers").joinpath(name).read_text(encoding="utf-8")


@cache
def _template() -> Template:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "drawings": _drawings,
        "kind": lambda block: type(block).__name__,
        "plain": plain,
    }
    return environment.from_string(_resource("page.html.jinja"))


def _drawings(chart: Chart, is_wide: bool) -> list[tuple[str, Markup]]:
    """A wide chart is drawn again for phones, since shrinking it would shrink its text."""
    widths = {"wide": WIDE, "narrow": NARROW} if is_wide else {"small": NARROW}
    return [(kind, Markup(drawn(chart, width).svg())) for kind, width in widths.items()]
