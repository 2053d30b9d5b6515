import json
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image
from stress.reviews import LABELS, TEXTS, by_word

import howsure as hs

MODELS = """
import numpy as np
from PIL import Image
import howsure as hs

def by_word(texts):
    return [0.9 if "good" in text else 0.2 for text in texts]

def steady(texts):
    return by_word([text.lower() for text in texts])

def by_age(rows):
    assert rows.columns == ["age", "ward"]
    return rows["age"].fill_null(0) > 40

def by_light(paths):
    return [np.asarray(Image.open(each)).mean() > 100 for each in paths]

class Model:
    def __init__(self, predict):
        self.predict = predict

    def __call__(self, texts):
        return self.predict(texts)

old, new = Model(by_word), Model(steady)

def brittle(texts):
    return [None if text.isupper() else 0.9 if "good" in text.lower() else 0.2 for text in texts]

shout = hs.stress.Perturbation("shout", lambda text, n, rng: text.upper(), [1])
"""
TEXT = "stress in.csv --text review --label stars"


@pytest.fixture(autouse=True)
def _files(howsure, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("my_models.py").write_text(MODELS)
    pl.DataFrame({"review": TEXTS, "stars": LABELS, "p": by_word(TEXTS)}).write_csv("in.csv")
    yield
    sys.modules.pop("my_models", None)


@pytest.fixture
def run(howsure):
    def ran(line):
        result = howsure(f"{line} -o run.json")
        assert result.code == 0, result.err
        return hs.stress.load("run.json")

    return ran


def test_the_command_gives_what_python_gives(run):
    found = run(f"{TEXT} --model my_models:by_word --margin 0.1 --variants 2 --seed 3")
    assert found == hs.stress.run(by_word, TEXTS, LABELS, margin=0.1, variants=2, seed=3)


def test_it_shows_the_calls_then_the_verdict_and_writes_a_page(howsure):
    result = howsure(f"{TEXT} --model my_models.py:by_word --test text.uppercase=0.5,1")
    assert result.err.startswith("This run needs ")
    assert all(each in result.out for each in ("from 100% to 50.0%", "-50.0 points, worse"))
    assert "GOOD" in Path("howsure-stress.html").read_text("utf-8")


def test_a_users_own_test_and_a_baseline(run):
    found = run(
        f"{TEXT} --model my_models:steady --baseline my_models:by_word --test my_models:shout"
    )
    assert (found.tests[0].name, found.tests[0].against_baseline.verdict) == ("shout", "better")


def test_the_inputs_of_a_table_are_the_columns_without_a_role(run):
    age = np.arange(20, 60)
    table = {"id": range(40), "age": age, "ward": ["a", "b"] * 20, "old": age > 40}
    pl.DataFrame(table).write_csv("rows.csv")
    line = "stress rows.csv --label old --id id --model my_models:by_age --perturb age"
    found = run(f"{line} --test table.missing=1 --test attack --within age=2 --budget 10")
    assert (found.tests[0].flips.value, found.attack.broken) == (19 / 40, 4)


def test_images_are_found_beside_their_table(run):
    Path("set").mkdir()
    Image.new("L", (8, 8), 110).save("set/a.png")
    Path("set/list.csv").write_text("file\na.png\n")
    found = run("stress set/list.csv --image file --model my_models:by_light")
    assert (found.kind, found.calls.failed, len(found.curves)) == ("image", 0, 6)


def test_a_model_that_cannot_be_called_works_through_a_file(howsure, run):
    assert "--returned" in howsure(f"{TEXT} --write out.csv").out
    sent = pl.read_csv("out.csv")
    sent.with_columns(Answer=pl.Series(by_word(sent["text"]))).write_csv("back.csv", separator=";")
    found = run(f"{TEXT} --returned back.csv --model answer")
    assert found.tests == hs.stress.run(by_word, TEXTS, LABELS).tests


def test_a_report_takes_in_a_saved_run(howsure, run, saved):
    found, flags = run(f"{TEXT} --model my_models:by_word"), "in.csv --label stars --model p"
    assert "Robustness" in json.dumps(saved(flags)["not_assessed"])
    report = saved(f"{flags} --stress run.json")
    assert report["stress"] == [found.to_dict()["result"]]
    assert "Robustness" not in json.dumps(report["not_assessed"])
    assert "Conditions" in howsure("render saved.json").out
    assert "film" not in json.dumps(saved(f"{flags} --stress run.json --redact")["stress"])


def test_redacting_leaves_the_inputs_out(howsure):
    line = f"{TEXT} --model my_models:by_word --test text --test text.negation --test attack"
    result = howsure(f"{line} --budget 9 --redact -o a.html -o a.md -o a.json")
    assert result.code == 0
    for text in (result.out, *(path.read_text("utf-8") for path in Path().glob("a.*"))):
        assert "film" not in text.lower()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (TEXT, "Which model?"),
        (f"{TEXT} --model by_word", "module:function"),
        (f"{TEXT} --model my_models:absent", "AttributeError"),
        (f"{TEXT} --model absent.py:f", "no file absent.py"),
        (f"{TEXT} --model http://127.0.0.1/v1", "NAME@URL"),
        (f"{TEXT} --model my_models:by_word --prompt x", "no endpoint for --prompt"),
        (f"{TEXT} --model my_models:by_word --budget 5", "--test attack"),
        (f"{TEXT} --model my_models:by_word --test text.typos=lots", "a number"),
        (f"{TEXT} --model my_models:by_word --test tpyos", "no test"),
        (f"{TEXT} --model my_models:by_word --test text.name", 'mean "text.names"'),
        (f"{TEXT} --model my_models:by_word --test attack=5", "no severities"),
        (f"{TEXT} --model my_models:by_word --max-calls 0 --cache off", "None was made"),
        (f"{TEXT} --write in.csv", "in.csv"),
        (f"{TEXT} --image review --write out.csv", "one of --text"),
        ("stress in.csv --text reveiw --write out.csv", '"review"'),
        ("stress --text review --write out.csv", "no FILE"),
        ("stress --model my_models:by_word --test text", "need some"),
        ("report in.csv --label stars --model p --stress in.csv", "stress.json"),
    ],
)
def test_a_mistake_is_refused(refused, line, message):
    assert message in refused(line)


def test_two_objects_of_one_class_share_no_answers_and_no_name(run, howsure):
    line = f"{TEXT} --test text.uppercase=1 --repeats 0 --model my_models"
    assert [run(f"{line}:{name}").tests[0].flips.value for name in ("old", "new")] == [0.5, 0]
    said = " ".join(howsure(f"{line}:new --baseline my_models:old").out.split())
    assert "from old in 1 of 1 test" in said
    assert "better in accuracy: +50" in said


def test_the_margin_is_not_vouched_for_where_calls_failed(howsure):
    howsure(f"{TEXT} --model my_models:brittle --test text.uppercase=0.2,1 --margin 0.3 -o a.md")
    page = Path("a.md").read_text("utf-8")
    assert ("stays within" in page, "but calls failed at 1." in page) == (False, True)
    assert "| not tested" in page


@pytest.mark.parametrize("cell", ["", "NaN", "maybe"])
def test_a_stray_label_is_named_by_its_column_and_line(refused, cell):
    Path("in.csv").write_text(f"review,stars\ngood,1\ndull,0\nfine,1\nbad,0\nodd,{cell}\n")
    message = refused(f"{TEXT} --model my_models:by_word --cache off")
    assert ('column "stars" of in.csv' in message, "line 6" in message) == (True, True)
