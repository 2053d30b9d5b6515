"""A stress run's sections, for a page of its own or for a report."""

from collections.abc import Iterator
from dataclasses import replace

from howsure._core.document.blocks import Section, Status
from howsure._core.document.text import say, sentence
from howsure._engine.page.phrases import left_to_json
from howsure._engine.page.questions import CONDITIONS, included
from howsure._engine.page.results import Results
from howsure.stress import Stress
from howsure.stress._saved import StressPart
from howsure.stress._sections import behaviour, perturbations, sentences

_MOST_RUNS = 5


def sections_of(run: Stress) -> list[Section]:
    return [*filter(None, [perturbations.section(run)]), *behaviour.sections(run)]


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
    mild = sentences.under_test(found.stress or "", found.severity)
    text = say("It meets its target ", mild, ". ", brief.text)
    is_mixed = brief.status.tone == "bad"
    status = Status("Mixed", "mixed") if is_mixed else Status("Within target", "good")
    return replace(section, briefs=(replace(brief, status=status, text=text),))
