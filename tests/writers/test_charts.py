"""Charts as files of their own."""

from pathlib import Path
from xml.etree.ElementTree import parse

import pytest
from PIL import Image
from report.documents import pages

import howsure as hs
from howsure._api.saved_pages import opened
from howsure._cli import main

SAVED = Path(__file__).parents[1] / "formats"


@pytest.mark.parametrize("name", ["report-1-topics", "stress-1", "analysis-1-pairwise"])
def test_every_chart_of_a_page_is_a_file_that_needs_no_style_sheet(name, tmp_path):
    saved = opened(str(SAVED / f"{name}.json"))
    saved.save(tmp_path / "page.md")
    files = saved.save_charts(tmp_path / "f.svg")
    assert len(set(files)) == (tmp_path / "page.md").read_text("utf-8").count("![Chart") > 0
    for file in files:
        marks = [e for e in parse(file).iter() if e.tag.endswith(("path", "text"))]
        assert marks
        assert all(each.get("color", "").startswith("#") for each in marks)


@pytest.mark.parametrize("ending", ["pdf", "svg", "png"])
def test_a_chart_replaces_its_own_file_and_never_an_edited_one(ending, tmp_path):
    report, target = hs.load(SAVED / "report-1-regression.json"), tmp_path / f"f.{ending}"
    target.write_text("My own, and not in the way.")
    first, *_, last = report.save_charts(target)
    assert (first.name, report.save_charts(target)[0]) == (f"f-summary.{ending}", first)
    if ending == "pdf":
        assert ["MAE" in each for each in pages(first)] == [True]
    if ending == "png":
        with Image.open(first) as picture:
            assert picture.width > 1500
            assert picture.convert("L").getextrema()[0] < 100
    first.unlink()
    last.write_bytes(last.read_bytes() + b"%%EOF")
    with pytest.raises(hs.InputError, match="has changed"):
        report.save_charts(target)
    assert not first.exists()


@pytest.mark.parametrize(
    ("flags", "code", "said"),
    [
        ("--charts f.svg", 0, "f-summary.svg"),
        ("--charts f.jpg", 2, ".pdf, .svg or .png"),
        ("--charts none/f.svg", 2, "folder does not exist"),
        ("-o f.png", 2, "use --charts"),
    ],
)
def test_from_the_command_line(flags, code, said, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match=str(code)):
        main(["render", str(SAVED / "report-1.json"), *flags.split()])
    assert said in " ".join("".join(capsys.readouterr()).split())
    assert any(tmp_path.iterdir()) == (code == 0)
