"""Finds the files that a path stands for, and hands each to the reader of its format."""

import glob
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from howsure._core.data.tables import limits
from howsure._core.data.tables.arrow import read_parquet
from howsure._core.data.tables.delimited import read_delimited
from howsure._core.data.tables.json_records import read_json
from howsure._core.data.tables.names import Wanted
from howsure._core.data.tables.part import Part
from howsure._core.data.tables.workbook import read_workbook
from howsure._core.errors import InputError
from howsure._core.fingerprints import sha256_of
from howsure._core.results import Note
from howsure._core.wording import listed, option, printable, quoted, suggestion

_DELIMITED = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": ","}
_JSON = (".jsonl", ".ndjson", ".json")
PARQUET_ENDINGS = (".parquet", ".pq")
_WORKBOOK = (".xlsx", ".xlsm")
_EXTENSIONS = (*_DELIMITED, *_JSON, *PARQUET_ENDINGS, *_WORKBOOK)
_FORMATS = ".csv, .tsv, .txt, .parquet, .jsonl, .json or .xlsx"
_SHEET = re.compile(r"(.*\.xls[xm])#(.+)", re.IGNORECASE | re.DOTALL)
WILDCARD = re.compile(r"[*?\[]")


class Absent(InputError):
    """There is no such file, or not yet."""


@dataclass(frozen=True)
class Files:
    """The files of one table."""

    paths: tuple[Path, ...]
    root: Path  # the file itself, or the folder that holds the parts
    in_parts: bool
    sheet: str | None = None
    notes: tuple[Note, ...] = ()

    def stems(self) -> list[str]:
        """What can stand for this table in `STEM.column`, the best first."""
        root = Path(os.path.abspath(self.root))  # noqa: PTH100 (a link keeps the name it was given)
        own = root.name if self.in_parts else root.stem
        return [own, *filter(None, [self.sheet]), root.parent.name, root.name]


def find_files(given: str) -> Files:
    try:
        return _find(given)
    except (OSError, ValueError, RuntimeError) as error:
        if isinstance(error, InputError):
            raise
        raise _unreadable(printable(given), error) from error


def _find(given: str) -> Files:
    if not given:
        raise InputError("A file name is empty. Give the path of a table.")
    name, sheet = printable(given), None
    path = Path(given).expanduser() if given.startswith("~/") else Path(given)
    if not path.exists() and (chosen := _SHEET.fullmatch(str(path))):
        path, sheet = Path(chosen[1]), chosen[2]
    if path.is_dir():
        return _parts(_in_folder(path), path, name, sheet)
    if path.exists():
        return Files((path,), path, in_parts=False, sheet=sheet)
    if "://" in given:
        raise InputError(
            f"{name} is an address, and no file. Download it or, for Parquet in object storage, "
            f"add {option('scheduler', 'local')}."
        )
    if WILDCARD.search(str(path)):
        matches = map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207 (may be absolute)
        root = next(folder for folder in path.parents if not WILDCARD.search(str(folder)))
        if found := [match for match in matches if match.is_file()]:
            return _parts(found, root, name, sheet)
        raise Absent(f"No file matches {name}. Check the pattern and the working folder.")
    nearby = [each.name for each in path.parent.iterdir()] if path.parent.is_dir() else []
    hint = suggestion(path.name, sorted(filter(_is_table, nearby)))
    raise Absent(f"{name} does not exist.{hint or ' Check the path and the working folder.'}")


def looks_like_table(given: str) -> bool:
    """Where `COL=VALUE` or `NAME=FILE` could be meant as well, and the file need not exist yet."""
    if "=" in given.partition("/")[0] or not given:
        return os.path.exists(given)  # noqa: PTH110 (it raises nothing, whatever the name)
    return _is_table(given.partition("#")[0]) or "/" in given or os.path.isdir(given)  # noqa: PTH112


def _is_table(name: str) -> bool:
    return name.lower().endswith(_EXTENSIONS)


def _in_folder(folder: Path) -> list[Path]:
    """What a folder holds, with the files of its partitions (`day=3/`) in their place."""
    found = []
    for path in folder.iterdir():
        is_partition = "=" in path.name and path.is_dir() and not path.is_symlink()
        found += _in_folder(path) if is_partition else [path]
    return found


def _parts(found: list[Path], root: Path, name: str, sheet: str | None) -> Files:
    # Hidden files, Spark's markers and Excel's locks are never data.
    found = sorted(path for path in found if not path.name.startswith((".", "_", "~$")))
    tables = [path for path in found if _is_table(path.name) and path.is_file()]
    if not tables:
        raise Absent(f"{name} holds no table. Give files that end in {_FORMATS}.")
    notes = []
    if others := sorted(set(found) - set(tables)):
        skipped = listed(quoted(path.name) for path in others)
        notes.append(Note("skipped_files", f"Skipped what is not a table in {name}: {skipped}."))
    return Files(tuple(tables), root, in_parts=True, sheet=sheet, notes=tuple(notes))


def read_file(path: Path, files: Files, name: str, wanted: Wanted) -> tuple[Part, str]:
    """One file's cells, and the SHA-256 of its bytes."""
    extension = path.suffix.lower()
    if extension not in _EXTENSIONS:
        raise InputError(
            f"{name} is not in a format that can be read. Save it as {_FORMATS}, or rename it if "
            "it is one of those."
        )
    try:
        if extension in PARQUET_ENDINGS:
            digest = sha256_of(path)
            return with_partitions(read_parquet(path, name, wanted), path, files, wanted), digest
        if path.stat().st_size > limits.TEXT_BYTES:
            raise InputError(
                f"{name} is larger than {limits.TEXT_BYTES // 10**9} GB, which is the limit for "
                "its format. Save it as Parquet, or as a folder of smaller files."
            )
        content = path.read_bytes()
    except OSError as error:
        raise _unreadable(name, error) from error
    if extension in _WORKBOOK:
        part = read_workbook(content, name, wanted, files.sheet)
    elif extension in _JSON:
        part = read_json(content, name, wanted)
    else:
        part = read_delimited(content, name, wanted, _DELIMITED[extension])
    return with_partitions(part, path, files, wanted), sha256_of(content)


def with_partitions(part: Part, path: Path, files: Files, wanted: Wanted) -> Part:
    """Add the columns that a partitioned table keeps in its folders' names, such as `day=3`."""
    headers, columns = list(part.headers), dict(part.columns)
    for folder in path.relative_to(files.root).parts[:-1]:
        header, equals, value = printable(folder).partition("=")
        if equals and header not in headers:
            if header in wanted:
                cell = None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
                columns[len(headers)] = pl.repeat(
                    cell, len(part.places), dtype=pl.String, eager=True
                )
            headers.append(header)
    return replace(part, headers=headers, columns=columns)


def _unreadable(name: str, error: Exception) -> InputError:
    reason = getattr(error, "strerror", None) or printable(str(error))
    return InputError(
        f"{name} cannot be opened ({reason}). Check the path, that you may read it, and that no "
        "other program has it locked."
    )
