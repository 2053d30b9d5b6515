import json

import numpy as np
import pytest
from core.tables.examples import FRAME, ORIENTS, P, Y, values


def test_json_keeps_numbers_as_written(read, cells):
    lines = '{"y": 250.10, "m": {"p": 1}}\n\n{"y": 12345678901234567890}\n{"y": true}\n{"y": NaN}\n'
    table = read(lines, "test.jsonl", names=["y", "m.p"])
    assert cells(table, "y") == ["250.10", "12345678901234567890", "True", None]
    assert cells(table, "m.p") == ["1", None, None, None]
    assert table.column("y").locate(np.array([1])) == "line 3"


@pytest.mark.parametrize("shape", ["{}", '{{"version": 1, "rows": {}}}'])
def test_json_records(read, cells, shape):
    table = read(shape.format('[{"y": "a"},\n {"p": 1, "y": "\\ud800"}]'), "test.json")
    assert cells(table, "y") == ["a", "\\ud800"]
    assert table.column("p").locate(np.array([1])) == "record 2"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"y": 1}\n{"y": }\n', "not valid JSON at line 2, column 7"),
        ('{"y": 1}\n{"y": 1\n{"y": 1}\n', "starts on line 2"),
        ('{"y": 1}\n[1]\n', "no JSON object as line 2"),
        ('{"y": 1, "y": 2}', 'key "y" twice'),
        ("[1, 2]", 'orient="records"'),
        ("[]", "no rows"),
        ("[" * 100_000, "levels deep"),
        ("[" + '{"a":' * 60 + "1" + "}" * 60 + "]", "levels deep"),
    ],
    ids=lambda value: value[:20],
)
def test_broken_json(read, refusal, content, message):
    assert message in refusal(read, content, "test.json")


def test_json_without_names_has_numbered_columns(write):
    assert values(write(FRAME.to_json(orient="values"), "t.json"), names=["0", "1"]) == [Y, P]


@pytest.mark.parametrize("orient", ORIENTS)
@pytest.mark.parametrize("index", [range(11, -1, -1), [f"r{each}" for each in range(12)]])
def test_json_keeps_its_rows_whatever_the_index(write, orient, index):
    frame = FRAME.assign(p=[None, *P[1:]]).set_axis(index)
    np.testing.assert_equal(values(write(frame.to_json(orient=orient), "t.json")), frame.T.values)


def test_lists_of_unlike_lengths_are_refused(write, refusal):
    file = write(json.dumps({"y": Y, "p": P[1:]}), "t.json")
    assert '"y" has 12 and "p" has 11' in refusal(values, file)
