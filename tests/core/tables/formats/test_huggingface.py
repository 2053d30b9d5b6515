import json

import numpy as np
import pyarrow as pa
import pytest
from core.tables.examples import P, Y, stream, values

import howsure as hs


def saved_dataset(write, folder, labels, predictions=P):
    """Laid out as `save_to_disk` does it, with a stale file that its list does not name."""
    features = {"y": {"names": ["neg", "pos"], "_type": "ClassLabel"}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    table = pa.table({"y": labels, "p": predictions}, metadata=metadata)
    for name, rows in {"b": table[:7], "a": table[7:], "stale": table}.items():
        write(stream(rows), f"{folder}/{name}.arrow")
    state = {"_data_files": [{"filename": "b.arrow"}, {"filename": "a.arrow"}]}
    write(json.dumps(state), f"{folder}/state.json")
    write(json.dumps({"features": features}), f"{folder}/dataset_info.json")
    return folder


def test_a_saved_dataset_is_the_shards_that_it_lists(write, refusal):
    assert values(saved_dataset(write, "all/test", Y)) == [Y, P]
    write(json.dumps({"splits": ["train", "test"]}), "all/dataset_dict.json")
    assert "several splits" in refusal(values, "all")


@pytest.mark.parametrize("right", [9, 3])
def test_answers_in_the_names_of_a_class_label_mean_what_the_file_says(write, right):
    said = [["NEG", "POS"][y if at < right else 1 - y] for at, y in enumerate(Y)]
    folder = saved_dataset(write, "d", Y, said)
    report = hs.evaluate(folder, label="y", model="p", metrics=["accuracy"])
    assert f"accuracy of p is {right / 12:.1%}" in " ".join(str(report).split())


def test_the_hidden_label_of_a_dataset_is_missing(write):
    np.testing.assert_equal(values(saved_dataset(write, "d", [-1, *Y[1:]]))[0], [np.nan, *Y[1:]])
