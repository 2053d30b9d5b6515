"""Writing measured figures into the docs, between markers, and leaving the prose alone."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def fill(page: str, name: str, text: str) -> None:
    path, start, end = ROOT / page, f"<!-- measured: {name} -->", "<!-- end -->"
    pattern = re.compile(f"{re.escape(start)}.*?{re.escape(end)}", re.DOTALL)
    filled, found = pattern.subn(lambda _: f"{start}\n{text}\n{end}", path.read_text("utf-8"))
    if found != 1:
        raise LookupError(f"{page} must have one place marked {start}")
    path.write_text(filled, "utf-8")
