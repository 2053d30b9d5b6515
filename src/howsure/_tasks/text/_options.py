"""The options of a report for generated text."""

from dataclasses import dataclass

from howsure._engine.options import SWITCH, TEXT, TEXTS, option


@dataclass(frozen=True)
class Options:
    lines: bool = option(SWITCH, TEXTS, "data", default=False)
    """Each file is plain text, with one item on each line."""
    tokenize: str | None = option(TEXT.shown_as("NAME"), TEXTS, "analysis", default_words="13a")
    """BLEU's tokeniser, such as zh."""
    normalise: bool = option(SWITCH, TEXTS, "analysis", default=False)
    """Ignore case and punctuation when matching words or fields. Of fields, also compare amounts
    and dates by value."""
