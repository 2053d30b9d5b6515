"""The options of a report for segmentation."""

from dataclasses import dataclass

from howsure._core.errors import InputError
from howsure._core.wording import option_name, quoted
from howsure._engine.options import READING, Form, Purpose, option


def pixel_value(name: str, given: object) -> int | str:
    if (text := str(given).strip().lower()) == "none":
        return text
    if not text.removeprefix("-").isdecimal() or len(text) > 18:
        raise InputError(f"{option_name(name)} takes a whole number or none, not {quoted(given)}.")
    return int(text)


_VALUE = Form(
    *("N|none", str, "int | str", pixel_value), key_type=int | str, key_words='a number or "none"'
)
_FOR_MASKS = Purpose("segmentation", lambda rows: rows.task.name == "segmentation")


@dataclass(frozen=True)
class Options:
    ignore: int | str | None = option(
        _VALUE, READING, "data", is_for=_FOR_MASKS, in_every_table=True
    )
    """In a true mask, the value of pixels that are not scored, such as 255."""
    background: int | str | None = option(
        _VALUE, READING, "data", default_words="0", is_for=_FOR_MASKS, in_every_table=True
    )
    """In a mask, the value that is no class. With none, 0 is a class like the others."""
