"""A report as blocks that belong to no format."""

from dataclasses import dataclass

from howsure._report.charts import Chart
from howsure._report.text import Text


@dataclass(frozen=True)
class Finding:
    """The sentence that a section opens with."""

    text: Text


@dataclass(frozen=True)
class Paragraph:
    text: Text


@dataclass(frozen=True)
class Heading:
    """A heading inside a section."""

    text: Text


@dataclass(frozen=True)
class Bullets:
    items: tuple[Text, ...]


@dataclass(frozen=True)
class Fact:
    label: Text
    entries: tuple[Text, ...]


@dataclass(frozen=True)
class Facts:
    """Short paragraphs, each under a label."""

    items: tuple[Fact, ...]


@dataclass(frozen=True)
class Cell:
    """`detail` is the smaller second line: an interval, a unit. `shade` runs from 0 to 5.

    A `picture` is a JPEG in base64, which `detail` describes.
    """

    text: Text
    detail: Text = ()
    shade: int = 0
    picture: str = ""


@dataclass(frozen=True)
class Column:
    title: Text
    detail: Text = ()
    numeric: bool = True


@dataclass(frozen=True)
class Row:
    """The first cell names the row. Neighbours with the same `group` stand under it."""

    cells: tuple[Cell, ...]
    group: Text = ()


@dataclass(frozen=True)
class Footnote:
    """A note without a `mark` is about the whole table."""

    mark: str
    text: Text


@dataclass(frozen=True)
class Table:
    """A `matrix` has narrow columns of equal standing, whose titles may be set on end."""

    caption: Text
    columns: tuple[Column, ...]
    rows: tuple[Row, ...]
    footnotes: tuple[Footnote, ...] = ()
    matrix: bool = False


@dataclass(frozen=True)
class Figure:
    """Formats without pictures skip a figure, so its facts must be in a table or sentence too."""

    charts: tuple[Chart, ...]
    caption: Text


Block = Finding | Paragraph | Heading | Bullets | Facts | Table | Figure


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    blocks: tuple[Block, ...]


@dataclass(frozen=True)
class Document:
    """The first section is the verdict. `summary` is what to show where only a screen fits."""

    title: Text
    subtitle: Text
    sections: tuple[Section, ...]
    summary: tuple[Block, ...]
