"""Normalising text leaves its numbers and names as they are."""

import re
import string

import pytest

import howsure as hs
from howsure.stress._models.replies import rule_from

DIFFERENT = [
    *[("-1.5", "15"), ("3.14", "314"), ("10", "1.0"), ("C++", "C#"), ("1/2", "12")],
    *[("-1.5", "1.5"), ("\u22125", "5"), ("\u20135", "5"), ("(-3)", "3"), ("-.5", ".5")],
    *[(".5", "5"), ("1,5", "15"), ("0,125", "0125"), ("1,2,300", "1,2300"), ("1e-5", "1e5")],
    *[("10:30", "1030"), ("3-1", "31"), ("2^3", "23"), ("2*3", "23"), ("(1+2)*3", "1+2*3")],
    *[("50%", "50"), ("$5", "5%"), ("-$5", "$5"), ("<5", ">5"), ("1.2.3", "12.3"), ("-x", "x")],
    *[("C#", "C"), ("C--", "C"), (".NET", "net"), ("A+", "A-"), ("AB-", "AB"), ("A*", "A")],
    *[("AT&T", "ATT"), ("a/b", "/b"), ("is_on", "ison"), ("?", "!"), ("3\uff0e14", "314")],
]
SAME = [
    *[("3.14", "(3.14)"), ("3.14", "3.14."), ("3.14", '"3.14",'), ("3.14", "**3.14**.")],
    *[("-1.5", "\u22121.5"), ("-1.5", "(-1.5)."), ("1000000.5", "1,000,000.5"), ("5", "...5")],
    *[("C++", "c++."), ("C#", "`C#`"), ("50%", "50%!"), ("1990-95", "1990\u201395")],
    *[("US", "U.S."), ("covid19", "COVID-19"), ("don't", "don\u2019t"), ("Paris", "_Paris_")],
    *[("wait", "wait--"), ("1 2", "1, 2"), ("New York", "*New York*"), ("नमस्ते", "नमस्ते।")],
]


def value(name, reference, output):
    return hs.estimate(hs.metric(name, normalise=True), [reference], [output]).value


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_other_numbers_and_names_match_under_no_metric(one, other):
    found = [value(name, one, other) for name in ("exact_match", "token_f1", "wer")]
    assert found == [0, 0, 1]


@pytest.mark.parametrize(("one", "other"), SAME)
def test_the_punctuation_around_them_is_ignored(one, other):
    found = [value(name, one, other) for name in ("exact_match", "token_f1", "wer")]
    assert found == [1, 1, 0]


@pytest.mark.parametrize(
    ("one", "other"), [("vitamin A", "vitamin"), ("A, C", "C"), ("5 - 3", "5 3"), ("A", "an")]
)
def test_a_letter_is_no_article_and_a_minus_no_dash(one, other):
    assert value("exact_match", one, other) == 0


def test_prose_is_normalised_as_by_squads_rule():
    text = 'The "well-known" U.S. author (an exile) didn\'t return - or did she? A mystery; yes!'
    bare = text.lower().translate(dict.fromkeys(map(ord, string.punctuation)))
    assert value("wer", bare, text) == 0
    assert value("exact_match", re.sub(r"\b(a|an|the)\b", " ", bare), text) == 1


@pytest.mark.parametrize(
    ("seen", "new"), [("add -1.5", "add 1/5"), ("learn C++", "learn C#"), ("say 102", "say 10²")]
)
def test_another_number_or_name_is_no_leak(seen, new):
    found = hs.leakage.check({"t": [seen]}, {"t": [new, f"({seen})!"]}, text="t")
    assert (found.exact.tolist(), found.near.tolist()) == ([], [1])


def test_a_choice_is_not_read_out_of_a_longer_number_or_name():
    rule = rule_from(["1", "3", "5", "C"])
    assert [rule(reply) for reply in ("3.5", "-1", "C++", "C#")] == [None] * 4
    assert [rule(reply) for reply in ("3.", "3/5", "- 1", "(C)")] == ["3", "3", "1", "C"]
