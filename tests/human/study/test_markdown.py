"""What a model wrote is drawn, and stays text."""

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from howsure.human._study.server.markdown import drawn

HOSTILE = [
    "<script>window.ran = 1</script>",
    '<img src=x onerror="window.ran = 1">',
    "![a](/pixel.png)",
    "[a](/onward 'title')",
    "[a](javascript:window.ran=1)",
    "<mailto:a@b.test>",
    "[a]: /onward",
    "<style>form { display: none }</style>",
    '```"><script>window.ran = 1</script>\ncode\n```',
    "```html\n</code></pre><script>window.ran = 1</script>\n```",
    r"$\text{</math><script>window.ran = 1</script>}$",
    r"$\href{/onward}{a}$",
    r"$$\color{white}{a}\begin{align}a\label{raw}\end{align}\eqref{raw}$$",
    r"$\newcommand{\a}[1]{#1#1}\a{\a{x}}$",
    "$" + "\\sqrt" * 390 + " x$",
]


def page(text):
    return BeautifulSoup(drawn(text), "html.parser")


def test_markdown_is_drawn():
    found = page("## A\n**b** `c`\nd\n\n- e\n\n|f|\n|-:|\n|g|\n\n```python\nif x:\n    y\n```")
    shown = [
        found.select_one(each).text for each in (".heading", "strong", "li", "td.right", "pre .k")
    ]
    assert shown == ["A", "b", "e", "g", "if"]
    assert (found.pre.text, len(found("br"))) == ("if x:\n    y\n", 1)


@pytest.mark.parametrize("text", ["1945.", "1945.\n1918.", "9*2=18 and x*y=12", "2**3 + 4**5"])
def test_numbers_and_sums_stay_as_written(text):
    found = page(f"{text}\n\nSo:\n1. *a* **b**c")
    assert found.p.text == text
    assert [each.text for each in found.select("ol em, ol strong")] == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        (r"So $a_1 * b_2 * c$, and \( x \).", ["a1∗b2∗c", "x"]),  # noqa: RUF001
        ("Then\n$$\na\n+ b\n=\nc\n$$\nholds", ["a+b=c"]),
        ("1. First\n   \\[\n   a\n   + b\n   \\]\n2. $$c$$ or $$d$$", ["a+b", "c", "d"]),
        ("> $$\n> a\n> $$", ["a"]),
        ("$50% + x$", ["50%+x"]),
    ],
)
def test_formulas_are_drawn(text, formulas):
    assert [each.text for each in page(text)("math")] == formulas


@pytest.mark.parametrize(
    "text",
    [
        "It costs $5 and $10.",
        "From $5-$10, or US$5/US$10, or 5$ and 10$",
        "$HOME/$USER and $A:${B}",
        "Rated $$ or $$$, and $5",
        r"$\nosuch{x}$",
        "$$ never closed",
        "![a](b.png)",
        "<b>a</b>",
        "[a]: b",
    ],
)
def test_prices_and_what_is_not_drawn_stay_as_typed(text):
    assert page(text).text.strip() == text


def test_code_without_a_fence_keeps_its_indentation():
    assert page("if a:\n    b\n\tc").text.replace("\xa0", ".") == "if a:\n....b\n....c\n"
    assert page("- a\n  b").li.text == "a\nb"


def test_a_link_shows_where_it_would_lead():
    assert page("[the docs](https://a.test/é)").text.strip() == "the docs (https://a.test/é)"


@given(st.lists(st.sampled_from([*HOSTILE, *"\n `$*>|[", "\n\n", "$$", "- "]), max_size=8))
def test_nothing_can_run_load_lead_away_or_restyle(parts):
    for tag in page("".join(parts))(True):
        assert tag.name not in ("script", "img", "a", "style", "form", "input", "div")
        assert not {"href", "src", "style", "id"} & set(tag.attrs)
        assert not any(name.startswith("on") for name in tag.attrs)
