"""What programs save: compressed text, Arrow, NumPy, Hugging Face folders and pandas' JSON."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import zstandard
from pyarrow import feather

import howsure as hs
from howsure._core.errors import InputError
from howsure._core.tables import limits, read_table

Y, P = [1, 0, 1, 1, 0, 0, 1, 0, 1, 1, 0, 1], [each / 16 for each in range(12)]
FRAME = pd.DataFrame({"y": Y, "p": P})
CSV = FRAME.to_csv(index=False).encode()


def zipped(**members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def stream(table):
    with pa.ipc.new_stream(file := io.BytesIO(), table.schema) as writer:
        writer.write_table(table, max_chunksize=5)
    return file.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": zstandard.ZstdCompressor(write_checksum=True).compress,
    "zip": lambda text: zipped(**{"in/t.csv": text, "README.txt": "Hello", "__MACOSX/t.csv": ""}),
}
BINARY = {
    **{f"t.csv.{ending}": pack(CSV) for ending, pack in PACKERS.items()},
    "t.jsonl.gz": gzip.compress(FRAME.to_json(orient="records", lines=True).encode()),
    "t.feather": written(FRAME.to_feather),
    "t.arrow": stream(pa.Table.from_pandas(FRAME)),
    "t.npz": written(lambda file: np.savez_compressed(file, y=Y, p=P, classes=["no", "yes"])),
    "t.npy": written(lambda file: np.save(file, FRAME.to_records(index=False))),
}
ORIENTS = ("columns", "index", "split", "table", "records")
FILES = {
    **BINARY,
    **{f"{orient}.json": FRAME.to_json(orient=orient).encode() for orient in ORIENTS},
    "lists.json": json.dumps({"model": "v2", "y": Y, "p": P}).encode(),
    "t.csv": CSV,
}


def values(*sources, names=("y", "p"), id=None):
    table = read_table(sources, names=names, id=id)
    return [table.column(name).numbers().tolist() for name in names]


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_numbers(write, name):
    assert values(write(FILES[name], name)) == [Y, P]


@pytest.mark.parametrize("name", FILES)
def test_standard_input_is_told_by_its_content_and_can_be_read_again(monkeypatch, name):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(FILES[name])))
    assert values("-") == values("-") == [Y, P]


def test_json_without_names_has_numbered_columns(write):
    assert values(write(FRAME.to_json(orient="values"), "t.json"), names=["0", "1"]) == [Y, P]


@pytest.mark.parametrize("orient", ORIENTS)
@pytest.mark.parametrize("index", [range(11, -1, -1), [f"r{each}" for each in range(12)]])
def test_json_keeps_its_rows_whatever_the_index(write, orient, index):
    frame = FRAME.assign(p=[None, *P[1:]]).set_axis(index)
    np.testing.assert_equal(values(write(frame.to_json(orient=orient), "t.json")), frame.T.values)


def test_lists_of_unlike_lengths_are_refused(write, refusal):
    file = write(json.dumps({"y": Y, "p": P[1:]}), "t.json")
    assert '"y" has 12 and "p" has 11' in refusal(values, file)


@pytest.mark.parametrize("name", BINARY)
def test_a_file_cut_anywhere_is_refused(write, name):
    for end in range(0, len(BINARY[name]) - 1, 7):
        with pytest.raises(InputError):
            values(write(BINARY[name][:end], name))


@pytest.mark.parametrize("name", [*(f"t.csv.{ending}" for ending in PACKERS), "t.npz"])
def test_a_changed_byte_changes_no_number(write, name):
    refusals = 0
    for at in range(0, len(BINARY[name]), 3):
        content = bytearray(BINARY[name])
        content[at] ^= 0x15
        try:
            assert values(write(bytes(content), name)) == [Y, P]
        except InputError:
            refusals += 1
    assert refusals > 10


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz", "zst"])
def test_joined_streams_are_all_read(write, refusal, ending):
    content = PACKERS[ending](CSV[:40]) + PACKERS[ending](CSV[40:])
    assert values(write(content, f"t.csv.{ending}")) == [Y, P]
    assert "cut short" in refusal(values, write(content[:-9], f"t.csv.{ending}"))


def test_the_limit_holds_for_what_is_unpacked(write, refusal, monkeypatch):
    monkeypatch.setattr(limits, "TEXT_BYTES", 100_000)
    files = [write(pack(CSV + b"1,0.5\n" * 20_000), f"t.csv.{e}") for e, pack in PACKERS.items()]
    zeros = np.zeros(8_000)
    np.savez_compressed("t.npz", y=zeros, p=zeros)
    feather.write_feather(pa.table({"y": zeros, "p": zeros}), "t.feather", compression="zstd")
    for file in (*files, "t.npz", "t.feather"):
        assert "unpacks to more than" in refusal(values, file)


def test_a_zip_of_two_tables_is_refused(write, refusal):
    file = write(zipped(**{"a.csv": CSV, "b.csv": CSV}), "t.zip")
    assert 'holds "a.csv" and "b.csv"' in refusal(values, file)


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


def test_nothing_is_unpickled(write, refusal):
    np.save("y.npy", traps := np.array([Trap()] * 12))
    np.savez("t.npz", y=traps, p=P)
    content = pickle.dumps(Trap())
    for file in ("y.npy", "t.npz", write(content, "t.pkl"), write(gzip.compress(content), "t.gz")):
        assert "never opened" in refusal(values, file)
    np.savez("t.npz", y=Y, p=P, settings=traps)
    assert values("t.npz") == [Y, P]
    assert not Path("unpickled").exists()


@pytest.mark.parametrize("dtype", ["<f2", ">f4", ">f8"])
def test_arrays_are_columns_named_for_their_files(refusal, dtype):
    Path("run").mkdir()
    np.save("run/y.npy", Y)
    np.save("run/p.npy", np.array(P, dtype)[:, None])
    assert values("run/y.npy", "run/p.npy") == values("run") == [Y, P]
    np.save("p.npy", P[1:])
    assert "matched by position" in refusal(values, "run/y.npy", "p.npy")


@pytest.mark.parametrize("order", "CF")
def test_a_matrix_is_a_vector_in_each_row(order):
    np.save("p.npy", matrix := np.arange(12.0).reshape(4, 3).copy(order))
    assert (read_table(["p.npy"], names=["p"]).column("p").containers() == matrix).all()


def test_an_array_follows_the_rows_of_a_table_that_is_sorted_by_id():
    pd.DataFrame({"id": range(12, 0, -1), "y": Y}).to_csv("t.csv", index=False)
    np.save("p.npy", P)
    assert values("p.npy", "t.csv", id="id") == [Y[::-1], P[::-1]]


def test_an_array_and_a_column_of_one_name_must_agree(write, refusal):
    np.save("y.npy", Y)
    assert values(write(CSV), "y.npy") == [Y, P]
    np.save("y.npy", [0, *Y[1:]])
    assert "they differ (line 2)" in refusal(values, "test.csv", "y.npy")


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


@pytest.mark.parametrize(
    ("other", "message"), [("part-1.csv.gz", "copies of one table"), ("part-2.xls", "named like")]
)
def test_a_folder_neither_doubles_nor_drops_a_part(write, refusal, other, message):
    write(CSV, "parts/part-1.csv")
    write(gzip.compress(CSV), f"parts/{other}")
    assert message in refusal(values, "parts")
