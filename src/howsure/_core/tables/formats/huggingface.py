"""What Hugging Face `datasets` adds to Arrow and Parquet: its folders, and its class labels."""

import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import polars as pl

from howsure._core.errors import InputError
from howsure._core.tables.input_table import InputTable
from howsure._core.tables.raw_table import RawTable
from howsure._core.wording import listed, printable, quoted

_ODD_LAYOUT = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


def shards_of(folder: Path, name: str) -> tuple[Path, ...] | None:
    """The files with the rows, in order, if `save_to_disk` wrote this folder."""
    try:
        if (listing := folder / "dataset_dict.json").is_file():
            splits = [folder / Path(e).name for e in json.loads(listing.read_bytes())["splits"]]
            if len(splits) > 1:
                paths = listed((printable(shlex.quote(str(e))) for e in splits), 12, last="or")
                raise InputError(f"{name} holds several splits. Give the one you mean: {paths}.")
            folder = splits[0]
        elif not all((folder / each).is_file() for each in ("state.json", "dataset_info.json")):
            return None
        state = json.loads((folder / "state.json").read_bytes())
        shards = tuple(folder / Path(each["filename"]).name for each in state["_data_files"])
        if state.get("_indices_data_files"):  # Early versions kept a selection of rows apart.
            raise ValueError(name)
    except InputError:
        raise
    except _ODD_LAYOUT as error:
        raise InputError(
            f"{name} looks like a saved Hugging Face dataset, but its list of files is damaged or "
            "has an unknown layout. Save it again with save_to_disk."
        ) from error
    if not shards:
        raise InputError(f"{name} has no rows of data. Give a table with a row per item.")
    return shards


def with_class_labels(part: RawTable, metadata: Mapping[str, str]) -> RawTable:
    """A ClassLabel stays the numbers that a model's outputs go by. Its -1 is no label."""
    try:
        declared = dict(_class_labels(json.loads(metadata["huggingface"])["info"]["features"], ""))
    except _ODD_LAYOUT:
        return part
    columns, class_names = dict(part.columns), {}
    for index, values in part.columns.items():
        if part.headers[index] in declared and values.dtype.is_signed_integer():
            columns[index] = values.replace(-1, None)
            class_names[index] = declared[part.headers[index]]
    return replace(part, columns=columns, class_names=class_names)


def _class_labels(features: Any, prefix: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    for header, feature in features.items():
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
            yield prefix + header, tuple(map(str, feature["names"]))
        elif isinstance(feature, dict) and "_type" not in feature:
            yield from _class_labels(feature, f"{prefix}{header}.")


def refuse_unlike_numbering(sources: Sequence[InputTable]) -> None:
    """Where the same number would be one class in the labels, and another in the predictions."""
    labels = [(each, at, names) for each in sources for at, names in each.class_names.items()]
    for (one, at, names), (other, other_at, others) in combinations(labels, 2):
        if names != others and set(names) == set(others):
            raise InputError(
                f"The {_describe(one, at)} and the {_describe(other, other_at)} number the same "
                f"classes differently: {listed(map(quoted, names))}, against "
                f"{listed(map(quoted, others))}. Save both as names, with ClassLabel.int2str."
            )
    for source, at, names in labels:
        numbers = {str(number): name for number, name in enumerate(names)}
        if all(name == number or name not in numbers for number, name in numbers.items()):
            continue
        own = source.columns[at].cast(pl.String).replace(numbers)
        for other, index, values in ((s, i, v) for s in sources for i, v in s.columns.items()):
            is_text = values.dtype == pl.String and values.null_count() < len(values)
            if is_text and values.is_in(names).all() and not values.equals(own):
                raise InputError(
                    f"The {_describe(source, at)} numbers from 0 the classes "
                    f"{listed(map(quoted, names))}, so the {_describe(other, index)} could hold "
                    "those numbers or those names. Save both as numbers, or both as names, with "
                    "ClassLabel.str2int or int2str."
                )


def _describe(source: InputTable, index: int) -> str:
    return f"column {quoted(source.headers[index])} of {source.name}"
