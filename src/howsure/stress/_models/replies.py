"""A chat model's reply, and rules for reading the answer in it. `None` is no answer."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from howsure._core.errors import InputError
from howsure._core.wording import quoted
from howsure.stress._inputs.base import any_of

Rule = Callable[[str], Any]

_DENIED = re.compile(r"(?i)(?:\bnot|n['\u2019]t|\bneither|\bnor)\W+(?:an? )?$")
_SENTENCE_START = re.compile(r"(?:^|[.!?:\n])\W*$")
_AS_A_WORD = re.compile(r"(?: (?!(?:is|and|or)\b)[a-z]|['\u2019][a-z])")
_LOOK_BACK = 20
_CUT_OFF = ("length", "model_length", "max_tokens")
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")
_FILTERED = "content_filter"


@dataclass(frozen=True)
class Completion:
    """A reply with status 200. Where the service failed in it, `status` is that of its fault."""

    text: str | None = None
    is_cut_off: bool = False
    status: int = 200


def completion_in(body: str) -> Completion:
    """A refusal is a reply too, and some servers send parts."""
    try:
        reply = json.loads(body)
        choice = (reply.get("choices") or [{}])[0]
        error, ending = reply.get("error") or choice.get("error"), choice.get("finish_reason")
        if error or ending in _BROKEN_OFF:
            code = str(error.get("code")) if isinstance(error, dict) else ""
            return Completion(status=int(code) if re.fullmatch(r"[45]\d\d", code) else 500)
        if ending == _FILTERED:
            return Completion(status=403)
        content = choice["message"].get("content")
        if isinstance(content, list):
            content = "".join(each["text"] for each in content if each["type"] == "text")
        content = content or choice["message"].get("refusal") or content
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return Completion()
    # Only a model that stopped by itself has chosen to say nothing.
    is_said = isinstance(content, str) and (content.strip() or ending == "stop")
    return Completion(content if is_said else None, ending in _CUT_OFF)


@dataclass(frozen=True)
class Choices:
    """The possible answers in lower case, each with its label."""

    labels: Mapping[str, Any]

    def __call__(self, reply: str) -> Any:
        """A reply that names several has not answered, unless it opens with one."""
        named = [self.labels.get(each[0].lower()) for each in self._meant(reply)]
        return named[0] if len(set(named)) == 1 or self.opens(reply) else None

    def opens(self, reply: str) -> bool:
        found = self._meant(reply)
        return bool(found) and not re.search(r"\w", reply[: found[0].start()])

    def _meant(self, reply: str) -> list[re.Match[str]]:
        return list(filter(_is_meant, any_of(tuple(self.labels)).finditer(reply)))


def rule_from(answer: Any) -> Rule:
    if answer is None:
        return lambda reply: reply.strip() or None
    if isinstance(answer, str | re.Pattern):
        try:
            pattern = re.compile(answer)
        except re.error as fault:
            raise InputError(
                f"{quoted(answer)} is not a valid regular expression: {fault}."
            ) from None
        return lambda reply: _as_number((m := pattern.search(reply)) and m[min(pattern.groups, 1)])
    if callable(answer):
        return lambda reply: _tried(answer, reply)
    pairs = answer.items() if isinstance(answer, Mapping) else ((each, each) for each in answer)
    labels = {str(said).strip().lower(): label for said, label in pairs}
    if len(labels) < 2 or "" in labels:
        raise InputError("Give at least two possible answers.")
    return Choices(labels)


def _tried(rule: Rule, reply: str) -> Any:
    try:
        return rule(reply)
    except Exception:  # A reply that the user's function cannot parse holds no answer.
        return None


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
