"""From a pool to a sheet, and from the filled sheet or a judge to a report."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013
from samples import limits

import howsure as hs

RNG = np.random.default_rng(0)
CHANCES = RNG.beta(0.4, 0.4, 3000)
TRUTH = RNG.random(3000) < CHANCES
POOL = pl.DataFrame(
    {
        "id": [f"{at:04}" for at in range(3000)],
        "site": RNG.choice(["north", "south", "east"], 3000, p=[0.6, 0.38, 0.02]),
        "ward": np.arange(3000) // 10,
        "age": RNG.integers(20, 90, 3000),
        "new": CHANCES,
        "old": np.clip(CHANCES + RNG.normal(size=3000) / 4, 0.01, 0.99),
        # It errs on a tenth of the rows, and then sides with the new model.
        "judge": np.where(RNG.random(3000) < 0.1, CHANCES >= 0.5, TRUTH).astype(int),
    }
)
KNOWN = pl.DataFrame({"id": POOL["id"], "label": np.where(TRUTH, "yes", "no")})
JUDGED = "report pool.csv --id id --human sheet-1.xlsx"
ASKED = "--label label --model new --baseline old --metric accuracy --metric roc_auc"


def fill(name, blanks=0):
    read = pl.read_csv if name.endswith(".csv") else pl.read_excel
    sheet = read(name, infer_schema_length=0).drop("label").join(KNOWN, on="id")
    sheet = sheet.with_columns(label=pl.when(pl.int_range(pl.len()) >= blanks).then("label"))
    (sheet.write_csv if name.endswith(".csv") else sheet.write_excel)(name)


@pytest.fixture
def drawn(howsure):
    POOL.write_csv("pool.csv")
    result = howsure(
        "sample pool.csv --id id --budget 300 --model new --by uncertainty --show site"
    )
    assert (result.code, result.err) == (0, "")
    fill("sheet-1.xlsx")
    return hs.labels.sample("pool.csv", 300, id="id", model="new", by="uncertainty")


def figures(saved, system="new", **keys):
    keys = {"system": system, "metric": "accuracy", "slice": []} | keys
    (found,) = (each for each in saved["estimates"] if keys.items() <= each.items())
    return found["value"], found["low"], found["high"]


def test_the_report_is_that_of_the_weighted_rows(drawn, saved):
    found = saved(f"pool.csv sheet-1.xlsx --sample sample-1.json {ASKED} --slice site")
    drawn.rows.with_columns(label=KNOWN["label"][drawn.positions]).write_csv("rows.csv")
    expected = saved(f"rows.csv --id id --weight weight --stratum stratum {ASKED} --slice site")
    for part in ("estimates", "comparisons", "slice_tests", "calibration"):
        assert found[part] == expected[part]
    assert found["rows"]["left_out"] == [
        {"rows": 2700, "reason": "they were not drawn for labelling"}
    ]
    assert not found["warnings"]


def test_a_second_round_joins_the_first(drawn, howsure, saved):
    assert (
        "This round adds 100"
        in howsure("sample pool.csv --extend sample-1.json --budget 100 --sheet more.csv").out
    )
    fill("more.csv")
    found = saved(f"pool.csv sheet-1.xlsx more.csv --sample sample-2.json {ASKED}")
    assert (found["rows"]["used"], found["sample"]["rounds"]) == (400, 2)
    stale = saved(f"pool.csv sheet-1.xlsx more.csv --sample sample-1.json {ASKED}")
    assert [each["code"] for each in stale["warnings"]] == ["labels_not_drawn"]


def test_unlabelled_rows_are_counted_by_stratum_and_stood_in_for(drawn, refused, saved):
    fill("sheet-1.xlsx", blanks=45)
    line = f"pool.csv sheet-1.xlsx --sample sample-1.json {ASKED}"
    assert "45 of the 300 drawn rows have no label (" in refused(f"report {line}")
    strata = saved(f"{line} --missing drop")["sample"]["strata"]
    assert sum(each["drawn"] - each["labelled"] for each in strata) == 45
    assert [each["labelled"] * each["weight"] for each in strata] == approx(
        [e["pool"] for e in strata]
    )
    fill("sheet-1.xlsx", blanks=297)
    assert "No row is labelled in" in refused(f"report {line} --missing drop")


def test_rows_that_need_no_label_keep_their_own_weight():
    pool = POOL.with_columns(odd=pl.col("age") < 30, label=TRUTH)
    drawn = hs.labels.sample(pool, 1000, id="id", oversample="odd", stratify="site")
    is_filled = pl.Series(np.isin(np.arange(3000), drawn.positions[:400]))
    partly = pool.with_columns(label=pl.when(is_filled & ~pool["odd"]).then("label"))
    asked = {"label": "label", "model": "new", "sample": drawn, "missing": "drop"}
    found = hs.evaluate(partly, out_of_scope="odd", **asked).to_dict()
    everything = found["abstention"]["points"][-1]["accuracy"]
    assert everything == approx(
        (~pool["odd"].to_numpy() & ((CHANCES >= 0.5) == TRUTH)).mean(), abs=0.04
    )
    assert [each["code"] for each in found["warnings"]] == ["unlabelled_rows"]
    whole = hs.evaluate(pool, edge_cases="odd", **asked | {"missing": "refuse"}).to_dict()
    assert all(each["labelled"] == each["drawn"] for each in whole["sample"]["strata"])


def test_withheld_content_stays_out_of_the_strata(howsure, saved):
    POOL.join(KNOWN, on="id").write_csv("pool.csv")
    howsure("sample pool.csv --id id --budget 300 --oversample site=east")
    assert "east" not in str(saved(f"pool.csv --sample sample-1.json {ASKED} --redact")["sample"])


def test_a_sheets_columns_carry_over_and_its_copies_give_way_to_the_pool(howsure, saved):
    POOL.with_columns(text="- " + pl.col("site")).write_csv("pool.csv")
    howsure("sample pool.csv --id id --budget 50 --show text --ask verdict --sheet a.csv")
    howsure("sample pool.csv --extend sample-1.json --budget 50 --sheet b.csv")
    for name in ("a.csv", "b.csv"):
        sheet = pl.read_csv(name, infer_schema_length=0)
        assert sheet.columns == ["id", "text", "verdict"]
        sheet.with_columns(verdict=pl.int_range(50) % 2).write_csv(name)
    found = saved(
        "pool.csv a.csv b.csv --sample sample-2.json --label verdict --model new --slice text"
    )
    assert {each["slice"][0]["value"][0] for each in found["slices"]} == {"-"}


def test_the_finite_population_correction_is_the_textbooks():
    pool = POOL.head(500).with_columns(label=TRUTH[:500])
    drawn, asked = (
        hs.labels.sample(pool, 400, id="id"),
        {"label": "label", "model": "new", "metrics": "accuracy"},
    )
    plain, finite = (
        hs.evaluate(pool, sample=drawn, finite_population=f, **asked).estimate("accuracy")
        for f in (False, True)
    )
    assert np.ptp(limits(finite)) == approx(np.ptp(limits(plain)) * np.sqrt(1 - 400 / 500))


def test_whole_groups_reach_the_report(howsure, saved):
    POOL.join(KNOWN, on="id").write_csv("pool.csv")
    assert "30 whole groups" in howsure("sample pool.csv --id id --budget 300 --group ward").out
    assert saved(f"pool.csv --sample sample-1.json {ASKED}")["design"]["groups"] == 30


def test_a_judge_narrows_the_intervals(drawn, saved):
    line = "pool.csv --sample sample-1.json --slice site --slice age " + ASKED.replace(
        "--label label", ""
    )
    alone, found = (
        saved(f"{line} sheet-1.xlsx --label label"),
        saved(f"{line} --label judge --human sheet-1.xlsx"),
    )
    (_, low, high), (_, least, most) = (figures(e, metric="roc_auc") for e in (found, alone))
    assert high - low < most - least
    is_drawn = np.isin(np.arange(3000), drawn.positions)
    design = {name: np.zeros(3000, object) for name in ("weight", "stratum")}
    for name, values in design.items():
        values[drawn.positions] = drawn.rows[name].to_list()
    right, said = (
        (truth == (CHANCES >= 0.5)).astype(float) for truth in (TRUTH, POOL["judge"].to_numpy())
    )
    for rows, conditions in (
        (slice(None), []),
        (POOL["site"].to_numpy() == "north", [{"column": "site", "value": "north"}]),
    ):
        options = {
            "sample_weight": design["weight"][rows].astype(float),
            "strata": design["stratum"][rows].astype(str),
        }
        mean = hs.labels.assisted_mean(
            np.where(is_drawn, right, np.nan)[rows], said[rows], **options
        )
        truth, judge = np.where(is_drawn, TRUTH, np.nan)[rows], POOL["judge"].to_numpy()[rows]
        expected = hs.estimate("accuracy", truth, CHANCES[rows], judge=judge, **options)
        assert expected.value == approx(mean.value)
        assert figures(found, slice=conditions) == approx(
            (expected.value, *limits(expected)), abs=0.003 * len(conditions) + 1e-12
        )
    assert np.ptp(figures(found)) < 0.7 * np.ptp(figures(alone))
    assert found["comparisons"][0]["difference"]["method"] == "prediction-powered"
    check = found["judge"]["checks"][0]
    assert check["judge_alone"]["value"] == approx(said.mean())
    weights = drawn.rows["weight"].to_numpy()
    assert check["bias"]["value"] == approx(
        np.average((said - right)[drawn.positions], weights=weights)
    )
    assert check["agreement"]["value"] == approx(
        np.average((said == right)[drawn.positions], weights=weights)
    )
    spread = np.cov(said[drawn.positions], right[drawn.positions], aweights=weights)
    assert check["correlation"]["value"] == approx(
        spread[0, 1] / np.sqrt(spread[0, 0] * spread[1, 1])
    )


def test_a_judge_of_two_systems_scores(howsure, saved, refused):
    people = {"a": CHANCES * 4 + 1, "b": POOL["old"] * 4 + 1}
    POOL.select("id", "ward", a=pl.col("new").round(1) + 0.2, b=pl.col("old").round(1)).write_csv(
        "judged.csv"
    )
    human = pl.DataFrame({"ID": POOL["id"], **people}).gather_every(20)
    human.reverse().write_csv("human.csv", separator=";")
    line = "judged.csv --id id --metric mean --model a --baseline b --group ward --human human.csv"
    found, means = saved(line), [np.mean(np.asarray(each)) for each in people.values()]
    gap = found["comparisons"][0]["difference"]
    assert gap["low"] < means[0] - means[1] < gap["high"] < gap["low"] + 0.12
    assert [each["code"] for each in found["warnings"]] == ["labels_taken_as_random"]
    human.rename({"a": "x", "b": "y"}).write_csv("human.csv")
    assert "a column for each of the judge's" in refused(f"report {line}")
    assert saved(f"{line} --human-column x --human-column y")["comparisons"] == found["comparisons"]
    human.with_columns(pl.col("ID").cast(int)).write_csv("human.csv")
    assert "Ids are compared as text" in refused(f"report {line}")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sample pool.csv --budget 9 --record r.json --sheet s.csv", "--id"),
        (
            f"{JUDGED} --label judge --model new --out-of-scope site=east",
            "does not go with",
        ),
        (
            f"{JUDGED} --metric mean --model judge --missing wrong",
            "cannot count against",
        ),
        ("sample pool.csv --budget 9 --id id", "sample-1.json exists"),
        ("sample pool.csv --budget 9 --id id --record r.json --sheet s.pdf", ".csv or .xlsx"),
        ("sample pool.csv --budget 9 --id id --record no/r.json --sheet s.csv", "folder"),
        (
            f"report pool.csv sheet-1.xlsx --sample sample-1.json --weight age {ASKED}",
            "already says how the rows were drawn",
        ),
        (f"report pool.csv sheet-1.xlsx --id id --finite-population {ASKED}", "needs --sample"),
        (
            f"report pool.csv sheet-1.xlsx --sample sample-1.json {ASKED} -o sample-1.json",
            "holds a sample",
        ),
        (f"report pool.csv sheet-1.xlsx --sample pool.csv {ASKED}", "not JSON"),
        ("report pool.csv --label judge --model new --human sheet-1.xlsx", "--id"),
        (
            "report pool.csv --id id --label judge --model new --human sheet-1.xlsx --current old",
            "does not go with",
        ),
    ],
)
def test_bad_input_names_its_cause(drawn, refused, line, message):
    assert message in refused(line)


def test_a_dry_run_writes_nothing(howsure):
    POOL.write_csv("pool.csv")
    assert (
        "against"
        in howsure("sample pool.csv --budget 200 --stratify site --minimum 30 --dry-run").out
    )
    assert [each.name for each in Path().iterdir()] == ["pool.csv"]


@pytest.mark.parametrize("count", [600, 5000])
def test_as_many_strata_as_the_limit_allows_are_drawn_and_reported(howsure, saved, count):
    shops = np.repeat(np.arange(count), 6)
    pool = {"id": np.arange(len(shops)), "shop": [f"s{each}" for each in shops]}
    pl.DataFrame(pool | {"y": shops % 2, "p": (shops % 2) ^ (shops % 5 == 0)}).write_csv("all.csv")
    drawn = howsure(f"sample all.csv --id id --stratify shop --budget {2 * count} --sheet s.csv")
    assert drawn.code == 0, drawn.err
    found = saved("all.csv --sample sample-1.json --label y --model p --metric accuracy -o r.html")
    assert len(found["sample"]["strata"]) == count
    assert (found["estimates"][0]["n"], found["estimates"][0]["value"]) == (2 * count, 0.8)
    assert Path("r.html").stat().st_size < 2**20
