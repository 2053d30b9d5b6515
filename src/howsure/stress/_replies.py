"""Rules for reading the answer in a chat model's reply. `None` is no answer."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from howsure._core.errors import InputError
from howsure._core.wording import quoted
from howsure.stress._texts import any_of

Rule = Callable[[str], Any]

_DENIED = re.compile(r"(?i)(?:\bnot|n['\u2019]t|\bneither|\bnor)\W+(?:an? )?$")
_SENTENCE_START = re.compile(r"(?:^|[.!?:\n])\W*$")
_AS_A_WORD = re.compile(r"(?: (?!(?:is|and|or)\b)[a-z]|['\u2019][a-z])")
_LOOK_BACK = 20


def message_in(body: str) -> str | None:
    """The text of a chat completion. A refusal is a reply too, and some servers send parts."""
    try:
        message = json.loads(body)["choices"][0]["message"]
        content = message.get("content")
        if isinstance(content, list):
            content = "".join(each["text"] for each in content if each["type"] == "text")
        content = content or message.get("refusal") or content
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return content if isinstance(content, str) else None


def rule_from(answer: Any) -> Rule:
    if answer is None:
        return lambda reply: reply.strip() or None
    if isinstance(answer, str | re.Pattern):
        try:
            pattern = re.compile(answer)
        except re.error as fault:
            raise InputError(f"{quoted(answer)} is no regular expression: {fault}.") from None
        return lambda reply: _as_number((m := pattern.search(reply)) and m[min(pattern.groups, 1)])
    if callable(answer):
        return lambda reply: _tried(answer, reply)
    pairs = answer.items() if isinstance(answer, Mapping) else ((each, each) for each in answer)
    labels = {str(said).strip().lower(): label for said, label in pairs}
    if len(labels) < 2 or "" in labels:
        raise InputError("Give at least two possible answers.")
    return lambda reply: _chosen(reply, labels)


def _tried(rule: Rule, reply: str) -> Any:
    try:
        return rule(reply)
    except Exception:  # A reply that the user's function cannot parse holds no answer.
        return None


def _chosen(reply: str, labels: Mapping[str, Any]) -> Any:
    """A reply that names several has not answered, unless it opens with one."""
    found = [each for each in any_of(tuple(labels)).finditer(reply) if _is_meant(each)]
    named = {labels.get(each[0].lower()) for each in found}
    opens = found and not re.search(r"\w", reply[: found[0].start()])
    return labels.get(found[0][0].lower()) if opens or len(named) == 1 else None


def _is_meant(found: re.Match[str]) -> bool:
    """Not if it is denied, or is a letter that serves as the word "a" or "I"."""
    reply, word = found.string, found[0]
    before = reply[max(found.start() - _LOOK_BACK, 0) : found.start()]
    if _DENIED.search(before) or (len(word) == 1 and re.search(r"\w['\u2019]$", before)):
        return False
    may_be_word = word in ("a", "i", "I") or (word == "A" and _SENTENCE_START.search(before))
    return not (may_be_word and _AS_A_WORD.match(reply, found.end()))


def _as_number(text: str | None) -> Any:
    if text is None or not re.fullmatch(r"\s*-?\d+\.\d+\s*", text):
        return text and (text.strip() or None)
    return float(text)
