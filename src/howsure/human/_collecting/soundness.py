"""Whether a database still holds a study, after a damaged copy or an edit by hand."""

import sqlite3
from typing import Any

from pydantic import Json, TypeAdapter, ValidationError

from howsure.human._collecting.description import DESCRIPTION, Description, Pairwise, Task
from howsure.human._collecting.screen import Role

# Each finds a row that the rest of the code could not use.
_STRAYS = (
    "PRAGMA foreign_key_check",
    """SELECT 1 FROM contents WHERE NOT (typeof(text) = 'text' AND typeof(characters) = 'integer'
    OR text IS NULL AND typeof(image) = 'blob' AND length(image) > 24)""",
    """SELECT 1 FROM raters WHERE (name IS NULL) = (id IN (SELECT rater FROM screens))
    OR name IS NOT NULL AND (typeof(name), typeof(token)) != ('text', 'text')""",
    """SELECT 1 FROM screens GROUP BY rater
    HAVING min(position) != 1 OR max(position) != count(*) OR max(typeof(position) != 'integer')""",
    """SELECT 1 FROM screens WHERE typeof(code) != 'text'
    OR 'blob' IN (typeof(item), typeof(advice))""",
    """SELECT 1 FROM answers WHERE typeof(seconds) NOT IN ('real', 'null')
    OR (typeof(revision), typeof(saved)) != ('integer', 'text')""",
)
_SCREENS = """SELECT DISTINCT item IS NULL, arm, systems, panels, expected, choices
    FROM screens LEFT JOIN answers USING (rater, position)"""
_SCREEN: TypeAdapter[Any] = TypeAdapter(
    tuple[
        bool,
        str | None,
        Json[list[str]],
        Json[list[tuple[Role, str, int]]],
        Json[list[list[str]]],
        Json[list[str]] | None,
    ]
)


def sound_description(connection: sqlite3.Connection) -> Description:
    """Raises the error by which SQLite itself tells of damage."""
    run = connection.execute
    try:
        study = DESCRIPTION.validate_json(
            (run("SELECT description FROM study").fetchone() or [""])[0]
        )
        if not any(run(query).fetchall() for query in _STRAYS):
            contents = {id for (id,) in run("SELECT id FROM contents")}
            arms = list(study.arms) if isinstance(study, Task) else [None]
            options = {
                arm: [{each.value for each in asked.options} for asked in study.questions(arm)]
                for arm in arms
            }
            screens = map(_SCREEN.validate_python, run(_SCREENS).fetchall())
            if all(_fits(study, contents, options, *each) for each in screens):
                return study
    except ValidationError:
        pass
    raise sqlite3.DatabaseError("it is damaged, or was edited by hand. Go back to a copy")


def _fits(
    study: Description,
    contents: set[int],
    options: dict[Any, list[set[str]]],
    is_check: bool,
    arm: str | None,
    systems: list[str],
    panels: list[tuple[Role, str, int]],
    expected: list[list[str]],
    choices: list[str] | None,
) -> bool:
    if arm not in options or not panels or any(id not in contents for *_, id in panels):
        return False
    asked, outputs = options[arm], sum(role == "output" for role, *_ in panels)
    if choices is not None and (
        len(choices) != len(asked) or not all(map(set.__contains__, asked, choices))
    ):
        return False
    if is_check:
        return True
    if isinstance(study, Task):
        return len(expected) == len(asked) and bool(expected[0])
    if isinstance(study, Pairwise):
        return len(systems) == outputs == 2
    return len(systems) == 1
