"""The page of a result that stands alone, such as a stress run."""

from collections.abc import Sequence
from dataclasses import replace

from howsure._core.document.blocks import Fact, Facts, Opening, Section
from howsure._core.document.text import Text, capitalised, joined, plain, say
from howsure._core.method_descriptions import METHODS
from howsure._core.wording import percent
from howsure._engine.page.phrases import legend
from howsure._engine.page.questions import answers
from howsure._engine.record.evaluation import methods_in


def section_for(result: object, finding: str, line: str) -> Section:
    """On the page of a stress run or a study."""
    methods = [METHODS[each] for each in dict.fromkeys(methods_in(result)) if each in METHODS]
    facts = [
        Fact(say(capitalised(m.title)), (joined([m.description, m.reference]),)) for m in methods
    ]
    details = (Facts(tuple(facts)),) if facts else ()
    return Section("methods", "Methods", say(finding), (say(line),), details=details)


def opened(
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
