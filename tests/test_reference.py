"""The reference says what the code does."""

import inspect
import re
import runpy
from pathlib import Path

import pytest

import howsure as hs
from howsure._array_options import DesignOptions, Options, ScoreOptions
from howsure._plans.plan_file import TABLES
from howsure._tasks.catalogue import CATALOGUE
from howsure._tasks.classification.parity import FIGURES

DOCS = Path(__file__).resolve().parents[1] / "docs"


def page(name):
    return (DOCS / "reference" / name).read_text("utf-8")


def first_cells(text):
    """The names in the first column of its tables."""
    cells = re.findall(r"(?m)^\| (`.*?`) \|", text)
    return {name for cell in cells for name in re.findall(r"`([\w@+-]+)", cell)}


def test_the_generated_pages_are_current():
    made = runpy.run_path(str(DOCS / "generate.py"))["pages"]()
    assert set(made) == {"commands.md", "python.md", "metrics.md", "plan-file.md"}
    for name, text in made.items():
        assert page(name) == text, "Write it again: python docs/generate.py"


def test_every_public_name_has_an_entry():
    topics = [name for name in hs.__all__ if inspect.ismodule(getattr(hs, name))]
    names = {f"hs.{name}" for name in hs.__all__}
    names |= {f"{topic}.{name}" for topic in topics for name in getattr(hs, topic).__all__}
    assert set(re.findall(r"(?m)^###? (\w+\.\w+)$", page("python.md"))) == names


@pytest.mark.parametrize("kind", [Options, hs.Estimate, hs.Comparison])
def test_every_option_and_main_field_is_explained(kind):
    kinds = [DesignOptions, ScoreOptions, Options] if kind is Options else [kind]
    described = re.findall(r"`(\w+)`", " ".join(each.__doc__ for each in kinds))
    assert set(kind.__annotations__) <= set(described)


def test_every_metric_and_plan_key_has_a_row():
    assert first_cells(page("metrics.md")) == {*CATALOGUE, *FIGURES}
    parts = re.split(r"(?m)^## `\[+(\w+)\]+`$", page("plan-file.md"))[1:]
    keys = dict(zip(parts[::2], map(first_cells, parts[1::2]), strict=True))
    assert keys == {name: set(table.model_fields) for name, table in TABLES.items()}


def test_every_warning_code_has_a_row():
    package = Path(hs.__file__).parent
    # The page's footnotes are notes too, but their codes never reach a user.
    paths = [p for p in package.rglob("*.py") if not {"document", "page", "_sections"} & {*p.parts}]
    source = "\n".join(path.read_text("utf-8") for path in paths)
    documented = first_cells(page("warnings.md"))
    assert set(re.findall(r'\b[Nn]ote\(\s*"(\w+)"', source)) <= documented
    assert {code for code in documented if f'"{code}"' not in source} == set()
