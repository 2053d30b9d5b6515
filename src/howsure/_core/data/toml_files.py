"""Reading the TOML files that users write, with errors that name the key."""

import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pydantic

from howsure._core.errors import InputError
from howsure._core.tables.files.encoding import decode
from howsure._core.wording import printable, quoted

MOST_BYTES = 10**7
# The parser's time grows as the square of a dotted key's parts.
MOST_KEY_PARTS = 50
_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+"""
_DEEP_KEY = re.compile(rf"(?m)(?:^|[\[{{,])[ \t]*+(?:{_PART}){{{MOST_KEY_PARTS}}}")


def read_toml(path: Path, what: str) -> dict[str, Any]:
    """`what` is the kind of file: "a plan"."""
    name = printable(str(path))
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{name} is over {MOST_BYTES // 10**6} MB, the limit for {what}.")
        raw = path.read_bytes()
        text = decode(raw, name)[0] if raw.strip() else ""
        if _DEEP_KEY.search(text):
            raise InputError(
                f"{name} has a key of over {MOST_KEY_PARTS} parts, which is the limit."
            )
        return tomllib.loads(text)
    except InputError:
        raise
    except OSError as fault:
        raise InputError(f"Cannot read {name}: {fault.strerror}.") from fault
    except (ValueError, RecursionError) as fault:
        raise InputError(f"{name} is not valid TOML: {fault}.") from fault


def check_format(content: Mapping[str, Any], name: str, known: int) -> None:
    if "format" not in content:
        raise InputError(f"{name} must start with the line: format = {known}")
    if content["format"] != known:
        found = printable(repr(content["format"])[:20])
        raise InputError(f"{name} is in format {found}, and this howsure reads format {known}.")


def refusal(
    error: pydantic.ValidationError,
    name: str,
    subject: str,
    hint: Callable[[str, Sequence[int | str]], str],
    skip: int = 0,
) -> InputError:
    """`hint` advises on an unknown key and the steps to it, of which the first `skip` are none."""
    # A misspelt key is also a missing one, and the spelling is the better hint.
    first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    *within, last = [*first["loc"][skip:]] or [""]

    def place(steps: Sequence[int | str]) -> str:
        path = "".join(f" {s + 1}" if isinstance(s, int) else f".{printable(s)}" for s in steps)
        return f"{path[1:]} of {name}" if path[1:] else name

    if first["type"] == "missing":
        return InputError(f"The key {quoted(last)} is missing from {place(within)}.")
    if first["type"] == "extra_forbidden":
        advice = hint(str(last), within)
        return InputError(f"{subject} has no key {quoted(last)} in {place(within)}.{advice}")
    fault = first["msg"].removeprefix("Value error, ").replace(" after validation", "")
    fault = "It should be a table" if first["type"] == "model_type" else fault
    return InputError(
        f"In {place([*within, last])}: {fault.rstrip('.')}{'.' * (not fault.endswith('?'))}"
    )
