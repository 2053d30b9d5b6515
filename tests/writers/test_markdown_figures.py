"""Markdown's pictures, and the folder that holds them."""

from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from report.documents import document, figure

import howsure as hs
from howsure._api.saved_pages import opened, stress_page
from howsure._writers import files
from howsure._writers.files import write_document
from howsure._writers.markdown import to_markdown

SAVED = Path(__file__).parents[1] / "formats"
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path("r-figures")


def pictures(page="r.md"):
    """Each picture's file, and its alternative text."""
    parser = MarkdownIt("commonmark").enable("table")
    inline = [
        each
        for token in parser.parse(Path(page).read_text("utf-8"))
        for each in token.children or ()
    ]
    return {
        Path(unquote(each.attrs["src"])): "".join(part.content for part in each.children)
        for each in inline
        if each.type == "image"
    }


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize("stem", ["r", "a (1) #2 ?%20 [x] <b> 北京"])
def test_each_chart_is_linked_described_and_captioned(stem):
    title = "a](b) <script>x</script>"
    write_document(document(figure("<b>&", title=title), figure("two")), f"{stem}.md")
    (first, alt), (second, _) = pictures(f"{stem}.md").items()
    assert {first, second} == set(Path(f"{stem}-figures").iterdir())
    assert title in alt
    assert Path(f"{stem}.md").read_text("utf-8").count("\nDots\n") == 2
    root = ElementTree.parse(first).getroot()
    assert {title, "<b>&"} <= {each.text for each in root.iter(f"{SVG}text")}


def test_a_chart_has_its_own_background():
    write_document(document(figure("one")), "r.md")
    root = ElementTree.parse(*pictures()).getroot()
    card = root[0].attrib
    assert card["fill"] == "white"
    assert [card[each] for each in ("x", "y", "width", "height")] == root.get("viewBox").split()


def test_thumbnails_are_kept_too():
    opened(str(SAVED / "stress-1-images.json")).save("r.md")
    assert [path.read_bytes()[:2] for path in pictures() if path.suffix != ".svg"] == [
        b"\xff\xd8"
    ] * 2


def test_a_summary_has_no_pictures():
    assert "Dots" not in to_markdown(document(figure("one")))


def test_stale_figures_go_and_the_folder_with_the_last(folder):
    write_document(document(figure("one"), figure("two")), "r.md")
    write_document(document(figure("three")), "r.md")
    assert [*folder.iterdir()] == [*pictures()]
    write_document(document(), "r.md")
    assert [*Path().iterdir()] == [Path("r.md")]


def test_a_users_files_are_neither_removed_nor_overwritten(folder):
    charts = document(figure("one"))
    write_document(charts, "r.md")
    [edited] = pictures()
    drawn, copy = edited.read_bytes(), folder / "for the paper.svg"
    copy.write_bytes(drawn)
    for path in (edited, folder / "figure-1.svg", folder / "figure-2-0123abcd.svg"):
        path.write_text("<svg>Mine</svg>")
    theirs = {path: path.read_bytes() for path in folder.iterdir()}
    write_document(charts, "r.md")
    assert [path.read_bytes() for path in pictures()] == [drawn]
    write_document(document(), "r.md")
    assert {path: path.read_bytes() for path in folder.iterdir()} == theirs


def test_a_file_in_the_folders_place_is_refused(folder):
    folder.write_text("Mine")
    with pytest.raises(hs.InputError, match="r-figures, which is not a folder"):
        write_document(document(figure("one")), "r.md")
    assert everything() == {folder: b"Mine"}


@pytest.mark.parametrize("is_first", [True, False])
def test_an_interrupted_save_leaves_all_as_it_was(is_first, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    if not is_first:
        write_document(document(figure("one"), figure("two")), "r.md")
    before = everything()
    monkeypatch.setattr(files, "write_whole", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_document(document(figure("one"), figure("three")), "r.md")
    assert everything() == before


@pytest.mark.parametrize("name", ["r.html", "r.md", "r.pdf", "r.tex"])
def test_no_format_replaces_an_input(name):
    run = hs.stress.load(SAVED / "stress-1.json")
    Path(name).write_text("Mine")
    with pytest.raises(hs.InputError, match="is an input"):
        stress_page(run, [Path(name)]).save(name)
    assert everything() == {Path(name): b"Mine"}
