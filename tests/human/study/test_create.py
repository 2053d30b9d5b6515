import io
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from human.study.made_up import (
    ARMS,
    DATABASE,
    OUTSIDE,
    SYSTEMS,
    answer_all,
    assignments,
    described,
    item_table,
    write_study,
)
from PIL import Image, ImageCms, PngImagePlugin

from howsure.human._study.database import is_study
from howsure.human._study.export import read_study
from howsure.human._study.media import plain_png

EXAMPLES = Path(__file__).parents[3] / "examples" / "study-tickets"
TRUTH = described("rubric")["criteria"][0]


def with_cell(column, text):
    cells = item_table()[column].cast(pl.String).scatter(2, text)
    return {"table": item_table().with_columns(cells)}


@pytest.mark.parametrize(
    ("kind", "changes", "message"),
    [
        ("rubric", {"format": None}, "must start with the line: format = 1"),
        ("rubric", {"format": 2}, "is in format 2, and this howsure reads format 1"),
        ("rubric", {"kind": ["rubric"]}, 'needs kind = "rubric", "pairwise" or "task"'),
        ("rubric", {"title": None}, 'The key "title" is missing from study.toml'),
        ("rubric", {"items": {"table": None}}, 'The key "table" is missing from items of study'),
        ("rubric", {"items": {"systems": None}}, 'give systems = [...] if each has a column'),
        ("rubric", {"raters": {"per_itme": 2}}, 'of study.toml. Did you mean "per_item"?'),
        ("rubric", {"raters": {"seed": 2}}, "Move it above the first [table]."),
        ("rubric", {"raters": {"outside": "no"}}, "In raters.outside of study.toml: Input should"),
        ("rubric", {"raters": {"names": ["a", "b"]}}, "either their count or their names"),
        ("rubric", {"raters": {"count": None, "names": ["Al", "al"]}}, '"al" is given twice'),
        ("rubric", {"raters": {"count": 1}}, "takes at least 2 people, not 1"),
        ("rubric", {"raters": {"count": 13}}, "too few items to give every rater one"),
        ("rubric", {"raters": {"count": 1001}}, "less than or equal to 1000"),
        ("rubric", {"raters": {"who": None}}, "Who are the raters, and is any from outside"),
        ("rubric", {"raters": {"outside": None}}, "Who are the raters, and is any from outside"),
        ("rubric", {"raters": OUTSIDE | {"ethics": None}}, 'needs ethics = "..."'),
        ("rubric", {"raters": OUTSIDE | {"consent": None}}, 'needs consent = "..."'),
        ("rubric", {"raters": OUTSIDE | {"consent": " "}}, "In raters.consent of study.toml"),
        ("rubric", {"items": {"table": "item.csv"}}, 'Did you mean "items.csv"?'),
        ("rubric", {"items": {"systems": ["secret_olt"]}}, 'Did you mean "secret_old"?'),
        ("rubric", {"items": {"show": ["prompt", "Secret_Old"]}}, "show would give it away"),
        ("rubric", {"items": {"images": SYSTEMS[:1]}}, "every system is among the images, or none"),
        ("rubric", {"items": {"images": ["prompt"]}}, '"Prompt 0" on line 2 is not a file'),
        ("rubric", {"items": {"id": "secret_y"}}, "repeats the ids"),
        ("rubric", {"criteria": [TRUTH | {"points": {"1": "a", "x": "b"}}]}, "different numbers"),
        ("rubric", {"criteria": [TRUTH | {"examples": {"9": "a"}}]}, '"9" is not a point'),
        ("rubric", {"criteria": [TRUTH, TRUTH]}, '"truth" is given twice'),
        ("rubric", {"checks": [{"output": "a", "expect": {"truth": 1}}]}, "needs cells for"),
        ("rubric", with_cell("secret_new", " "), "is empty in 1 of 6 rows (line 4)"),
        ("rubric", with_cell("prompt", "x" * 100_001), "over the limit of 100,000 characters"),
        ("rubric", {"instructions": "x" * 10**7}, "is over 10 MB"),
        ("rubric", {"table": item_table(51), "raters": {"count": 1000, "per_item": 1000},
                    "items": {"systems": [*SYSTEMS, "why", "case"]}}, "the limit is 200,000"),
        ("pairwise", {"items": {"systems": SYSTEMS[:1]}}, "at least two systems"),
        ("task", {"raters": {"count": 5}}, "in each of 3 arms takes at least 6 people"),
        ("task", {"checks": [], "arms": {"a": ["Secret_Y"]}}, "is the true label"),
        ("task", {"arms": ARMS | {"secret_told": []}}, "Only one of the arms can be unaided"),
        ("task", {"choices": ["yes", "Yes "]}, "is given twice"),
        ("task", with_cell("secret_p", "0.83"), '"0.83" on line 4 is not among the choices'),
        ("task", with_cell("secret_y", None), "is empty in 1 of 6 rows"),
    ],
)  # fmt: skip
def test_a_bad_description_is_refused_and_nothing_is_written(refused, kind, changes, message):
    write_study(kind, **changes)
    assert message in refused("study create study.toml")


@pytest.mark.parametrize("kind", ["rubric", "pairwise", "task"])
def test_the_examples_are_created_without_a_warning(howsure, kind):
    shutil.copytree(EXAMPLES, "tickets", ignore=shutil.ignore_patterns("*.db"))
    result = howsure(f"study create tickets/{kind}.toml")
    assert (result.code, result.err) == (0, "")
    assert read_study(Path(f"tickets/{kind}.toml"))[0].kind == kind


