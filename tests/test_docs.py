"""The examples in the README, the manual and the docstrings run, and show what they print."""

import doctest
import importlib
import inspect
import pkgutil
import re
import shlex
import shutil
from importlib.resources import files
from pathlib import Path
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

import howsure
from howsure._cli import main
from howsure._cli.demo import DATA, FOLDER
from howsure._core.inference.choice import TEXTBOOK

ROOT = Path(__file__).resolve().parents[1]
DOCS, TUTORIAL_DATA = ROOT / "docs", ROOT / "examples/flights"
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(DOCS.rglob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def commands(block):
    """Each `$` line of a console block, with its exit code and the output shown under it."""
    for entry in re.split(r"^\$ ", block.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        command, _, shown = entry.partition("\n")
        stated = re.search(r"# exits with (\d)$", command)
        code = int(stated[1]) if stated else 2 if shown.startswith("Error:") else 0
        yield shlex.split(command, comments=True), code, shown


def matches(shown, printed):
    pieces = (re.escape(piece.strip()) for piece in " ".join(shown.split()).split("..."))
    return re.fullmatch(".*".join(pieces), " ".join(printed.split())) is not None


def run_doctest(test):
    failures = []
    doctest.DocTestRunner(optionflags=FLAGS).run(test, out=failures.append, clear_globs=False)
    assert not failures, "".join(failures)


def run_python(block, names, page, line):
    if ">>>" not in block:
        exec(compile("\n" * line + block, str(page), "exec"), names)
        return
    test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), line)
    run_doctest(test)
    names.update(test.globs)


def run_console(block, where, capsys):
    """Warnings come before the summary."""
    for (program, *arguments), code, shown in commands(block):
        assert program == "howsure", f"{where}: put other programs in an sh block"
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main(arguments)
        out, err = capsys.readouterr()
        err = re.sub(r"(?m)^.*: [\d,]+ of [\d,]+ steps done.*\n", "", err)
        assert stop.value.code == code, f"{where}: {err}"
        assert not shown.strip() or matches(shown, err + out), f"{where} printed:\n{err}{out}"


def run_page(page, folder, monkeypatch, capsys):
    """The tutorial runs in a copy of its data, and any other page as in a clone after the demo."""
    if page.name == "tutorial.md":
        shutil.copytree(TUTORIAL_DATA, folder, dirs_exist_ok=True)
    else:
        shutil.copytree(TUTORIAL_DATA, folder / TUTORIAL_DATA.relative_to(ROOT))
        (folder / FOLDER).mkdir()
        for name in (*DATA, "plan.toml"):
            shipped = files("howsure._cli").joinpath("flights", name)
            (folder / FOLDER / name).write_bytes(shipped.read_bytes())
    monkeypatch.chdir(folder)
    monkeypatch.setenv("COLUMNS", "100")
    names = {"__name__": "__main__"}
    for token in tokens(page):
        if token.type == "fence" and token.info == "python":
            run_python(token.content, names, page, token.map[0] + 1)
        elif token.type == "fence" and token.info.startswith("toml "):
            Path(token.info.split()[1]).write_text(token.content, "utf-8")
        elif token.type == "fence" and token.info == "console":
            run_console(token.content, f"{page.name}:{token.map[0] + 1}", capsys)


@every_page
def test_the_examples_of_a_page_run(page, tmp_path, monkeypatch, capsys):
    run_page(page, tmp_path, monkeypatch, capsys)


def anchors(page):
    found = tokens(page)
    titles = [found[i + 1].content for i, each in enumerate(found) if each.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    targets = [each.attrs.get("href") or each.attrs.get("src") for each in inline]
    return [unquote(each) for each in targets if each and not re.match(r"\w+:", each)]


@every_page
def test_relative_links_resolve(page):
    broken = []
    for link in links(page):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


def test_the_examples_in_docstrings_run():
    ran = 0
    for found in pkgutil.walk_packages(howsure.__path__, "howsure."):
        if found.name != "howsure.__main__":
            module = importlib.import_module(found.name)
            tests = doctest.DocTestFinder().find(module)
            for test in tests:
                run_doctest(test)
            written = len(re.findall(r"(?m)^\s*>>> ", inspect.getsource(module)))
            assert sum(len(test.examples) for test in tests) == written, found.name
            ran += written
    assert ran


@pytest.mark.parametrize(
    ("shown", "expected"),
    [("a  b\nc", True), ("a ... c", True), ("...b...", True), ("a b", False), ("... d", False)],
)
def test_shown_output_must_match_but_for_dots_and_spaces(shown, expected):
    assert matches(shown, "a b c\n") is expected


def test_the_contents_link_to_every_page():
    listed = {(DOCS / link.partition("#")[0]).resolve() for link in links(DOCS / "index.md")}
    assert set(DOCS.rglob("*.md")) - listed == {DOCS / "index.md"}


def test_the_tutorial_and_the_guides_are_short():
    pages = [DOCS / "tutorial.md", *(DOCS / "guides").glob("*.md")]
    assert len(pages) > 1
    assert sum(len(page.read_text("utf-8").split()) for page in pages) <= 24_000


def test_the_tutorials_data_is_what_its_readme_makes(tmp_path, monkeypatch, capsys):
    run_page(TUTORIAL_DATA / "README.md", tmp_path, monkeypatch, capsys)
    for name in ("dev.csv", "test.csv"):
        assert Path(name).read_text("utf-8") == (TUTORIAL_DATA / name).read_text("utf-8")


def test_the_manual_has_every_textbook_method():
    page = (DOCS / "evidence/methods.md").read_text("utf-8")
    section = page.split("## Textbook methods")[1].split("\n## ")[0]
    cells = " ".join(re.findall(r"(?m)^\| (`[^|]*)", section))
    assert set(re.findall(r"`(.+?)`", cells)) == {"method", *TEXTBOOK}
