import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

import howsure as hs
from howsure._cli.size import size
from howsure._core.wording import speaking_to


def run(flags):
    app = typer.Typer()
    app.command()(size)
    with speaking_to("command line"):
        result = CliRunner().invoke(app, flags.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return " ".join(result.output.split())


def test_a_half_width_gives_the_rows_the_assumptions_and_the_method():
    rows = hs.sample_size(expected=0.85, half_width=0.02, confidence_level=0.9)
    assert run("--expected 0.85 --half-width 0.02 --confidence-level 0.9") == (
        f"You need {rows:,} rows for a 90% interval of ±0.02 on accuracy. "
        "This assumes accuracy near 0.85 and independent rows. "
        "Method: modified Wilson interval."
    )


def test_groups_are_counted():
    rows = hs.sample_size(sd=12, half_width=1, group_size=20, icc=0.1)
    said = run("--sd 12 --half-width 1 --group-size 20 --icc 0.1")
    assert f"{rows:,} rows ({rows // 20} groups of 20) for a 95% interval of ±1 on the mean" in said
    assert "a standard deviation of 12 and a correlation of 0.1 within groups" in said
    assert "(about 33 groups of 30)" in run("--rows 1000 --sd 1 --group-size 30 --icc 0")


def test_a_difference_gives_the_rows():
    rows = hs.power(difference=0.06, disagreement=0.1, power=0.9)
    said = run("--difference 0.06 --disagreement 0.1 --power 0.9")
    assert f"You need {rows} rows to detect a difference of 0.06 in accuracy 90% of the" in said
    assert "McNemar's score test, two-sided at the 5% level" in said


@pytest.mark.parametrize("flag", ["--n", "--rows"])
def test_rows_give_the_smallest_detectable_difference(flag):
    gain = hs.power(n=1000, disagreement=0.1)
    said = run(f"{flag} 1000 --disagreement 0.1")
    assert f"the smallest gain in accuracy detected 80% of the time is {gain:.3g}." in said


def test_rows_and_a_difference_give_the_power():
    assumed = {"metric": "roc_auc", "expected": 0.8, "prevalence": 0.3, "correlation": 0.6}
    flags = " ".join(f"--{name} {value}" for name, value in assumed.items())
    chance = hs.power(n=500, difference=0.03, **assumed)
    said = run(f"--rows 500 --difference 0.03 {flags}")
    assert f"is detected {chance:.0%} of the time" in said
    assert "baseline AUC near 0.8, a rank correlation of 0.6" in said


def test_power_is_never_called_certain():
    assert "over 99% of the time" in run("--rows 100000 --difference 1 --sd 1")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "Say what to work out"),
        ("--half-width 0.02 --difference 0.1", "one question at a time"),
        ("--half-width 0.02", "Give --expected,"),
        ("--half-width 0.02 --expected 0.8 --disagreement 0.1", "--disagreement plays no part"),
        ("--half-width 0.02 --expected 0.8 --group-size 5", "With --group-size, give --icc"),
        ("--difference 0.02", "Give --disagreement,"),
    ],
)
def test_mistakes_are_explained_in_terms_of_flags(flags, message):
    with pytest.raises(hs.InputError, match=message):
        run(flags)


def test_the_command_is_declared_without_loading_numpy():
    check = "import sys, howsure._cli.size; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