def test_a_terminal_is_asked_who_the_raters_are(howsure, refused, monkeypatch):
    def typing(text):
        monkeypatch.setattr(sys, "stdin", io.StringIO(text))
        sys.stdin.isatty = lambda: True

    write_study("pairwise", raters={"who": None, "outside": None})
    typing("Students\ny\n")
    assert "needs consent" in howsure("study create study.toml").err
    typing("Our editors\n\nn\n")
    assert "Is any of them from outside your team?" in howsure("study create study.toml").err
    protocol = read_study(DATABASE)[0]
    assert (protocol.raters, protocol.outside) == ("Our editors", False)
    assert howsure("study status study.toml").err == ""


def test_a_database_is_replaced_only_on_request_and_never_with_answers(howsure, created, refused):
    created("rubric")
    before = assignments()
    assert "give --replace" in refused("study create study.toml")
    assert howsure("study create study.toml --replace").code == 0
    assert [each.screen for each in assignments()] == [each.screen for each in before]
    assert not {each.code for each in assignments()} & {each.code for each in before}
    answer_all()
    assert "holds 27 answers, and is never" in refused("study create study.toml --replace")
    DATABASE.write_text("Something else")
    assert "is not a howsure study" in refused("study create study.toml --replace")


def test_a_later_change_to_the_description_is_pointed_out(howsure, created):
    created("rubric", raters={"count": None, "names": ["a", "b"]})
    assert howsure("study status study.toml").err == ""
    write_study("rubric", instructions="Hurry.", raters={"count": None, "names": ["a", "b"]})
    assert "has changed since the study was created" in howsure("study status study.toml").err


def test_files_that_are_no_study_of_this_version_are_refused(created, refused):
    write_study("rubric")
    assert "Make it: howsure study create study.toml" in refused("study status study.toml")
    assert "Cannot read none.db" in refused("study status none.db")
    assert "items.csv is not a howsure study" in refused("study status items.csv")
    created("rubric")
    found = [is_study(Path(name)) for name in ("study.db", "study.toml", "items.csv", ".", "no.db")]
    assert found == [True, True, False, False, False]
    Path("cut.db").write_bytes(DATABASE.read_bytes()[:5000])
    assert "Cannot use cut.db" in refused("study status cut.db")
    with closing(sqlite3.connect(DATABASE)) as connection:
        connection.execute("PRAGMA user_version = 3")
    assert "in format 3, and this howsure reads format 2" in refused("study status study.db")


def test_outputs_that_name_their_system_are_pointed_out(created):
    result = created("pairwise", **with_cell("secret_new", "I am Secret_New."))
    assert 'The name "secret_new" occurs in 1 output of that system' in result.err


def test_instructions_that_name_a_system_are_pointed_out(created):
    assert 'mention "secret_new"' in created("pairwise", instructions="Is secret_new better?").err


def test_names_of_image_files_that_would_be_shown_as_text_are_pointed_out(created):
    item_table().with_columns(secret_new=pl.lit("new0.JPG")).write_csv("named.csv")
    items = described("pairwise")["items"] | {"table": "named.csv"}
    assert "look like names of image files" in created("pairwise", items=items).err


def test_image_sizes_that_tell_the_system_are_pointed_out(howsure, refused):
    for name, side in (("a.png", 8), ("b.jpg", 16)):
        Image.new("RGB", (side, side)).save(name)
    table = item_table().with_columns(secret_old=pl.lit("a.png"), secret_new=pl.lit("b.jpg"))
    write_study("pairwise", table=table, items={"images": SYSTEMS}, checks=[])
    Path("b.jpg").rename("kept.jpg")
    Path("b.jpg").write_text("No image")
    assert "b.jpg cannot be read as an image" in refused("study create study.toml")
    Path("kept.jpg").replace("b.jpg")
    assert 'images of "secret_new" are 16 by 16' in howsure("study create study.toml").err


def test_the_same_pixels_give_the_same_bytes_whatever_file_they_came_in(tmp_path):
    image, text, exif = (
        Image.radial_gradient("L").crop((0, 0, 90, 60)),
        PngImagePlugin.PngInfo(),
        Image.Exif(),
    )
    text.add_text("parameters", "secret")
    exif.update({0x0131: "secret", 0x0112: 6})
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    image.save(tmp_path / "a.png", pnginfo=text, dpi=(300, 300))
    image.rotate(90, expand=True).save(tmp_path / "b.webp", lossless=True, exif=exif)
    image.convert("RGBA").save(tmp_path / "c.tiff", icc_profile=profile, software="secret")
    ((content, size),) = {plain_png(path) for path in tmp_path.iterdir()}
    assert (size, Image.open(io.BytesIO(content)).info) == ((90, 60), {})
    assert Image.open(io.BytesIO(content)).tobytes() == image.convert("RGB").tobytes()


def test_without_the_extra_only_serving_is_refused(howsure):
    write_study("rubric")
    script = """
import sys
sys.modules.update(dict.fromkeys(["starlette", "uvicorn", "PIL", "nh3", "math_core", "av"]))
from howsure._cli import main
for line in ("create study.toml", "sheets study.db", "status study.db", "serve study.db --port 0"):
    try:
        main(["study", *line.split()])
    except SystemExit as stop:
        print(stop.code, file=sys.stderr)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=60
    )
    hint = "Error: Studies in the browser need the package starlette: pip install starlette"
    assert done.stderr.splitlines() == ["0", "0", "0", hint, "2"]
