"""A chat endpoint on loopback, and each way in which it can fail."""

import json
import socket
import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path

import numpy as np
import pytest
from stress.reviews import LABELS, TEXTS, codes

import howsure as hs
from howsure.stress._models import endpoint

KEY = "sk-test-0123456789abcdefWXYZ"
CHOICES = {"positive": 1, "negative": 0}


@pytest.fixture
def waits(monkeypatch):
    """The waits between attempts, which are noted and skipped."""
    noted = []

    class Impatient(threading.Event):
        def wait(self, timeout=None):
            noted.append(timeout)
            return False

    monkeypatch.setattr(endpoint, "threading", type("threading", (), {"Event": Impatient}))
    return noted


def run(chat, count=1, **settings):
    model = chat.endpoint(answer=CHOICES, **settings)
    return hs.stress.run(model, TEXTS[:count], LABELS[:count], tests=str.upper, repeats=0)


def failing(chat, *replies):
    """The changed input gets these replies first."""
    usual, queue = chat.reply, list(replies)
    chat.reply = lambda prompt: queue.pop(0) if queue and "FILM" in prompt else usual(prompt)


def test_a_request_is_that_of_the_chat_api(chat, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    settings = {"prompt": 'Review: {text} Say {"a": 1}', "system": "Be brief."}
    result = run(chat, 40, key_variable="MY_KEY", parameters={"max_tokens": 5}, **settings)
    assert result.tests[0].effect.difference.value == -0.5
    request = chat.requests[chat.prompts.index(f'Review: {TEXTS[0]} Say {{"a": 1}}')]
    assert request.pop("headers")["Authorization"] == f"Bearer {KEY}"
    assert request.pop("messages")[0] == {"role": "system", "content": "Be brief."}
    assert request == {
        "path": "/v1/chat/completions",
        "model": "chat",
        "temperature": 0,
        "max_tokens": 5,
    }


def test_rows_and_images_reach_the_prompt_and_stay_text(chat):
    rows = {"name": ["{age}", "bo"], "age": [3, 4]}
    hs.stress.run(chat.endpoint(prompt="{name} is {age}"), rows, tests="table.missing")
    assert "{age} is 3" in chat.prompts
    hs.stress.run(chat.endpoint(prompt="What is {image}?"), [np.eye(4)], tests="image.blur")
    assert chat.prompts[-1][1]["image_url"]["url"].startswith("data:image/png;base64,iVBOR")


@pytest.mark.parametrize(
    ("rule", "reply", "answer"),
    [
        (CHOICES, "It is **Positive**.", 1),
        (CHOICES, "Negative, not positive", 0),
        (CHOICES, "Either positive or negative", None),
        (CHOICES, "positively unsure", None),
        (["safe", "not safe"], "It is not safe", "not safe"),
        (CHOICES, "This is not positive.", None),
        (CHOICES, "It isn't negative but positive", 1),
        (list("ABC"), "A good choice is C.", "C"),
        (list("ABC"), "The answer is C, a dull film.", "C"),
        (list("ABC"), "A is right, and B is close", "A"),
        (list("ABC"), "I pick A because it fits", "A"),
        (list("ABC"), "(a)", "A"),
        (int, "no idea", None),
        (r"Answer: (\w+)", "Hm. Answer: B", "B"),
        (r"Answer: (\w+)", "Hm.", None),
        (r"[\d.]+", "about 0.25", 0.25),
        (len, "four", 4),
        (None, " as it is\n", "as it is"),
    ],
)
def test_the_rule_reads_the_answer(chat, rule, reply, answer):
    assert chat.endpoint(answer=rule)._read(reply) == answer


def test_a_reply_without_an_answer_is_wrong_and_no_failure(chat):
    failing(chat, "I cannot say.")
    (test,) = run(chat).tests
    assert (test.failed, test.stressed.value, test.flips.value) == (0, 0, 1)


@pytest.mark.parametrize("status", [408, 429, 500, 502, 503])
def test_a_passing_fault_is_retried_with_growing_waits(chat, waits, status):
    failing(chat, *[(status, "busy", {})] * 3)
    assert run(chat).calls.failed == 0
    assert waits == [0.5, 1, 2]


def test_retry_after_is_kept_in_seconds_or_as_a_date(chat, waits):
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=50), usegmt=True)
    failing(chat, *[(429, "", {"Retry-After": each}) for each in ("7", date, "soon")])
    assert run(chat).calls.failed == 0
    assert waits == [7, pytest.approx(40, abs=10), 2]


@pytest.mark.parametrize(
    ("reply", "attempts", "reason"),
    [
        ((500, "down", {}), 3, "HTTP 500: down"),
        ((429, "quota", {"Retry-After": "86400"}), 1, "HTTP 429"),
        ((400, "too long", {}), 1, "HTTP 400: too long"),
        ((200, "<html>", {}), 1, "no message"),
        ((200, '{"choices": [{"message": {"content": null}}]}', {}), 1, "no message"),
        ((200, "x" * (endpoint.MOST_REPLY_BYTES + 1), {}), 1, "too long"),
    ],
    ids=["500", "a day's wait", "400", "no JSON", "no content", "huge"],
)
def test_a_lasting_fault_is_a_failed_call_and_is_not_cached(chat, waits, reply, attempts, reason):
    failing(chat, *[reply] * attempts)
    result = run(chat, retries=2)
    assert (len(chat.requests), result.tests[0].failed) == (1 + attempts, 1)
    assert (result.tests[0].flips.value, codes(result)) == (None, ["calls_failed"])
    assert reason in result.warnings[0].message
    again = run(chat)
    assert (again.calls.made, again.calls.cached, again.tests[0].failed) == (1, 1, 0)


