"""Which system is the model, which rows are repeats, and which reply a label is of."""

import shutil

import numpy as np
import polars as pl
import pytest
from logs.test_logs import WRITTEN, headline, inspect_log, saved
from pytest import approx  # noqa: PT013

import howsure as hs
from howsure._plans.running import run_plan

LONG = {"id": "id", "system": "system", "score": "score", "better": "higher"}
SCORES = 'predictions = "scores.csv"\nid = "id"\nsystem = "system"\nscore = "score"'


def gate(folder, data, systems="", target='metric = "mean"\nat_least = 3.2'):
    noise = np.tile([-0.5, 0.5], 100)
    wide = pl.DataFrame({"id": range(200), "baseline": 3.4 + noise, "candidate": 2.8 + noise})
    long = wide.unpivot(index="id", variable_name="system", value_name="score")
    long.write_csv(folder / "scores.csv")
    (plan := folder / "plan.toml").write_text(
        f"format = 1\n[data]\n{data}\n[systems]\n{systems}\n[[targets]]\n{target}\n"
    )
    return run_plan(str(plan), [], exploratory=True, command="")[1]


def test_a_gate_asks_which_system_is_the_model(tmp_path):
    with pytest.raises(hs.InputError, match='model = "baseline" or model = "candidate"'):
        gate(tmp_path, SCORES)
    assert gate(tmp_path, SCORES, 'model = "candidate"') == 3
    assert gate(tmp_path, SCORES, 'baselines = ["baseline"]') == 3


def test_it_asks_of_one_log_or_folder_with_several_systems_too(tmp_path):
    shutil.copy(WRITTEN / "promptfoo.json", tmp_path)
    with pytest.raises(hs.InputError, match="holds 2 systems"):
        gate(tmp_path, 'predictions = "promptfoo.json"', target='metric = "pass"\nat_least = 0.1')
    (runs := tmp_path / "runs").mkdir()
    inspect_log(runs, "a", "C" * 50), inspect_log(runs, "b", "I" * 50)
    target = 'metric = "match"\nat_least = 0.5'
    with pytest.raises(hs.InputError, match="holds 2 systems"):
        gate(tmp_path, 'predictions = "runs"', target=target)
    assert gate(tmp_path, 'predictions = ["runs/b.json", "runs/a.json"]', target=target) == 3


def test_a_report_says_which_system_it_took_and_never_takes_a_baseline():
    found = saved(WRITTEN / "promptfoo.json")
    assert 'Took "echo prompt 1", the first of 2' in str(found["notes"] + found["warnings"])
    found = saved(WRITTEN / "promptfoo.json", baselines="echo prompt 1")
    assert [each["name"] for each in found["systems"]] == ["echo prompt 2", "echo prompt 1"]
    assert "Took" not in str(found)


def datasets(column, sizes=(40, 10, 20, 30), systems="ab", repeats=1):
    rng = np.random.default_rng(0)
    return pl.DataFrame(
        {"id": item, column: f"d{at}", "system": system, "score": rng.random() + at}
        | ({"seed": seed} if repeats > 1 else {})
        for at, size in enumerate(sizes)
        for item in range(size)
        for system in systems
        for seed in range(repeats)
    )


@pytest.mark.parametrize("column", ["dataset", "source file"])
@pytest.mark.parametrize(
    "shape", [{}, {"sizes": [25] * 4}, {"systems": "a"}, {"repeats": 3}], ids=str
)
def test_ids_that_start_again_are_no_repeats(column, shape):
    table = datasets(column, **shape)
    with pytest.raises(hs.InputError, match=f'differ in "{column}".*id="{column},id"'):
        saved(table, **LONG)
    found = saved(table, **LONG | {"id": f"{column},id"}, slices=column)
    assert headline(found) == (approx(table.filter(system="a")["score"].mean()), 100)


@pytest.mark.parametrize(("column", "systems"), [("body", "ab"), ("prompt", "a")])
def test_a_text_that_describes_the_item_tells_them_apart_too(column, systems):
    table = datasets("d", systems=systems)
    with pytest.raises(hs.InputError, match=f'differ in "{column}"'):
        saved(table.with_columns(pl.format("{} of {}", "id", "d").alias(column)).drop("d"), **LONG)
    assert headline(saved(table.drop("d"), **LONG))[1] == 40


def replies(items=300):
    """Three of each item and system. The judge is right about half of the time."""
    rng, rows = np.random.default_rng(0), items * 6
    truth = rng.integers(1, 6, rows)
    return pl.DataFrame(
        {
            "id": np.arange(rows) // 6,
            "system": np.tile([*"aaabbb"], items),
            "repeat": np.arange(rows) % 3,
            "score": np.where(rng.random(rows) < 0.35, truth, rng.integers(1, 6, rows)),
            "label": truth,
        }
    )


