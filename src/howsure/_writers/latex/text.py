"""Running text as LaTeX that does nothing but show it."""

import re
import unicodedata

from howsure._core.document.text import Span, Text, by_code_point

# These work in the default font encoding too, and under the languages that make " or < active.
_SPELLED = {
    **{each: f"\\{each}" for each in "#$%&_{}"},
    # At the start of a row, these would be read as part of the line break before them.
    **{each: f"{{{each}}}" for each in "[]*"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"{\ttfamily\char34}",
    "\N{NO-BREAK SPACE}": "~",
    "\N{MINUS SIGN}": "$-$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{EN DASH}": "--",
    "…": r"\dots{}",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "≠": r"$\neq$",
    "≈": r"$\approx$",
    "±": r"$\pm$",
    "→": r"$\rightarrow$",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "∞": r"$\infty$",
}
_WRAPPERS = {"strong": r"\textbf", "code": r"\texttt", "mark": r"\textsuperscript"}
_LONGEST_WORD = 14
# Beyond ASCII, what pdfLaTeX sets without being told how, given T1 fonts.
_KNOWN_TO_PDFLATEX = re.compile(
    "[\xa1-\u0125\u0128-\u0137\u0139-\u013e\u0141-\u0148\u014a-\u0165\u0168-\u017e"
    "\u2014\u2018\u2019\u201c\u201d\u2022\u20ac]"
)


def words(text: Text, breakable: bool = False) -> str:
    """`breakable` lets a narrow column break a long word anywhere."""
    return "".join(_span(span, breakable) for span in text).strip()


def engine_advice(source: str) -> str:
    """The rest of a sentence that begins with the file's name, or nothing."""
    beyond = [c for c in dict.fromkeys(source) if not (c.isascii() or _KNOWN_TO_PDFLATEX.match(c))]
    if not beyond:
        return ""
    return (
        f"has characters that pdfLaTeX does not know: {by_code_point(beyond)}. "
        "Compile it with LuaLaTeX or XeLaTeX, and a font that has them."
    )


def _span(span: Span, breakable: bool) -> str:
    text = unicodedata.normalize("NFC", span.text)
    if span.style == "number":
        return _escaped(text.replace("-", "\N{MINUS SIGN}"), False)
    escaped = " ".join(
        _escaped(word, breakable and len(word) > _LONGEST_WORD) for word in text.split(" ")
    )
    return f"{_WRAPPERS[span.style]}{{{escaped}}}" if span.style in _WRAPPERS else escaped


def _escaped(text: str, breakable: bool) -> str:
    pieces = []
    for place, (before, character) in enumerate(zip(f" {text}", text, strict=False)):
        if breakable and place and place % 6 == 0 and character.isascii():
            pieces.append(r"\penalty99{}")
        # Doubled, these would become one dash or quotation mark.
        if character == before and character in "-',":
            pieces.append(r"\kern0pt{}")
        pieces.append(_SPELLED.get(character, character))
    return "".join(pieces)
