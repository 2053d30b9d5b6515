"""A whole task: each row has a set of tags, written with bars between them."""

import numpy as np
import polars as pl

from howsure._core.measures.means import Mean
from howsure._core.metric import Metric
from howsure._core.task import Task
from howsure._engine.analysis import Analysis
from howsure._tasks.files import Items, from_files


def f1(truth, output, design):
    pairs = zip(truth.values, output.values, strict=True)
    return Mean(design, np.array([2 * len(a & b) / (len(a) + len(b)) for a, b in pairs]))


class Tags(Task):
    name = purpose = gives = "tags"
    title = "Tagging"
    unit = ("item", "items")
    # A classifier has a metric of this name too.
    metrics = (Metric("f1", "tag F1", "The mean F1 of a row's tags.", "higher", (0, 1), f1),)

    def recognises(self, label, systems):
        return any("|" in each for each in label.texts().levels)

    def owns(self, path):
        return path.suffix == ".tags"

    def read(self, column):
        texts = column.texts()
        sets = np.array([*(set(each.split("|")) for each in texts.levels), set()], object)
        return sets[texts.codes], texts.codes < 0

    def shown(self, value):
        return " + ".join(sorted(value))


def read(files):
    """Each line has an item's id and its tags."""
    lines = [zip(*map(str.split, each.text().splitlines()), strict=True) for each in files]
    return [Items("tags", pl.Series(ids), pl.Series(tags)) for ids, tags in lines]


ANALYSIS = Analysis(request=lambda e: from_files(e, Tags(), read, ["item"]), run=lambda _: None)
