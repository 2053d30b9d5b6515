"""A stress run as a document of its own."""

from howsure._core.wording import counted, percent
from howsure._report.document import Document, Section
from howsure._report.own_page import sections_of, verdict_of
from howsure._report.phrases import fact
from howsure._report.sections import methods
from howsure._report.sections.stress import behaviour, perturbations, sentences
from howsure._report.text import name, say, sentence
from howsure.stress import Stress


def compose_stress(run: Stress) -> Document:
    facts = (
        *fact("Model", [text for text in [sentences.about(run)] if text]),
        *fact("Caveats", [sentence(each.message) for each in run.warnings]),
    )
    verdict = verdict_of(sentences.headlines(run), facts)
    parts = [("Perturbations", perturbations.blocks(run)), *behaviour.parts(run)]
    calls = (
        f"{counted(run.calls.made, 'call')} made, and {run.calls.cached:,} served from the cache"
    )
    return Document(
        title=say("Stress test of ", name(run.model)),
        subtitle=say(calls),
        sections=(verdict, *sections_of(parts), _methods(run)),
        summary=(*verdict.blocks, *([perturbations.summary_table(run)] if run.tests else [])),
    )


def _methods(run: Stress) -> Section:
    opening = (
        f"Intervals are {percent(run.confidence_level)} confidence intervals. They allow for the "
        f"luck of which inputs were drawn and how they were changed, from seed {run.seed}. A "
        "perturbation is assumed to leave the label as it was, which a severe one may not."
    )
    return methods.section_for(run, opening)
