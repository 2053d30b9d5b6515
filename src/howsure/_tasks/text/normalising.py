"""A text's words without case and punctuation, and with its numbers and names intact."""

import re
import unicodedata

# Hyphens, the figure and en dashes and the minus sign; and full-width marks that numbers have.
_ALIKE = str.maketrans(
    "\u2010\u2011\u2012\u2013\u2212\uff0d\uff0e\uff0f\uff1a\uff05\uff03", "------./:%#"
)
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3})(?=[^\s*])([^*]+)(?<=\S)\1(?![\w*])")
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)")
_MARKS = re.compile(
    r"""(?P<meant>
        (?<=\d) (?:[!-/:-@\[-`{-~\u00b7\u066b]+ | [ ]-[ ]) (?=\d)   # 3.14, 1/2, 10:30, 5 - 3
      | (?<![\w-]) - (?=[.$\u00a3\u20ac]?\d | [^\W\d]\b)            # -1.5, -$5, -x
      | (?<=\d[^\W\d]) - (?=\d)                                     # 1e-5
      | (?<![\w.)\]]) \. (?=\w)                                     # .5, .NET
      | (?<=\w) -{1,2} (?![\w-]) (?<!\w{3}-) (?<!\w{3}--)           # O-, C--
      | (?<=[^\W_]) _ (?=[^\W_])                                    # snake_case
      | [%\u2030\#&@*/\\]                                           # 50%, C#, AT&T, A*
    ) | [^\w\s] | _""",
    re.VERBOSE,
)
_ARTICLES = ("a", "an", "the")


def normalised_words(text: str, *, articles: bool) -> list[str]:
    """Marks stay where they are all there is, or "?" would match "!" and a blank."""
    plain = _EMPHASIS.sub(r"\2", text.lower().translate(_ALIKE))
    plain = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), plain)
    words = _MARKS.sub(_unless_punctuation, plain).split() or text.split()
    if articles:
        return words
    # The last word is no article, as in "vitamin A"; nor is the first of "A, C".
    return [
        word
        for word, after in zip(words, [*words[1:], ""], strict=False)
        if word not in _ARTICLES or not after or (word == "a" and len(after) == 1)
    ]


def _unless_punctuation(mark: re.Match[str]) -> str:
    is_punctuation = mark[0] == "`" or unicodedata.category(mark[0][0])[0] == "P"
    return "" if is_punctuation and not mark["meant"] else mark[0]
