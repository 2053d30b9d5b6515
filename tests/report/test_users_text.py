"""Whatever users call things, it stays text in every format."""

import re
from dataclasses import replace

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from report.documents import SCRIPTS, document, table
from report.made_up import compared, crowded, evaluation, scored, system
from rich.cells import cell_len

from howsure._core.document.text import abridged, name, say
from howsure._core.results import Note
from howsure._core.wording import printable
from howsure._report.compose import compose
from howsure._writers.drawing.labels import text_width
from howsure._writers.html import to_html
from howsure._writers.markdown import to_markdown
from howsure._writers.terminal import to_terminal

MARKUP = [
    "<script>x</script>",
    '"><img src=x>&lt;',
    "</text><a>{{7*7}}",
    "a|b\\|*c*_d_`e`",
    "[a](b) ![c](d)",
    "$x$ ~~y~~\n\n# z",
    "\x1b[31m\x00\u202e\uffff",
    "datum.x['\\",
]
GITHUB_LIKE = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def tags(html):
    return {tag.name for tag in BeautifulSoup(html, "html.parser").find_all()}


def outline(markdown):
    """The kinds of token, less those of plain and verbatim text."""
    tokens = [each for block in GITHUB_LIKE.parse(markdown) for each in block.children or [block]]
    return [token.type for token in tokens if token.type not in ("text", "code_inline", "inline")]


def with_markup(markup):
    return compose(crowded(call=lambda text: markup + text))


def test_markup_adds_no_element_to_the_page_or_its_charts():
    harmless = tags(to_html(with_markup("")))
    for markup in ("".join(MARKUP[:2]), "".join(MARKUP[2:4]), "".join(MARKUP[6:])):
        page = to_html(with_markup(markup))
        assert tags(page) == harmless
        soup = BeautifulSoup(page, "html.parser")
        assert soup.h1.text == printable(markup + "title")
        assert any(each.text.startswith(printable(markup)[:6]) for each in soup.select("svg text"))


@pytest.mark.parametrize("markup", MARKUP)
def test_markup_changes_nothing_in_the_structure_of_markdown(markup):
    assert outline(to_markdown(with_markup(markup))) == outline(to_markdown(with_markup("")))


@given(st.text("ab1 .-+=*_`|\\[]()<>!#&$~:@", min_size=1, max_size=12).filter(str.strip))
def test_names_and_messages_survive_markdown(text):
    record = evaluation(
        systems=[system("new", "model"), system(text)],
        estimates=[scored()],
        comparisons=[compared(baseline=text)],
        about=text,
        warnings=[Note("first", "First."), Note("second", text)],
    )
    page = BeautifulSoup(GITHUB_LIKE.render(to_markdown(compose(record))), "html.parser")
    assert page.select("th")[2].text.strip() == text.strip()
    assert text.strip() in [each.text.strip() for each in page.select("p")]


def test_links_mentions_and_maths_are_inert_in_markdown():
    about = "See https://example.org, www.example.org, @someone or #12 for $5 and $6."
    outside_code = re.sub("`[^`]*`", "", to_markdown(compose(evaluation(about=about))))
    assert not re.search(r"://|www\.|@|#\d|(?<!\\)\$", outside_code)


@pytest.mark.parametrize("markup", [*MARKUP, "[bold red]"])
def test_the_terminal_obeys_nothing(markup):
    text = to_terminal(with_markup(markup), width=5000)
    assert not re.search("[\x00-\x09\x0b-\x1f\u202e]", text)
    assert printable(markup + "system0") in text


def test_long_names_that_differ_at_the_end_stay_distinct():
    text = to_terminal(with_markup("x" * 500), width=5000)
    assert all(f"xsystem{place}" in text for place in (0, 1))


def test_right_to_left_text_does_not_carry_off_the_number_after_it():
    word = "العربية"
    whole = replace(document(), title=say(word, " 1"), subtitle=say(name(word), " 2"))
    assert f'<span dir="ltr">{word}</span> 1' in to_html(whole)
    assert f"<bdi>{word}</bdi> 2" in to_html(whole)
    for text in (GITHUB_LIKE.render(to_markdown(whole)), to_terminal(whole)):
        assert all(f"\N{LEFT-TO-RIGHT MARK} {number}" in text for number in "12")


@pytest.mark.parametrize("word", SCRIPTS)
def test_the_terminals_columns_line_up_in_any_script(word):
    rows = table(call=lambda text: word * (text == "row0") or text)
    lines = to_terminal(replace(document(), table=rows)).splitlines()
    lines = [each for each in lines if "999)" in each]
    assert word in lines[0]
    assert cell_len(lines[0]) == cell_len(lines[1])


@pytest.mark.parametrize(
    ("word", "pixels"),
    [
        ("北京市朝阳区", 72),
        ("ЖЮЩШМФЫ", 75.1),
        ("😀😀😀😀", 59.9),
        ("हिन्दी भाषा", 47.5),
        ("العربية لغة", 52),
    ],
)
def test_a_label_gets_the_room_that_a_browser_gives_it_with_the_noto_fonts(word, pixels):
    assert pixels <= text_width(word) < 1.8 * pixels


def test_a_cut_leaves_no_vowel_sign_without_its_letter():
    assert all("…ि" not in abridged("हि" * 50, most) for most in range(5, 12))
