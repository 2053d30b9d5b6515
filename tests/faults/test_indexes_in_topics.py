"""The topics' calls match pandas columns by index, and read tensors and a model's cells."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import howsure as hs

ROWS = 400
_rng = np.random.default_rng(0)
_y = _rng.integers(2, size=ROWS)
_site = _rng.integers(2, size=ROWS)
_right = _rng.random(ROWS) < np.where(_site, 0.55, 0.95)
_judge = _rng.normal(size=ROWS)
_unlabelled = np.where(np.arange(ROWS) % 4, np.nan, 0)
FRAME = pd.DataFrame(
    {
        "y": _y,
        "p": np.where(_right, _y, 1 - _y),
        "old": _rng.integers(2, size=ROWS),
        "loss": 1.0 - _right,
        "site": _site,
        "age": _rng.normal(size=ROWS) + _site,
        "weight": _rng.uniform(1, 2, ROWS),
        "judge": _judge,
        "human": _judge + _rng.normal(size=ROWS) / 2 + _unlabelled,
        "other": _rng.normal(size=ROWS) + _unlabelled,
        "item": np.arange(ROWS) // 8,
        "rater": np.arange(ROWS) % 8,
        "left": np.arange(ROWS) // 8 % 2,
        "right": 1 - np.arange(ROWS) // 8 % 2,
    },
    index=[f"r{each}" for each in range(ROWS)],
)


def table(column, **names):
    return {role: column(name) for role, name in names.items()}


# Each takes a function from a name to its column.
CALLS = {
    "gaps": lambda c: hs.slices.gaps(
        "accuracy", c("y"), c("p"), c("site"), sample_weight=c("weight")
    ),
    "shift": lambda c: hs.slices.shift(
        "accuracy", c("y"), c("p"), c("site"), inputs=table(c, age="age", old="old")
    ),
    "find": lambda c: hs.slices.find(
        table(c, site="site", old="old"), c("loss"), sample_weight=c("weight")
    ),
    "assisted_mean": lambda c: hs.labels.assisted_mean(c("human"), c("judge")),
    "assisted_compare": lambda c: hs.labels.assisted_compare(
        c("human"), c("other"), c("judge"), c("age")
    ),
    "sample": lambda c: hs.labels.sample(
        table(c, site="site", age="age"), 100, stratify="site", uncertainty="age"
    ).positions.tolist(),
    "process": lambda c: hs.process.compare(
        "accuracy", c("y"), c("p"), c("old"), seconds=c("weight"), confidence=c("age")
    ),
    "agreement": lambda c: hs.human.agreement(table(c, a="y", b="p"), rating=["a", "b"]),
    "rubric": lambda c: hs.human.rubric(
        table(c, item="item", system="left", rater="rater", rating="age")
    ),
    "rank": lambda c: hs.human.rank(
        table(c, left="left", right="right", item="item") | {"winner": _winners(c("y"))}
    ),
    "task": lambda c: hs.human.task(table(c, rater="rater", item="item", label="y", answer="p")),
    "leakage": lambda c: hs.leakage.check(
        FRAME[["age", "judge"]][:50],
        table(c, age="age", judge="judge"),
    ),
}


def _winners(marks):
    words = {0: "left", 1: "right"}
    return marks.map(words) if isinstance(marks, pd.Series) else [words[e] for e in _y]


def shuffler():
    """Every column but the first comes in an order of its own."""
    seeds = iter(range(100))
    return lambda name: (
        FRAME[name].sample(frac=1, random_state=seed) if (seed := next(seeds)) else FRAME[name]
    )


class Tensor:
    """Like torch's with a gradient, it has to be detached before NumPy may see it."""

    def __init__(self, values, *, is_attached=True):
        self._values, self._is_attached = np.asarray(values), is_attached
        self.dtype = f"torch.{self._values.dtype}"

    def detach(self):
        return Tensor(self._values, is_attached=False)

    def cpu(self):
        return self

    def numpy(self):
        if self._is_attached:
            raise RuntimeError("Can't call numpy() on Tensor that requires grad.")
        return self._values

    def __array__(self, *_, **__):
        return self.numpy()


