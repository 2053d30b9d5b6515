"""Parts that would each read otherwise on their own, and the checks of a local run."""

import numpy as np
import polars as pl
import pytest
from on_cluster import in_parts, made_up

import howsure as hs
from howsure._cluster import limits
from howsure._core.tables import chunks, representatives

FEW = {"metrics": ["accuracy"], "n_resamples": 100}


def written(folder, *texts):
    for at, text in enumerate(texts):
        (folder / f"part-{at}.csv").write_text(text.replace(" ", "\n") + "\n")
    return str(folder)


def test_labels_groups_and_ids_stay_text(agreed, tmp_path):
    table = written(
        tmp_path,
        "id,y,guess,g 7,NA,NA,7 8,NA,None,7 9,NA,NA,8",
        "id,y,guess,g 007,None,None,007 08,mild,Mild,007 09,None,what,7.0",
    )
    report = agreed(table, label="y", model="guess", group="g", id="id").to_dict()
    assert [each["name"] for each in report["classes"]] == ["mild", "NA", "None"]
    assert report["design"]["groups"] == 4
    assert "for 1 of 3 rows (line 4)" in report["warnings"][-1]["message"]
    assert "part-1.csv" in report["warnings"][-1]["message"]


@pytest.mark.parametrize(
    ("second", "read_as"),
    [
        ("1,0.3 0,0.6", "probabilities"),
        ("1,1.5 0,0.5", "ranking scores"),
        ("1,1.0 0,1", "predicted labels"),
    ],
)
def test_one_part_decides_how_all_are_read(second, read_as, agreed, tmp_path):
    table = written(tmp_path, "y,p 1,1 1,0 1,1", f"y,p {second}", "p,y 0,0 1,0")
    report = agreed(table, label="y", model="p", n_resamples=100)
    assert report.to_dict()["systems"][0]["description"] == read_as


def test_parts_of_other_types_and_partitions_stack_as_they_do_locally(agreed, tmp_path):
    table = made_up(0, 120).select("y", "p", g=np.arange(120) % 9)
    casts = [{"y": pl.Boolean}, {"y": pl.Float32, "p": pl.Float32}, {"g": pl.String}]
    for at, cast in enumerate(casts):
        (tmp_path / f"day={at}").mkdir()
        table[40 * at : 40 * at + 40].cast(cast).write_parquet(tmp_path / f"day={at}/rows.parquet")
    report = agreed(tmp_path, label="y", model="p", group="g", slices="day", **FEW).to_dict()
    assert (report["design"]["groups"], len(report["slices"])) == (9, 3)


def test_float32_scores_on_an_edge_fall_as_they_do_locally(agreed, tmp_path):
    table = made_up(1, 200).with_columns(pl.col("p").round(1).cast(pl.Float32))
    report = agreed(in_parts(table, tmp_path), label="y", model="p", threshold=0.7, **FEW)
    assert len(report.to_dict()["calibration"][0]["result"]["buckets"]) > 8


def with_gaps(table):
    def blank(name, *rows):
        return table[name].clone().scatter(list(rows), None)

    weights = table["w"].clone().scatter([3, 150], 0.0)
    gaps = [blank("y", *range(100, 110)), blank("user", 20, 190), blank("old", 1, 2), weights]
    return table.with_columns(*gaps, blank("p", 5, 105, 199), blank("sure", 7), blank("site", 9))


@pytest.mark.parametrize("missing", ["drop", "wrong"])
@pytest.mark.parametrize(
    "roles",
    [{"label": "y", "model": "p", "baselines": "old"}, {"label": "kind", "model": "guess@sure"}],
    ids=["binary", "classes"],
)
def test_every_row_is_accounted_for(missing, roles, agreed, tmp_path):
    table = in_parts(with_gaps(made_up(2, 200)), tmp_path, [0.5, 0.55])
    design = {"group": "user", "weight": "w", "slices": "site", **FEW}
    rows = agreed(table, **roles, **design, missing=missing).to_dict()["rows"]
    assert rows["read"] == 200 == rows["used"] + sum(each["rows"] for each in rows["left_out"])
    assert rows["used"] < 200


