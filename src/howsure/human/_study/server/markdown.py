"""Markdown as a chat app draws it. Nothing in it can run, load anything or lead anywhere."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, list_block
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape
from math_core import LatexError, LatexToMathML
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

# Beyond these, code is not coloured and a formula stays as typed, so that neither takes long.
_MOST_CODE, _MOST_FORMULA = 10_000, 2_000
_BODY = rf"((?:(?!\$\$|\\\]|\n\n).){{1,{_MOST_FORMULA}}}?)"
_DISPLAY = rf"\$\${_BODY}\$\$(?!\$)|\\\[{_BODY}\\\]"
_BLOCK = re.compile(rf"(?:{_DISPLAY})[ \t]*$", re.S | re.M)
# No space just inside the dollars, and no word or digit just outside: "$5 and $10" are prices.
_INLINE = re.compile(
    rf"{_DISPLAY}|\\\({_BODY}\\\)|(?<![\w$])\$(?!\s)([^$`\n]+)(?<![\s\\])\$(?![\w$({{])", re.S
)
_INDENT = re.compile(r"\n([ \t]+)")
_TIMES = re.compile(r"(?<=[a-zA-Z0-9])\*(?=[a-zA-Z0-9])|(?<=\d)\*\*(?=\d)")
_LONG_NUMBER = re.compile(r"\d{3}")
_MACRO = re.compile(r"\\(?:\w*command|[egx]?def|let|Declare\w*)(?![a-zA-Z])")
_LATEX = LatexToMathML(allow_unreliable_rendering=True, fancy_error=False)
_ALIGNED = re.compile(r'<(mtd|td|th) style="[^"<>]*text-align: ?(left|right|center)[^"<>]*"')

_HTML = "p br hr ul ol li blockquote pre code span em strong s table thead tbody tr th td"
_MATHML = (
    "math mrow mi mn mo mtext mspace mfrac msqrt mroot msub msup msubsup munder mover munderover "
    "mmultiscripts mprescripts mtable mtr mtd menclose mstyle"
)
_OF_MATHML = (
    "class display displaystyle scriptlevel mathvariant stretchy symmetric largeop movablelimits "
    "accent accentunder form lspace rspace minsize maxsize linethickness notation width"
)
_CLEANER = nh3.Cleaner(
    tags={*_HTML.split(), *_MATHML.split()},
    attributes={
        **{tag: set(_OF_MATHML.split()) for tag in _MATHML.split()},
        **{tag: {"class"} for tag in ("p", "span", "td", "th")},
        "ol": {"start"},
    },
)


@lru_cache(256)
def drawn(text: str) -> Markup:
    """The parser lets no HTML through, and the sanitiser then keeps only what is listed above."""
    html = _ALIGNED.sub(r'<\1 class="\2"', _PARSER.render(text))
    html = re.sub(r"<(pre|table)>", r'<\1 tabindex="0">', _CLEANER.clean(html))
    return Markup(html)


def _coloured(code: str, language: str, _: str) -> str:
    try:
        lexer = get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return ""
    return highlight(code, lexer, HtmlFormatter(nowrap=True)) if len(code) <= _MOST_CODE else ""


def _indented_line(state: StateInline, silent: bool) -> bool:
    """Markdown would drop the indentation, which code without a fence needs."""
    if not (found := _INDENT.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("hardbreak", "br", 0)
        state.pending = "\N{NO-BREAK SPACE}" * len(found[1].expandtabs(4))
    state.pos = found.end()
    return True


def _times(state: StateInline, silent: bool) -> bool:
    """Markdown would show 2*3*4 as 234."""
    if not (found := _TIMES.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.pending += found[0]
    state.pos = found.end()
    return True


def _list(state: StateBlock, first: int, last: int, silent: bool) -> bool:
    """The answer "1945." is no list, whose margin would have room only for "45."."""
    is_number = _LONG_NUMBER.match(state.src, state.bMarks[first] + state.tShift[first])
    return not is_number and list_block(state, first, last, silent)


def _inline_formula(state: StateInline, silent: bool) -> bool:
    if not (found := _INLINE.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("formula", "math", 0).content = found[0]
    state.pos = found.end()
    return True


def _block_formula(state: StateBlock, first: int, last: int, silent: bool) -> bool:
    """Its lines may look like a list or a heading, so it is found before those are."""
    found = _BLOCK.match(
        state.src, state.bMarks[first] + state.tShift[first], state.eMarks[last - 1]
    )
    if found and not silent:
        state.line = first + found[0].count("\n") + 1
        lines = state.getLines(first, state.line, state.blkIndent, False)
        state.push("formula", "math", 0).content = lines.strip()
    return bool(found)


def _formula(_: Any, tokens: Sequence[Token], at: int, *rest: Any) -> str:
    typed = tokens[at].content
    ends = 2 if typed.startswith(("$$", "\\")) else 1
    # A model's "50%" is no comment.
    latex = re.sub(r"(?<!\\)%", r"\\%", typed[ends:-ends])
    try:
        if len(latex) <= _MOST_FORMULA and not _MACRO.search(latex):
            return _LATEX.convert_with_local_state(latex, displaystyle=typed[:2] in ("$$", "\\["))
    except LatexError:
        pass
    return str(escape(typed))


def _image(_: Any, tokens: Sequence[Token], at: int, *rest: Any) -> str:
    return str(escape(f"![{tokens[at].content}]({tokens[at].attrs['src']})"))


def _link_end(_: Any, tokens: Sequence[Token], at: int, *rest: Any) -> str:
    opening = next(tokens[back] for back in range(at, -1, -1) if tokens[back].type == "link_open")
    address = " ".join(_PARSER.normalizeLinkText(str(each)) for each in opening.attrs.values())
    return f"</span> ({escape(address)})"


# Without these rules, a link's definition and a bare address stay as typed.
_PARSER = MarkdownIt("js-default", {"html": False, "breaks": True, "highlight": _coloured})
_PARSER.disable(["reference", "autolink"])
_PARSER.inline.ruler.before("newline", "indented_line", _indented_line)
_PARSER.inline.ruler.before("escape", "formula", _inline_formula)
_PARSER.block.ruler.before("fence", "formula", _block_formula, {"alt": ["paragraph"]})
_PARSER.inline.ruler.before("emphasis", "times", _times)
_PARSER.block.ruler.at("list", _list, {"alt": ["paragraph", "reference", "blockquote"]})
_PARSER.add_render_rule("formula", _formula)
_PARSER.add_render_rule("image", _image)
# An answer's headings are no part of the page's outline.
_PARSER.add_render_rule(
    "heading_open", lambda _, tokens, at, *rest: f'<p class="heading {tokens[at].tag}">'
)
_PARSER.add_render_rule("heading_close", lambda *_: "</p>")
_PARSER.add_render_rule("link_open", lambda *_: '<span class="link">')
_PARSER.add_render_rule("link_close", _link_end)
_PARSER.render("a")  # It compiles its rules on first use, which threads must not share.
