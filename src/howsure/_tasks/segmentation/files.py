"""Folders of masks, and tables that hold the masks themselves, as tables that can be joined."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from howsure._core.columns.tensors import without_tensors
from howsure._core.errors import InputError
from howsure._core.files import sha256_of
from howsure._core.results import Note
from howsure._core.tables.files.finding import opening
from howsure._core.wording import counted, listed, quoted
from howsure._tasks.files import Items, OwnFile
from howsure._tasks.segmentation.masks import ENDINGS


def read_folders(folders: Sequence[OwnFile]) -> list[Items]:
    """An image's id is its path in the folder, without the ending."""
    return [_folder(each, is_truth=each is folders[0]) for each in folders]


def _folder(folder: OwnFile, *, is_truth: bool) -> Items:
    found, skipped = dict[str, str](), []
    with opening(str(folder)):
        for path in sorted(each for each in folder.path.rglob("*") if each.is_file()):
            name = path.relative_to(folder.path).as_posix()
            if "/." in f"/{name}":
                continue
            if not (ending := next(filter(name.lower().endswith, ENDINGS), "")):
                skipped.append(path.suffix.lower())
            elif (id := name[: -len(ending)]) in found:
                raise InputError(f"{folder} has two masks called {quoted(id)}. Move one away.")
            else:
                found[id], folder.digests[path] = str(path.absolute()), sha256_of(path)
    if skipped:
        # A file's name may be a patient's.
        kinds = listed(sorted(each for each in {*skipped} if each[1:].isalpha() and len(each) < 6))
        message = f"Skipped what is no mask in {folder}: {counted(len(skipped), 'file')}"
        message += f" ({kinds})." if kinds else "."
        folder.notes.append(Note("skipped_files", message))
    parents = pl.Series([each.rpartition("/")[0] for each in found])
    columns = {"folder": parents} if is_truth and (parents != "").any() else {}
    return Items("folder of masks", pl.Series(list(found)), pl.Series([*found.values()]), columns)


def with_masks_packed(table: Any) -> Any:
    """A dict or a pandas frame, with each array in a cell as the bytes of a NumPy file."""
    if not isinstance(table, Mapping) and not hasattr(type(table), "iloc"):
        return table
    packed = {name: _packed(own) for name, own in table.items() if _holds_masks(own)}
    return {**dict(table.items()), **packed} if packed else table


def _holds_masks(cells: Any) -> bool:
    first = next((e for e in cells if e is not None), None) if np.iterable(cells) else None
    return getattr(first, "ndim", 0) > 1


def _packed(cells: Any) -> pl.Series:
    def saved(mask: Any) -> bytes:
        np.save(content := io.BytesIO(), np.asarray(without_tensors(mask)), allow_pickle=False)
        return content.getvalue()

    return pl.Series([saved(e) if getattr(e, "ndim", 0) else None for e in cells], dtype=pl.Binary)
