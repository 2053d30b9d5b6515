"""Reading and changing a study that has been created."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from howsure._core.errors import InputError
from howsure._core.tables.names import NameIndex
from howsure._core.wording import listed, quoted, suggestion
from howsure.human._study.database import checked_description, connected
from howsure.human._study.screens import Answer, Assignment, Panel, Screen

_NOW = "strftime('%Y-%m-%d %H:%M:%S', 'now')"
_RATERS = "SELECT id, name, token, consented IS NOT NULL FROM raters"
_ASSIGNMENTS = """SELECT rater, position, code, item, systems, arm, advice, panels, expected,
    choices, seconds, revision, saved FROM screens LEFT JOIN answers USING (rater, position)"""


@dataclass(frozen=True)
class Rater:
    id: int
    name: str
    token: str
    has_consented: bool


@dataclass(frozen=True)
class Progress:
    """`due` is the first screen without an answer, or one past the last."""

    answered: int
    total: int
    due: int


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection, self._run = connection, connection.execute
        with self.transaction():
            self.description = checked_description(connection)

    @contextmanager
    def transaction(self, *, writing: bool = False) -> Iterator[None]:
        """One view of the study throughout. What is written is on disk at the end, or undone."""
        self._run("BEGIN IMMEDIATE" if writing else "BEGIN")
        with self._connection:
            yield

    def raters(self) -> list[Rater]:
        return [Rater(*row) for row in self._run(f"{_RATERS} WHERE name IS NOT NULL ORDER BY id")]

    def rater_with(self, token: str) -> Rater | None:
        row = self._run(f"{_RATERS} WHERE token = ?", [token]).fetchone()
        return Rater(*row) if row else None

    def withdrawn(self) -> int:
        return int(self._run("SELECT count(*) FROM raters WHERE name IS NULL").fetchone()[0])

    def answer_count(self) -> int:
        return int(self._run("SELECT count(*) FROM answers").fetchone()[0])

    def progress(self, rater: int) -> Progress:
        answered, total, due = self._run(
            """SELECT count(revision), count(*), min(CASE WHEN revision IS NULL THEN position END)
            FROM screens LEFT JOIN answers USING (rater, position) WHERE rater = ?""",
            [rater],
        ).fetchone()
        return Progress(answered, total, due or total + 1)

    def assignments(self) -> list[Assignment]:
        # Fetched at once, since a server cannot save while anyone reads.
        rows = self._run(f"{_ASSIGNMENTS} ORDER BY rater, position").fetchall()
        return [_assignment(*row) for row in rows]

    def assignment(self, rater: int, position: int) -> Assignment:
        query = f"{_ASSIGNMENTS} WHERE rater = ? AND position = ?"
        return _assignment(*self._run(query, [rater, position]).fetchone())

    def text(self, content: int) -> str | None:
        """`None` for an image."""
        text: str | None = self._content("text", content)
        return text

    def image(self, content: int) -> bytes | None:
        image: bytes | None = self._content("image", content)
        return image

    def _content(self, column: str, content: int) -> Any:
        return self._run(f"SELECT {column} FROM contents WHERE id = ?", [content]).fetchone()[0]

    def lengths(self) -> dict[int, int | None]:
        return dict(self._run("SELECT id, characters FROM contents").fetchall())

    def consent(self, rater: int) -> None:
        self._run(
            f"UPDATE raters SET consented = coalesce(consented, {_NOW}) WHERE id = ?", [rater]
        )

    def save(self, to: Assignment, choices: list[str], seconds: float | None) -> None:
        """The time of a second look is added to that of the first."""
        self._run(
            f"""INSERT INTO answers VALUES (?, ?, ?, ?, 1, {_NOW}) ON CONFLICT (rater, position)
            DO UPDATE SET choices = excluded.choices, seconds = seconds + excluded.seconds,
                revision = revision + 1, saved = excluded.saved""",
            [to.rater, to.position, json.dumps(choices), seconds],
        )

    def withdraw(self, name: str) -> tuple[str, int]:
        """Erases a rater's name, link, screens and answers. Gives the name and the answers lost."""
        with self.transaction(writing=True):
            raters = self.raters()
            names = [each.name for each in raters]
            if not (found := NameIndex(names).matching(name)):
                hint = suggestion(name, names) or f" There are {listed(names) or 'none left'}."
                raise InputError(f"The study has no rater {quoted(name)}.{hint}")
            rater = raters[found[0]]
            answered = self.progress(rater.id).answered
            self._run("DELETE FROM screens WHERE rater = ?", [rater.id])
            erase = "UPDATE raters SET name = NULL, token = NULL, consented = NULL WHERE id = ?"
            self._run(erase, [rater.id])
        return rater.name, answered


def _assignment(rater: int, position: int, code: str, *cells: Any) -> Assignment:
    item, systems, arm, advice, panels, expected, choices, *timing = cells
    screen = Screen(
        item=item,
        panels=[Panel(*each) for each in json.loads(panels)],
        systems=tuple(json.loads(systems)),
        arm=arm,
        advice=advice,
        expected=tuple(json.loads(expected)),
    )
    answer = None if choices is None else Answer(json.loads(choices), *timing)
    return Assignment(rater, position, code, screen, answer)


@contextmanager
def opened(path: Path) -> Iterator[Store]:
    with connected(path) as connection:
        yield Store(connection)
