"""The analysis of a human study as a document of its own."""

from howsure._core.results import ROUTINE_CODES, Note
from howsure._core.wording import percent
from howsure._report.document import Document
from howsure._report.own_page import sections_of, verdict_of
from howsure._report.phrases import fact
from howsure._report.sections import methods, study
from howsure._report.text import abridged, say, sentence
from howsure.human._study import Study


def caveats(found: Study) -> tuple[Note, ...]:
    return tuple(
        w for w in (*study.cautions(found), *found.warnings) if w.code not in ROUTINE_CODES
    )


def compose_study(found: Study) -> Document:
    told = study.told(found)
    verdict = verdict_of(
        told.headlines, fact("Caveats", [sentence(w.message) for w in caveats(found)])
    )
    parts = [*told.parts, ("How it was run", study.conduct(found))]
    opening = (
        f"Intervals are {percent(found.confidence_level)} confidence intervals. They allow for the "
        "luck of which items and people took part, not for a bias that all raters share. Each "
        "family of tests is adjusted by Holm's method."
    )
    return Document(
        title=say(abridged(found.title.strip(), 200) or "Human evaluation"),
        subtitle=told.size,
        sections=(verdict, *sections_of(parts), methods.section_for(found, opening)),
        summary=(*verdict.blocks, *told.summary),
    )
