"""Calls are counted first, capped, batched and cached, or go through a file."""

import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image
from sklearn.linear_model import LogisticRegression
from stress.reviews import LABELS, TEXTS, by_word, codes

import howsure as hs


class Counting:
    def __init__(self, model=by_word):
        self.model, self.batches = model, []

    def __call__(self, texts):
        self.batches.append(len(texts))
        return self.model(texts)


def test_the_calls_are_announced_first_and_made_in_batches(capsys):
    model = Counting()
    result = hs.stress.run(model, TEXTS * 2, tests="text", batch_size=7, repeats=5)
    assert capsys.readouterr().err.startswith(f"This run needs {sum(model.batches)} calls.\n")
    assert (result.calls.made, max(model.batches)) == (sum(model.batches), 7)
    assert not list(Path().iterdir())


def test_a_run_over_the_cap_makes_no_call():
    model = Counting()
    with pytest.raises(hs.InputError, match=r"needs 90 calls.*None was made"):
        hs.stress.run(model, TEXTS, tests=str.upper, repeats=10, max_calls=89)
    assert not model.batches
    assert hs.stress.run(model, TEXTS, tests=str.upper, repeats=10, max_calls=90).calls.made == 90


def test_a_second_run_pays_only_for_its_repeats():
    first, second = (hs.stress.run(Counting(), TEXTS, cache="kept", repeats=5) for _ in range(2))
    assert (second.calls.made, second.calls.cached) == (10, first.calls.made - 5)
    assert second.tests == first.tests
    assert not any(b"film" in path.read_bytes() for path in Path("kept").iterdir())


def test_another_prompt_or_fit_shares_no_answers(chat):
    for prompt in ("A {text}", "B {text}"):
        assert hs.stress.run(chat.endpoint(prompt=prompt), ["a"], tests=str.upper).calls.cached == 0
    rows = np.linspace(0, 1, 40)[:, None]
    for cut in (0.3, 0.7):
        model = LogisticRegression().fit(rows, rows[:, 0] > cut)
        assert hs.stress.run(model, rows, tests="table.noise", cache=True).calls.cached == 0


def test_a_model_that_has_changed_does_not_get_its_old_answers():
    hs.stress.run(Counting(), TEXTS, LABELS, tests=str.upper, cache=True)
    mended = Counting(lambda texts: [0.1 + 0.7 * ("good" in text.lower()) for text in texts])
    result = hs.stress.run(mended, TEXTS, LABELS, tests=str.upper, cache=True)
    assert (result.tests[0].flips.value, codes(result)) == (0, ["cache_outdated"])


def test_a_broken_cache_is_named():
    Path("kept").mkdir()
    Path("kept/answers-1.sqlite").write_text("not a database" * 100)
    with pytest.raises(hs.InputError, match="Delete it"):
        hs.stress.run(by_word, TEXTS, cache="kept")


def test_a_killed_run_resumes_without_paying_twice(chat):
    pl.DataFrame({"text": TEXTS}).write_csv("in.csv")
    flags = "in.csv --text text --test text.uppercase=1 --repeats 0 --concurrency 1 -o run.json"
    command = [sys.executable, "-m", "howsure", "stress", *flags.split(), "--model"]
    command.append(f"chat@{chat.url}")
    usual, stuck, killed = chat.reply, threading.Event(), threading.Event()

    def reply(prompt):
        if len(chat.requests) == 51:
            stuck.set()
            killed.wait(60)
        return usual(prompt)

    chat.reply = reply
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as first:
        assert stuck.wait(120)
        first.kill()
    killed.set()
    second = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "This run needs 30 calls." in second.stderr
    assert (len(chat.prompts), len(set(chat.prompts))) == (81, 80)
    assert hs.stress.load("run.json").tests[0].flips.value == 0.5


READERS = {"csv": pl.read_csv, "jsonl": pl.read_ndjson, "parquet": pl.read_parquet}


@pytest.mark.parametrize("ending", READERS)
def test_predictions_that_come_back_in_a_file_give_the_same_result(ending):
    tests = ["text", "text.negation"]
    count = hs.stress.write(f"out.{ending}", TEXTS, tests=tests)
    sent = READERS[ending](f"out.{ending}")
    assert (len(sent), sent.columns) == (count, ["stress_id", "text"])
    back = sent.with_columns(prediction=pl.Series(by_word(sent["text"]))).reverse()
    back.write_csv("back.csv")
    direct = hs.stress.run(by_word, TEXTS, LABELS, tests=tests)
    returned = hs.stress.run(hs.stress.Returned("back.csv"), TEXTS, LABELS, tests=tests)
    assert (returned.tests, returned.checks) == (direct.tests, direct.checks)


