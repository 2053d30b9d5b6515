"""Bad input gets exit code 2, and a message that says what is wrong, where, and what to do."""

from pathlib import Path

import pytest

BASE = "report test.csv --label late --model new"
pytestmark = pytest.mark.usefixtures("rows")


@pytest.mark.parametrize(
    ("line_12", "expected"),
    [
        ("r010,1,0.9", ["line 12", "3 fields", "all its fields"]),
        ("r010,1,0,9,0.7,Bern,1", ["line 12", "7 fields", "quote"]),
        ("r003,1,0.9,0.7,Bern,1", ['"r003"', "lines 5", "12", "--group"]),
        ("r010,1,high,0.7,Bern,1", ["line 12", '"high"', '"new"', "plain number"]),
        ("r010,1,,0.7,Bern,1", ["line 12", '"new"', "--missing wrong", "--missing drop"]),
        ("r010,,0.9,0.7,Bern,1", ["line 12", '"late"', "--missing drop"]),
        ("r010,2,0.9,0.7,Bern,1", ["line 12", '"2"', "Correct the labels"]),
        ('r010,1,0.9,0.7,"Bern,1', ["line 12", "quote"]),
    ],
    ids=["short", "long", "same id", "word", "no prediction", "no label", "third class", "quote"],
)
def test_a_bad_row_is_named_with_its_file_its_line_and_a_remedy(refused, line_12, expected):
    lines = Path("test.csv").read_text("utf-8").splitlines()
    lines[11] = line_12
    Path("test.csv").write_text("\n".join(lines), "utf-8")
    message = refused(f"{BASE} --id id")
    assert [part for part in ["test.csv", *expected] if part not in message] == [], message


@pytest.mark.parametrize(
    "flag", ["baseline", "slice", "critical", "id", "group", "stratum", "weight", "time"]
)
def test_an_unknown_column_gets_the_nearest_name(refused, flag):
    message = refused(f"{BASE} --{flag} crews")
    assert 'test.csv has no column "crews"' in message
    assert 'Did you mean "crew"?' in message


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--metric rocauc", 'Did you mean "roc_auc"?'),
        ("--metric f1 --metric mae", "One report has one task"),
        ("--metric mean", "leave out --label"),
        ("--method willson", 'Did you mean "wilson"?'),
        ("--method delong --metric accuracy", "is for roc_auc"),
        ("--model old", "--baseline"),
        ("--threshold half", "--threshold takes a number"),
        ("--threshold 30", "is a probability"),
        ("--threshold nwe=0.3", '"new"'),
        ("--threshold 0.3 --threshold 0.4", "--threshold is given twice"),
        ("--positive maybe", '"0" and "1"'),
        ("--critical city=Bern", '"Zürich"'),
        ("--margin -0.1", "cannot be negative"),
        ("--confidence-level 95", "such as 0.95"),
        ("--n-resamples 5", "--n-resamples must be"),
        ("--seed -1", "--seed must be"),
        ("--missing skip", "refuse, wrong or drop"),
        ("--adjust bonferroni", "holm or bh"),
        ("--task sorting", "--task must be"),
        ("--better higher", "ready-made scores"),
        ("--bounds 0 1", "ready-made scores"),
        ("--time city", "time order"),
        ("--slices city", "--slice"),
    ],
)
def test_a_flag_that_cannot_be_honoured(refused, flags, expected):
    assert expected in refused(f"{BASE} {flags}")


def test_a_margin_in_points_does_not_make_everything_equivalent(refused):
    assert "margin" in refused(f"{BASE} --baseline old --margin 2")


def test_swapped_columns_are_not_taken_for_a_regression(refused):
    assert "swapped" in refused("report test.csv --label new --model late")


def test_a_role_takes_one_column(refused):
    assert "--group" in refused(f"{BASE} --group crew --group city")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("report", "FILE"),
        ("report test.csv --label late", "--model"),
        ("report test.csv --model crew", "--label"),
        ("report tset.csv --label late --model new", 'Did you mean "test.csv"?'),
        ("report test.csv --label city --model new", "--positive"),
        ("reprot", "reprot"),
    ],
)
def test_an_incomplete_command(refused, line, expected):
    assert expected in refused(line)


@pytest.mark.parametrize("content", [b"", b"late,new\n", b"\x89PNG\r\n\x1a\n\x00\x00"])
def test_a_file_without_rows(refused, content):
    Path("test.csv").write_bytes(content)
    assert "test.csv" in refused(BASE)


@pytest.mark.parametrize(
    ("line", "flag"),
    [
        (f"{BASE} --missing drop --missing=wrong", "--missing"),
        ("calibrate test.csv --label late --model new -o a.json --output b.json", "--output"),
        ("stress test.csv --model m:f --metric recall --metric precision", "--metric"),
        ("sample test.csv --budget 20 --oversample late --oversample city", "--oversample"),
        ("study report test.csv --baseline new --baseline old", "--baseline"),
    ],
)
def test_no_command_drops_the_first_of_a_repeated_flag(refused, line, flag):
    assert f"{flag} can be given only once" in refused(line)


@pytest.mark.parametrize("command", ["stress test.csv --model absent:f", "study report test.csv"])
def test_a_model_card_is_refused_before_any_work_where_there_can_be_none(refused, command):
    assert "End the name in .html, .pdf, .md, .tex or .json." in refused(f"{command} -o card.yaml")
