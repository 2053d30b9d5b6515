"""lm-evaluation-harness's metrics of a whole task, against the libraries that it calls."""

import json
from pathlib import Path

import numpy as np
import pytest
import sacrebleu
from pytest import approx  # noqa: PT013
from sklearn import metrics as sk

import howsure as hs

LM_EVAL = Path(__file__).parent / "written" / "lm-eval"


def texts(slips):
    random = np.random.default_rng(0)
    words = random.choice(["the", "cat", "sat", "on", "a", "Mat,", "dog", "ran"], (40, 9))
    said = np.where(random.random(words.shape) < slips, "oops", words)
    return [[" ".join(a), " ".join(b)] for a, b in zip(words, said, strict=True)]


def classes(count):
    def pairs(slips):
        random = np.random.default_rng(0)
        gold = random.integers(count, size=150)
        return np.c_[gold, (gold + (random.random(150) < slips)) % count].tolist()

    return pairs


def of_corpus(score, **settings):
    return lambda gold, said: score(said, [gold], **settings).score


def run_of(folder, metric, pairs, figure, task="toy"):
    folder.mkdir(exist_ok=True)
    samples = (
        {"doc_id": at, "doc": {"n": at}, "target": str(pair[0]), "arguments": [[f"Q{at}", ""]]}
        | {"resps": [[str(pair[1])]], "filtered_resps": [str(pair[1])], metric: pair}
        for at, pair in enumerate(pairs)
    )
    (folder / f"samples_{task}.jsonl").write_text("\n".join(map(json.dumps, samples)))
    results = {"results": {task: {f"{metric},none": figure}}}
    (folder / "results.json").write_text(json.dumps(results))
    return folder


@pytest.mark.parametrize(
    ("metric", "make", "reference", "called"),
    [
        ("bleu", texts, of_corpus(sacrebleu.corpus_bleu), "bleu"),
        ("chrf", texts, of_corpus(sacrebleu.corpus_chrf), "chrf"),
        ("chrf++", texts, of_corpus(sacrebleu.corpus_chrf, word_order=2), "chrf++"),
        ("ter", texts, of_corpus(sacrebleu.corpus_ter), "ter"),
        ("f1", classes(2), sk.f1_score, "f1"),
        ("f1", classes(2), lambda *e: sk.f1_score(*e, average="macro"), "f1_macro"),
        ("f1", classes(3), lambda *e: sk.f1_score(*e, average="macro"), "f1_macro"),
        ("f1", classes(3), lambda *e: sk.f1_score(*e, average="weighted"), "f1_weighted"),
        ("mcc", classes(2), sk.matthews_corrcoef, "mcc"),
        ("mcc", classes(3), sk.matthews_corrcoef, "mcc"),
    ],
)
def test_a_corpus_metric_is_the_harnesss_with_a_paired_test(
    metric, make, reference, called, tmp_path
):
    pairs = {"a": make(0.1), "b": make(0.4)}
    figures = {name: reference(*zip(*own, strict=True)) for name, own in pairs.items()}
    a, b = (run_of(tmp_path / name, metric, pairs[name], figures[name]) for name in pairs)
    report = hs.evaluate([f"new={a}", f"old={b}"])
    own, compared = report.estimate(called), report.comparison(called, baseline="old")
    assert own.low < own.value == approx(figures["a"])
    assert own.value < own.high
    assert compared.difference.value == approx(figures["a"] - figures["b"])
    assert compared.verdict == "better"


def test_the_brier_score_is_the_one_that_the_harness_logged():
    (results,) = LM_EVAL.glob("*/results_*.json")
    logged = json.loads(results.read_text())["results"]["toy_products"]["brier_score,none"]
    report = hs.evaluate([*LM_EVAL.glob("*/samples_toy_products*")], metrics="brier_score")
    assert report.estimate("mean").value == approx(logged)
    assert report.to_dict()["metrics"][0]["direction"] == "lower"


def test_a_figure_that_the_pairs_do_not_give_is_refused(tmp_path):
    with pytest.raises(hs.InputError, match=r"gives 0\.123 for"):
        hs.evaluate(run_of(tmp_path, "f1", classes(2)(0.1), 0.123))


def test_tasks_are_not_pooled_into_a_figure_that_the_harness_never_gives(tmp_path):
    for task in ("one", "two"):
        run_of(tmp_path, "mcc", classes(2)(0.1), None, task)
    with pytest.raises(hs.InputError, match="one task's file"):
        hs.evaluate(tmp_path)


def test_one_log_may_be_given_two_names_but_several_systems_not_one():
    report = hs.evaluate([f"new={LM_EVAL}", f"old={LM_EVAL}"])
    assert report.comparison("mean", baseline="old").difference.value == 0
    with pytest.raises(hs.InputError, match='cannot all be called "new"'):
        hs.evaluate(f"new={LM_EVAL.parent / 'promptfoo.json'}")
