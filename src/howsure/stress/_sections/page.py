"""A stress run as a document of its own."""

from typing import get_args

from howsure._core.document.blocks import Document, Tone
from howsure._core.document.text import joined, name, say, sentence
from howsure._core.results import ROUTINE_CODES
from howsure._core.wording import counted
from howsure._engine.page.own_page import opened, section_for
from howsure.stress import Stress, _sections
from howsure.stress._sections.perturbations import summary_table


def compose_stress(run: Stress) -> Document:
    sections = _sections.sections_of(run)
    sections.sort(key=lambda each: get_args(Tone).index(each.briefs[0].status.tone))
    told = {sentence(each.message): each.code in ROUTINE_CODES for each in run.warnings}
    alerts = tuple(say(message) for message, is_routine in told.items() if not is_routine)
    opening, sections = opened(sections, run.confidence_level, alerts)
    how = section_for(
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
