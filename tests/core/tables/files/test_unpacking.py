import numpy as np
import pyarrow as pa
import pytest
from core.tables.examples import BINARY, CSV, PACKERS, P, Y, values, zipped
from pyarrow import feather

from howsure._core.errors import InputError
from howsure._core.tables import limits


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