def test_a_prediction_that_does_not_come_back_is_a_failed_call():
    hs.stress.write("out.parquet", TEXTS, tests=str.upper)
    sent = pl.read_parquet("out.parquet").filter(pl.col("text") != TEXTS[0].upper())
    p = pl.Series(by_word(sent["text"]))
    back = sent.with_columns(p_0=1 - p, p_1=p)
    result = hs.stress.run(hs.stress.Returned(back, "p_*"), TEXTS, LABELS, tests=str.upper)
    assert (result.tests[0].failed, result.tests[0].flips.n) == (1, 39)
    with pytest.raises(hs.InputError, match="these tests and seed"):
        hs.stress.run(hs.stress.Returned(back, "p_*"), ["other inputs"], tests=str.upper)


def test_images_go_out_as_files():
    image = np.arange(64, dtype=np.uint8).reshape(8, 8)
    hs.stress.write("out.csv", [image], tests="image.noise", repeats=0)
    written = [np.asarray(Image.open(path)) for path in pl.read_csv("out.csv")["image"]]
    assert sorted((each == image).all() for each in written) == [False] * 4 + [True]


def test_no_input_becomes_a_formula_or_is_altered_to_prevent_it():
    with pytest.raises(hs.InputError, match="formula"):
        hs.stress.write("out.csv", ["=sum(a1)"], tests=str.upper)
    hs.stress.write("out.jsonl", ["=sum(a1)"], tests=str.upper, repeats=0)
    assert set(pl.read_ndjson("out.jsonl")["text"]) == {"=sum(a1)", "=SUM(A1)"}


def test_an_attack_needs_the_model_itself():
    with pytest.raises(hs.InputError, match="has to call the model"):
        hs.stress.write("out.csv", TEXTS, tests="attack")


def test_a_mended_model_is_asked_again_though_its_unchanged_answers_are_the_same():
    hs.stress.run(Counting(), TEXTS, LABELS, cache=True)
    mended = Counting(lambda texts: by_word([text.lower() for text in texts]))
    result = hs.stress.run(mended, TEXTS, LABELS, cache=True)
    assert result.tests == hs.stress.run(mended, TEXTS, LABELS).tests
    assert codes(result) == ["cache_outdated"]


def test_a_model_that_samples_keeps_its_cache_and_its_announced_calls(capsys):
    rng = np.random.default_rng(0)
    model = Counting(lambda texts: rng.integers(2, size=len(texts)))
    first, second = (hs.stress.run(model, TEXTS, tests=str.upper, cache=True) for _ in range(2))
    assert capsys.readouterr().err.endswith("needs 80 calls, and up to 80 more.\n")
    assert (second.calls.made, second.tests) == (160, first.tests)


def test_writing_keeps_a_paraphraser_to_the_cap():
    test = hs.stress.perturbation("text.paraphrase", model=(model := Counting(list)))
    with pytest.raises(hs.InputError, match="None was made"):
        hs.stress.write("out.jsonl", TEXTS, tests=test, max_calls=0)
    assert not model.batches


def test_rows_without_a_label_leave_the_files_questions_as_they_were():
    rows = {"x": np.random.default_rng(0).normal(size=150)}
    hs.stress.write("out.parquet", rows, tests="table.noise")
    back = pl.read_parquet("out.parquet").with_columns(prediction=pl.col("x") > 0)
    labels = [None] * 10 + list(rows["x"][10:] > 0)
    result = hs.stress.run(
        hs.stress.Returned(back), rows, labels, tests="table.noise", missing="drop"
    )
    assert (result.calls.failed, result.tests[0].tried) == (0, 140)


def test_stray_text_among_returned_probabilities_is_refused_with_its_line():
    Path("back.csv").write_text("stress_id,prediction\na,0.2\nb,0.7\nc,#DIV/0!\n")
    with pytest.raises(hs.InputError, match="line 4"):
        hs.stress.Returned("back.csv")


def test_severities_given_as_a_dict_are_refused_and_not_dropped():
    with pytest.raises(hs.InputError, match="For other severities"):
        hs.stress.run(list, ["a"], tests={"text.typos": [0.5]})
