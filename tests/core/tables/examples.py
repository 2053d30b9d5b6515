"""One table in every format, and short ways to read one."""

import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import zstandard

from howsure._core.tables import read_table


def one(source, names=("y", "p"), id=None):
    return read_table([source], names=names, id=id)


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


def values(*sources, names=("y", "p"), id=None):
    table = read_table(sources, names=names, id=id)
    return [table.column(name).numbers().tolist() for name in names]


NAN, INF = float("nan"), float("inf")


def column_of(*values, dtype=None):
    series = pl.Series(values, dtype=dtype)
    return read_table([{"x": series}], names=["x"]).column("x")
