"""From a long table to a sheet for people, and back."""

import shlex

import polars as pl
import pytest
from tradeoffs.conftest import long_table

import howsure as hs

SAMPLE = "sample long.csv --id item --system model --score judge --budget 60 --sheet sheet.csv"


@pytest.fixture
def table():
    """Only `new` is ever right by people's lights, and its replies show that."""
    rows = long_table("new", "old").with_columns(
        question=pl.format("Question {}", "item"),
        answer=pl.when(pl.col("model") == "new", pl.col("item") % 4 > 0)
        .then(pl.lit("right"))
        .otherwise(pl.lit("wrong")),
    )
    rows.write_csv("long.csv")
    return rows


def test_people_score_unnamed_replies_and_the_printed_command_reads_them(howsure, table):
    result = howsure(f"{SAMPLE} --reply answer --show question")
    assert result.code == 0, result.err
    sheet = pl.read_csv("sheet.csv")
    assert sheet.columns == ["item", "question", "reply 1", "reply 2", "score 1", "score 2"]
    marks = {f"score {at}": (pl.col(f"reply {at}") == "right").cast(int) for at in (1, 2)}
    sheet.with_columns(**marks).write_csv("sheet.csv")
    command = shlex.join(shlex.split(result.out.splitlines()[-1])[1:])
    result = howsure(f"{command} --model new --score cost_usd:lower -o r.json")
    assert result.code == 0, result.err
    report = hs.load("r.json")
    assert report.estimate("mean").low < 0.75 < report.estimate("mean").high
    assert report.estimate("mean", "old").value == 0
    cost = report.estimate("cost_usd")
    assert (cost.n, cost.value) == (
        200,
        pytest.approx(table.filter(model="new")["cost_usd"].mean()),
    )


@pytest.mark.parametrize(
    ("flags", "words"),
    [("", "--reply"), ("--reply anser", "answer"), ("--reply answer --show cost_usd", "cost_usd")],
)
def test_what_would_give_a_system_away_or_is_lacking_is_refused(refused, table, flags, words):
    assert words in refused(f"{SAMPLE} {flags}")
