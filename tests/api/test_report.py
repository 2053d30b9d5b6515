"""Looking numbers up in a report, saving it, and loading it again."""

import json
import pickle

import polars as pl
import pytest
from samples import DESIGNS, evaluated, numbers, table_of

import howsure as hs


@pytest.fixture(scope="module")
def report():
    return evaluated("binary", slices="site", metrics=["accuracy", "roc_auc"], title="Größe 日本")


@pytest.mark.parametrize(
    "wanted",
    ["site=b", "SITE = B", {"site": "b"}, ("site", "b"), [{"column": "site", "value": "b"}]],
)
def test_every_spelling_of_a_slice_finds_it(report, wanted):
    table, _ = table_of("binary")
    expected = hs.estimate("accuracy", table["y"][1::3], table["old"][1::3])
    assert report.estimate("accuracy", system="old", slice=wanted) == expected


def test_a_report_can_be_sent_to_another_process(report):
    back = pickle.loads(pickle.dumps(report))
    assert back.to_dict() == report.to_dict()
    assert back.estimate("accuracy") == report.estimate("accuracy")


def test_the_first_baseline_is_the_default(report):
    assert report.comparison("roc_auc") == report.comparison("roc_auc", baseline="old")
    over_naive = report.comparison("roc_auc", baseline="naive").difference.value
    assert over_naive == pytest.approx(report.estimate("roc_auc").value - 0.5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"metric": "f1"}, '"accuracy" and "roc_auc"'),
        ({"metric": "accuracy", "system": "odl"}, 'mean "old"'),
        ({"metric": "accuracy", "slice": "site=z"}, '"site=a"'),
        ({"metric": "accuracy", "slice": [1, 2, 3]}, "Give a slice as"),
        ({"metric": "accuracy", "slice": 3}, "Give a slice as"),
    ],
)
def test_a_failed_lookup_says_what_there_is(report, arguments, message):
    with pytest.raises(hs.InputError, match=message):
        report.estimate(**arguments)


def test_a_metric_is_found_by_the_name_that_asked_for_it():
    report = evaluated("multiclass", metrics=["top_k_accuracy", "ROC AUC"])
    assert report.estimate("top_k_accuracy") == report.estimate("top_2_accuracy")
    assert report.estimate("ROC AUC") == report.estimate("roc_auc")


def test_metrics_of_one_name_are_not_mistaken_for_each_other():
    table, _ = table_of("binary")
    clipped = hs.metric("log_loss", clip=0.4)
    functions = [lambda y, p: p.mean(), lambda y, p: p.max()]
    report = evaluated("binary", metrics=["log_loss", clipped, *functions], n_resamples=100)
    for metric in (clipped, *functions):
        expected = hs.estimate(metric, table["y"], table["new"], n_resamples=100)
        assert report.estimate(metric).value == pytest.approx(expected.value)


def test_the_frame_has_a_row_for_each_estimate(report):
    frame = report.to_dataframe()
    assert frame.height == 2 * (3 + 2 * 3) + 3  # The naive baseline is on slices for one metric.
    for row in frame.iter_rows(named=True):
        estimate = report.estimate(row["metric"], row["system"], row["slice"])
        assert (row["value"], row["low"], row["high"], row["n"]) == (*numbers(estimate), estimate.n)


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression", "ratings"])
def test_a_saved_report_comes_back_whole(task, tmp_path):
    before = evaluated(task, DESIGNS[6], n=30, slices="site", title="Größe 日本")
    before.save(tmp_path / "report.json")
    after = hs.load(tmp_path / "report.json")
    primary = before.to_dict()["metrics"][0]["name"]
    assert after.to_dict() == before.to_dict()
    assert after.comparison(primary, slice="site=a") == before.comparison(primary, slice="site=a")
    assert repr(after) == repr(before)
    assert [path.name for path in tmp_path.iterdir()] == ["report.json"]


@pytest.mark.parametrize("name", ["report.txt", "report", "absent/report.json", "folder.json"])
def test_an_unusable_path_is_refused(report, tmp_path, name):
    (tmp_path / "folder.json").mkdir()
    with pytest.raises(hs.InputError, match="Cannot"):
        report.save(tmp_path / name)


def test_saving_never_replaces_an_input(tmp_path):
    table, arguments = table_of("passes")
    path = tmp_path / "rows.json"
    pl.DataFrame(table).write_json(path)
    content = path.read_bytes()
    with pytest.raises(hs.InputError, match="is an input"):
        hs.evaluate(path, **arguments).save(path)
    assert path.read_bytes() == content


def with_first(saved, part, **changes):
    return saved | {part: [saved[part][0] | changes, *saved[part][1:]]}


DAMAGE = {
    "cut short": lambda saved: json.dumps(saved)[:500],
    "empty": lambda _: "",
    "a list": lambda saved: [saved],
    "deeply nested": lambda _: "[" * 100_000,
    "a later format": lambda saved: saved | {"format": 2},
    "an unknown field": lambda saved: saved | {"extra": 1},
    "no systems": lambda saved: saved | {"systems": []},
    "an estimate lost": lambda saved: saved | {"estimates": saved["estimates"][1:]},
    "slices lost": lambda saved: saved | {"slices": []},
    "not a number": lambda saved: with_first(saved, "estimates", value=float("nan")),
    "a word for a number": lambda saved: with_first(saved, "estimates", low="low"),
    "an unknown verdict": lambda saved: with_first(saved, "comparisons", verdict="great"),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_file_is_refused_by_name(report, tmp_path, damage):
    content, path = damage(report.to_dict()), tmp_path / "damaged.json"
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    with pytest.raises(hs.InputError, match=r"damaged\.json"):
        hs.load(path)


def test_a_file_that_is_absent_or_no_text_is_refused(tmp_path):
    (tmp_path / "binary.json").write_bytes(b"\xff\xfe\x00\x80")
    for name in ("absent.json", "binary.json"):
        with pytest.raises(hs.InputError, match=name):
            hs.load(tmp_path / name)