@pytest.mark.parametrize(
    ("parts", "arguments", "message"),
    [
        (
            ["y,p 1,.9 0,.2", "y,p 1,.8 0,"],
            {},
            r'no prediction in column "p" of .*part-1.csv for 1 of 2 rows \(line 3\)',
        ),
        (["y,p 1,.9 0,.2", "y,p 1,.8 0,.1 ,.3"], {}, "no label in .*part-1.csv for 1 of 3 rows"),
        (
            ["y,p,w 1,.9,1 0,.2,1", "y,p,w 1,.8,-1"],
            {"weight": "w"},
            "negative .*part-1.csv for 1 of 1",
        ),
        (["y,p,g 1,.9,a 0,.2,b", "y,p,g 1,.8,"], {"group": "g"}, "no group in .*part-1.csv"),
        (["y,p a,.9 a,.2", "y,p b,.8"], {}, "Which class of .* is the positive one"),
        (
            ["i,y,p a,1,.9 b,0,.2", "i,y,p c,1,.8 a,0,.1"],
            {"id": "i"},
            r'repeats the id "a" \(line 2 of .*part-0.csv and line 3 of .*part-1.csv',
        ),
        (["i,y,p a,1,.9 b,0,.2", "i,y,p ,1,.8"], {"id": "i"}, "part-1.csv has no id"),
        (["y,p 1,.9", "y,p,q 0,.2,1"], {}, 'has the column "q", which .* lacks'),
        (["y,q 1,.9"], {}, 'has no column "p"'),
        (["y,p", "y,p"], {}, "has no rows of data"),
        (
            ["y,p 1, 0,", "y,p 1, ,.5"],
            {"missing": "drop"},
            "No rows are left.*3 because they have no prediction",
        ),
        (["y,p 1,.9 0,.1"], {"bounds": (0, 1)}, "bounds is for ready-made scores"),
        (["y,p,s 1,.9,a 0,.1,b"], {"critical": "s=c"}, 'critical slice "c" is not among'),
    ],
)
def test_a_fault_in_any_part_stops_the_run(parts, arguments, message, on_cluster, tmp_path):
    table = written(tmp_path, *parts)
    with pytest.raises(hs.InputError):
        hs.evaluate(table, label="y", model="p", **arguments)
    with pytest.raises(hs.InputError, match=message):
        on_cluster(table, label="y", model="p", **arguments)


def test_many_repeated_ids_are_counted(on_cluster, tmp_path):
    table = made_up(0, 30)
    with pytest.raises(hs.InputError, match=r"repeats the ids .* In all, 30 ids"):
        on_cluster(in_parts(pl.concat([table, table]), tmp_path), label="y", model="p", id="id")


def test_an_id_as_a_slice_is_refused(on_cluster, tmp_path):
    with pytest.raises(hs.InputError, match="at most 500 slices"):
        on_cluster(in_parts(made_up(0, 6000), tmp_path), label="y", model="p", slices="id")


def test_a_file_that_changes_in_mid_run_is_noticed(on_cluster, tmp_path, monkeypatch):
    table, read = in_parts(made_up(0, 50), tmp_path, []), chunks.read_chunk

    def read_and_rewrite(*arguments):
        part = read(*arguments)
        in_parts(made_up(1, 50), tmp_path, [])
        return part

    monkeypatch.setattr(chunks, "read_chunk", read_and_rewrite)
    with pytest.raises(hs.InputError, match=r"part-000\.parquet changed during the run"):
        on_cluster(table, label="y", model="p")


def test_a_damaged_file_is_named(on_cluster, tmp_path):
    table = in_parts(made_up(0, 50), tmp_path)
    (tmp_path / "part-001.parquet").write_bytes(b"PAR1 and no more")
    with pytest.raises(hs.InputError, match=r"cannot read .*part-001\.parquet"):
        on_cluster(table, label="y", model="p")


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"error_category": "why"}, "error_category"),
        ({"method": "bca"}, "bca"),
        ({"metrics": [lambda truth, said: 0.0]}, "does not support"),
        ({"metrics": "bleu"}, "BLEU"),
        ({"find_slices": True}, "support find_slices. "),
        ({"calibrate": "platt"}, "calibrate"),
        ({"min_accuracy": 0.9}, "min_accuracy"),
        ({"validation": "site=A", "min_recall": 0.9}, "support validation. "),
        ({"shift": pl.DataFrame({"y": [1]})}, "shift"),
        ({"redact": True}, "redact"),
        ({"current": "hard"}, "current"),
    ],
)
def test_what_cannot_be_honoured_is_refused_before_any_work(arguments, named):
    with pytest.raises(hs.InputError, match="cluster run does not support") as refusal:
        hs.evaluate("absent.parquet", label="y", model="p", scheduler="local", **arguments)
    assert named in str(refusal.value)


