"""A study as a document of its own."""

from howsure._core.document.blocks import Document
from howsure._core.document.text import abridged, say, sentence
from howsure._engine.page.own_page import opened, section_for
from howsure._engine.page.phrases import fact
from howsure.human import _sections as study
from howsure.human._sections.conduct import caveats
from howsure.human._study import Study


def compose_study(found: Study) -> Document:
    told = study.told(found)
    opening, sections = opened(told.sections, found.confidence_level, ())
    how = section_for(
        found,
        "The intervals cover the luck of which items and people took part",
        "They do not cover a bias that all raters share. Tests allow for their number by Holm's "
        "method.",
    )
    return Document(
        title=say(abridged(found.title.strip(), 200) or "Human evaluation"),
        subtitle=told.size,
        opening=opening,
        sections=(*sections, how),
        table=told.table,
        small_print=fact("Caveats", [sentence(each.message) for each in caveats(found)]),
    )
