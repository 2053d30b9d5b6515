"""A study as a page of its own, or as a part of a report."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace

from howsure._core.document.blocks import Document, Fact, Facts, Section
from howsure._core.document.text import Text, abridged, joined, name, quote, say, sentence, series
from howsure._core.results import ROUTINE_CODES, Note
from howsure._core.wording import counted, listed, quoted
from howsure._engine.page.phrases import capped, fact, left_to_json
from howsure._engine.page.questions import GOOD, included
from howsure._engine.page.results import Results
from howsure._engine.page.standalone import opened, section_for
from howsure.human._results import Protocol, Study
from howsure.human._saved import StudiesPart
from howsure.human._sections import ranking, rubric, task
from howsure.human._sections.common import StudySections

_MOST_STUDIES = 5


def compose_study(found: Study) -> Document:
    own = _sections_of(found)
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


def _sections_of(study: Study) -> StudySections:
    if study.rubric is not None:
        own = rubric.sections_of(study.rubric)
    elif study.ranking is not None:
        own = ranking.sections_of(study.ranking)
    else:
        assert study.task is not None
        own = task.sections_of(study.task)
    return replace(own, sections=[*own.sections, _conduct(study)])


def sections(results: Results) -> Iterator[Section]:
    """Of each study, only the answer and what undermines it reach the first screen."""
    studies = results.of(StudiesPart).studies
    for at, study in enumerate(studies[:_MOST_STUDIES]):
        own = _sections_of(study)
        first, *others = own.sections
        omitted = () if at else left_to_json(_MOST_STUDIES, len(studies), "studies")
        about = joined([say(name(study.title), ". ", own.size, "."), omitted])
        doubts = [e.finding for e in others if any(b.status.tone == "bad" for b in e.briefs)]
        text = say("By people's judgement: ", joined([first.finding, *doubts], ". "), ".")
        status = replace(first.briefs[0].status, tone="good")
        brief = replace(first.briefs[0], text=text, status=status, pinned=True)
        lead = replace(
            first, anchor="human", topic="People", lines=(*first.lines, about), briefs=(brief,)
        )
        yield included(lead, GOOD, at)
        yield from (included(replace(each, briefs=()), GOOD, at) for each in others)


_MOST_NOTES = 30
_SUBJECTS = {"between": " Each person was in one arm.", "within": " Each person was in every arm."}


def _cautions(study: Study) -> Iterator[Note]:
    protocol = study.protocol
    if protocol is None:
        return
    if protocol.answered < protocol.assigned:
        planned = counted(protocol.assigned, "planned screen")
        waiting = f" and {counted(protocol.waiting, 'has', 'have')} no rater," * bool(
            protocol.waiting
        )
        message = (
            f"Only {protocol.answered:,} of {planned} are answered,{waiting} so order and sides "
            "may not be balanced. Stopping when a result looks good biases it."
        )
        yield Note("unfinished_study", message)
    if failed := [quoted(each.rater) for each in protocol.attention if each.passed < each.answered]:
        message = f"Failed an attention check: {listed(failed)}. Their answers are counted."
        yield Note("attention_failed", message)
    if not protocol.outside:
        yield Note(
            "inside_raters", "Every rater is from the team, and may know its systems' habits."
        )


def _conduct(study: Study) -> Section:
    finding = "Nothing says whether the raters were blind"
    if (protocol := study.protocol) is not None:
        hidden = "arm they were in" if protocol.kind == "task" else "system made an output"
        finding = f"The raters were not told which {hidden}"
    lines = capped([sentence(each.message) for each in caveats(study)], 3, "caveat")
    return Section("how-it-was-run", "Conduct", say(finding), lines, None, (_details(study),))


def caveats(study: Study) -> tuple[Note, ...]:
    return tuple(w for w in (*_cautions(study), *study.warnings) if w.code not in ROUTINE_CODES)


def _details(study: Study) -> Facts:
    notes = [sentence(each.message) for each in (*_cautions(study), *study.warnings)]
    roles = [
        say(role.replace("_", " "), ": ", series([*map(name, own)]))
        for role, own in study.columns.items()
    ]
    columns = fact("Columns", [say(joined(roles, "; "), ".")])
    facts = _protocol(study.protocol) if study.protocol else columns
    return Facts((*facts, *fact("Notes", capped(notes, _MOST_NOTES, "note"))))


def _protocol(protocol: Protocol) -> tuple[Fact, ...]:
    origin = "Some are from outside the team." if protocol.outside else "All are from the team."
    design = (
        "Items and their order were assigned from seed "
        f"{protocol.seed}.{_SUBJECTS.get(protocol.subjects or '', '')}"
    )
    progress = (
        f"{protocol.answered:,} of {counted(protocol.assigned, 'planned screen')} were answered."
    )
    if protocol.withdrawn:
        gone = counted(protocol.withdrawn, "rater was", "raters were")
        progress += f" {gone} withdrawn, with their answers."
    checks = sum(each.answered for each in protocol.attention)
    passed = f"{sum(each.passed for each in protocol.attention):,} of {checks:,} were passed."
    none = "None was answered." if protocol.attention else "There were none."
    return (
        *fact("Raters", [*_whole(protocol.raters), origin]),
        *fact("Design", [design]),
        *fact("Answers", [progress]),
        *fact("Attention checks", [passed if checks else none]),
        *fact("Ethics", _whole(protocol.ethics or "")),
        *fact("Consent", _whole(protocol.consent or "")),
    )


def _whole(text: str) -> list[Text]:
    """A paragraph for each of the text's, in spans short enough that none is cut."""
    return [
        joined(map(quote, textwrap.wrap(each, 500, break_on_hyphens=False)))
        for each in text.split("\n\n")
    ]