@pytest.mark.parametrize("name", CALLS)
def test_shuffled_series_and_tensors_give_what_plain_columns_do(name):
    call = CALLS[name]
    expected = repr(call(lambda column: FRAME[column].to_numpy()))
    assert repr(call(shuffler())) == expected
    assert repr(call(lambda column: Tensor(FRAME[column]))) == expected
    by_position = shuffler()
    try:
        assert repr(call(lambda column: by_position(column).to_numpy())) != expected
    except hs.InputError:
        assert name in ("assisted_compare", "rank", "rubric")


def test_a_frame_is_matched_with_the_series_beside_it_however_the_call_is_spelt():
    loss, inputs = FRAME["loss"].iloc[::-1], FRAME[["site", "old"]]
    expected = hs.slices.find(inputs, FRAME["loss"])
    assert expected.findings[0].rule == "site = 1"
    assert repr(hs.slices.find(loss=loss, table=inputs)) == repr(expected)
    columns = "accuracy", FRAME["y"], FRAME["p"], FRAME["site"]
    assert repr(hs.slices.shift(*columns, inputs=FRAME[["age"]].iloc[::-1])) == repr(
        hs.slices.shift(*columns, inputs=FRAME[["age"]])
    )


def test_a_table_without_an_index_could_follow_either_order(tmp_path):
    inputs = pl.DataFrame({"site": _site})
    inputs.write_csv(path := tmp_path / "t.csv")
    for each in (inputs, path, str(path), {"site": _site}):
        with pytest.raises(hs.InputError, match="could follow either"):
            hs.slices.find(each, FRAME["loss"], sample_weight=FRAME["weight"].iloc[::-1])


def test_a_fresh_index_beside_a_shuffle_of_it_is_refused():
    fresh = FRAME.reset_index(drop=True)
    with pytest.raises(hs.InputError, match="sort_index"):
        hs.slices.find(fresh[["site"]], fresh["loss"].iloc[::-1])


def test_one_cost_may_be_a_tensor():
    columns = "accuracy", _y, FRAME["p"], FRAME["old"]
    assert hs.process.compare(*columns, cost=Tensor(2.0)) == hs.process.compare(*columns, cost=2)


CHANCES = _rng.dirichlet([1, 1, 1], ROWS).round(6)
CELLS = {
    "list": lambda row: row.tolist(),
    "tensor": Tensor,
    "printed": str,
    "object": lambda row: dict(zip("012", row.tolist(), strict=True)),
    "pipeline": lambda row: [{"label": f"LABEL_{at}", "score": row[at]} for at in row.argsort()],
    "top": lambda row: {"label": f"LABEL_{row.argmax()}", "score": row.max()},
    "top in a list": lambda row: [{"label": str(row.argmax()), "score": row.max()}],
    "json": lambda row: json.dumps({"label": str(row.argmax()), "score": row.max()}),
}


@pytest.mark.parametrize("form", CELLS)
@pytest.mark.parametrize("by", ["uncertainty", "disagreement"])
def test_a_sample_is_steered_by_cells_as_by_a_column_for_each_class(form, by):
    def drawn(columns, model):
        models = [model, "old"] if by == "disagreement" else model
        pool = {"id": range(ROWS), "old": FRAME["old"], **columns}
        return hs.labels.sample(pool, 120, id="id", model=models, by=by)

    expected = drawn({f"p_{at}": CHANCES[:, at] for at in range(3)}, "p_*")
    found = drawn({"p": [CELLS[form](row) for row in CHANCES]}, "p")
    assert len(expected.strata) > 1
    assert found.positions.tolist() == expected.positions.tolist()


def test_such_cells_are_kept_from_the_labeller(tmp_path):
    drawn = hs.labels.sample({"id": range(ROWS), "p": CHANCES}, 50, id="id", model="p")
    with pytest.raises(hs.InputError, match="would bias"):
        drawn.write_sheet(tmp_path / "s.csv", show="p")
