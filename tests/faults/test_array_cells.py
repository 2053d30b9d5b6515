"""Case 41: what ML code leaves in a cell or a tensor gives the numbers of plain columns."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn.metrics import log_loss

import howsure as hs

RNG = np.random.default_rng(0)
Y = RNG.integers(3, size=90)
P = softmax(2 * np.eye(3)[Y] + RNG.normal(size=(90, 3)), axis=1).round(4)
P[:, 2] = (1 - P[:, :2].sum(axis=1)).round(4)
NAMES = np.array(["owl", "cat", "dog"])
LOSS = pytest.approx(log_loss(Y, P))


def scored(row):
    return [{"label": str(k), "score": float(p)} for k, p in zip(NAMES, row, strict=True)]


PRINTED = {
    "NumPy": str,
    "NumPy's repr": lambda row: repr(row.astype(np.float32)),
    "NumPy, exponents": lambda row: np.array2string(row, formatter={"all": "{:.4e}".format}),
    "a list": lambda row: str(row.tolist()),
    "a list of NumPy's numbers": lambda row: str(list(row)),
    "torch": lambda row: f"tensor({row.tolist()}, device='cuda:0', grad_fn=<SelectBackward0>)",
    "a batch of one": lambda row: f"tensor([{row.tolist()}])",
    "TensorFlow": lambda row: f"tf.Tensor({row}, shape=(3,), dtype=float32)",
}


@pytest.mark.parametrize("form", PRINTED)
def test_an_array_printed_into_a_cell(tmp_path, form):
    pd.DataFrame({"y": Y, "probs": [*map(PRINTED[form], P)]}).to_csv(tmp_path / "t.csv")
    assert hs.evaluate(tmp_path / "t.csv").estimate("log_loss").value == LOSS


@pytest.mark.parametrize("form", ["[{}]", "tensor({})", "tensor([{}])", "np.float32({})"])
def test_one_number_in_brackets(form):
    y, p = Y == 0, P[:, 0]
    table = {"y": [f"tensor({int(each)})" for each in y], "p": [*map(form.format, p)]}
    assert hs.evaluate(table).estimate("log_loss").value == pytest.approx(log_loss(y, p))


CELLS = {
    "list": (Y, P.tolist()),
    "object": (NAMES[Y], [dict(zip(NAMES.tolist(), row, strict=True)) for row in P.tolist()]),
    "pipeline": (NAMES[Y], [sorted(scored(row), key=lambda e: -e["score"]) for row in P]),
}


@pytest.mark.parametrize("form", CELLS)
@pytest.mark.parametrize("ending", ["csv", "parquet", "jsonl", None])
def test_real_lists_and_objects(tmp_path, form, ending):
    table = frame = pd.DataFrame(dict(zip(("label", "probs"), CELLS[form], strict=True)))
    if ending is not None:
        table = tmp_path / f"t.{ending}"
        lines = {"orient": "records", "lines": True} if ending == "jsonl" else {}
        getattr(frame, f"to_{ending.removesuffix('l')}")(table, **lines)
    assert hs.evaluate(table).estimate("log_loss").value == LOSS


@pytest.mark.parametrize("form", CELLS)
def test_every_part_of_a_report_reads_the_cells(saved, form):
    label, cells = CELLS[form]
    rng = np.random.default_rng(1)
    rest = {"x": rng.random(90), "site": ["a", "b", "b"] * 30, "part": ["test", "val"] * 45}
    names = NAMES if form != "list" else range(3)
    truth = np.eye(3, dtype=int)[Y].tolist() if form == "list" else label
    pd.DataFrame({"y": truth, "p": cells} | rest).to_parquet("cells.parquet")
    columns = {f"p_{name}": P[:, at] for at, name in enumerate(names)}
    pd.DataFrame({"y": label} | columns | rest).to_parquet("plain.parquet")
    flags = "--label y --slice site --shift site --find-slices --input x --calibrate temperature"
    flags += " --validation part=val --min-accuracy 0.6 --n-resamples 100"
    flags += " --failures failures.csv"
    found, expected = (
        saved(f"{name}.parquet --model {model} {flags}")
        for name, model in (("cells", "p"), ("plain", "p=p_*"))
    )
    for key in ("estimates", "recalibration", "failures", "shift"):
        assert str(found[key]).replace("cells", "plain") == str(expected[key])


def test_a_pipeline_that_gives_its_best_class_alone(tmp_path):
    best = [max(scored(row), key=lambda each: each["score"]) for row in P]
    lines = [json.dumps({"gold": k, "output": e}) for k, e in zip(NAMES[Y], best, strict=True)]
    (tmp_path / "t.jsonl").write_text("\n".join(lines))
    right = np.mean(P.argmax(axis=1) == Y)
    assert hs.evaluate(tmp_path / "t.jsonl").estimate("accuracy").value == right
    assert hs.estimate("accuracy", NAMES[Y], best).value == right


def test_a_list_for_named_classes_needs_their_order(refused, howsure):
    pd.DataFrame({"y": NAMES[Y], "probs": list(P)}).to_csv("t.csv")
    assert "--class" in refused("report t.csv")
    assert howsure("report t.csv --class owl,cat,dog -o r.json").code == 0
    assert hs.load("r.json").estimate("log_loss").value == LOSS


def test_lists_are_calibrated_as_columns_are(howsure):
    pd.DataFrame({"y": NAMES[Y], "probs": list(P)}).to_csv("t.csv", index=False)
    assert howsure("calibrate t.csv --label y --model probs --class owl,cat,dog").code == 0
    assert howsure("calibrate t.csv --apply calibrator.json").code == 0
    found = pl.read_csv("calibrated.csv").select(f"calibrated_probs_{name}" for name in NAMES)
    expected = hs.calibration.TemperatureScaling().fit(P, Y).transform(P)
    assert found.to_numpy() == pytest.approx(expected, abs=1e-6)


def test_an_array_that_was_cut_short_is_refused_as_such():
    cells = [str(np.full(2000, 1 / 2000))] * 3
    with pytest.raises(hs.InputError, match="cut short"):
        hs.evaluate({"y": [0, 1, 2], "p": cells}, label="y", model="p")


@pytest.mark.parametrize("odd", ["[0.5 0.5]", "timeout", "__import__('os')"])
def test_one_odd_cell_is_named(odd):
    cells = [*map(str, P[:-1]), odd]
    with pytest.raises(hs.InputError, match=r"(index|row) (89|90)"):
        hs.evaluate({"y": Y, "p": cells}, label="y", model="p")


def test_classes_that_are_spelt_with_brackets_stay_classes():
    bands = ["(0, 10]", "(10, 20]", "[0, 1]"] * 10
    assert hs.estimate("accuracy", bands, bands).value == 1


@pytest.mark.parametrize("wrap", [np.asarray, np.ndarray.tolist, sparse.csr_array, pd.DataFrame])
def test_one_hot_truth(wrap):
    assert hs.estimate("log_loss", wrap(np.eye(3)[Y]), P).value == LOSS


def test_dummies_name_the_classes():
    assert hs.estimate("log_loss", pd.get_dummies(NAMES[Y])[NAMES], P).value == LOSS


class Tensor:
    """Refuses what torch's does while it has a gradient or is in bfloat16."""

    def __init__(self, values, dtype="torch.bfloat16", attached=True):
        self.values, self.dtype, self.attached = values, dtype, attached

    def detach(self):
        return Tensor(self.values, self.dtype, attached=False)

    def cpu(self):
        return self

    def float(self):
        return Tensor(self.values, "torch.float32", self.attached)

    def numpy(self, *_, **__):
        if self.attached or self.dtype == "torch.bfloat16":
            raise RuntimeError("Cannot call numpy() on this tensor.")
        return np.asarray(self.values)

    __array__ = numpy


def test_tensors_whole_or_row_by_row():
    truth = Tensor(Y, "torch.int64")
    for scores in (Tensor(P), [*map(Tensor, P)]):
        assert hs.estimate("log_loss", truth, scores).value == LOSS
        assert hs.evaluate({"y": truth, "probs": scores}).estimate("log_loss").value == LOSS
