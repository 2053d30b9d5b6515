"""A stress run as a page of its own, or as a part of a report."""

from collections.abc import Iterator
from dataclasses import replace
from typing import get_args

from howsure._core.document.blocks import Document, Section, Status, Tone
from howsure._core.document.text import joined, name, say, sentence
from howsure._core.results import ROUTINE_CODES
from howsure._core.wording import counted
from howsure._engine.page.phrases import left_to_json
from howsure._engine.page.questions import CONDITIONS, included
from howsure._engine.page.results import Results
from howsure._engine.page.standalone import opened, section_for
from howsure.stress._results import Stress
from howsure.stress._saved import StressPart
from howsure.stress._sections import checks_and_attacks, findings, perturbations
from howsure.stress._sections.perturbations import summary_table


def compose_stress(run: Stress) -> Document:
    sections = sections_of(run)
    sections.sort(key=lambda each: get_args(Tone).index(each.briefs[0].status.tone))
    notes = {sentence(each.message): each.code in ROUTINE_CODES for each in run.warnings}
    alerts = tuple(say(message) for message, is_routine in notes.items() if not is_routine)
    opening, sections = opened(sections, run.confidence_level, alerts)
    how = section_for(
        run,
        "The intervals cover the luck of which inputs were drawn, and how they were altered",
        f"An alteration is assumed to leave the label as it was, which a severe one may not. The "
        f"seed was {run.seed}. " + " ".join(filter(notes.get, notes)),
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


_MOST_RUNS = 5


def sections_of(run: Stress) -> list[Section]:
    return [*filter(None, [perturbations.section(run)]), *checks_and_attacks.sections(run)]


def sections(results: Results) -> Iterator[Section]:
    runs = results.of(StressPart).stress
    for at, run in enumerate(runs[:_MOST_RUNS]):
        notes = [say(sentence(each.message)) for each in run.warnings]
        notes += filter(None, [left_to_json(_MOST_RUNS, len(runs), "stress runs")] * (not at))
        for section in sections_of(run):
            own = _with_targets(results, section) if section.anchor == "stress" else section
            yield included(replace(own, lines=(*own.lines, *notes)), CONDITIONS, at)
            notes = []


def _with_targets(results: Results, section: Section) -> Section:
    """A target is about one severity, and the finding about the hardest: they go together."""
    own = [each for each in results.targets if each.found.severity is not None]
    if not own or any(each.outcome != "met" for each in own):
        return section
    (brief,), found = section.briefs, own[0].found
    mild = findings.under_test(found.stress or "", found.severity)
    text = say("It meets its target ", mild, ". ", brief.text)
    is_mixed = brief.status.tone == "bad"
    status = Status("Mixed", "mixed") if is_mixed else Status("Within target", "good")
    return replace(section, briefs=(replace(brief, status=status, text=text),))
