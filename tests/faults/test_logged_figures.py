"""A log's figure is reproduced as the harness means it, or the run stops."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from logs.test_logs import WRITTEN, headline, inspect_log, promptfoo_log, saved, warned
from pytest import approx  # noqa: PT013

import howsure as hs
from howsure._core.data.design import Design
from howsure._core.inference.estimates import Inference, infer
from howsure._core.measures.means import Perplexity
from howsure._plans.running import run_plan

LIKELIHOODS = WRITTEN / "lm-eval-likelihoods"


def page(report, folder):
    report.save(path := folder / "report.md")
    return path.read_text("utf-8")


def lm_eval_run(folder, metric, values, logged=None, aggregation=None):
    folder.mkdir()
    rows = [
        {"doc_id": at, "doc": {"n": at}, "target": "x", "arguments": [], "resps": []}
        | {"filtered_resps": [], "filter": "none", "metrics": [metric], metric: value}
        for at, value in enumerate(values)
    ]
    (folder / "samples_t.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    if logged is not None:
        configs = {"t": {"metric_list": [{"metric": metric, "aggregation": aggregation}]}}
        results = {"results": {"t": {f"{metric},none": logged}}, "configs": configs}
        (folder / "results.json").write_text(json.dumps(results))
    return folder


def lambada(folder, perplexity, *, with_results=True):
    losses = np.random.default_rng(0).exponential(size=400)
    logs = -losses / losses.mean() * np.log(perplexity)
    return lm_eval_run(folder, "perplexity", logs.tolist(), perplexity if with_results else None)


@pytest.mark.parametrize("with_results", [True, False])
def test_the_lower_perplexity_is_better(tmp_path, with_results):
    new, old = (
        lambada(tmp_path / name, value, with_results=with_results)
        for name, value in (("new", 2.7), ("old", 24.9))
    )
    found = saved(new, old)
    assert [each["value"] for each in found["estimates"]] == approx([2.7, 24.9])
    (gap,) = found["comparisons"]
    assert (gap["difference"]["value"], gap["verdict"]) == (approx(-22.2), "better")
    assert (found["metrics"][0]["title"], found["warnings"]) == ("perplexity", [])


@pytest.mark.parametrize(("perplexity", "code"), [(2.7, 0), (24.9, 3)])
def test_a_gate_judges_the_perplexity(tmp_path, perplexity, code):
    lambada(tmp_path / "run", perplexity)
    (plan := tmp_path / "plan.toml").write_text(
        'format = 1\n[data]\npredictions = "run"\n[[targets]]\nmetric = "perplexity"\nat_most = 5'
    )
    assert run_plan(str(plan), [], exploratory=True, command="")[1] == code


@pytest.mark.parametrize(
    "metric", ["perplexity", "word_perplexity", "byte_perplexity", "bits_per_byte"]
)
def test_likelihoods_give_the_harnesss_own_figures(metric):
    results = json.loads(next(LIKELIHOODS.glob("*/results*")).read_text())["results"]
    logged = (results["toy_last_word"] | results["toy_text"])[f"{metric},none"]
    found = saved(LIKELIHOODS, metrics=metric)
    assert (headline(found), found["metrics"][0]["direction"]) == ((approx(logged), 12), "lower")
    with pytest.raises(hs.InputError, match="do not take weight"):
        saved(LIKELIHOODS, metrics=metric, weight="n")


def test_a_slice_has_the_word_perplexity_of_its_own_words(tmp_path):
    run = lm_eval_run(tmp_path / "run", "word_perplexity", [[-10, 2], [-30, 10], [-8, 8], [0, 0]])
    assert headline(saved(run))[0] == approx(np.exp(48 / 20))
    report = hs.evaluate([run], slices="n")
    assert report.estimate("mean", slice="n=1").value == approx(np.exp(3))


@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_intervals_of_perplexity_cover(is_weighted):
    rng, covered = np.random.default_rng(0), np.zeros(2)
    truths = np.exp(1.5), np.exp(1.5) - np.exp(1.8)
    for _ in range(500):
        design = Design(200, rng.lognormal(5, 0.7, 200) if is_weighted else None)
        shared = rng.gamma(0.5, 2, 200)
        pair = [
            Perplexity(design, shared + rng.gamma(0.5, own, 200), bounds=(1, np.inf), is_loss=True)
            for own in (1, 1.6)
        ]
        found = (infer(each, Inference()).estimate for each in (pair[:1], pair))
        covered += [e.low <= truth <= e.high for e, truth in zip(found, truths, strict=True)]
    assert ((covered / 500 > 0.93) & (covered / 500 < 0.995)).all(), covered / 500


def test_a_task_may_declare_its_perplexity_a_plain_mean(tmp_path):
    run = lm_eval_run(tmp_path / "run", "perplexity", [2, 3, 7], 4, "mean")
    assert headline(saved(run)) == (4, 3)


@pytest.mark.parametrize(("metric", "logged"), [("wer", 3), ("f1", 400), ("perplexity", 9)])
def test_a_figure_that_the_samples_do_not_give_stops_the_run(tmp_path, metric, logged):
    with pytest.raises(hs.InputError, match=f"gives {logged} for"):
        saved(lm_eval_run(tmp_path / "run", metric, [2, 3, 7], logged))


def test_a_baseline_that_lost_some_samples_stops_the_run(tmp_path):
    new = lm_eval_run(tmp_path / "new", "acc", [1, 1, 0, 0], 0.5)
    with pytest.raises(hs.InputError, match=r"log of old gives 0\.5"):
        saved(new, lm_eval_run(tmp_path / "old", "acc", [1, 1, 0], 0.5))


def test_inspects_declared_headline_is_the_metric():
    found = saved(WRITTEN / "inspect-headline.json")
    assert (found["logs"]["metric"], headline(found)) == ("style.brief", (0.75, 12))
    assert headline(saved(WRITTEN / "inspect-headline.json", metrics="first"))[0] == approx(5 / 12)


def test_a_headline_that_is_no_mean_stops_the_run():
    with pytest.raises(hs.InputError, match=r'"harmonic", at 0\.75.*"style\.tone"'):
        saved(WRITTEN / "inspect-own-metric.json")
    assert headline(saved(WRITTEN / "inspect-own-metric.json", metrics="style.tone")) == (0.5, 12)


def test_epochs_are_reduced_as_inspect_reduced_them():
    log = WRITTEN / "inspect-reducers.json"
    scores = json.loads(log.read_text())["results"]["scores"]
    logged = {e["reducer"]: e["metrics"]["accuracy"]["value"] for e in scores[:9]}
    assert headline(saved(log)) == (approx(logged["pass_at_2"]), 12)
    mean = saved(log, metrics="first")
    assert (headline(mean)[0], warned(mean)) == (approx(logged.pop("mean")), {"headline_differs"})
    for reducer, value in logged.items():
        assert headline(saved(log, metrics=f"first,{reducer}", missing="drop"))[0] == approx(value)


def test_an_unknown_reducer_is_passed_over(tmp_path):
    score = {"name": "match", "reducer": "best_two", "metrics": {"accuracy": {"value": 0.9}}}
    found = saved(inspect_log(tmp_path, "m", ["CII"] * 4, results={"scores": [score]}))
    assert (headline(found)[0], warned(found)) == (approx(1 / 3), {"metric_passed_over"})


def test_errors_that_inspect_scored_are_counted_beside_the_score(tmp_path):
    report = hs.evaluate([WRITTEN / "inspect-score-on-error.json"])
    (system,) = report.to_dict()["logs"]["systems"]
    assert headline(report.to_dict()) == (approx(5 / 12), 12)
    assert (system["errors"], system["scored_errors"], system["unscored"]) == (3, 3, 0)
    assert all(each in page(report, tmp_path) for each in ("ended in an error", "(3 of 12)"))


def test_invalid_answers_are_counted_beside_the_score(real_data, tmp_path):
    report = hs.evaluate([real_data / "lmeval_pubmedqa" / "level1"])
    assert headline(report.to_dict()) == (0.376, 500)
    assert "(159 of 500)" in page(report, tmp_path)


def test_invalid_answers_are_those_of_the_chosen_filter(tmp_path):
    file = Path(shutil.copy(next(WRITTEN.glob("lm-eval/*/samples_toy_words*")), tmp_path))
    counts = [
        saved(file, metrics=metric)["logs"]["systems"][0]["invalid"]
        for metric in ("exact_match", "exact_match,loose")
    ]
    assert counts == [file.read_text().count('["[invalid]"]'), 0] == [12, 0]


@pytest.mark.parametrize("metric", ["pass", "fact", "closed", "sim"])
def test_a_grader_that_is_down_fails_no_test(metric):
    log = WRITTEN / "promptfoo-graders.json"
    with pytest.raises(hs.InputError, match="2 got no valid score"):
        saved(log, metrics=metric)
    assert headline(saved(log, metrics=metric, missing="drop")) == (0.5, 2)


@pytest.mark.parametrize(
    ("reason", "tokens", "expected"),
    [
        ("Error calling the model: refused", 0, (1, 2)),
        ("Rate limit exceeded", 0, (1, 2)),
        ("It has an error: the sum is 4.", 30, (0.5, 4)),
        ("No output of the model names the city.", 0, (0.5, 4)),
    ],
)
def test_a_graders_fault_is_told_from_its_verdict(tmp_path, reason, tokens, expected):
    def grade(row):
        own = {"assertion": {"type": "factuality"}, "pass": row["success"], "reason": reason}
        row["gradingResult"]["componentResults"] = [own | {"tokensUsed": {"total": tokens}}]

    assert headline(saved(promptfoo_log(tmp_path, grade), missing="drop")) == expected


@pytest.mark.parametrize("how", ["marked", "no grade"])
def test_samples_without_a_valid_score_follow_missing(tmp_path, how):
    def spoil(sample):
        if sample["id"] == 3 and how == "marked":
            sample["invalidation"] = {"author": "a"}
        elif sample["id"] == 3:
            sample["scores"]["match"]["explanation"] = "Grade not found in model output: Hm."

    results = {"scores": [{"name": "match", "metrics": {"accuracy": {"value": 0.5}}}]}
    log = inspect_log(tmp_path, "m", "CCII", spoil, results=results)
    with pytest.raises(hs.InputError, match="1 got no valid score"):
        saved(log)
    assert headline(saved(log, missing="drop")) == (approx(2 / 3), 3)


def test_a_run_that_broke_off_is_not_taken_for_the_whole(tmp_path):
    log = inspect_log(tmp_path, "m", "CCC", status="cancelled")
    for missing in ("refuse", "wrong"):
        with pytest.raises(hs.InputError, match="eval-retry"):
            saved(log, missing=missing)
    assert warned(saved(log, missing="drop")) == {"unfinished_run"}


@pytest.mark.parametrize("are_copies", [True, False])
def test_copies_from_a_cache_show_no_steadiness(tmp_path, are_copies):
    def serve(row):
        row["response"] = {"cached": True, "output": 4 if are_copies else row["repeatIndex"]}

    found = saved(promptfoo_log(tmp_path, serve))
    assert (found["logs"]["systems"][0]["repeats"] is None) == are_copies
    assert ("cached_repeats" in warned(found)) == are_copies
