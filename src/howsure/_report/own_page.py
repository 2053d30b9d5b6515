"""What the page of a stress run shares with that of a study."""

from collections.abc import Iterable, Sequence

from howsure._report.document import Block, Fact, Facts, Finding, Section
from howsure._report.phrases import fact
from howsure._report.text import Text


def verdict_of(headlines: Sequence[Text], further: Iterable[Fact]) -> Section:
    first, *others = headlines
    facts = *fact("Also", others), *further
    return Section("verdict", "Verdict", (Finding(first), *([Facts(facts)] if facts else [])))


def sections_of(parts: Iterable[tuple[str, Sequence[Block]]]) -> list[Section]:
    """One for each title that has any blocks."""
    return [
        Section(title.lower().replace(" ", "-"), title, tuple(own)) for title, own in parts if own
    ]
