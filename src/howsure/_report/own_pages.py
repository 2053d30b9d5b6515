"""A stress run or a study as a document of its own."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from howsure._core.results import ROUTINE_CODES
from howsure._core.wording import counted, percent
from howsure._report.document import Document, Opening, Section, Tone
from howsure._report.phrases import fact, legend
from howsure._report.questions import answers
from howsure._report.sections import methods, stress, study
from howsure._report.sections.stress.perturbations import summary_table
from howsure._report.sections.study.conduct import caveats
from howsure._report.text import Text, abridged, joined, name, plain, say, sentence
from howsure.human._study import Study
from howsure.stress import Stress


def compose_stress(run: Stress) -> Document:
    sections = stress.sections_of(run)
    sections.sort(key=lambda each: get_args(Tone).index(each.briefs[0].status.tone))
    told = {sentence(each.message): each.code in ROUTINE_CODES for each in run.warnings}
    alerts = tuple(say(message) for message, is_routine in told.items() if not is_routine)
    opening, sections = _opened(sections, run.confidence_level, alerts)
    how = methods.section_for(
        run,
        "The intervals cover the luck of which inputs were drawn, and how they were altered",
        f"An alteration is assumed to leave the label as it was, which a severe one may not. The "
        f"seed was {run.seed}. " + " ".join(filter(told.get, told)),
    )
    inputs = counted(run.inputs, {"table": "row"}.get(run.kind, run.kind))
    calls = f"{counted(run.calls.made, 'call')} made, and {run.calls.cached:,} from the cache"
    return Document(
        title=say("Stress test of ", name(run.model)),
        subtitle=joined([inputs * bool(run.inputs), calls], "; "),
        opening=opening,
        sections=(*sections, how),
        table=summary_table(run) if run.tests else None,
    )


def compose_study(found: Study) -> Document:
    told = study.told(found)
    opening, sections = _opened(told.sections, found.confidence_level, ())
    how = methods.section_for(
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


def _opened(
    sections: Sequence[Section], level: float, alerts: tuple[Text, ...]
) -> tuple[Opening, list[Section]]:
    """The first section's finding, first line and chart move up to the first screen."""
    if not sections:
        return Opening(say("Nothing was tested."), alerts=alerts), []
    first, *others = sections
    asked = list(dict.fromkeys(brief.question for each in sections for brief in each.briefs))
    opening = Opening(
        say(first.finding, "."),
        joined(first.lines[:1]),
        alerts,
        first.figure,
        answers(asked, sections),
        legend=legend(percent(level)),
    )
    # The headline and its explanation have just said this.
    lead, *rest = opening.answers
    said = lead.briefs
    if len(said) == 1:
        is_repeat = plain(said[0].text) in plain(joined([opening.headline, opening.explanation]))
        said = (replace(said[0], text=() if is_repeat else said[0].text, tabulated=True),)
    opening = replace(opening, answers=(replace(lead, briefs=said), *rest))
    return opening, [replace(first, lines=first.lines[1:], figure=None), *others]
