"""The help, as it is printed on a terminal of 80 columns."""

import re
import shlex

import pytest
import typer.main

from howsure._cli.app import app


def leaves(command, words=()):
    if not hasattr(command, "commands"):
        yield " ".join(words), command
    for name, each in getattr(command, "commands", {}).items():
        yield from leaves(each, (*words, name))


COMMANDS = dict(leaves(typer.main.get_command(app)))
every_command = pytest.mark.parametrize("name", COMMANDS)


@pytest.fixture
def help_of(howsure, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")

    def printed(name):
        result = howsure(f"{name} --help")
        assert result.code == 0
        return result.out

    return printed


def groups(text):
    """The long flags under each heading."""
    parts = re.split(r"(?m)^(\S.*):\n", text)[1:]
    found = [re.findall(r"(?m)^  (?:-\w, |--n, )?(--[\w-]+)", each) for each in parts[1::2]]
    return {heading: flags for heading, flags in zip(parts[::2], found, strict=True) if flags}


@every_command
def test_every_flag_is_listed_once_in_a_short_group_and_fits_the_screen(help_of, name):
    text = help_of(name)
    flags = [max(each.opts, key=len) for each in COMMANDS[name].params if each.opts[0][0] == "-"]
    assert sorted(flag for each in groups(text).values() for flag in each) == sorted(flags)
    assert all(len(each) <= 12 for each in groups(text).values())
    assert max(map(len, text.splitlines())) <= 80
    assert all(each.help.endswith(".") for each in COMMANDS[name].params)


@pytest.mark.parametrize("name", ["", "log", "study"])
def test_no_summary_of_a_command_is_cut_short(help_of, name):
    assert "..." not in help_of(name).split("Commands:")[1]


def test_a_report_starts_with_examples_and_the_flags_that_most_people_need(help_of):
    text = help_of("report")
    assert text.index("howsure report test.csv") < text.index("Most used:")
    heading, first = next(iter(groups(text).items()))
    assert heading == "Most used"
    assert {"--label", "--model", "--baseline", "--slice", "--output", "--open"} <= set(first)


def test_defaults_and_repeats_are_stated(help_of):
    text = " ".join(help_of("report").split())
    assert "calibration error. Default: 10." in text
    assert "primary metric. Repeatable. Default: the task's usual set." in text
    assert "Open the page in a browser. Reading" in text


@every_command
def test_the_examples_parse_and_the_flags_that_are_mentioned_exist(help_of, name):
    command, text = COMMANDS[name], help_of(name)
    for example in re.findall(rf"(?m)^  howsure {name} (.*)", text):
        command.make_context(name, shlex.split(example))
    own = {flag for each in command.params for flag in each.opts}
    prose = " ".join([command.epilog or "", *(each.help for each in command.params)])
    assert set(re.findall(r"(?<!howsure report )(?<!\w)--[a-z][\w-]+", prose)) <= own


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("report test.csv --label late --model new --method platt", "There is no method"),
        ("calibrate test.csv --label late --model new --method wald", "temperature"),
        ("report test.csv --label late --model new --system city", "--score"),
        ("stress test.csv --text city --model a:b --budget 50", "is for --test attack"),
        ("stress test.csv --text city --model a:b --system new", "no endpoint for --system"),
        ("stress test.csv --text city --model a:b --answer late", "no endpoint for --answer"),
        ("stress test.csv --text city --model new --baseline old", "module:function"),
        (
            "study report test.csv --item id --rater crew --system city --rating late "
            "--baseline old",
            'no system "old"',
        ),
    ],
)
def test_a_flag_used_in_another_commands_sense_is_refused(refused, rows, line, message):
    assert message in refused(line)
