"""The authors' own words, marked as theirs."""

import textwrap
from dataclasses import replace

from howsure._core.document.blocks import Section
from howsure._core.document.text import Text, say
from howsure._engine.page.results import Results
from howsure._engine.record.writeup import Part, Passage
from howsure._plans.sections.quantities import digits

# Well within the length at which a span is cut.
_SPAN = 200


def said(results: Results, part: Part) -> list[Text]:
    writeup = results.evaluation.writeup
    return [
        _text(results, each) for each in (writeup.prose if writeup else ()) if each.part == part
    ]


def _text(results: Results, passage: Passage) -> Text:
    return say(
        *(
            say(*textwrap.wrap(piece, _SPAN, drop_whitespace=False, break_on_hyphens=False))
            if isinstance(piece, str)
            else say("undefined")
            if piece.estimate.value is None
            else digits(piece, results).in_full()
            for piece in passage.pieces
        )
    )


def lines(results: Results, *parts: Part) -> tuple[Text, ...]:
    return tuple(say("The authors add: ", each) for part in parts for each in said(results, part))


def with_prose(results: Results, section: Section, *parts: Part) -> Section:
    return replace(section, lines=(*section.lines, *lines(results, *parts)))