@pytest.mark.parametrize("name", ["repeat", "run_id", "Seed", None])
@pytest.mark.parametrize("systems", ["a", "ab"])
def test_true_repeats_may_differ_in_what_came_of_them(name, systems):
    table, rng = replies().filter(pl.col("system").is_in([*systems])), np.random.default_rng(1)
    table = table.with_columns(
        seconds=rng.random(len(table)), said=rng.choice(["yes", "no"], len(table)), topic="id"
    )
    table = table.rename({"repeat": name}) if name else table.drop("repeat")
    assert headline(saved(table, **LONG)) == (approx(table.filter(system="a")["score"].mean()), 300)


@pytest.mark.parametrize("shape", ["long", "wide", "in the same file"])
def test_a_label_is_held_against_the_score_of_its_own_reply(shape, tmp_path):
    table, is_seen = replies(), (pl.col("id") < 100) & (pl.col("repeat") == pl.col("id") % 3)
    seen = table.filter(is_seen)
    human = {
        "long": seen.drop("score"),
        "wide": seen.pivot("system", index=["id", "repeat"], values="label"),
        "in the same file": table.with_columns(label=pl.when(is_seen).then("label")),
    }[shape]
    human.write_csv(path := tmp_path / "human.csv")
    columns = ["label"] * (shape == "in the same file")
    found = saved(table.drop("label"), **LONG, human=path, human_columns=columns)
    for check in found["judge"]["checks"]:
        said, label = seen.filter(system=check["system"]).select("score", "label")
        assert check["agreement"]["value"] == approx((said == label).mean())
        assert check["bias"]["value"] == approx((said - label).mean())
        assert check["correlation"]["value"] == approx(np.corrcoef(said, label)[0, 1])
    assert (found["judge"]["labelled"], len(found["judge"]["checks"])) == (100, 2)
    assert "human.csv" in str(found["provenance"])


def test_several_labelled_replies_of_an_item_are_one_piece_of_evidence():
    table = replies().filter(system="a")
    seen = table.filter(pl.col("id") < 50)
    (check,) = saved(table.drop("label"), **LONG, human=seen.drop("score"))["judge"]["checks"]
    agreement = (seen["score"] == seen["label"]).mean()
    assert (check["agreement"]["value"], check["agreement"]["n"]) == (approx(agreement), 50)


def test_without_the_repeat_no_agreement_is_claimed(tmp_path):
    table = replies().filter(system="a")
    human = table.filter(pl.col("id") < 100, repeat=0).select("id", "label")
    log = inspect_log(tmp_path, "m", table["score"].to_numpy().reshape(-1, 3).tolist())
    by_log = {"human": human, "human_columns": "label"}
    for found, column in (
        (saved(table.drop("label"), **LONG, human=human), "repeat"),
        (saved(log, **by_log), "epoch"),
    ):
        agreement = found["judge"]["checks"][0]["agreement"]
        assert (agreement["value"], f'"{column}"' in agreement["reason"]) == (None, True)
    (check,) = saved(log, human=human.with_columns(epoch=1))["judge"]["checks"]
    first = table.filter(pl.col("id") < 100, repeat=0)
    assert check["agreement"]["value"] == approx((first["score"] == first["label"]).mean())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.with_columns(repeat=7), "a label for no reply"),
        (lambda t: pl.concat([t, t]), "several labels"),
        (lambda t: t.filter(system="a"), 'no label for "b"'),
        (lambda t: t.rename({"label": "mine"}), "human_columns"),
    ],
)
def test_labels_that_fit_no_single_reply_are_refused(change, message):
    table = replies(30)
    with pytest.raises(hs.InputError, match=message):
        saved(table.drop("label"), **LONG, human=change(table.drop("score")))


@pytest.mark.parametrize("is_fair", [True, False])
def test_a_verdict_that_the_people_overturn_is_pointed_out(is_fair):
    ids = np.arange(600)
    truth = pl.DataFrame({"id": ids, "new": 1 * (ids % 2 == 0), "old": 1 * (ids % 10 < 8)})
    judged = truth if is_fair else truth.with_columns(new=1)
    options = {"id": "id", "model": "new", "baselines": "old", "metrics": "mean"}
    report = hs.evaluate(judged, **options, better="higher", human=truth[:200])
    assert report.to_dict()["comparisons"][0]["verdict"] == "worse"
    said = " ".join(str(report).split())
    assert ("changed the verdict" in said) != is_fair
    assert ("by the judge alone, it is better than old." in said) != is_fair
