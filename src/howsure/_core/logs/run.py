"""What one system did on every item, whichever harness logged it."""

import hashlib
import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from howsure._core.results import Note
from howsure._core.tables.names import folded
from howsure._core.wording import shortened

SCORE, FIELD = "score:", "field:"
# A score that was logged but does not count; a text's length; and what tells repeats apart.
VOID, SIZE, MARK = "void:", "size:", "mark:"
# A truth and an answer as JSON, where a metric is of those and not of scores.
PAIR = "pair:"
# Where systems were retrained: an attempt's run and fold, and an item's score and fold in each run.
RUN, FOLD, RUNS, FOLDS = "run", "fold", "runs", "folds"
# What a harness logs of each call beside its scores, by the names that it can be asked for by.
AMOUNTS = {"cost": "cost", "dollars": "cost", "latency": "seconds", "seconds": "seconds"}
_CHUNK, _MOST_FIELDS, _LONGEST_FIELD = 5000, 200, 200
# An address can hold a login, and a key in its path or query; so can a command's arguments.
_ADDRESS = re.compile(r"(\w+://)(?:[^/]*@)?([^/?#]*).*", re.DOTALL)
_SCRIPT = re.compile(r"(?<![^\s:/])[\w-]+\.(?:py|[cm]?js|ts|sh|rb|go)\b")
# The loaders of local files stand where an id would.
_HUB_ID = re.compile(r"(?!(json|csv|parquet|text|arrow)$)(\w[\w.-]*/)?[\w.-]+(?<!\.py)")
_TYPES: dict[str, Any] = {
    **dict.fromkeys(("task", "item", "prompt", "reply", "target"), pl.String),
    **dict.fromkeys(("seconds", "cost", "confidence", "right"), pl.Float64),
    "hash": pl.Int64,
    **dict.fromkeys(("failed", "invalid", "cached"), pl.Boolean),
}


@dataclass(frozen=True)
class Retention:
    """How much of a log stays in memory: the `fields` that are wanted, and so much of each text.

    With `turns`, a prompt of several messages is kept as their JSON.
    """

    fields: frozenset[str]
    characters: int = 160
    turns: bool = False

    @classmethod
    def of(cls, names: Iterable[str], characters: int = 160) -> "Retention":
        return cls(frozenset(map(folded, names)), characters)


