"""A pull request's comment."""

import json
import shlex
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from tradeoffs.conftest import promptfoo_log

OLD = "You are a careful clerk. Read the question and think it over. Answer in one word: {{q}}"


def comment(howsure, arguments):
    result = howsure(f"report {arguments} --summary s.md -o r.json")
    assert result.code == 0, result.err
    lines = Path("s.md").read_text("utf-8").splitlines()
    assert len(lines) <= 20
    return lines


def test_it_gives_the_scores_and_how_the_prompts_differ(howsure):
    promptfoo_log("new", OLD.replace("one word", "a full sentence")), promptfoo_log("old", OLD)
    lines = comment(howsure, "new.json old.json")
    assert all(each in lines[0] for each in ("pass rate", "costs", "longer"))
    assert "- … think it over. Answer in one word: {{q}}" in lines
    assert "+ … think it over. Answer in a full sentence: {{q}}" in lines
    assert "clerk" not in "".join(lines)
    assert "sentence" not in Path("r.json").read_text("utf-8")
    assert "sentence" not in "".join(comment(howsure, "new.json old.json --redact"))


def test_users_text_stays_text_and_the_lines_are_bounded(howsure):
    nasty = "@octocat <img src=x> ![a](b.png) ```\n```\n# www.example.com #12"

    def many(row):
        row["namedScores"] = {
            f"{nasty} {at}": int(row["provider"]["id"] == "old") for at in range(25)
        }
        row["provider"] = {"id": f"{row['provider']['id']} {nasty}"}

    promptfoo_log("new", " ".join([nasty, *OLD.split()] * 9), many)
    promptfoo_log("old", " ".join(OLD.split() * 9), many)
    lines = comment(howsure, "new.json old.json")
    tokens = MarkdownIt("commonmark").enable("table").parse("\n".join(lines))
    inline = [child for each in tokens for child in each.children or ()]
    kinds = [each.type for each in (*tokens, *inline)]
    assert not {"html_block", "html_inline", "image", "link_open"} & {*kinds}
    assert [kinds.count(each) for each in ("fence", "table_open", "heading_open")] == [1, 1, 1]
    prose = "".join(each.content for each in inline if each.type == "text")
    assert not any(each in prose for each in ("@octocat", "www.", "#12"))
    assert "The report has 28 rows" in prose


def test_it_is_not_written_over_the_report(refused):
    assert "same file" in refused(f"report {promptfoo_log('new')} --summary r.md -o ./r.md")


@pytest.mark.parametrize("name", ["mixed", "all_pass"])
def test_a_real_run_gives_quality_cost_and_latency_at_once(howsure, real_data, name):
    path = real_data / "promptfoo_a" / f"{name}.json"
    first = comment(howsure, shlex.quote(str(path)))[0]
    assert all(each in first for each in ("pass rate", "mean cost", "mean latency"))
    rows = json.loads(path.read_text("utf-8"))["results"]["results"]
    found = json.loads(Path("r.json").read_text("utf-8"))["further_scores"]
    sums = [sum(row["cost"] for row in rows), sum(row["latencyMs"] for row in rows) / 1000]
    assert [len(rows) * each["estimates"][0]["value"] for each in found] == pytest.approx(sums)
