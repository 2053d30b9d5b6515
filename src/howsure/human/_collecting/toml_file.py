"""Reading a study's TOML file."""

from functools import partial
from pathlib import Path

import pydantic

from howsure._core.data.toml_files import check_format, read_toml, refusal
from howsure._core.errors import InputError
from howsure._core.wording import printable, suggestion
from howsure.human._collecting.description import (
    DESCRIPTION,
    FORMAT,
    Description,
    Pairwise,
    Rubric,
    Task,
    nameless,
)

_KINDS: dict[str, type[Description]] = {"rubric": Rubric, "pairwise": Pairwise, "task": Task}


def read_description(path: Path) -> Description:
    name, content = printable(str(path)), read_toml(path, "a study's description")
    check_format(content, name, FORMAT)
    if str(content.get("kind")) not in _KINDS:
        raise InputError(f'{name} needs kind = "rubric", "pairwise" or "task", above any [table].')
    try:
        return DESCRIPTION.validate_python(content)
    except pydantic.ValidationError as error:
        kind = content["kind"]
        raise refusal(error, name, f"A {kind} study", partial(_hint, kind), skip=1) from error


def has_changed(path: Path, stored: Description) -> bool:
    """But for what was answered at a prompt, and for raters' names, which are not stored there."""
    try:
        now = nameless(read_description(path))
    except InputError:
        return path.exists()
    asked = {"raters": {key for key in ("who", "outside") if getattr(now.raters, key) is None}}
    return now.model_dump(exclude=asked) != stored.model_dump(exclude=asked)


def _hint(kind: str, key: str, _within: object) -> str:
    if key in _KINDS[kind].model_fields:
        return " Move it above the first [table]."
    schema = _KINDS[kind].model_json_schema()
    keys = {k for each in (schema, *schema["$defs"].values()) for k in each["properties"]}
    return " It belongs in another table." if key in keys else suggestion(key, sorted(keys))
