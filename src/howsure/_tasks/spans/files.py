"""Files in the format of CoNLL: a word and its tag on each line, and a blank after a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import polars as pl

from howsure._core.errors import InputError
from howsure._core.tables.files.extensions import SEPARATORS, ending_of, is_table
from howsure._core.tables.files.unpacking import first_lines
from howsure._core.wording import quoted
from howsure._engine.analysis import Analysis
from howsure._engine.plan import Request
from howsure._tasks import task_named
from howsure._tasks.files import Items, OwnFile, from_files
from howsure._tasks.spans.reading import TAG, TAGS

_ENDINGS = (".conll", ".conll03", ".conll2003", ".bio", ".iob", ".iob2", ".bioes")
_NEW_DOCUMENT = "-DOCSTART-"
_TAG = f"^(?:{TAG.pattern})$"


def is_conll(path: Path) -> bool:
    """By its name, or else by its first lines."""
    if (ending := ending_of(path.name)) in _ENDINGS:
        return True
    if ending == ".csv" or (is_table(path.name) and ending and ending not in SEPARATORS):
        return False
    lines = [each.split() for each in first_lines(path)]
    tags = [
        each[-1] * (len(each) > 1)
        for each in lines
        if each and each[0][0] != "#" and each[0] != _NEW_DOCUMENT
    ]
    # A few bad lines do not disown it, so that reading it can name them.
    return [] in lines and "O" in tags and sum(not TAG.fullmatch(e) for e in tags) <= len(tags) / 5


@dataclass(frozen=True)
class _Words:
    """A row for each word, with its line, its tag, and the numbers of its sentence and document."""

    file: OwnFile
    rows: pl.DataFrame

    @classmethod
    def of(cls, file: OwnFile) -> Self:
        text, word, tag = pl.col("text"), pl.col("word"), pl.col("tag")
        rows = pl.DataFrame({"text": [file.text()]}).select(text.str.split("\n")).explode("text")
        # Only these separate columns: a word may hold a no-break space.
        fields = text.str.replace_all("\t", " ", literal=True).str.strip_chars(" ").str.split(" ")
        rows = rows.with_row_index("line", 1).select("line", fields=fields)
        own = pl.col("fields").list
        rows = rows.select("line", word=own.first(), tag=own.last(), width=own.len())
        tags = rows["tag"].unique()
        is_tag = tag.is_in(tags.filter(tags.str.contains(_TAG)).implode()) & (pl.col("width") > 1)
        opens, ends = (
            word == _NEW_DOCUMENT,
            (word == _NEW_DOCUMENT) | (word.str.strip_chars() == "") & (pl.col("width") == 1),
        )
        # A line such as "# sent_id = 3" is a comment, but # can be a word too.
        rows = rows.filter(is_tag | ~word.str.starts_with("#"))
        rows = rows.with_columns(sentence=ends.cum_sum(), document=opens.cum_sum()).filter(~ends)
        if len(odd := rows.filter(~is_tag)):
            raise InputError(
                f"Line {odd['line'][0]:,} of {file} ends in {quoted(odd['tag'][0])}, and "
                f"needs a word and then its tag. {TAGS}"
            )
        if rows.is_empty():
            raise InputError(f"{file} has no words. Give a word and its tag on each line.")
        return cls(file, rows.with_columns(pl.col("sentence", "document").rle_id() + 1))

    def refuse_unlike(self, other: Self) -> None:
        count = min(len(self.rows), len(other.rows))
        own, theirs = self.rows.head(count), other.rows.head(count)
        differs = (own["word"] != theirs["word"]) | (own["sentence"] != theirs["sentence"])
        if differs.any() or len(self.rows) != len(other.rows):
            at = int(differs.arg_true()[0]) if differs.any() else count
            is_break = at < count and own["word"][at] == theirs["word"][at]
            raise InputError(
                f"The words do not line up: {other._at(at, is_break)}, but "
                f"{self._at(at, is_break)}. Give the same words and sentences in every file."
            )

    def _at(self, place: int, is_break: bool) -> str:
        if place == len(self.rows):
            return f"{self.file} ends after line {self.rows['line'][-1]:,}"
        line, sentences = self.rows["line"][place], self.rows["sentence"]
        if not is_break:
            return f"line {line:,} of {self.file} has {quoted(self.rows['word'][place])}"
        verb = "goes on with" if sentences[place] == sentences[place - 1] else "starts"
        return f"line {line:,} of {self.file} {verb} a sentence"

    def items(self, is_truth: bool) -> Items:
        more = {"text": pl.col("word"), "words": pl.len(), "document": pl.first("document")}
        rows = self.rows.group_by("sentence", maintain_order=True).agg(
            "tag", **more if is_truth else {}
        )
        columns = {}
        if is_truth:
            columns = {"text": rows["text"].list.join(" "), "length": rows["words"]}
            columns |= {"document": rows["document"]} if rows["document"][-1] > 1 else {}
        return Items("CoNLL", rows["sentence"].cast(pl.Int64), rows["tag"].list.join(" "), columns)


def _read(files: Sequence[OwnFile]) -> list[Items]:
    truth = _Words.of(files[0])
    found = [truth.items(is_truth=True)]
    for own in map(_Words.of, files[1:]):
        truth.refuse_unlike(own)
        found.append(own.items(is_truth=False))
    return found


def _request(request: Request) -> Request:
    read = from_files(request, task_named("spans"), _read, ["sentence"], "document")
    if not read.systems or read is request:
        return read
    return read.implying(text=f"{read.options['label']}.text")


ANALYSIS = Analysis(request=_request, run=lambda _: None, holds_anytime=True)
