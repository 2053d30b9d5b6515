"""A study as a page of its own, or as a part of a report."""

from collections.abc import Iterator
from dataclasses import replace

from howsure._core.document.blocks import Document, Section
from howsure._core.document.text import abridged, joined, name, say, sentence
from howsure._engine.page.phrases import fact, left_to_json
from howsure._engine.page.questions import GOOD, included
from howsure._engine.page.results import Results
from howsure._engine.page.standalone import opened, section_for
from howsure.human._results import Study
from howsure.human._saved import StudiesPart
from howsure.human._sections import conduct, ranking, rubric, task
from howsure.human._sections.common import StudySections
from howsure.human._sections.conduct import caveats


def compose_study(found: Study) -> Document:
    own = sections_of(found)
    opening, sections = opened(own.sections, found.confidence_level, ())
    how = section_for(
        found,
        "The intervals cover the luck of which items and people took part",
        "They do not cover a bias that all raters share. Tests allow for their number by Holm's "
        "method.",
    )
    return Document(
        title=say(abridged(found.title.strip(), 200) or "Human evaluation"),
        subtitle=own.size,
        opening=opening,
        sections=(*sections, how),
        table=own.table,
        small_print=fact("Caveats", [sentence(each.message) for each in caveats(found)]),
    )


_MOST_STUDIES = 5


def sections_of(study: Study) -> StudySections:
    if study.rubric is not None:
        own = rubric.sections_of(study.rubric)
    elif study.ranking is not None:
        own = ranking.sections_of(study.ranking)
    else:
        assert study.task is not None
        own = task.sections_of(study.task)
    return replace(own, sections=[*own.sections, conduct.section(study)])


def sections(results: Results) -> Iterator[Section]:
    """Of each study, only the answer and what undermines it reach the first screen."""
    studies = results.of(StudiesPart).studies
    for at, study in enumerate(studies[:_MOST_STUDIES]):
        own = sections_of(study)
        first, *others = own.sections
        omitted = () if at else left_to_json(_MOST_STUDIES, len(studies), "studies")
        about = joined([say(name(study.title), ". ", own.size, "."), omitted])
        doubts = [e.finding for e in others if any(b.status.tone == "bad" for b in e.briefs)]
        text = say("By people's judgement: ", joined([first.finding, *doubts], ". "), ".")
        brief = replace(first.briefs[0], text=text, pinned=True)
        brief = replace(brief, status=replace(brief.status, tone="good"))
        lead = replace(
            first, anchor="human", topic="People", lines=(*first.lines, about), briefs=(brief,)
        )
        yield included(lead, GOOD, at)
        yield from (included(replace(each, briefs=()), GOOD, at) for each in others)
