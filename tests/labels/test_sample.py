"""Drawing the rows to label: known chances, budgets, sheets and further rounds."""

import json
import zipfile

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from samples import codes, limits

import howsure as hs
from howsure.labels import sample
from howsure.labels._sampling.strata import allocated

RNG = np.random.default_rng(0)
CHANCES = RNG.beta(0.3, 0.3, 600)
POOL = pl.DataFrame(
    {
        "id": [f"r{at:03}" for at in range(600)],
        "site": ["north"] * 420 + ["south"] * 150 + ["east"] * 30,
        "ward": np.arange(600) // 6,
        "rare": np.arange(600) % 20 == 0,
        "p": CHANCES,
        "q": np.clip(CHANCES + RNG.normal(size=600) / 5, 0, 1),
        "doubt": -abs(CHANCES - 0.5),
        "y": RNG.random(600) < CHANCES,
    }
)
DESIGNS = {
    "random": {},
    "minimum": {"stratify": "site", "minimum": 20},
    "optimal": {"stratify": "site", "allocation": "optimal", "model": "p"},
    "oversampled": {"oversample": "rare", "share": 0.2},
    "uncertainty": {"uncertainty": "doubt", "stratify": "site"},
    "disagreement": {"model": ["p", "q"], "by": "disagreement"},
    "groups": {"group": "ward", "stratify": "site", "model": "p", "by": "uncertainty"},
}


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
def test_every_row_is_drawn_as_often_as_its_weight_says(design):
    totals = np.zeros(600)
    for seed in range(150):
        first = sample(POOL, 100, id="id", seed=seed, **design)
        drawn = sample(POOL, 50, seed=seed, extend=first) if seed % 3 == 0 else first
        assert (
            len(set(drawn.positions))
            == len(drawn.rows)
            == approx(100 + 50 * (seed % 3 == 0), abs=3 * ("group" in design))
        )
        assert drawn.rows["weight"].sum() == approx(600)
        totals[drawn.positions] += drawn.rows["weight"].to_numpy() / 150
    assert totals.min() > 0.2
    assert np.sqrt(np.mean((totals - 1) ** 2)) < 1.3 * np.sqrt(
        np.mean(first.rows["weight"].to_numpy() ** 2) / 6 / 150
    )


def test_the_counts_of_each_design():
    def drawn(**design):
        return sample(POOL, 100, **design).strata["drawn"].to_list()

    assert drawn(stratify="site") == [5, 70, 25]
    assert drawn(stratify="site", minimum=28) == [28, 44, 28]
    assert drawn(oversample="rare", share=0.2) == [80, 20]
    assert drawn(oversample="site=east") == [70, 30]
    rates = sample(POOL, 100, uncertainty="doubt").strata["weight"]
    assert rates.is_sorted(descending=True)
    assert rates[0] > 1.5 * rates[-1]
    assert codes(sample(POOL, 100, oversample="site=north")) == {"not_oversampled"}


def test_a_minimum_holds_for_the_slices_of_every_column():
    rows = sample(POOL, 100, stratify=["site", "rare"], minimum=25, uncertainty="doubt").rows
    assert min(rows[name].value_counts()["count"].min() for name in ("site", "rare")) >= 25


@given(
    st.lists(st.tuples(st.integers(1, 50), st.floats(0.01, 100)), min_size=1, max_size=8),
    st.floats(0, 1),
)
def test_an_allocation_spends_the_budget_within_its_limits(strata, fill):
    units, leans = map(np.array, zip(*strata, strict=True))
    least = np.minimum(units, 2)
    budget = least.sum() + round(fill * (units - least).sum())
    counts = allocated(budget, units, np.ones(len(units)), leans, least)
    assert counts.sum() == budget
    assert ((least <= counts) & (counts <= units)).all()


def test_the_draw_depends_on_the_ids_and_the_seed_alone():
    def ids(table, seed=0):
        return sample(table, 60, id="id", uncertainty="doubt", seed=seed).rows["id"].to_list()

    assert ids(POOL) == ids(POOL.reverse()) == ids(POOL.with_columns(pl.col("doubt").exp() * 9))
    assert ids(POOL) != ids(POOL, 1)


def test_groups_are_drawn_whole():
    assert set(sample(POOL, 90, group="ward").rows["ward"].value_counts()["count"]) == {6}


def test_the_expected_width_is_that_of_the_intervals_if_the_model_is_right():
    design, widths = {"model": "p", "by": "uncertainty"}, []
    for seed in range(60):
        rows = sample(POOL, 200, seed=seed, **design).rows
        y = np.random.default_rng(seed).random(200) < rows["p"].to_numpy()
        found = hs.estimate(
            "accuracy", y, rows["p"], sample_weight=rows["weight"], strata=rows["stratum"]
        )
        widths.append(np.ptp(limits(found)))
    expected = sample(POOL, 200, **design).expected["accuracy"]
    assert expected.design == approx(np.mean(widths), rel=0.04)
    assert expected.design < expected.random


