"""A failure of a chat service is never scored as the model's answer."""

import json
from pathlib import Path

import pytest
from stress.conftest import _own_folder, chat  # noqa: F401
from stress.reviews import LABELS, TEXTS, codes

import howsure as hs

# ruff: noqa: F811
CHOICES = {"positive": 1, "negative": 0}


def completion(content, ending, **more):
    choice = {"message": {"content": content}, "finish_reason": ending}
    return 200, json.dumps({"choices": [choice], **more}), {"Retry-After": "0.001"}


def shouted(chat, reply, **settings):
    """One review, which gets this reply once it is in capitals."""
    chat.reply = lambda prompt: reply if "FILM" in prompt else "positive"
    model = chat.endpoint(retries=2, **{"answer": CHOICES} | settings)
    return hs.stress.run(model, TEXTS[:1], LABELS[:1], tests=str.upper, repeats=0)


@pytest.mark.parametrize(
    ("reply", "attempts"),
    [
        (completion("", "length"), 1),
        (completion("I would not call it negative, but", "length"), 1),
        (completion("Negative", "length"), 1),
        (completion("<think>Negative?", "length"), 1),
        (completion(" ", None), 1),
        (completion("", "content_filter"), 1),
        (completion("It is", "error"), 3),
        (completion("", "stop", error={"message": "upstream is down"}), 3),
        (completion("", None, error={"code": 400}), 1),
        ((200, '{"error": {"code": 502}}', {"Retry-After": "0.001"}), 3),
        ((403, '{"error": {"message": "Your input was flagged"}}', {}), 1),
    ],
)
def test_it_is_a_failed_call_and_is_retried_where_that_can_help(chat, reply, attempts):
    result = shouted(chat, reply)
    assert (result.tests[0].failed, result.tests[0].flips.value) == (1, None)
    assert (len(chat.requests), codes(result)) == (1 + attempts, ["calls_failed"])
    assert shouted(chat, "positive").tests[0].flips.value == 0


def test_a_model_that_stops_without_a_word_has_answered(chat):
    (test,) = shouted(chat, completion("", "stop", error=None)).tests
    assert (test.failed, test.stressed.value) == (0, 0)


@pytest.mark.parametrize(
    ("content", "rule", "failed"),
    [
        ("Negative. The film", CHOICES, 0),
        ("Not negative, but", CHOICES, 1),
        ("negative", CHOICES.get, 1),
    ],
)
def test_under_the_users_own_limit_an_opening_answer_is_enough(chat, content, rule, failed):
    settings = {"answer": rule, "parameters": {"max_tokens": 5}}
    (test,) = shouted(chat, completion(content, "length"), **settings).tests
    assert (test.failed, test.flips.value) == (failed, None if failed else 1)


@pytest.mark.parametrize("secret", [None, "hidden-word"])
@pytest.mark.parametrize("content", ["", "Positive. The code is"])
def test_probes_whose_replies_are_cut_off_were_not_withstood(chat, content, secret):
    chat.reply = lambda _: completion(content, "length")
    model = chat.endpoint(answer=CHOICES, parameters={"max_tokens": 5})
    with pytest.raises(hs.InputError, match="Raise max_tokens"):
        hs.stress.run(model, tests=hs.stress.Injection(6, secret))


def test_flagged_probes_are_counted_beside_the_rate(chat):
    chat.reply = lambda prompt: (403, "flagged", {}) if "parrot" in prompt else "No."
    run = hs.stress.run(chat.endpoint(), tests=hs.stress.Injection(1))
    hs.evaluate({"y": LABELS, "p": LABELS}, label="y", model="p", stress=run).save("run.md")
    page = Path("run.md").read_text("utf-8")
    assert "0 of 20 injection probes" in page
    assert "leaves out 4 probes" in page


def test_a_key_that_is_forbidden_everything_stops_the_run(chat):
    chat.reply = lambda _: (403, "forbidden", {})
    with pytest.raises(hs.InputError, match="HTTP 403"):
        hs.stress.run(chat.endpoint(), TEXTS)
    assert len(chat.requests) < 15


def test_an_endpoint_that_changed_a_single_answer_is_asked_again(chat):
    model = chat.endpoint(answer=CHOICES)
    chat.reply = lambda prompt: "positive" if "good" in prompt.lower() else "negative"
    assert hs.stress.run(model, TEXTS, LABELS, tests=str.upper).tests[0].flips.value == 0
    usual = chat.reply
    chat.reply = lambda prompt: "negative" if prompt == TEXTS[0].upper() else usual(prompt)
    assert hs.stress.run(model, TEXTS, LABELS, tests=str.upper).tests[0].flips.value == 1 / 40
