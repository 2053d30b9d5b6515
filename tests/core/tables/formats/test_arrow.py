import hashlib
import uuid
from pathlib import Path

import polars as pl
import pyarrow as pa
from core.tables.examples import one

from howsure._core.tables import read_table


def test_parquet_with_odd_names_and_structs(cells):
    frame = pl.DataFrame({"^y.*$": [1], "*": [2], "meta": [{"topic": "law"}]})
    with Path("a[1].PARQUET").open("wb") as file:
        frame.write_parquet(file)
    table = one("a[1].PARQUET", ["^y.*$", "meta.topic"])
    assert (cells(table, "^y.*$"), cells(table, "meta.topic")) == (["1"], ["law"])
    assert table.sources[0].sha256 == hashlib.sha256(Path("a[1].PARQUET").read_bytes()).hexdigest()


def test_a_stored_uuid_joins_with_its_text(write):
    id = uuid.UUID(int=2**127 + 5)
    sources = [pa.table({"id": pa.array([id.bytes], pa.uuid())}), write(f"id,y\n{id},a\n")]
    assert read_table(sources, names=["y"], id="id").rows == 1
