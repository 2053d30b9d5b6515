"""Turns the bytes of a text file into text."""

from howsure._core.errors import InputError
from howsure._core.results import Note


def decode(content: bytes, name: str) -> tuple[str, list[Note]]:
    """The text, with every kind of line end as a newline, and a note of any unusual encoding."""
    from bs4 import UnicodeDammit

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
    if not text or text.isspace():
        raise InputError(f"{name} is empty. Give a file with column names and a row per item.")
    if encoding == "utf-8":
        return text, []
    return text, [Note("encoding", f"{name} was read as {str(encoding).upper()} text.")]
