"""Registered plans whose truth holds lists or objects."""

import json

import pytest

PLAN = """format = 1
[data]
test = "t.jsonl"
label = "y"
{task}
[systems]
model = "p"
[[targets]]
metric = "{metric}"
at_least = 0.9
"""
CELLS = {
    "multilabel": (["a", "b"], ["a"], "f1_micro"),
    "spans": ([{"start": 0, "end": 2, "label": "X", "score": 1}], [[0, 1, "X"]], "f1"),
    "fields": ({"a": {"b": "1.50"}}, {"a": {"b": "1.5"}}, "f1"),
}


@pytest.mark.parametrize("task", CELLS)
def test_a_plan_judges_its_target_and_notices_a_changed_truth(task, howsure, tmp_path):
    right, wrong, metric = CELLS[task]

    def write(truths):
        rows = [{"y": y, "p": p} for y, p in zip(truths, [right, wrong] * 100, strict=True)]
        (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, rows)))

    write([right] * 200)
    (tmp_path / "plan.toml").write_text(PLAN.format(task=f'task = "{task}"', metric=metric))
    assert howsure("register").code == 0
    assert howsure("run -o r.json").code == 3
    (target,) = json.loads((tmp_path / "r.json").read_text())["writeup"]["targets"]
    assert target["shortfall"]
    write([right, wrong] * 100)
    assert howsure("run -o r.json").code == 5  # It departs from the plan.
