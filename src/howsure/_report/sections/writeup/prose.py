"""The authors' own words, marked as theirs."""

import textwrap
from dataclasses import replace

from howsure._evaluation.record.writeup import Part, Passage
from howsure._report.document import Section
from howsure._report.lookup import Results
from howsure._report.sections.writeup.figures import digits
from howsure._report.text import Text, say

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