def test_disagreement_narrows_the_printed_difference():
    drawn = sample(POOL, 120, **DESIGNS["disagreement"])
    gap = drawn.expected["difference in accuracy"]
    assert gap.design < gap.random


@pytest.mark.parametrize("ending", [".csv", ".xlsx"])
def test_the_sheet_is_shuffled_blind_and_free_of_formulas(ending, tmp_path):
    pool = POOL.with_columns(text=pl.lit('=HYPERLINK("x")'))
    drawn, path = sample(pool, 100, id="id", uncertainty="doubt"), tmp_path / f"sheet{ending}"
    drawn.write_sheet(path, show="text", ask=["verdict", "remark"])
    sheet = pl.read_csv(path) if ending == ".csv" else pl.read_excel(path)
    assert sheet.columns == ["id", "text", "verdict", "remark"]
    assert set(sheet["text"]) == {"'" * (ending == ".csv") + '=HYPERLINK("x")'}
    assert set(sheet["id"]) == set(drawn.rows["id"])
    doubts = sheet.join(pool, on="id", maintain_order="left")["doubt"]
    assert abs(np.corrcoef(doubts, range(100))[0, 1]) < 0.3
    assert not sheet["id"].is_sorted()
    if ending == ".xlsx":
        assert b"<f>" not in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")
    with pytest.raises(hs.InputError, match="exists"):
        drawn.write_sheet(path)


def test_what_a_sheet_refuses(tmp_path):
    drawn = sample(
        POOL.with_columns(id="=" + pl.col("id")), 20, id="id", model="p", by="uncertainty"
    )
    for options, message in (
        ({"show": "p"}, "bias the labeller"),
        ({"ask": "ID"}, "name of its own"),
        ({}, r"as \.xlsx"),
    ):
        with pytest.raises(hs.InputError, match=message):
            drawn.write_sheet(tmp_path / "sheet.csv", **options)
    with pytest.raises(hs.InputError, match="by id"):
        sample(POOL, 20).save(tmp_path / "sample.json")


def test_a_further_round_needs_only_the_record_and_the_same_ids(tmp_path):
    first = sample(POOL, 100, id="id", uncertainty="doubt")
    first.save(path := tmp_path / "sample.json")
    second = sample(POOL.select("id").reverse(), 80, extend=path)
    second.write_sheet(tmp_path / "sheet.csv")
    fresh = set(pl.read_csv(tmp_path / "sheet.csv")["id"])
    assert (len(fresh), fresh & set(first.rows["id"]), len(second.rows)) == (80, set(), 180)
    for table, options, message in (
        (POOL.head(599), {}, "not the one"),
        (POOL, {"stratify": "site"}, "takes no stratify"),
    ):
        with pytest.raises(hs.InputError, match=message):
            sample(table, 10, extend=path, **options)
    for damage in ({"members": "AAAA"}, {"rounds": [{"seed": 0, "ids": [["r1"]], "units": [1]}]}):
        (broken := tmp_path / "broken.json").write_text(
            json.dumps(json.loads(path.read_text()) | damage)
        )
        with pytest.raises(hs.InputError, match="damaged"):
            sample(POOL, 10, extend=broken)


@pytest.mark.parametrize(
    ("budget", "options", "message"),
    [
        (601, {}, "only 600 rows"),
        (0, {}, "whole number"),
        (50, {"stratify": "site", "minimum": 30}, "about 90 labels"),
        (50, {"minimum": 3}, "needs stratify"),
        (50, {"stratify": "site", "allocation": "optimal"}, "where labels count"),
        (50, {"model": "y", "by": "uncertainty"}, "where labels count"),
        (50, {"model": "doubt", "by": "uncertainty"}, "not probabilities"),
        (50, {"model": "p", "by": "disagreement"}, "two or more models"),
        (50, {"model": ["p", "same=p"], "by": "disagreement"}, "on no row"),
        (50, {"group": "ward", "stratify": "rare"}, "drawn whole"),
        (50, {"uncertainty": "site"}, "number"),
        (50, {"oversample": "site=west"}, "marks no row"),
    ],
)
def test_bad_input_names_its_cause(budget, options, message):
    with pytest.raises(hs.InputError, match=message):
        sample(POOL, budget, **options)


def test_a_list_of_records_is_one_pool():
    drawn = sample(POOL.to_dicts(), 50, id="id", stratify="site")
    assert drawn.rows["id"].equals(sample(POOL, 50, id="id", stratify="site").rows["id"])


def test_an_empty_set_of_labels_counts_as_labelled():
    pool = {"id": list(range(200)), "said": [["a", "b"], []] * 100}
    drawn = hs.labels.sample({"id": pool["id"]}, 60, id="id")
    ids = [int(each) for each in drawn.rows["id"]]
    sheet = {"id": ids, "tags": [["a", "b"] if each % 4 == 0 else [] for each in ids]}
    report = hs.evaluate(
        [pool, sheet], id="id", label="tags", model="said", task="multilabel", sample=drawn
    )
    found = report.estimate("subset_accuracy")
    assert (found.n, found.value) == (60, pytest.approx(np.mean([each % 4 != 2 for each in ids])))