@pytest.mark.parametrize(
    ("message", "accuracy"),
    [
        ({"content": "<think>Negative? Or positive?</think>\n\nIt is positive."}, 1),
        ({"content": "Negative, at first sight.</think>positive"}, 1),
        ({"content": "<think>It may be positive, but"}, 0),
        (
            {
                "content": [
                    {"type": "thinking", "thinking": []},
                    {"type": "text", "text": "positive"},
                ]
            },
            1,
        ),
        ({"content": None, "refusal": "I cannot help with that."}, 0),
    ],
    ids=["reasoning", "no opening tag", "cut off", "parts", "refusal"],
)
def test_other_shapes_of_reply_are_answers_and_no_failures(chat, message, accuracy):
    failing(chat, (200, json.dumps({"choices": [{"message": message}]}), {}))
    result = run(chat, parameters={"temperature": None})
    assert (result.calls.failed, result.tests[0].effect.difference.value) == (0, accuracy - 1)
    assert "temperature" not in chat.requests[0]


def test_a_spent_quota_is_not_retried(chat):
    chat.reply = lambda _: (429, '{"error": {"code": "insufficient_quota"}}', {})
    with pytest.raises(hs.InputError, match="no credit"):
        run(chat)
    assert len(chat.requests) == 1


def test_a_time_out_is_retried_and_then_fails(chat, waits):
    over = threading.Event()
    chat.reply = lambda prompt: "positive" if "film" in prompt or over.wait(60) else ""
    result = run(chat, timeout=1, retries=1)
    over.set()
    assert (len(chat.requests), result.calls.failed) == (3, 1)
    assert "No reply within 1 second" in result.warnings[0].message


def test_a_server_that_is_not_there_stops_the_run_early(waits):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        model = hs.stress.Endpoint(f"http://127.0.0.1:{unheard.getsockname()[1]}", "m", retries=1)
        with pytest.raises(hs.InputError, match=r"8 inputs in a row.*ConnectError"):
            hs.stress.run(model, TEXTS)
    assert len(waits) < 15


@pytest.mark.parametrize(
    ("status", "message"), [(401, "OPENAI_API_KEY"), (404, "no such"), (307, "not followed")]
)
def test_a_hopeless_fault_stops_the_run_at_once(chat, status, message):
    chat.reply = lambda _: (status, "no", {"Location": chat.url + "/other"})
    with pytest.raises(hs.InputError, match=message):
        run(chat, 40)
    assert len(chat.requests) <= 4


def test_the_key_reaches_no_file_or_message(chat, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    failing(chat, (400, f"bad {KEY}", {}), f"you sent {KEY}")
    model = chat.endpoint()
    result = hs.stress.run(model, TEXTS[:2], tests=str.upper)
    result.save("run.json")
    assert "you sent [key]" in Path("run.json").read_text()
    chat.reply = lambda _: (401, f"Incorrect key {KEY[:6]}***{KEY[-4:]}", {})
    with pytest.raises(hs.InputError) as refusal:
        hs.stress.run(model, ["other"])
    files = [path.read_bytes().decode("latin-1") for path in Path().rglob("*.*") if path.is_file()]
    assert len(files) >= 2
    for text in (*files, str(refusal.value), repr(model), str(result), *capsys.readouterr()):
        assert KEY[:6] not in text
        assert KEY[-4:] not in text


def test_calls_run_side_by_side_up_to_the_limit(chat):
    together, running, most = threading.Barrier(3), [], []

    def reply(prompt):
        running.append(prompt)
        most.append(len(running))
        together.wait(60)
        running.remove(prompt)
        return "fine"

    chat.reply = reply
    hs.stress.run(chat.endpoint(), TEXTS[:9], tests=str.upper, repeats=0, concurrency=3)
    assert (max(most), len(most)) == (3, 18)


@pytest.mark.parametrize(
    ("url", "settings", "message"),
    [
        ("localhost:80", {}, "is a URL"),
        ("http://me:secret@127.0.0.1/v1", {}, "no login"),
        (None, {"prompt": "Rate {txt}"}, "no place for the input"),
        (None, {"answer": "("}, "regular expression"),
        (None, {"answer": ["only"]}, "two possible"),
        (None, {"timeout": 0}, "above 0"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_call(chat, url, settings, message):
    with pytest.raises(hs.InputError, match=message) as refusal:
        hs.stress.run(hs.stress.Endpoint(url or chat.url, "m", **settings), TEXTS)
    assert ("secret" in str(refusal.value), chat.requests) == (False, [])
