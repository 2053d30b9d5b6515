"""A study's page in a real browser under text that is markup, and a study inside a report."""

# ruff: noqa: F811

import json

import polars as pl
import pytest
from answers import rubric_table, task_table, votes_table
from markdown_it import MarkdownIt
from report.conftest import browser, check_page, page  # noqa: F401

import howsure as hs
from howsure._api.saved_pages import opened, study_page
from howsure._cli import main
from howsure.human._results import Attention, Protocol
from howsure.human._studies import analysed

NAME = "<b id=x>&lt;|*"
CONSENT = " ".join(f"Clause {at} of the consent." for at in range(200))
TABLES = {"rubric": rubric_table, "pairwise": votes_table, "task": task_table}
SECTIONS = {
    "rubric": {"scores", "agreement"},
    "pairwise": {"ranking", "agreement"},
    "task": {"arms", "person-and-model", "reliance"},
}


@pytest.fixture(scope="module", params=TABLES)
def study(request):
    table = TABLES[request.param]()
    named = [each for each in ("item", "rater", "system", "left", "right", "arm") if each in table]
    table = table.with_columns((NAME + "\x1b" + pl.col(each)).alias(each) for each in named)
    protocol = Protocol(
        title=NAME,
        kind=request.param,
        raters=NAME,
        outside=True,
        seed=3,
        consent=CONSENT,
        ethics="Board 2026/17",
        assigned=500,
        answered=400,
        attention=(Attention(NAME, 2, 1),),
        unaided=f"{NAME}\x1bunaided",
    )
    return analysed(table, NAME, protocol, {"levels": range(1, 6)} if "rating" in table else {})


@pytest.fixture(scope="module")
def page_file(study, tmp_path_factory):
    study_page(study).save(path := tmp_path_factory.mktemp("page") / "study.html")
    return path


def test_every_section_is_there_and_text_stays_text(study, page, check_page):
    check_page({"summary", "how-it-was-run", *SECTIONS[study.protocol.kind]}, NAME)
    assert page.locator("#x").count() == 0
    text = page.inner_text("body")
    for told in (
        CONSENT,
        "Board 2026/17",
        "400 of 500 planned screens",
        "Failed an attention check",
    ):
        assert told in text


def test_markdown_and_the_terminal_hold_no_markup_of_the_users(study, tmp_path):
    study_page(study).save(tmp_path / "study.md")
    text, result = (
        (tmp_path / "study.md").read_text("utf-8"),
        study.rubric or study.ranking or study.task,
    )
    assert "\x1b" not in text + str(result) + study_page(study)._summary(100, colour=False)
    assert "<b id" not in MarkdownIt("commonmark").enable("table").render(text)


def test_the_saved_analysis_draws_the_same_page(study, page_file, tmp_path):
    study_page(study).save(tmp_path / "study.json")
    opened(str(tmp_path / "study.json")).save(tmp_path / "again.html")
    assert (tmp_path / "again.html").read_bytes() == page_file.read_bytes()


@pytest.mark.parametrize("redact", [False, True])
def test_a_report_takes_it_in(study, tmp_path, redact):
    study_page(study).save(saved := tmp_path / "study.json")
    report = hs.evaluate(
        {"y": [0, 1] * 20, "p": [0, 1, 1, 1] * 10}, label="y", model="p", study=saved, redact=redact
    )
    report.save(tmp_path / "report.json")
    hs.load(tmp_path / "report.json").save(tmp_path / "report.md")
    text = (tmp_path / "report.md").read_text("utf-8")
    assert "## People: " in text
    assert "Board 2026/17" in text
    assert ("most disputed" in text) == (study.task is None and not redact)
    with pytest.raises(hs.InputError, match="is an input"):
        report.save(saved)


def test_of_many_criteria_the_page_keeps_those_that_show_a_difference():
    level = (
        rubric_table(gain=0).rename({"rating": "a"}).with_columns(**dict.fromkeys("bcdefg", "a"))
    )
    table = level.with_columns(z=rubric_table()["rating"])
    summary = study_page(analysed(table, "", None, {"rating": [*"abcdefgz"]}))._summary(200, False)
    assert "On z, new is better than old" in summary
    assert "6 of 8 criteria" in summary


def test_nobody_is_said_to_follow_advice_that_they_may_not_have_seen():
    table = task_table().with_columns(pl.col("arm").replace("unaided", "control"))
    assert "followed" not in study_page(analysed(table, "", None, {}))._summary(200, False)


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["study", "report", *map(str, arguments)])
    return stop.value.code, " ".join("".join(capsys.readouterr()).split())


@pytest.mark.parametrize(
    ("kind", "said"),
    [
        ("rubric", "new is better than old"),
        ("pairwise", "A is the strongest"),
        ("task", "aided is better"),
    ],
)
def test_the_command_tells_the_kind_from_the_columns(kind, said, tmp_path, capsys):
    TABLES[kind]().write_csv(path := tmp_path / "answers.csv")
    code, printed = run(capsys, path, "-o", tmp_path / "out.json", "--confidence-level", "0.9")
    assert code == 0
    assert said in printed
    assert json.loads((tmp_path / "out.json").read_text())["result"]["confidence_level"] == 0.9


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--metric", "brier"], "rubric study, so it does not take --metric"),
        (["--winner", "rating", "--rating", "rating"], "exactly one of --rating"),
        (["--levels", "1,2,3"], "not on the scale"),
    ],
)
def test_a_flag_that_would_be_ignored_is_refused(flags, message, tmp_path, capsys):
    rubric_table().write_csv(path := tmp_path / "answers.csv")
    code, printed = run(capsys, path, *flags, "-o", tmp_path / "out.md")
    assert code == 2
    assert message in printed
