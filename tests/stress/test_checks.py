from pathlib import Path

import numpy as np
import pytest
from stress.reviews import by_word

import howsure as hs
from howsure.stress import Check

WORDS = {"thing": ["film", "plot", "cast", "end"]}
EXAMPLE = Path(__file__).parents[2] / "examples/sentiment-checklist.toml"


def result(model, check, inputs=None):
    return hs.stress.run(model, inputs, tests=check).checks[0]


def edited(change, text):
    seen = []
    check = Check("c", "invariance", change=change)
    hs.stress.run(lambda b: seen.extend(b) or [0] * len(b), [text], tests=check, repeats=0)
    return seen[-1]


def test_the_cases_of_a_template_are_one_group():
    templates = [f"{word} {{thing}} {n}" for n, word in enumerate(["good"] * 6 + ["fine"] * 2)]
    found = result(by_word, Check("praise", "minimum", templates=templates, words=WORDS, expect=1))
    groups, fails = np.repeat(range(8), 4), np.repeat([0] * 6 + [1] * 2, 4)
    expected = hs.estimate("accuracy", np.ones(32, int), fails, groups=groups)
    assert (found.tested, found.failures.value, found.failures.n_groups) == (32, 0.25, 8)
    assert (found.failures.low, found.failures.high) == (expected.low, expected.high)
    assert [each.after.input[-1] for each in found.examples[:2]] == ["6", "7"]
    assert (found.examples[0].after.answer, found.examples[0].expected) == ("0", "1")


def test_invariance_finds_a_model_that_minds_a_name():
    words = {"name": ["Al", "Bo"], **WORDS}
    check = Check("n", "invariance", templates="{name} saw a {thing}", words=words, vary="name")
    assert result(lambda b: [t.startswith("Al") for t in b], check).failures.value == 1
    assert result(lambda b: [t.endswith("film") for t in b], check).failures.value == 0


@pytest.mark.parametrize(
    ("aim", "failures"),
    [({}, 0), ({"expect": 0}, 0), ({"expect": 1}, 1), ({"falls": 1}, 0), ({"rises": 1}, 1)],
)
def test_a_direction_is_a_flip_an_answer_or_a_move(aim, failures):
    pair = {"templates": ["a good {thing}"], "becomes": ["a dull {thing}"], "words": WORDS}
    assert result(by_word, Check("d", "direction", **pair, **aim)).failures.value == failures


def test_a_case_that_did_not_change_is_no_pass():
    found = result(by_word, "text.negation", ["it is good", "so good", "very good"])
    assert (found.tested, found.unchanged, found.failures.value) == (1, 2, 1)
    assert "Not tested" in result(by_word, "text.names", ["so good"]).failures.reason


@pytest.mark.parametrize(
    ("text", "negated"),
    [
        ("The film is good.", "The film is not good."),
        ("It's  fine", "It's not  fine"),
        ("It isn't good, is it?", "It is good, is it?"),
        ("I won't go", "I will go"),
        ("We cannot wait", "We can wait"),
        ("it does n't work", "it does work"),
        ("This island", "This island"),
    ],
)
def test_negation_goes_both_ways(text, negated):
    assert edited("negation", text) == negated


def test_a_name_becomes_the_same_other_name_wherever_it_stands():
    first, verb, other, again, *rest = edited("names", "Mary met John. MARY, annually").split()
    assert (verb, again, rest) == ("met", f"{first.upper()},", ["annually"])
    assert not {first, other} & {"Mary", "John."}


def test_a_checklist_in_toml_is_the_same_as_in_python():
    Path("list.toml").write_text(
        '[words]\nthing = ["film", "plot", "cast", "end"]\n'
        '[[checks]]\nname = "praise"\nkind = "minimum"\nexpect = 1\ntemplates = ["a {thing}"]\n',
        "utf-8-sig",
    )
    expected = Check("praise", "minimum", templates=["a {thing}"], words=WORDS, expect=1)
    assert hs.stress.checklist("list.toml") == [expected]
    found = hs.stress.run(by_word, tests=EXAMPLE).checks
    assert [each.failures.value > 0.5 for each in found] == [True, True, False, True]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[[checks", "not valid TOML"),
        ("", "no checks"),
        ("format = 2", "format"),
        ("[[checks]]\ntemplate = []", "templates"),
        ("[[checks]]\nkind = 'minimal'", "minimum"),
        ("[[checks]]\nkind = 'minimum'\ntemplates = ['a']", "expect"),
        ("[[checks]]\nkind = 'minimum'\nexpect = 1\ntemplates = ['{x}']", "no word list"),
        ("[[checks]]\nkind = 'minimum'\nexpect = 'yes!'\ntemplates = ['a']", "never gives"),
        ("[[checks]]\nkind = 'invariance'\ntemplates = ['a']", "what changes"),
        ("[[checks]]\nkind = 'invariance'\nchange = 'name'", "names"),
        ("[[checks]]\nkind = 'invariance'\nvary = 'name'\ntemplates = ['a']", "slot"),
        ("words = 3\n[[checks]]\nkind = 'invariance'\nchange = 'names'", "words"),
    ],
)
def test_a_faulty_checklist_is_refused(content, message):
    Path("list.toml").write_text(content)
    with pytest.raises(hs.InputError, match=message):
        hs.stress.run(by_word, tests="list.toml")


def test_a_class_that_the_model_does_not_give_is_pointed_out():
    def model(texts):
        return [{"label": "POS" if "good" in text else "NEG", "score": 0.9} for text in texts]

    pair = {"templates": ["a good {thing}"], "becomes": ["a dull {thing}"], "words": WORDS}
    assert result(model, Check("d", "direction", **pair, falls="pos")).failures.value == 0
    with pytest.raises(hs.InputError, match='"POS" and "NEG"'):
        result(model, Check("d", "direction", **pair, falls=1))
    run = hs.stress.run(model, tests=Check("d", "direction", **pair, expect=0))
    assert [each.code for each in run.warnings] == ["unknown_labels"]
