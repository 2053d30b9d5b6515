"""Extracted fields: matching records, reading a model's text, and comparing by value."""

import json
from itertools import permutations

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import howsure as hs

TRUE = {
    "shop": {"name": "Ace", "city": {"zip": "007"}},
    "total": 9.5,
    "items": [{"n": 1}, {"n": 2}],
}
SAID = {"shop": {"name": "Ace", "city": {"zip": "7"}}, "tax": 1.5, "items": [{"n": 2}, {"n": 1}]}
TEXT = json.dumps(TRUE)


def value(metric, true, said, **settings):
    return hs.estimate(hs.metric(metric, task="fields", **settings), [true] * 2, [said] * 2).value


def outcomes(report):
    return {e["name"]: [*e["outcomes"].values()] for e in report.to_dict()["by_kind"]["kinds"]}


@pytest.mark.parametrize("form", ["dict", "pandas", "polars", "jsonl", "parquet", "csv"])
def test_nested_objects_are_counted_by_field_from_every_kind_of_table(form, tmp_path):
    table = columns = {"y": [TRUE] * 3, "p": [SAID, SAID, {}]}
    if form in ("pandas", "polars"):
        table = (pd if form == "pandas" else pl).DataFrame(columns)
    elif form != "dict":
        table, frame = tmp_path / f"t.{form}", pd.DataFrame(columns)
        write = {"jsonl": lambda e: frame.to_json(e, orient="records", lines=True)}
        write.get(form, getattr(frame, f"to_{form}", None))(table)
    report = hs.evaluate(table, label="y", model="p")
    assert outcomes(report) == {
        "items.n": [4, 0, 2, 0],
        "shop.city.zip": [0, 2, 1, 0],
        "shop.name": [2, 0, 1, 0],
        "total": [0, 0, 3, 0],
        "tax": [0, 0, 0, 2],
    }
    assert [report.estimate(e).value for e in ("precision", "recall")] == pytest.approx([0.6, 0.4])
    shown = {each["prediction"] for each in report.to_dict()["failures"]["all"]["examples"]}
    assert "shop.city.zip: 7 (wrong); total (missed); tax: 1.5 (invented)" in shown


ITEMS = st.lists(st.dictionaries(st.sampled_from("abc"), st.sampled_from("xy")), max_size=4)


@given(ITEMS, ITEMS)
def test_items_are_paired_as_well_as_by_trying_every_order(true, said):
    padded = said + [{}] * len(true)
    orders = permutations(padded, len(true))
    right = 1 + max(
        sum(len(t.items() & s.items()) for t, s in zip(true, e, strict=True)) for e in orders
    )
    records = [{"id": 1, "items": each} for each in (true, said)]
    assert value("recall", *records) == pytest.approx(right / (1 + sum(map(len, true))))
    assert value("precision", *records) == pytest.approx(right / (1 + sum(map(len, said))))


@pytest.mark.parametrize(
    "reply",
    [
        f"```json\n{TEXT}\n```",
        f"Sure! Here is {{the}} record:\n{TEXT}\nAnything else?",
        f'For {{"total": ...}} I found:\n```\n{TEXT}\n```',
        f'<think>Is it {{"total": 3}}?</think>{TEXT}',
        TEXT.replace("9.5", '9.50, "tip": null, "note": "", "tags": []'),
    ],
)
def test_json_is_found_in_a_reply(reply):
    assert value("exact_match", TRUE, reply) == 1


@pytest.mark.parametrize(
    "reply", [TEXT[:-12], "I cannot.", "42", "null", f'{TEXT} or {{"total": 3}}', '{"a":' * 5000]
)
def test_what_is_not_json_is_wrong_even_where_the_truth_is_empty(reply):
    assert [value(e, TRUE, reply) for e in ("invalid_json", "recall")] == [1, 0]
    assert value("exact_match", {}, reply) == 0


def test_the_share_that_is_not_json_is_shown():
    report = hs.evaluate({"y": [TEXT] * 4, "p": [TEXT] * 3 + [str(TRUE)]}, label="y", model="p")
    assert report.estimate("invalid_json").value == 0.25
    assert "1 of 4 outputs (25.0%)" in " ".join(repr(report).split())


