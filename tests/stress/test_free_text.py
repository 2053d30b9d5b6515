"""Models that answer in sentences, and models that are `async def`."""

import asyncio

import pytest

import howsure as hs
from howsure.stress._scoring.free_text import is_rewording

TEXTS = [f"a {word} film, number {n}" for n in range(20) for word in ("good", "dull")]


def run(predict, **options):
    return hs.stress.run(predict, TEXTS, **{"tests": [str.upper], "repeats": 0} | options)


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("The capital of France is Paris.", "Paris is the capital of France", True),
        ("Paris", "Sure! I think the answer is **Paris**.", True),
        ("It costs 1,200 dollars in all.", "In all, the cost is 1200 dollars.", True),
        ("No, it isn't safe to eat.", "No. It is not safe to eat.", True),
        ("The capital of France is Paris.", "The capital of France is Lyon.", False),
        (
            "The mood of this long review is positive.",
            "The mood of this long review is negative.",
            False,
        ),
        ("It is safe to eat.", "It isn't safe to eat.", False),
        ("It is safe to eat.", "It is safe to eat unless it is raw.", False),
        ("The total is 12 apples.", "The total is 12.5 apples.", False),
        ("The answer is Paris.", "The answer is Paris or Lyon.", False),
        ("I think the answer is A.", "I think the answer is B.", False),
        ("I think the answer is A.", "The answer is A, I think.", True),
        ("The light is on now.", "The light is off now.", False),
        ("good", "very good", False),
    ],
)
def test_a_rewording_is_told_from_a_change(one, other, is_same):
    assert is_rewording(one, other) == is_rewording(other, one) == is_same


def test_a_rewording_is_no_flip_and_a_change_is():
    def predict(texts):
        forms = ("The review is {}.", "I think it is a {} review!")
        return [forms[t.isupper()].format("warm" if "good" in t else "cold") for t in texts]

    found = run(predict)
    assert (found.tests[0].flips.value, found.same_by) == (0.5, "words")


def test_a_function_can_judge_and_is_asked_once():
    asked = []

    async def same(one, other):
        asked.append((one, other))
        return True

    found = run(lambda texts: ["Yes." if t.isupper() else "Quite so." for t in texts], same=same)
    assert (found.tests[0].flips.value, asked) == (0, [("Quite so.", "Yes.")])
    with pytest.raises(hs.InputError, match="True or False"):
        run(lambda texts: texts, tests=[lambda text: f"{text} too"], same=lambda *_: "no")


@pytest.mark.parametrize("concurrency", [1, 3])
def test_async_functions_are_awaited_on_one_loop_also_inside_another(concurrency):
    loops = set()

    async def one(text):
        loops.add(asyncio.get_running_loop())
        await asyncio.sleep(0)
        if text == TEXTS[1].upper():
            raise ValueError("It breaks on this one.")
        return int("good" in text)

    async def batch(texts):
        return [await one(each) for each in texts]

    async def loud(text):
        return text.upper()

    async def notebook(predict):
        return run(predict, tests=[loud], concurrency=concurrency).tests[0]

    for predict in (batch, lambda texts: [*map(one, texts)]):
        found = asyncio.run(notebook(predict))
        assert (found.flips.value, found.failed) == (pytest.approx(20 / 39), 1)
    assert len(loops) == 1
