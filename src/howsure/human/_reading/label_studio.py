"""Reads Label Studio's JSON exports as a table with a row for each annotation."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pydantic_core

from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.tables import limits
from howsure._core.tables.files.encoding import decode
from howsure._core.tables.files.extensions import ending_of
from howsure._core.tables.files.unpacking import content_of
from howsure._core.wording import counted, listed, quoted

# The key under which each kind of control keeps its answer.
_ANSWER_KEYS = ("choices", "taxonomy", "rating", "number", "selected")
# What places an answer on a span, a shape, a mask or some frames of a video.
_REGION_KEYS = ("start", "x", "points", "vertices", "rle", "imageDataURL", "sequence", "ranges")
_OWN_COLUMNS = ("item", "rater", "seconds")
# What a JSON_MIN row holds beside the task's data and the answers.
_BOOKKEEPING = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")
_Record = dict[str, Any]


@dataclass(frozen=True)
class Export:
    """`questions` are the columns that hold answers; a JSON_MIN export cannot tell them all."""

    columns: dict[str, list[str | None]]
    questions: tuple[str, ...]
    notes: tuple[Note, ...]


def read_export(paths: Sequence[Path], name: str) -> Export | None:
    """`None` if the files are something else, which the readers of tables then deal with."""
    files: Sequence[Path | None] = paths or [None]  # Standard input has no path.
    first = _records(files[0], name)
    if not first or not _is_export(first[0]):
        return None
    reader = _Reader(name)
    for path, records in zip(files, [first, *(_records(p, name) for p in files[1:])], strict=True):
        try:
            for record in records or [None]:
                reader.add(record)
        except (TypeError, KeyError, AttributeError, ValueError) as fault:
            if isinstance(fault, InputError):
                raise
            raise InputError(
                f"{quoted(path.name if path else name)} is not a whole Label Studio export: one of "
                "its tasks has an unknown shape. Export the project again, as JSON."
            ) from fault
    return reader.export()


def _records(path: Path | None, name: str) -> list[Any]:
    if path is not None and ending_of(path.name) != ".json":
        return []
    try:
        content = pydantic_core.from_json(decode(content_of(path, name).data, name)[0])
    except ValueError:
        return []
    return content if isinstance(content, list) else [content]


def _is_export(record: object) -> bool:
    if not isinstance(record, dict):
        return False
    has_annotations = any(isinstance(record.get(k), list) for k in ("annotations", "completions"))
    return ("data" in record and has_annotations) or {"annotator", "annotation_id"} <= set(record)


class _Reader:
    def __init__(self, name: str) -> None:
        self._name, self._rows = name, list[_Record]()
        self._questions: dict[str, None] = {}
        self._skipped: Counter[str] = Counter()
        self._addresses: set[str] = set()
        self._cancelled = self._unannotated = self._ground_truths = 0
        # Whether each control of choices is a nested one, and each JSON_MIN row with its fields.
        self._nested: dict[str, bool] = {}
        self._flat: list[tuple[_Record, _Record]] = []

    def add(self, record: Any) -> None:
        if "annotation_id" in record:
            self._add_flat(record)
            return
        annotations = record["annotations" if "annotations" in record else "completions"]
        self._unannotated += not annotations
        for each in annotations:
            if each.get("was_cancelled") or each.get("skipped"):
                self._cancelled += 1
                continue
            item = record["data"].get("item_id", record.get("id"))
            answers = dict(self._answers(each["result"] or (), item))
            self._ground_truths += bool(each.get("ground_truth"))
            self._add_row(record["data"], answers, item, each.get("completed_by"), each)

    def _add_flat(self, record: _Record) -> None:
        if record["annotation_id"] in (None, ""):
            self._unannotated += 1
            return
        fields = {key: value for key, value in record.items() if key not in _BOOKKEEPING}
        results = [
            {"from_name": key, "value": each}
            for key, value in fields.items()
            for each in (value if isinstance(value, list) else [value])
            if each and isinstance(each, dict)
        ]
        item = record.get("item_id", record.get("id"))
        self._add_row(fields, dict(self._answers(results, item)), item, record["annotator"], record)
        self._flat.append((self._rows[-1], fields))

    def _add_single_choices(self) -> None:
        """JSON_MIN writes one choice bare, like data, and only several in an answer's shape."""
        for question, is_nested in self._nested.items():
            for row, fields in self._flat:
                value = fields.get(question)
                parts = value if isinstance(value, list) else [value]
                if not any(isinstance(each, str) for each in parts):
                    continue
                if len(parts) > 1 and not (is_nested and all(isinstance(e, str) for e in parts)):
                    raise self._answered_twice(question, row["item"])
                row.pop(f"data.{question}", None)
                row[_column_of(question)] = _as_one_label([value])

    def _answered_twice(self, question: object, item: object) -> InputError:
        return InputError(
            f"In {self._name}, one annotation of the task {quoted(item)} answers "
            f"{quoted(question)} more than once. Keep one answer for each question."
        )

    def _answers(self, results: Sequence[_Record], item: object) -> Iterator[tuple[str, str]]:
        seen = set()
        for result in results:
            question, value = result.get("from_name", "relations"), result.get("value") or {}
            key = next((key for key in _ANSWER_KEYS if key in value), None)
            # An answer about a span or a box has no counterpart in another rater's work.
            if key is None or any(each in value for each in _REGION_KEYS):
                self._skipped[str(question)] += 1
                continue
            if question in seen:
                raise self._answered_twice(question, item)
            seen.add(question)
            if key == "choices" and isinstance(value[key], list):
                has_paths = any(isinstance(each, list) for each in value[key])
                self._nested[str(question)] = has_paths or self._nested.get(str(question), False)
            yield str(question), _as_one_label(value[key])

    def _add_row(
        self, data: _Record, answers: _Record, item: object, rater: Any, annotation: _Record
    ) -> None:
        rater = rater["id"] if isinstance(rater, dict) else rater
        if not isinstance(rater, str | int | None):
            raise TypeError(rater)
        if isinstance(rater, str) and "@" in rater:
            self._addresses.add(rater)
        answers = {_column_of(k): v for k, v in answers.items()}
        self._questions |= dict.fromkeys(answers)
        fields = {f"data.{key}": v for key, v in data.items() if not isinstance(v, dict | list)}
        own = zip(_OWN_COLUMNS, (item, rater, annotation.get("lead_time")), strict=True)
        self._rows.append({**dict(own), **answers, **fields})

    def export(self) -> Export:
        if not self._rows:
            raise InputError(f"{self._name} is a Label Studio export without any annotation.")
        self._add_single_choices()
        keys = dict.fromkeys(key for row in self._rows for key in row)
        if len(keys) * len(self._rows) > limits.CELLS:
            raise InputError(f"{self._name} makes more than {limits.CELLS:,} cells, the limit.")
        aliases = {each: f"rater {at}" for at, each in enumerate(sorted(self._addresses), 1)}
        for row in self._rows:
            row["rater"] = aliases.get(row["rater"], row["rater"])
        columns = {
            key if (bare := key.removeprefix("data.")) in keys else bare: [
                None if row.get(key) is None else str(row[key]) for row in self._rows
            ]
            for key in keys
        }
        return Export(columns, tuple(self._questions), tuple(self._notes()))

    def _notes(self) -> Iterator[Note]:
        read = counted(len(self._rows), "annotation")
        message = f"{self._name} was read as a Label Studio export of {read}."
        if self._ground_truths:
            message += f" That includes {self._ground_truths:,} marked as ground truth."
        yield Note("label_studio", message)
        if self._cancelled:
            left = counted(self._cancelled, "annotation")
            yield Note("rows_left_out", f"Left out {left} that the rater had skipped.")
        if self._unannotated:
            yield Note("rows_left_out", f"Left out {counted(self._unannotated, 'unrated task')}.")
        if self._skipped:
            names = listed(map(quoted, self._skipped))
            message = f"Spans, boxes and free text are not ratings, and were not read: {names}."
            yield Note("answers_not_read", message)


def _column_of(question: str) -> str:
    return f"answer.{question}" if question in _OWN_COLUMNS else question


def _as_one_label(answer: object) -> str:
    """Several choices, or paths of a taxonomy, count as one label whatever their order."""
    if not isinstance(answer, list):
        return "" if answer is None else str(answer)
    parts = (">".join(each) if isinstance(each, list) else str(each) for each in answer)
    return "|".join(sorted(set(parts)))
