"""What the name of a file says of its format."""

from pathlib import PurePath

SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": ","}
JSON_LINES = (".jsonl", ".ndjson")
JSON = (*JSON_LINES, ".json")
PARQUET = (".parquet", ".pq")
ARROW = (".arrow", ".arrows", ".feather", ".ipc")
WORKBOOK = (".xlsx", ".xlsm")
TABLES = (*SEPARATORS, *JSON, *PARQUET, *ARROW, *WORKBOOK, ".npz", ".npy")
PACKED = (".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz", ".zip")
PICKLES = (".pkl", ".pickle", ".pt", ".pth", ".joblib")
USUAL = ".csv, .tsv, .txt, .parquet, .arrow, .feather, .jsonl, .json, .xlsx, .npz or .npy"


def is_packed(name: str) -> bool:
    return name.lower().endswith(PACKED)


def ending_of(name: str) -> str:
    """`.csv` for both test.CSV and test.csv.gz."""
    return _unpacked(name).suffix.lower()


def stem_of(name: str) -> str:
    """`test` for both test.csv and test.csv.gz."""
    return _unpacked(name).stem


def is_table(name: str) -> bool:
    """Whether it can be one: what test.zip holds shows only when it is opened."""
    return name.lower().endswith(TABLES) or (
        is_packed(name) and ending_of(name) not in (".tar", *PICKLES)
    )


def _unpacked(name: str) -> PurePath:
    return PurePath(PurePath(name).stem if is_packed(name) else name)
