"""The class labels that Hugging Face `datasets` declares in Arrow and Parquet files."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import polars as pl

from howsure._core.errors import ODD_JSON, InputError
from howsure._core.tables.input_table import InputTable
from howsure._core.tables.raw_table import RawTable
from howsure._core.wording import listed, quoted


def with_class_labels(raw: RawTable, metadata: Mapping[str, str]) -> RawTable:
    """A ClassLabel stays the numbers that a model's outputs go by. Its -1 is no label."""
    try:
        declared = dict(_class_labels(json.loads(metadata["huggingface"])["info"]["features"], ""))
    except ODD_JSON:
        return raw
    columns, class_names = dict(raw.columns), {}
    for index, values in raw.columns.items():
        if raw.headers[index] in declared and values.dtype.is_signed_integer():
            columns[index] = values.replace(-1, None)
            class_names[index] = declared[raw.headers[index]]
    return replace(raw, columns=columns, class_names=class_names)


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
