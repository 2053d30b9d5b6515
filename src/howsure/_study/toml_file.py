"""Reading a study's TOML file, with errors that name the key."""

import tomllib
from pathlib import Path

import pydantic
from pydantic_core import ErrorDetails

from howsure._core.data.tables.text import decode
from howsure._core.errors import InputError
from howsure._core.wording import printable, quoted, suggestion
from howsure._study.description import (
    DESCRIPTION,
    FORMAT,
    Description,
    Pairwise,
    Rubric,
    Task,
    nameless,
)

MOST_BYTES = 10**6
_KINDS: dict[str, type[Description]] = {"rubric": Rubric, "pairwise": Pairwise, "task": Task}


def read_description(path: Path) -> Description:
    name = printable(str(path))
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{name} is over 1 MB, the limit for a study's description.")
        content = tomllib.loads(decode(path.read_bytes(), name)[0])
    except OSError as fault:
        raise InputError(f"Cannot read {name}: {fault.strerror}.") from fault
    except (tomllib.TOMLDecodeError, RecursionError) as fault:
        raise InputError(f"{name} is not valid TOML: {fault}.") from fault
    if "format" not in content:
        raise InputError(f"{name} must start with the line: format = {FORMAT}")
    if content["format"] != FORMAT:
        raise InputError(
            f"{name} is in format {content['format']!r}, and this howsure reads format {FORMAT}."
        )
    if str(content.get("kind")) not in _KINDS:
        raise InputError(f'{name} needs kind = "rubric", "pairwise" or "task", above any [table].')
    try:
        return DESCRIPTION.validate_python(content)
    except pydantic.ValidationError as error:
        # A misspelt key is also a missing one, and the spelling is the better hint.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        raise InputError(_explained(first, name, content["kind"])) from error


def has_changed(path: Path, stored: Description) -> bool:
    """But for what was answered at a prompt, and for raters' names, which are not stored there."""
    try:
        now = nameless(read_description(path))
    except InputError:
        return path.exists()
    asked = {"raters": {key for key in ("who", "outside") if getattr(now.raters, key) is None}}
    return now.model_dump(exclude=asked) != stored.model_dump(exclude=asked)


def _explained(error: ErrorDetails, name: str, kind: str) -> str:
    steps = [
        f" {step + 1}" if isinstance(step, int) else f".{printable(step)}"
        for step in error["loc"][1:]
    ]

    def place(steps: list[str]) -> str:
        return f"{''.join(steps)[1:]} of {name}" if steps else name

    if error["type"] == "missing":
        return f"The key {quoted(error['loc'][-1])} is missing from {place(steps[:-1])}."
    if error["type"] == "extra_forbidden":
        key, hint = str(error["loc"][-1]), " Move it above the first [table]."
        if key not in _KINDS[kind].model_fields:
            schema = _KINDS[kind].model_json_schema()
            keys = {k for each in (schema, *schema["$defs"].values()) for k in each["properties"]}
            hint = " It belongs in another table." if key in keys else suggestion(key, sorted(keys))
        return f"A {kind} study has no key {quoted(key)} in {place(steps[:-1])}.{hint}"
    fault = error["msg"].removeprefix("Value error, ").replace(" after validation", "")
    return f"In {place(steps)}: {fault.rstrip('.')}{'.' * (not fault.endswith('?'))}"
