"""A page suggests only options that could be added to its own."""

import re

import pytest
from report.documents import shown
from retraining.conftest import retrained, side_by_side

import howsure as hs
from howsure._core.wording import flag_of
from howsure._registry.running import plan_from
from howsure._report.compose import compose

REPEATED = retrained(120)
ONCE = REPEATED.filter(repeat=0)
BINARY = {"label": "y", "model": "p", "id": "id"}
LONG = {"id": "id", "system": "variable", "score": "value", "better": "higher", "model": "stars"}
VALUES = {
    **dict.fromkeys(("shift", "slices", "group"), "site"),
    **dict.fromkeys(("train", "out_of_scope"), "site=B"),
    "current": "hard",
    "min_accuracy": 0.9,
    "interval": ("fit", "rough"),
    "stress": "stress.json",
    "fold": "fold",
}


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (ONCE, BINARY),
        (REPEATED, BINARY | {"repeat": "repeat"}),
        (ONCE, BINARY | {"fold": "fold"}),
        (ONCE, BINARY | {"method": "anytime"}),
        (ONCE, BINARY | {"current": "hard"}),
        (ONCE, {"label": "y", "candidates": ["p", "old"]}),
        (ONCE, {"label": "amount", "candidates": ["fit", "rough"]}),
        (
            side_by_side(REPEATED, "p").with_columns(ONCE["fold"]),
            BINARY | {"model": "p_*", "runs": True},
        ),
        (ONCE.unpivot(["stars", "old_stars"], index=["id", "site", "fold"]), LONG),
    ],
    ids=["plain", "repeat", "fold", "anytime", "current", "best", "best fit", "runs", "long"],
)
def test_no_option_is_suggested_that_would_be_refused(table, options):
    report = hs.evaluate(table, **options)
    said = shown(compose(report._evaluation)) + repr(report)
    flags = {*re.findall(r"--[a-z-]+", said), *map(flag_of, re.findall(r"(\w+)=", said))}
    suggested = [name for name in VALUES if flag_of(name) in flags]
    assert {"slices", "group"} <= {*suggested}
    assert ("shift" in suggested) == ("shift" not in report.to_dict()["refused"])
    for name in suggested:
        try:
            plan_from(table, None, **options | {name: VALUES[name]})
        except hs.InputError as error:
            assert not re.search("does not go with|do not take", str(error))  # noqa: PT017


def test_the_page_says_what_to_do_instead():
    said = shown(compose(hs.evaluate(REPEATED, **BINARY, repeat="repeat")._evaluation))
    assert "Check that on one repeat's rows." in said
    assert "Add that system's predictions with --baseline." in said
    assert "--time" not in shown(compose(hs.evaluate(ONCE, **BINARY, method="anytime")._evaluation))