@dataclass
class Run:
    """An attempt is one repeat of one item. `names` are the system's, from the plainest on.

    `metrics` lists each task's in the log's order, and `logged` has the log's own figures by task
    and metric. `unreadable` says of a metric why its values are no scores.
    """

    tool: str
    names: list[str]
    path: Path
    retention: Retention
    files: list[Path] = field(default_factory=list)
    model: str | None = None
    # The prompt, before an item's variables are filled in.
    template: str | None = None
    # Whether a metric is named `metric,filter`, and each filter has samples of its own.
    has_filters: bool = False
    metrics: dict[str, dict[str, None]] = field(default_factory=dict)
    logged: dict[tuple[str, str], float] = field(default_factory=dict)
    # By task, in the words of a model card: the dataset's `type`, and its `config` and `split`.
    datasets: dict[str, dict[str, str]] = field(default_factory=dict)
    lower_is_better: set[str] = field(default_factory=set)
    # Whether it is scored by its time or cost, which cannot be under 0.
    scores_amount: bool = False
    model_graded: set[str] = field(default_factory=set)
    unreadable: dict[str, str] = field(default_factory=dict)
    # The metric that the log puts first, and by task its figures, where none is called a mean.
    headline: str | None = None
    headline_figures: dict[str, dict[str, float]] = field(default_factory=dict)
    # Where that stands for a different metric on each task: which.
    own_metrics: dict[str, str] = field(default_factory=dict)
    # For a metric that is no mean of repeats: the score that it is made from, and by which reducer.
    reducers: dict[str, tuple[str, str]] = field(default_factory=dict)
    # The metrics that are read as one of `LIKELIHOODS`.
    likelihoods: set[str] = field(default_factory=set)
    # Those whose samples hold a `PAIR`. They are `unreadable` to all that needs a score.
    pairs: set[str] = field(default_factory=set)
    unfinished: list[str] = field(default_factory=list)
    # Whether the attempts with a `human` label are the very ones that people saw.
    knows_replies: bool = False
    field_names: dict[str, None] = field(default_factory=dict)
    # Of a long table: the columns that look like the folds of a cross-validation.
    fold_columns: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    _rows: list[dict[str, Any]] = field(default_factory=list)
    _chunks: list[pl.DataFrame] = field(default_factory=list)

    def add(
        self,
        task: str,
        item: object,
        values: Mapping[str, object],
        fields: Any,
        void: Iterable[str] = (),
        **rest: Any,
    ) -> None:
        """Only a number is a score. Of a prompt the end is kept, where the question is."""
        most, row = self.retention.characters, {"task": task, "item": as_text(item), **rest}
        for key in ("prompt", "reply", "target"):
            if row.get(key) is not None:
                text = as_text(row[key])
                text = text.strip() if len(text) > most else text
                is_cut_in_front = key == "prompt" and len(text) > most
                row[key] = f"…{text[1 - most :]}" if is_cut_in_front else shortened(text, most)
        numbers = {as_text(name): finite(value) for name, value in values.items()}
        scores = {name: math.nan if each is None else each for name, each in numbers.items()}
        self.metrics.setdefault(task, {}).update(dict.fromkeys(scores))
        row |= {SCORE + name: value for name, value in scores.items()}
        for name in scores.keys() & map(as_text, void):
            row |= {SCORE + name: math.nan, VOID + name: scores[name]}
        for key, value in fields.items() if isinstance(fields, dict) else ():
            name = as_text(key)
            if isinstance(value, str | int | float) and len(self.field_names) < _MOST_FIELDS:
                self.field_names[name] = None
                if folded(name) in self.retention.fields or "*" in self.retention.fields:
                    row[FIELD + name] = as_text(value)[: max(most, _LONGEST_FIELD)]
        self._rows.append(row)
        if len(self._rows) == _CHUNK:
            self._flush()

    def name_dataset(self, task: str, id: object, **parts: object) -> None:
        """Only an id on the Hub is kept, since a path or an address may be private."""
        if isinstance(id, str) and _HUB_ID.fullmatch(id):
            named = {key: each for key, each in parts.items() if isinstance(each, str)}
            self.datasets[task] = {"type": id, **named}

    def with_attempts(self, attempts: pl.DataFrame) -> "Run":
        """The same run with these instead, which may lack some of the usual columns."""
        return replace(self, _rows=[], _chunks=[pl.DataFrame(schema=_TYPES), attempts])

    def has_amount(self, column: str) -> bool:
        """Harnesses log a cost of 0 where they know none."""
        return bool((self.attempts()[column] > 0).any())

    def scoring_amount(self, name: str) -> "Run":
        """With the logged `seconds` or `cost` as a metric, if that is the `name` and it is free."""
        column = AMOUNTS.get(folded(name))
        is_taken = any(folded(name) in map(folded, own) for own in self.metrics.values())
        if column is None or is_taken or not self.has_amount(column):
            return self
        return replace(
            self.with_attempts(self.attempts().with_columns(pl.col(column).alias(SCORE + name))),
            metrics={task: {**own, name: None} for task, own in self.metrics.items()},
            lower_is_better={*self.lower_is_better, name},
            scores_amount=True,
        )

    def _flush(self) -> None:
        keys = dict.fromkeys(key for row in self._rows for key in row if key not in _TYPES)
        further = {k: pl.String if k.startswith((FIELD, MARK, PAIR)) else pl.Float64 for k in keys}
        self._chunks.append(pl.from_dicts(self._rows, _TYPES | further))
        self._rows.clear()

    def attempts(self) -> pl.DataFrame:
        """A score is null where the attempt is not about that metric."""
        if self._rows or not self._chunks:
            self._flush()
        return pl.concat(self._chunks, how="diagonal")


def as_text(value: object) -> str:
    """Half of a surrogate pair, which JSON can spell, is no character."""
    text = (
        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
    )
    return text if text.isascii() else text.encode(errors="replace").decode()


def without_secrets(name: object) -> str:
    """A model's name, with an address cut down to its host and a command to its script."""
    if (text := as_text(name)).startswith("exec:"):
        return f"exec:{script[0]}" if (script := _SCRIPT.search(text)) else "exec"
    return _ADDRESS.sub(r"\1\2", text)


def fingerprint(*parts: object) -> int:
    digest = hashlib.blake2b(as_text(parts).encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def finite(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and math.isfinite(value) else None