def test_an_address_without_a_scheduler_gets_a_hint():
    with pytest.raises(hs.InputError, match='object storage, add scheduler="local"'):
        hs.evaluate("s3://bucket/*.parquet", label="y", model="p")


def test_only_parquet_is_read_from_object_storage(on_cluster):
    with pytest.raises(hs.InputError, match="only Parquet is read"):
        on_cluster("s3://bucket/rows.csv", label="y", model="p")


@pytest.mark.parametrize("table", [{"y": [1], "p": [0.5]}, ["a.csv", {"y": [1]}]])
def test_frames_are_refused(table):
    with pytest.raises(hs.InputError, match="its tables from files"):
        hs.evaluate(table, label="y", model="p", scheduler="local")


def test_what_is_left_out_is_said_to_be_not_assessed(on_cluster, tmp_path, monkeypatch):
    table = in_parts(made_up(0, 80), tmp_path)
    monkeypatch.setattr(limits, "MOST_APART", 3)
    report = on_cluster(table, label="kind", model="c_*", n_resamples=100)
    gaps = {each["topic"]: each["reason"] for each in report.to_dict()["not_assessed"]}
    assert "AUC, the calibration of each class and the confusion matrix" in gaps["Class by class"]
    with pytest.raises(hs.InputError, match="keeps no rows"):
        report.save_failures(tmp_path / "failures.csv")
    with pytest.raises(hs.InputError, match="roc_auc can rank at most 3 columns"):
        on_cluster(table, label="kind", model="c_*", metrics="roc_auc")


def test_a_part_of_nothing_but_invalid_answers_is_in_the_count(agreed, tmp_path):
    table = written(tmp_path, "y,p a,ERROR b,ERROR c,ERROR", "y,p a,a b,ERROR c,c")
    report = agreed(table, label="y", model="p", **FEW).to_dict()
    assert "not a class on 4 of 6 rows" in report["warnings"][0]["message"]


def test_scores_that_are_reversed_in_one_part_are_told_of_that_part(on_cluster, tmp_path):
    table = written(tmp_path, "y,p" + " 1,0.1 0,0.9" * 20, "y,p" + " 1,0.9 0,0.1" * 60)
    with pytest.raises(hs.InputError, match=r"part-0\.csv are lower for the positive class"):
        on_cluster(table, label="y", model="p", **FEW)


def test_the_part_that_lacks_a_column_is_named(on_cluster, tmp_path):
    table = written(tmp_path, "y,p,site 1,1,a 0,0,b", "y,p 1,1 0,0")
    with pytest.raises(hs.InputError, match=r'part-1.csv has no column "site"'):
        on_cluster(table, label="y", model="p", slices="site")


@pytest.mark.parametrize("form", ["{month}/{day}/2024", "{day}.{month}.2024"])
def test_one_date_among_many_settles_the_order_of_day_and_month(
    form, agreed, tmp_path, monkeypatch
):
    monkeypatch.setattr(representatives, "MOST_VALUES", 2)
    parts = ([(1, 1), (1, 2), (2, 1), (9, 9)], [(1, 1), (1, 2), (2, 1), (3, 13), (9, 9)])
    rows = (
        "y,p,t " + " ".join(f"{d % 2},1,{form.format(month=m, day=d)}" for m, d in each)
        for each in parts
    )
    assert agreed(written(tmp_path, *rows), label="y", model="p", slices="t", **FEW).to_dict()[
        "slices"
    ]


@pytest.mark.parametrize(
    ("cell", "ending"),
    [
        (["a", "b"], "parquet"),
        ([1, 1, 0], "parquet"),
        ({"a": "b"}, "parquet"),
        ('["a", "b"]', "csv"),
    ],
)
def test_a_truth_of_lists_or_objects_needs_one_machine(cell, ending, on_cluster, tmp_path):
    table = in_parts(pl.DataFrame({"y": [cell] * 20, "p": [cell] * 20}), tmp_path, ending=ending)
    with pytest.raises(hs.InputError, match="which a cluster run does not score"):
        on_cluster(table, label="y", model="p")


def test_masks_need_one_machine(on_cluster, tmp_path):
    table = in_parts(pl.DataFrame({"y": ["a.png"] * 20, "p": ["b.png"] * 20}), tmp_path)
    with pytest.raises(hs.InputError, match="does not support segmentation"):
        on_cluster(table, label="y", model="p")
