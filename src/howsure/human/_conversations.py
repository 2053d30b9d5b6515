"""A conversation in a table's cell: a list of messages, as JSON or as Python prints it."""

import ast
import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

_OPENING = re.compile(r"\s*\[\s*\{")
# NumPy prints an array of messages without commas.
_NO_COMMA = re.compile(r"\}\n \{")
_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant", "developer": "system"}


class Turn(NamedTuple):
    role: str
    text: str


def turns_in(cell: str) -> list[Turn] | None:
    """OpenAI's `role` and `content`, or ShareGPT's `from` and `value`. `None` for other text."""
    if _OPENING.match(cell):
        for read in (
            json.loads,
            lambda text: ast.literal_eval(_NO_COMMA.sub("}, {", text.strip())),
        ):
            with suppress(ValueError, SyntaxError, TypeError, LookupError, RecursionError):
                return [_turn(dict(each)) for each in read(cell)]
    return None


def _turn(message: dict[str, Any]) -> Turn:
    """A message's other keys are left out, since they may name the model."""
    role, content = (
        message[key] for key in (("role", "content") if "role" in message else ("from", "value"))
    )
    parts = content if isinstance(content, list) else [content or ""]
    texts = [e if isinstance(e, str) else dict(e).get("text") or f"({e['type']})" for e in parts]
    for call in message.get("tool_calls") or ():
        texts.append(f"```json\n{json.dumps(dict(call).get('function'), ensure_ascii=False)}\n```")
    role = str(role).lower()
    # JSON can spell half of a surrogate pair, which cannot be stored.
    text = "\n\n".join(filter(None, texts)).encode(errors="replace").decode()
    return Turn(_ROLES.get(role, role), text)


def as_json(turns: list[Turn]) -> str:
    return json.dumps([{"role": each.role, "content": each.text} for each in turns])


def as_text(cell: str) -> str:
    return "\n\n".join(f"{t.role.capitalize()}: {t.text}" for t in turns_in(cell) or ())


def reply_in(cell: str) -> str:
    """What the model wrote: of a conversation its own turns, and else the whole."""
    turns = turns_in(cell)
    return "\n\n".join(t.text for t in turns if t.role == "assistant") if turns else cell
