"""The authors' own words, marked as theirs."""

import textwrap
from dataclasses import replace

from howsure._evaluation.record.writeup import Part, Passage
from howsure._report.document import Fact, Facts, Section
from howsure._report.lookup import Results
from howsure._report.sections.writeup.figures import digits
from howsure._report.text import Text, say

# Well within the length at which a span is cut.
_SPAN = 200


def said(results: Results, part: Part) -> list[Text]:
    writeup = results.evaluation.writeup
    return [_text(each) for each in (writeup.prose if writeup else ()) if each.part == part]


def _text(passage: Passage) -> Text:
    return say(
        *(
            say(*textwrap.wrap(piece, _SPAN, drop_whitespace=False, break_on_hyphens=False))
            if isinstance(piece, str)
            else say("undefined")
            if piece.estimate.value is None
            else digits(piece).in_full()
            for piece in passage.pieces
        )
    )


def facts(results: Results, part: Part) -> tuple[Fact, ...]:
    label = "Sampling, by the authors" if part == "sampling" else "The authors add"
    return (Fact(say(label), tuple(texts)),) if (texts := said(results, part)) else ()


def with_prose(results: Results, section: Section, *parts: Part) -> Section:
    """After the finding that it opens with."""
    if not (own := tuple(each for part in parts for each in facts(results, part))):
        return section
    return replace(section, blocks=(*section.blocks[:1], Facts(own), *section.blocks[1:]))
