"""A message names an option as the call that raised it does."""

import pytest

import howsure as hs

RATINGS = {"item": [1, 1], "system": ["a", "b"], "rater": ["Ann", "Ann"], "rating": [1, 2]}


def test_a_rubric_has_better():
    with pytest.raises(hs.InputError, match=r"^better must be higher or lower"):
        hs.human.rubric(RATINGS, better="up")


def test_a_task_has_positive():
    answers = {"rater": ["Ann", "Bo"], "label": ["cat", "dog"], "answer": [0.2, 0.7]}
    with pytest.raises(hs.InputError, match=r"\bpositive="):
        hs.human.task(answers, metric="brier")


def test_a_sample_has_id(tmp_path):
    drawn = hs.labels.sample({"x": range(20)}, 5)
    with pytest.raises(hs.InputError, match="Draw the sample with id="):
        drawn.save(tmp_path / "sample.json")
    with pytest.raises(hs.InputError, match="in each with id="):
        hs.labels.sample([{"x": [1]}, {"y": [1]}], 1)


def test_calls_on_arrays_keep_their_names_afterwards():
    hs.labels.sample({"x": range(20)}, 5)
    with pytest.raises(hs.InputError, match="pos_label="):
        hs.estimate("recall", ["cat", "dog"], ["cat", "dog"])
