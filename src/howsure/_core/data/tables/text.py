"""Turns the bytes of a text file into text."""

import codecs

from howsure._core.data.tables.part import empty_file
from howsure._core.errors import InputError
from howsure._core.results import Note

_NOTHING = (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def decode(content: bytes, name: str) -> tuple[str, list[Note]]:
    """The text, with every kind of line end as a newline, and a note of any unusual encoding."""
    from bs4 import UnicodeDammit

    if content in _NOTHING:  # UnicodeDammit takes an empty text for a failure
        raise empty_file(name)
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"])
    text, encoding = decoded.unicode_markup, decoded.original_encoding
    if text is None or decoded.contains_replacement_characters:
        raise InputError(f"{name} is not text in a known encoding. Save it as UTF-8.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"{name} has a NUL byte on line {line}, so it is damaged, or is not text, or is UTF-16 "
            "without a byte-order mark. Save it again as UTF-8 text."
        )
    if text.isspace():
        raise empty_file(name)
    if encoding == "utf-8":
        return text, []
    return text, [Note("encoding", f"{name} was read as {str(encoding).upper()} text.")]
