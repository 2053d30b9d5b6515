"""The model card of a log names what the log itself does."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

import howsure as hs

WRITTEN = Path(__file__).parent / "written"


def card_of(log, folder):
    hs.evaluate(log).save(folder / "report.json")
    hs.load(folder / "report.json").save(folder / "card.yaml")
    (index,) = yaml.safe_load((folder / "card.yaml").read_text("utf-8"))["model-index"]
    return index


def test_a_real_log_gives_its_dataset_on_the_hub(real_data, tmp_path):
    log = real_data / "lmeval_pubmedqa/baseline"
    logged = json.loads(next(log.glob("*.json")).read_bytes())
    card, ((task, figures),) = card_of(log, tmp_path), logged["results"].items()
    (result,) = card["results"]
    assert card["name"] == logged["model_name"]
    assert result["dataset"] == {
        "type": "bigbio/pubmed_qa",
        "name": task,
        "config": "pubmed_qa_labeled_fold0_source",
        "split": "test",
    }
    first = result["metrics"][0]
    (value,) = (each for key, each in figures.items() if key.startswith(f"{first['type']},"))
    assert first["value"] == pytest.approx(value, abs=5e-4)


def test_each_task_has_a_result_and_no_local_path_is_shown(tmp_path):
    log = shutil.copytree(WRITTEN / "lm-eval", tmp_path / "log")
    logged = json.loads((file := next(log.rglob("results_*.json"))).read_bytes())
    logged["configs"]["toy_sums"]["dataset_path"] = "makers/sums"
    logged["configs"]["toy_words"]["dataset_path"] = "/home/ann/words"
    file.write_text(json.dumps(logged))
    results = {each["dataset"]["name"]: each for each in card_of(log, tmp_path)["results"]}
    types = {task: each["dataset"]["type"] for task, each in results.items()}
    assert types == {
        "toy_sums": "makers/sums",
        "toy_words": "toy_words",
        "toy_products": "toy_products",
    }
    for task, result in results.items():
        (metric,) = result["metrics"]
        own = [v for k, v in logged["results"][task].items() if k.startswith(f"{metric['type']},")]
        assert pytest.approx(metric["value"], abs=5e-3) in own
