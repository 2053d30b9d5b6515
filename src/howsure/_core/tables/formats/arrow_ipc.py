"""Walks the messages of an Arrow file or stream, to learn what polars does not tell.

That is its metadata, and how large it unpacks. The numbers of the fields are those of Message.fbs,
File.fbs and Schema.fbs in the Arrow format. Damage raises one of `FAILURES`.
"""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

FAILURES = (ValueError, struct.error, OverflowError)
_MAGIC = b"ARROW1"
_DICTIONARY_BATCH = 2
# Every value takes at least a bit, unless it is in a column of nothing but nulls.
_FREE_VALUES = 2**24


@dataclass(frozen=True)
class Layout:
    is_stream: bool
    metadata: dict[str, str]
    unpacked: int  # the bytes that its compressed buffers stand for


@dataclass(frozen=True)
class _Table:
    """A table of FlatBuffers, whose fields go by their numbers."""

    data: bytes
    at: int

    @classmethod
    def root(cls, data: bytes) -> "_Table":
        return cls(data, struct.unpack_from("<I", data)[0])

    def _value(self, code: str, at: int) -> int:
        return int(struct.unpack_from(f"<{code}", self.data, at)[0])

    def _place(self, field: int) -> int:
        """0 if the field is absent."""
        fields, entry = self.at - self._value("i", self.at), 4 + 2 * field
        offset = self._value("H", fields + entry) if entry < self._value("H", fields) else 0
        return offset and self.at + offset

    def _target(self, field: int) -> int:
        return (at := self._place(field)) and at + self._value("I", at)

    def has(self, field: int) -> bool:
        return bool(self._place(field))

    def number(self, field: int, code: str) -> int:
        return (at := self._place(field)) and self._value(code, at)

    def table(self, field: int) -> "_Table":
        if not (at := self._target(field)):
            raise ValueError(field)
        return _Table(self.data, at)

    def vector(self, field: int, size: int) -> bytes:
        at = self._target(field)
        return self.data[at + 4 : at + 4 + size * self._value("I", at)] if at else b""

    def text(self, field: int) -> str:
        return self.vector(field, 1).decode(errors="replace")

    def structs(self, field: int, code: str) -> Iterator[tuple[int, ...]]:
        return struct.iter_unpack(code, self.vector(field, struct.calcsize(code)))

    def tables(self, field: int) -> Iterator["_Table"]:
        for index, (offset,) in enumerate(self.structs(field, "<I"), 1):
            yield _Table(self.data, self._target(field) + 4 * index + offset)


def layout_of(file: BinaryIO) -> Layout:
    size = file.seek(0, io.SEEK_END)

    def read(at: int, count: int) -> bytes:
        if at < 0 or count < 0 or at + count > size:
            raise ValueError(at)
        file.seek(at)
        return file.read(count)

    def message_at(at: int) -> tuple[_Table | None, int]:
        """With the start of its body. There is none at the end of a stream."""
        at += 4 * (read(at, 4) == b"\xff" * 4)
        (length,) = struct.unpack("<i", read(at, 4))
        return _Table.root(read(at + 4, length)) if length else None, at + 4 + length

    def unpacked_by(message: _Table, body: int) -> int:
        batch, end = message.table(2), body + message.number(3, "q")
        batch = batch.table(1) if message.number(1, "B") == _DICTIONARY_BATCH else batch
        is_compressed, total = batch.has(3), 0
        for offset, length in batch.structs(2, "<qq"):
            if not body <= body + offset <= body + offset + length <= end <= size:
                raise ValueError(offset)
            declared = (
                struct.unpack("<q", read(body + offset, 8))[0] if is_compressed and length else 0
            )
            if declared < -1:
                raise ValueError(declared)
            total += max(length, declared)
        counts = [batch.number(0, "q"), *(count for count, _ in batch.structs(1, "<qq"))]
        if not all(0 <= count <= max(8 * total, _FREE_VALUES) for count in counts):
            raise ValueError(counts)
        return total * is_compressed

    unpacked = 0
    if is_stream := read(0, 6) != _MAGIC:
        message, body = message_at(0)
        if message is None:
            raise ValueError(size)
        schema = message.table(2)
        # A stream that lacks the mark of its end has lost its last rows.
        while (found := message_at(body + max(message.number(3, "q"), 0)))[0] is not None:
            message, body = found[0], found[1]
            unpacked += unpacked_by(message, body)
        if found[1] < size:  # polars would read only the first of several streams.
            raise ValueError(size)
    else:
        length, magic = struct.unpack("<i6s", read(size - 10, 10))
        if magic != _MAGIC:
            raise ValueError(magic)
        footer = _Table.root(read(size - 10 - length, length))
        schema = footer.table(1)
        for at, _, _ in (*footer.structs(2, "<qi4xq"), *footer.structs(3, "<qi4xq")):
            message, body = message_at(at)
            if message is None:
                raise ValueError(at)
            unpacked += unpacked_by(message, body)
    return Layout(is_stream, {e.text(0): e.text(1) for e in schema.tables(2)}, unpacked)
