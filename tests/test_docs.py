"""The examples in the README, the manual and the docstrings run, and show what they print."""

import doctest
import importlib
import inspect
import pkgutil
import re
import shlex
from importlib.resources import files
from pathlib import Path
from urllib.parse import unquote

import pytest
import typer
from markdown_it import MarkdownIt

import howsure
from howsure._cli import main
from howsure._cli.app import app
from howsure._cli.demo import DATA_NAMES
from howsure._core.inference.choice import TEXTBOOK
from howsure._core.metrics import CATALOGUE
from howsure._core.options import Options

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def commands(block):
    """Each `$` line of a console block, with the output that is shown under it."""
    for entry in re.split(r"^\$ ", block.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        command, _, shown = entry.partition("\n")
        yield shlex.split(command, comments=True), shown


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
    """A command must succeed unless an error is shown. Warnings come before the summary."""
    for (program, *arguments), shown in commands(block):
        assert program == "howsure", f"{where}: put other programs in an sh block"
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main(arguments)
        out, err = capsys.readouterr()
        err = re.sub(r"(?m)^.*: [\d,]+ of [\d,]+ steps done\n", "", err)
        assert stop.value.code == (2 if shown.startswith("Error:") else 0), f"{where}: {err}"
        assert not shown.strip() or matches(shown, err + out), f"{where} printed:\n{err}{out}"


@every_page
def test_the_examples_of_a_page_run(page, tmp_path, monkeypatch, capsys):
    for name, file_name in DATA_NAMES.items():
        shipped = files("howsure._cli").joinpath("flights", name)
        (tmp_path / file_name).write_bytes(shipped.read_bytes())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    names = {"__name__": "__main__"}
    for token in tokens(page):
        if token.type == "fence" and token.info == "python":
            run_python(token.content, names, page, token.map[0] + 1)
        elif token.type == "fence" and token.info.startswith("toml "):
            Path(token.info.split()[1]).write_text(token.content, "utf-8")
        elif token.type == "fence" and token.info == "console":
            run_console(token.content, f"{page.name}:{token.map[0] + 1}", capsys)


def anchors(page):
    found = tokens(page)
    titles = [found[i + 1].content for i, each in enumerate(found) if each.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@every_page
def test_relative_links_resolve(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    links = [each.attrs.get("href") or each.attrs.get("src") for each in inline]
    broken = []
    for link in (unquote(each) for each in links if each and not re.match(r"\w+:", each)):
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


def section(title):
    """The reference, from one heading to the next of its level."""
    return (
        (ROOT / "docs/reference.md")
        .read_text("utf-8")
        .split(f"\n## {title}\n")[1]
        .split("\n## ")[0]
    )


def table_rows(text):
    return [
        [cell.strip() for cell in line.split("|")[1:-1]]
        for line in text.splitlines()
        if line.startswith("| `")
    ]


def names_in(text, column=0):
    """The first word of each piece of code in one column of the tables."""
    cells = (row[column] for row in table_rows(text))
    return {re.split(r"[ (]", code)[0] for cell in cells for code in re.findall(r"`(.+?)`", cell)}


def test_the_reference_has_every_metric_with_its_input_and_direction():
    inputs = {"quantity": "a quantity", "scores": "ready-made scores", "text": "text"}
    assert {row[0].strip("`* "): row[1:3] for row in table_rows(section("Metrics"))} == {
        name: [each._needs or inputs[each._kind], each.direction or "as declared"]
        for name, each in CATALOGUE.items()
    }


def test_the_reference_has_every_command_and_flag():
    known = typer.main.get_command(app).commands
    assert set(re.findall(r"\| `howsure (\w+)", section("Commands"))) == set(known)
    for command in ("report", "size", "calibrate", "stress", "sample"):
        title = f"Flags of {'a ' * (command == 'report')}{command}"
        flags = {name for each in known[command].params for name in each.opts if name[0] == "-"}
        assert names_in(section(title)) - {"FILE..."} == flags
    parts = known["study"].commands.values()
    flags = {name for part in parts for each in part.params for name in each.opts if name[0] == "-"}
    assert names_in(section("Flags of study")) == flags
    parts = [
        *(known[each] for each in ("init", "register", "run")),
        *known["log"].commands.values(),
    ]
    flags = {name for part in parts for each in part.params for name in each.opts if name[0] == "-"}
    assert names_in(section("Flags of a plan's commands")) == flags
    arguments = inspect.signature(howsure.evaluate).parameters
    assert names_in(section("Flags of a report"), column=1) == set(arguments)


def test_the_reference_has_every_public_name_option_and_field():
    names, options, estimate, comparison, report = map(names_in, section("Python").split("\n### "))
    assert names == {f"hs.{name}" for name in howsure.__all__}
    assert options == set(Options.__annotations__)
    assert estimate == set(howsure.Estimate.__annotations__)
    assert comparison == set(howsure.Comparison.__annotations__)
    assert report == {name for name in vars(howsure.Report) if name[0] != "_"}


def test_the_reference_has_every_name_of_every_topic():
    topics = {topic: getattr(howsure, topic).__all__ for topic in howsure._TOPICS}
    assert names_in(section("Topics")) == {f"{t}.{name}" for t in topics for name in topics[t]}


def test_the_manual_has_every_textbook_method():
    page = (ROOT / "docs/comparing.md").read_text("utf-8")
    assert names_in(page.split("## Textbook methods")[1]) == {"method", *TEXTBOOK}


def test_the_reference_has_every_warning_code():
    package = Path(howsure.__file__).parent
    # The page's footnotes are notes too, but their codes never reach a user.
    paths = [p for p in package.rglob("*.py") if "_report" not in p.relative_to(package).parts]
    source = "\n".join(path.read_text("utf-8") for path in paths)
    documented = names_in(section("Warning codes"))
    assert set(re.findall(r'\b[Nn]ote\(\s*"(\w+)"', source)) <= documented
    assert {code for code in documented if f'"{code}"' not in source} == set()