@pytest.mark.parametrize(
    ("true", "said", "is_same"),
    [
        *[("RM 9.00", each, True) for each in ("9", 9.0, "rm9.00", "9,00", "9.00 MYR")],
        *[("$1,234.50", each, True) for each in ("1234.5", "1.234,50", "USD 1 234.50")],
        *[("25/12/2018", each, True) for each in ("2018-12-25", "25 DEC 18", "Dec 25, 2018")],
        ("(9.00)", "-9", True),
        ("ACE  Ltd.", "ace ltd", True),
        ("$9", "€9", False),
        ("9.00", "-9.00", False),
        ("9.00", "900", False),
        ("1,234", "1.234", False),
        ("007", "7", False),
        ("INV 12", "PO 12", False),
        ("25/12/2018", "2018-12-24", False),
        ("03/04/2018", "04/03/2018", False),
    ],
)
def test_normalising_compares_by_value(true, said, is_same):
    assert value("f1", {"a": true}, {"a": said}, normalise=True) == is_same
    assert value("f1", {"a": true}, {"a": said}) == 0


def test_the_order_of_day_and_month_is_taken_from_other_dates_and_never_guessed():
    said = {"a": "2018-04-03"}
    assert value("precision", {"a": "03/04/2018", "b": "25/12/2018"}, said, normalise=True) == 1
    assert value("precision", {"a": "03/04/2018", "b": "12/25/2018"}, said, normalise=True) == 0
    with pytest.raises(hs.InputError, match="day or the month"):
        value("f1", {"a": "03/04/2018"}, said, normalise=True)


def test_redacting_withholds_the_fields_that_only_the_model_names():
    table = {"y": [{"a": "secret"}] * 3, "p": [{"a": "Secret", "secret key": 1}] * 3}
    report = hs.evaluate(table, label="y", model="p", redact=True, normalise=True)
    assert outcomes(report) == {"a": [3, 0, 0, 0], "(others)": [0, 0, 0, 3]}
    assert "secret" not in json.dumps(report.to_dict()).lower()


def test_objects_need_no_task_but_json_text_stays_text_for_its_metrics():
    assert hs.estimate("exact_match", [{"a": 1, "b": 2}] * 2, ['{"b": 2, "a": 1}'] * 2).value == 1
    assert hs.estimate("exact_match", ['{"a": 1, "b": 2}'] * 2, ['{"b": 2, "a": 1}'] * 2).value == 0


def test_bad_records_are_refused():
    with pytest.raises(hs.InputError, match="no record"):
        value("f1", "total: 9", TRUE)
    with pytest.raises(hs.InputError, match="pairs are tried"):
        value("f1", {"a": [*range(600)]}, {"a": [*range(600, 1200)]})


def test_sroie_receipts_give_their_reference_values(real_data):
    path, names = (
        real_data / "sroie_receipts/receipts.jsonl",
        ("precision", "recall", "f1", "exact_match"),
    )
    report = hs.evaluate(path, label="truth", model="rules_v2", baselines="rules_v1")
    found = [report.estimate(k, system=e).value for e in ("rules_v2", "rules_v1") for k in names]
    expected = [0.737964, 0.571657, 0.644251, 0.124601, 0.451488, 0.436335, 0.443782, 0.020767]
    assert found == pytest.approx(expected, abs=1e-6)
    assert {k: e[0] for k, e in outcomes(report).items()} == {
        "company": 239,
        "date": 599,
        "total": 235,
    }


def test_a_record_can_be_a_column_for_each_field():
    table = {"t_a": ["1", "2"], "t_b": ["x", None], "p_a": ["1", "3"], "p_b": ["x", "y"]}
    report = hs.evaluate(table, label="t_*", model="p_*", task="fields")
    assert outcomes(report) == {"a": [1, 1, 0, 0], "b": [1, 0, 0, 1]}


def test_the_model_is_found_where_only_the_truth_is_named():
    report = hs.evaluate({"gold": [TRUE] * 3, "prediction": [TRUE] * 3}, label="gold")
    assert report.estimate("f1").value == 1
