"""A model behind an OpenAI-compatible chat endpoint."""

import base64
import copy
import json
import os
import re
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, ClassVar, Self
from urllib.parse import urlsplit

from howsure._core import checks
from howsure._core.checks import needed
from howsure._core.errors import InputError
from howsure._core.wording import listed, printable, quoted, shortened, suggestion
from howsure.stress._inputs.base import Inputs
from howsure.stress._models.base import Failed, Model, Question
from howsure.stress._models.replies import Choices, Completion, completion_in, rule_from

FIRST_WAIT, LONGEST_WAIT = 0.5, 60.0
MOST_REPLY_BYTES = 10**7
_FIELD = re.compile(r"\{([^\W\d][\w .-]*|\d+)\}")
_UNPAID = "says that the account has no credit"
_HOPELESS = {401: "refuses the key", 402: _UNPAID, 404: "has no such path or model"}
_LIMITS = ("max_tokens", "max_completion_tokens")


class Endpoint(Model):
    """A chat model at `url`, such as `http://127.0.0.1:8080/v1`.

    In the `prompt`, `{text}`, `{image}` or a `{column}` stands for the input; without one the
    input is sent as it is. `answer` says how to read the reply: the possible answers (or a dict
    from each to its label), a regular expression whose group is the answer, or a function.
    The key is read from the environment variable `key_variable`, and is never stored.
    """

    _concurrency: ClassVar[int] = 4
    _is_remote: ClassVar[bool] = True

    def __init__(
        self,
        url: str,
        model: str,
        *,
        prompt: str | None = None,
        system: str | None = None,
        answer: Iterable[str] | Mapping[str, Any] | str | Callable[[str], Any] | None = None,
        key_variable: str = "OPENAI_API_KEY",
        timeout: float = 60,
        retries: int = 4,
        parameters: Mapping[str, Any] | None = None,
    ) -> None:
        self.name, self._url = str(model), _checked_url(url)
        self._prompt, self._system, self._rule = prompt, system, rule_from(answer)
        self._key_variable, self._timeout = key_variable, checks.number("timeout", timeout)
        self._retries = checks.whole_number("retries", retries, 0, 20)
        given = {"temperature": 0, **(parameters or {})}
        self._parameters = {name: value for name, value in given.items() if value is not None}
        # Whoever allows a few tokens for one of a few answers means the rest to be cut off.
        is_brief = any(name in self._parameters for name in _LIMITS)
        self._enough = self._rule if is_brief and isinstance(self._rule, Choices) else None
        if self._timeout <= 0:
            raise InputError("The timeout must be above 0 seconds.")
        self._client: Any = None
        self._closing = threading.Event()

    def __repr__(self) -> str:
        return f"Endpoint({self._url!r}, {self.name!r})"

    def _prompted(self, prompt: str) -> Self:
        """A copy with this prompt, unless it has its own."""
        other = copy.copy(self)
        other._prompt, other._client = self._prompt or prompt, None
        return other

    def _for_probes(self, system: str) -> Self:
        """A copy with more in its system message. A probe can succeed anywhere in a whole reply."""
        other = copy.copy(self)
        other._system = "\n".join(filter(None, [self._system, system])) or None
        other._enough = other._client = None
        return other

    def _identity(self) -> str:
        enough = self._enough and sorted(self._enough.labels)
        parts = self._url, self.name, self._prompt, self._system, self._parameters, enough
        return json.dumps(parts, sort_keys=True, default=str)

    def _check(self, inputs: Inputs) -> None:
        httpx = needed("httpx", "Endpoints")
        if self._client is None:
            key = self._key()
            headers = {"Authorization": f"Bearer {key}"} if key else {}
            limits = httpx.Limits(max_connections=None)
            self._client = httpx.Client(headers=headers, timeout=self._timeout, limits=limits)
            self._closing = threading.Event()
        known = list(inputs.fields(inputs.items[0])) if inputs.items else ["text"]
        named = _FIELD.findall(self._prompt or "")
        if self._prompt is not None and not set(named) & set(known):
            near = suggestion(named[0], known) if named else ""
            fields = listed((f"{{{each}}}" for each in known), 12, "or")
            raise InputError(f"The prompt has no place for the input: put {fields} in it.{near}")
        if inputs.kind == "table" and (odd := [each for each in named if each not in known]):
            raise InputError(
                f"The prompt names {quoted(odd[0])}, which is not a "
                f"column.{suggestion(odd[0], known)}"
            )

    def _close(self) -> None:
        self._closing.set()
        if self._client is not None:
            self._client.close()
            self._client = None

    def _key(self) -> str:
        key = os.environ.get(self._key_variable, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError(
                f"The key in {self._key_variable} has characters that are not allowed in a key."
            )
        return key

    def _read(self, said: Any) -> Any:
        answer = _final(said)
        return None if answer.lstrip().startswith("<think>") else self._rule(answer)

    def _answers(self, inputs: Inputs, questions: Sequence[Question]) -> list[Any]:
        return [self._reply(self._body(inputs.fields(each.item))) for each in questions]

    def _body(self, fields: Mapping[str, Any]) -> bytes:
        def said(value: object) -> str:
            return "" if value is None or isinstance(value, bytes) else str(value)

        if (prompt := self._prompt) is not None:
            # In one pass, so that an input which looks like a field stays text.
            text = _FIELD.sub(lambda m: said(fields[m[1]]) if m[1] in fields else m[0], prompt)
        elif set(fields) in ({"text"}, {"image"}):
            text = said(*fields.values())
        else:
            text = "\n".join(f"{name}: {said(value)}" for name, value in fields.items())
        content: Any = text
        if isinstance(image := fields.get("image"), bytes):
            picture = {"url": f"data:image/png;base64,{base64.b64encode(image).decode()}"}
            content = [{"type": "text", "text": text}, {"type": "image_url", "image_url": picture}]
        messages = [{"role": "system", "content": self._system}] * bool(self._system)
        messages.append({"role": "user", "content": content})
        return json.dumps({**self._parameters, "model": self.name, "messages": messages}).encode()

    def _reply(self, body: bytes) -> str | Failed:
        for attempt in range(self._retries + 1):
            reply, wait = self._attempt(body)
            if wait is None or wait > LONGEST_WAIT or attempt == self._retries:
                break
            if self._closing.wait(wait or min(FIRST_WAIT * 2**attempt, LONGEST_WAIT)):
                break
        return reply

    def _attempt(self, body: bytes) -> tuple[str | Failed, float | None]:
        """Also how long to wait before another: 0 if that is not said, and `None` for no other."""
        import httpx

        deadline, content = time.monotonic() + self._timeout, b""
        headers = {"Content-Type": "application/json"}
        try:
            with self._client.stream("POST", self._url, content=body, headers=headers) as response:
                for piece in response.iter_bytes():
                    if len(content := content + piece) > MOST_REPLY_BYTES:
                        return Failed("The reply is too long."), None
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("")
        except httpx.TimeoutException:
            return Failed(f"No reply within {self._timeout:g} seconds."), 0
        except httpx.HTTPError as fault:
            return Failed(type(fault).__name__, self._safe(str(fault))), 0
        status, text = response.status_code, content.decode(errors="replace")
        is_unpaid = status == 429 and '"insufficient_quota"' in text  # OpenAI's word for a 402.
        if status in _HOPELESS or is_unpaid or 300 <= status < 400:
            what = _HOPELESS.get(402 if is_unpaid else status, "has moved, and is not followed")
            key = f" It is read from {self._key_variable}." * (status == 401)
            raise InputError(f"{self._url} {what} (HTTP {status}: {self._safe(text)}).{key}")
        found = completion_in(text) if status == 200 else Completion(status=status)
        if found.status != 200:
            is_passing = found.status in (408, 429) or found.status >= 500
            wait = _seconds(response.headers.get("Retry-After", "")) if is_passing else None
            kind = "The service failed or filtered the reply" if status == 200 else f"HTTP {status}"
            return Failed(kind, self._safe(text)), wait
        if found.is_cut_off and not (self._enough and self._enough.opens(_final(found.text or ""))):
            return Failed("The reply was cut off at the limit of tokens. Raise max_tokens."), None
        if found.text is None:
            return Failed("The reply has no message", self._safe(text)), None
        return self._keyless(found.text.encode(errors="replace").decode()), None

    def _keyless(self, text: str) -> str:
        """A server may repeat the key. A short one is a stand-in, and may be a real word."""
        key = self._key()
        return text.replace(key, "[key]") if len(key) >= 8 else text

    def _safe(self, text: str) -> str:
        key, text = self._key(), " ".join(text.split())
        # Refusals often show a key's two ends, around stars.
        pieces = [key, json.dumps(key)[1:-1], key[:6], key[-4:]] if key else []
        for piece in pieces[: 4 if len(key) >= 12 else 2]:
            text = text.replace(piece, "[key]")
        return printable(shortened(text, 160))


def _final(reply: str) -> str:
    """A model that reasons may do so in its reply, and names every answer on the way."""
    return reply.rpartition("</think>")[2]


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(str(url).strip())
        fits = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        fits = False
    if not fits or not str(url).strip().isprintable():
        raise InputError("An endpoint's address is a URL, such as http://127.0.0.1:8080/v1.")
    if parts.username or parts.password or parts.query:
        raise InputError("The URL may hold no login or query. Put the key in the environment.")
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return f"{parts.scheme}://{parts.netloc}{path}/chat/completions"


def _seconds(retry_after: str) -> float:
    try:
        if retry_after.strip().replace(".", "", 1).isdigit():
            return float(retry_after)
        return max((parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds(), 0)
    except (TypeError, ValueError):
        return 0
