"""Style control, against a logistic regression on counts that are known."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from cli.conftest import howsure  # noqa: F401
from pytest import approx  # noqa: PT013
from samples import codes
from scipy.special import expit

import howsure as hs
from benchmarks.coverage.human import Stylists, with_texts
from howsure.human import rank
from howsure.human._conversations import turns_in
from howsure.human._reading.style import counts_of


def drawn(seed=0, systems=4, prompts=150, spread=0.1):
    voters = Stylists("", systems, 6, 30, 0, 0, spread=spread)
    return voters.draw(prompts, 6, 30, np.random.default_rng(seed))


def regression(votes, features=4):
    left, right = votes["counts"].swapaxes(0, 1)[:, :, :features]
    sides = np.eye(4)[votes["left"]] - np.eye(4)[votes["right"]]
    terms = np.column_stack([sides[:, :3], (left - right) / (left + right).clip(1)])
    won = (votes["winner"] == "left") + (votes["winner"] == "tie") / 2
    fit = sm.GLM(won, terms, sm.families.Binomial()).fit().params
    return np.append(fit[:3], 0) - fit[:3].sum() / 4, expit(fit[3:] / 3)


def test_strengths_and_effects_are_those_of_a_logistic_regression():
    votes = drawn()
    found = rank(with_texts(votes), style_control=True)
    strengths, effects = regression(votes)
    assert [found.style.strengths[name].value for name in "0123"] == approx(strengths)
    assert [each.value for each in found.style.effects.values()] == approx(effects)
    assert found.strengths == rank(with_texts(votes)).strengths
    assert (next(iter(found.strengths)), list(found.style.strengths)[-1]) == ("3", "3")


def test_with_only_lengths_only_length_is_held_equal():
    votes = drawn()
    table = {name: each for name, each in votes.items() if name != "counts"}
    table["left_length"], table["right_length"] = votes["counts"][:, :, 0].T
    style = rank(table, style_control=True).style
    assert [style.strengths[name].value for name in "0123"] == approx(regression(votes, 1)[0])
    assert list(style.effects) == ["length"]


@pytest.mark.parametrize("seed", range(3))
def test_neither_the_sides_nor_the_order_of_rows_matter(seed):
    table = pl.DataFrame(with_texts(drawn(seed, prompts=40)))
    other = {"left": "right", "right": "left"}
    mirrored = table.rename(other | {f"{a}_text": f"{b}_text" for a, b in other.items()})
    mirrored = mirrored.with_columns(pl.col("winner").replace(other)).reverse()
    first, second = (rank(each, style_control=True).style.strengths for each in (table, mirrored))
    assert [e.low for e in first.values()] == approx([e.low for e in second.values()])


def test_a_lead_that_is_only_style_goes_away():
    found = [rank(with_texts(drawn(seed, 2, 30)), style_control=True) for seed in range(40)]
    assert sum(each.strengths["1"].low > 0 for each in found) >= 30
    adjusted = [each.style.strengths["1"] for each in found]
    assert sum(each.low <= 0 <= each.high for each in adjusted) >= 37


def test_markup_is_counted_outside_code_and_in_the_models_own_turns():
    text = "# A\n## B\n1. **c** and **d**\n  - e\n```python\n# no\n- 2 **x**\n```\n`__init__` #1"
    chat = [{"role": "user", "content": "# Hi"}, {"role": "assistant", "content": text}]
    assert counts_of([text, json.dumps(chat), str(chat)]).tolist() == [[len(text), 2, 2, 2]] * 3


@pytest.mark.parametrize(
    ("cell", "turns"),
    [
        ('[{"from": "human", "value": "a"}, {"from": "gpt", "value": "b"}]', "user a assistant b"),
        ("[{'role': 'user', 'content': 'a'}\n {'role': 'tool', 'content': 'b'}]", "user a tool b"),
        ('[{"role": "user", "content": [{"text": "a"}, {"type": "image"}]}]', "user a (image)"),
        ('[{"role": "user"}]', ""),
        ('[{"role": "user", "content": 3}]', ""),
        ('[{"name": "a"}, 1]', ""),
        ("[{" * 5000, ""),
    ],
)
def test_a_conversation_is_read_as_people_save_it(cell, turns):
    assert " ".join(" ".join(each) for each in turns_in(cell) or ()).split() == turns.split()


def test_style_that_cannot_be_told_from_the_system_gives_no_number(howsure):  # noqa: F811
    table = pl.DataFrame(with_texts(drawn(systems=2, prompts=20)))
    fixed = {f"{s}_text": pl.col(s).replace_strict({0: "a", 1: "bb"}) for s in ("left", "right")}
    style = rank(table.with_columns(**fixed), style_control=True).style
    assert {(each.value, style.ranks[n]) for n, each in style.strengths.items()} == {(None, (1, 2))}
    table.with_columns(**fixed).write_csv("votes.csv")
    assert "cannot be told apart" in " ".join(
        howsure("study report votes.csv --style-control").out.split()
    )
    alike = rank(
        table.with_columns(left_text=pl.lit("a"), right_text=pl.lit("b")), style_control=True
    )
    assert (alike.style, "same_style" in codes(alike)) == (None, True)
    with pytest.raises(hs.InputError, match="needs both texts"):
        rank(table.drop("left_text", "right_text"), style_control=True)


def test_the_command_shows_both_orders_of_votes_on_conversations(howsure):  # noqa: F811
    table = pl.DataFrame(with_texts(drawn()))
    chats = {
        name: pl.concat_list(pl.struct(role=pl.lit("assistant"), content=f"{side}_text"))
        for name, side in (("a", "left"), ("b", "right"))
    }
    table.with_columns(**chats).drop("left_text", "right_text").write_parquet("votes.parquet")
    out = howsure(
        "study report votes.parquet --left-text a --right-text b --style-control -o r.json"
    ).out
    assert "Strength as voted" in out
    assert "With style held equal" in out
    saved = json.loads(Path("r.json").read_text("utf-8"))["result"]["ranking"]["style"]["strengths"]
    assert saved["0"]["value"] == approx(regression(drawn())[0][0])
