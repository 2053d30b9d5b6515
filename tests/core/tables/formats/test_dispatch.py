import gzip
import io
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from core.tables.examples import BINARY, CSV, FRAME, ORIENTS, P, Y, values

from howsure._core.errors import InputError

FILES = {
    **BINARY,
    **{f"{orient}.json": FRAME.to_json(orient=orient).encode() for orient in ORIENTS},
    "lists.json": json.dumps({"model": "v2", "y": Y, "p": P}).encode(),
    "t.csv": CSV,
}


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_numbers(write, name):
    assert values(write(FILES[name], name)) == [Y, P]


@pytest.mark.parametrize("name", FILES)
def test_standard_input_is_told_by_its_content_and_can_be_read_again(monkeypatch, name):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(FILES[name])))
    assert values("-") == values("-") == [Y, P]


@pytest.mark.parametrize("name", BINARY)
def test_a_file_cut_anywhere_is_refused(write, name):
    for end in range(0, len(BINARY[name]) - 1, 7):
        with pytest.raises(InputError):
            values(write(BINARY[name][:end], name))


def test_nothing_is_unpickled(write, refusal):
    np.save("y.npy", traps := np.array([Trap()] * 12))
    np.savez("t.npz", y=traps, p=P)
    content = pickle.dumps(Trap())
    for file in ("y.npy", "t.npz", write(content, "t.pkl"), write(gzip.compress(content), "t.gz")):
        assert "never opened" in refusal(values, file)
    np.savez("t.npz", y=Y, p=P, settings=traps)
    assert values("t.npz") == [Y, P]
    assert not Path("unpickled").exists()
