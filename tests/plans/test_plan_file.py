import inspect
import random
import re
import shutil
import tomllib
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import yaml
from plans.conftest import PLAN, add, edit, section
from scipy.stats import binom
from statsmodels.stats.proportion import proportion_confint

import howsure as hs
from howsure._core.wording import in_toml
from howsure._plans.plan_file import TABLES, PlanFile

ROOT = Path(__file__).parents[2]
SAVED = ROOT / "tests/formats"


def test_a_plan_can_say_all_that_a_call_can_with_the_same_defaults():
    keys = {
        key: own
        for table, kind in TABLES.items()
        if table not in ("targets", "claims", "model", "writeup")
        for key, own in kind.model_fields.items()
    }
    arguments = inspect.signature(hs.evaluate).parameters
    assert set(arguments) - set(keys) == {"table", "title", "about", "redact"}
    for name in set(arguments) & set(keys):
        assert (keys[name].default or None) == (arguments[name].default or None), name


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "at_least",
            "at_leest",
            'no key "at_leest" in targets 1 of plan.toml. Did you mean "at_least"?',
        ),
        ("baselines", "baseline", 'Did you mean "baselines"?'),
        ("[systems]", "[system]", 'Did you mean "systems"?'),
        ("[[targets]]", "[[target]]", 'Did you mean "targets"?'),
        ("[[targets]]", "[targets]", "start each with a line [[targets]]"),
        ("threshold", "seed", "It belongs under [analysis]."),
        ("n_resamples", "treshold", 'Did you mean "threshold"? That belongs under [systems].'),
        ("threshold = 0.5", 'title = "x"', "Move it above the first [table]."),
        (
            "threshold = 0.5",
            'threshold = "high"',
            "In systems.threshold of plan.toml: It should be a number",
        ),
        ("format = 1", "", "must start with the line: format = 1"),
        ("title", "a . 'b'." * 30 + "title", "has a key of over 50 parts"),
        ("predictions.csv", "s3://a/b", "must be on a local or mounted disk"),
        ("test.csv", "~old.csv", "~old.csv, does not exist"),
        ("format = 1", "format = 2", "is in format 2"),
        ("at_least = 0.7", "", "needs at_least or at_most"),
        ("at_least = 0.7", "at_least = 70", "For 70%, write 0.7."),
        ("at_least = 0.7", "at_least = nan", "finite"),
        (
            'metric = "accuracy"',
            'metric = "rocauc"',
            'Target 1: There is no metric "rocauc". Did you mean "roc_auc"?',
        ),
        ("at_least", 'versus = "oldd"\nat_least', 'no baseline "oldd". Did you mean "old"?'),
        ("at_least", 'slice = { city = "Zurich" }\nat_least', 'Did you mean "Zürich"?'),
        (
            "at_least",
            'stress = "typos"\nseverity = 0.1\nat_least',
            "needs the key stress under [evidence]",
        ),
        ('label = "late"', 'label = "late"\ngroup = "crews"', 'Did you mean "crew"?'),
        ('label = "late"', 'label = "lat"', 'Did you mean "late"?'),
        ('model = "new"', 'model = "neww"', 'Did you mean "new"?'),
        ('label = "late"', 'label = "late"\nmissing = "skip"', 'key "missing" must be refuse'),
        ("test.csv", "tset.csv", "The test set, tset.csv, does not exist"),
        ("model.bin", "other.bin", "other.bin, does not exist"),
        ('file = "model.bin"', 'commit = "main"', "a branch or a tag can be moved"),
        ("format = 1", 'format = 1\nclaims = ["the best"]', "cannot be checked"),
    ],
)
def test_a_faulty_plan_is_refused_with_its_remedy(plan, howsure, old, new, message):
    edit("plan.toml", old, new)
    result = howsure("register")
    said = " ".join(result.err.split())
    if new.endswith(('"lat"', '"neww"')):  # It may be a column that arrives later.
        assert message in said
    else:
        assert (result.code, Path("plan.log.jsonl").exists()) == (2, False)
        assert message in said


def test_any_plan_gives_a_result_or_a_refusal(plan, howsure):
    values = [
        "late",
        "new",
        "city",
        "id",
        "test.csv",
        "",
        "\0",
        "~x",
        "a=b",
        "*",
        "crew=3",
        "ece",
        "mean",
    ]
    values += [0, -1, 0.5, 1e308, True, [], ["new", "old"], [0, 1], [[]]]
    places, rng, codes = (
        [(t, k) for t, kind in TABLES.items() for k in kind.model_fields],
        random.Random(0),
        set(),
    )
    for _ in range(150):
        content, (table, key) = tomllib.loads(PLAN), rng.choice(places)
        content["claims"] = [{"that": "better than old"}]
        own = content.setdefault(table, {})
        (own[0] if isinstance(own, list) else own)[key] = rng.choice(values)
        lines = ["format = 1"]
        for name in (each for each in TABLES if each in content):
            is_list = isinstance(content[name], list)
            lines.append(f"[[{name}]]" if is_list else f"[{name}]")
            lines += [
                f"{k} = {in_toml(v)}"
                for k, v in (content[name][0] if is_list else content[name]).items()
            ]
        Path("plan.toml").write_text("\n".join(lines), "utf-8")
        Path("plan.log.jsonl").unlink(missing_ok=True)
        codes.add(howsure("register").code or howsure("run -o out.json").code)
    assert {0, 2} <= codes <= {0, 2, 3, 4}


def test_init_writes_a_plan_that_runs_and_whose_comments_are_a_plan_too(
    rows, howsure, refused, run
):
    rows.rename({"late": "Label", "new": "y_pred", "city": 'ci"ty\n[x]'}).write_csv("test.csv")
    said = howsure("init test.csv").out
    assert 'Took "Label" as the label' in said
    assert "exists already" in refused("init test.csv")
    text = Path("plan.toml").read_text("utf-8")
    uncommented = re.sub(r"(?m)^# (\[\[\w+\]\]|\w+ = )", r"\1", text)
    whole = PlanFile.model_validate(tomllib.loads(uncommented))
    assert (whole.data.id, whole.systems.model, len(whole.targets)) == ("id", "y_pred", 5)
    assert whole.data.slices == ["old", 'ci"ty\n[x]']
    assert "no targets" in howsure("register").err
    assert run()[0] == 0
    assert "No target set" in section("summary")


def test_init_says_what_it_took_and_finds_its_data_from_anywhere(rows, howsure):
    rows.rename({"new": "p_new", "old": "p_old"}).write_csv("test.csv")
    Path("plans").mkdir()
    assert 'Took "p_new" as the model' in howsure("init test.csv --label late -o plans/a.toml").out
    text = Path("plans/a.toml").read_text("utf-8")
    assert tomllib.loads(text)["systems"] == {"model": "p_new", "baselines": ["p_old"]}
    assert tomllib.loads(text)["data"] == {"test": "../test.csv", "id": "id", "label": "late"}


def test_a_plan_on_a_harnesss_log(howsure, run):
    log = min((ROOT / "tests/logs").rglob("samples_*.jsonl"))
    shutil.copy(log, log.name)
    howsure(f"init {log.name}")
    add('[[targets]]\nmetric = "mean"\nat_least = 0.999\n')
    Path(log.name).rename("later")
    assert howsure("register").code == 0
    Path("later").rename(log.name)
    code, writeup, _ = run()
    assert code in (3, 4)
    assert (
        writeup["targets"][0]["found"]["estimate"]["value"]
        == hs.evaluate(log).estimate("mean").value
    )
    lines = Path(log.name).read_bytes().splitlines()
    Path(log.name).write_bytes(b"\r\n".join(reversed(lines)))
    assert run()[0] == code
    Path(log.name).write_bytes(b"\n".join(lines[1:]))
    assert run()[0] == 5


def test_a_plan_brings_in_a_sample_and_a_study(howsure, run):
    y = np.array([0, 1] * 100)
    pool = pl.DataFrame({"id": [f"r{at}" for at in range(200)], "y": y})
    pool.with_columns(p=np.where(np.arange(200) % 5, y, 1 - y)).write_csv("pool.csv")
    for name in ("sample-1.json", "study-1-rubric.db"):
        shutil.copy(SAVED / name, name)
    Path("plan.toml").write_text(
        'format = 1\n[data]\ntest = "pool.csv"\nlabel = "y"\n[systems]\nmodel = "p"\n[evidence]\n'
        'sample = "sample-1.json"\nstudy = "study-1-rubric.db"\n'
        '[[targets]]\nmetric = "accuracy"\nat_least = 0.95\n'
    )
    assert howsure("register").code == 0
    code, writeup, _ = run()
    assert (code, writeup["targets"][0]["found"]["estimate"]["value"]) == (3, pytest.approx(0.7375))
    howsure("render out.json -o out.md")
    page = Path("out.md").read_text("utf-8")
    assert "| Human evaluation | yes | 1 study. |" in page
    assert "| Robustness | **no** | Run howsure stress" in page
    assert not re.search(r"--[a-z]", section("limitations"))


@pytest.mark.parametrize("later", [False, True])
def test_registration_says_what_these_rows_can_show(plan, howsure, later):
    if later:
        Path("predictions.csv").unlink()
    edit("plan.toml", "at_least = 0.7", "at_least = 0.7\nexpected = 0.9")
    add('[[targets]]\nmetric = "recall"\nat_least = 0.7\n')
    add('[[targets]]\nmetric = "recall"\nat_least = 0.95\n')
    add('[[targets]]\nmetric = "accuracy"\nversus = "old"\nat_least = -0.01\n')
    add('[[targets]]\nmetric = "brier"\nat_least = 0.2\n')
    result = howsure("register")
    out, err = (" ".join(each.split()) for each in (result.out, result.err))
    assert result.code == 0
    assert "Target 1, accuracy at least 0.7, will be judged on 100 rows." in out
    assert "Target 2, recall at least 0.7, is unlikely to be decided with only 40 positives." in err
    assert "Even a perfect model would not" in err.partition("Target 3")[2]
    assert "Target 4, accuracy versus old at least -0.01, is unlikely" in err
    assert "Was at_most meant?" in err
    for said, rows in ((out, 100), (err, 40)):
        needed, counts = float(re.search(r"must be about (0\.\d+)", said)[1]), np.arange(rows + 1)
        met = proportion_confint(counts, rows, method="wilson")[0] >= 0.7
        assert binom.pmf(counts[met], rows, needed).sum() == pytest.approx(0.8, abs=0.01)


def test_each_metric_is_forecast_from_the_rows_that_it_rests_on(plan, howsure):
    rows = {
        "specificity": "60 negatives",
        "f1": "40 positives",
        "mcc": "40 rows of the rarest class",
    }
    rows |= {"roc_auc": rows["mcc"], "average_precision": rows["f1"]}
    for metric in rows:
        add(f'[[targets]]\nmetric = "{metric}"\nat_least = 0.6\n')
    result = howsure("register")
    said = " ".join((result.out + result.err).split())
    for metric, words in rows.items():
        assert re.search(rf"{metric} at least 0.6, [a-z ]+ {words}\. For an 80% chance", said)


def test_the_summary_and_the_model_card(registered, howsure):
    add('[writeup]\nhub_task = "tabular-classification"\nhub_dataset = "a: [b"\n')
    assert howsure("run --summary summary.md -o card.yaml").code == 0
    summary = Path("summary.md").read_text("utf-8")
    assert (summary.count("### "), summary.startswith("### Ready")) == (1, True)
    assert "85.0% (76.7% to 90.7%)" in summary
    (result,) = yaml.safe_load(Path("card.yaml").read_text("utf-8"))["model-index"][0]["results"]
    assert (result["task"]["type"], result["dataset"]["type"]) == (
        "tabular-classification",
        "a: [b",
    )
    (metric,) = result["metrics"]
    assert (metric["type"], metric["value"]) == ("accuracy", 0.85)
    assert metric["name"] == "Accuracy (95% CI 0.767 to 0.907; n = 100)"
    edit("plan.toml", "at_least = 0.7", "at_least = 0.1")
    howsure("run -o card.yaml")
    assert "n = 100; not as registered)" in Path("card.yaml").read_text("utf-8")


def test_a_run_that_broke_off_early_cannot_pass_a_gate(howsure, refused, run):
    log = min((ROOT / "tests/logs").rglob("samples_*.jsonl"))
    for folder in ("new", "old"):
        Path(folder).mkdir()
        shutil.copy(log, folder)
    howsure("init new old")
    text = Path("plan.toml").read_text("utf-8")
    assert 'versus = "old"' in text
    metric = re.search(r"# metric = (.*)", text)[1]
    add(f'[[targets]]\nmetric = {metric}\nversus = "old"\nat_least = -0.99\n')
    assert run("--exploratory")[0] == 0
    Path("new", log.name).write_bytes(b"\n".join(log.read_bytes().splitlines()[1:]))
    assert "were run on different items" in refused("run --exploratory")
    edit("plan.toml", '# missing = "wrong"', 'missing = "drop"')
    assert run("--exploratory")[0] == 0


def test_a_samples_size_is_checked_before_its_labels_are_paid_for(howsure):
    pool = {"id": [f"r{at}" for at in range(2000)], "p": np.linspace(0, 1, 2000)}
    pl.DataFrame(pool).write_csv("pool.csv")
    assert howsure("sample pool.csv --id id --budget 60 --record s.json --sheet s.csv").code == 0
    Path("plan.toml").write_text(
        'format = 1\n[data]\ntest = "pool.csv"\nlabels = "s.csv"\nlabel = "label"\n'
        '[systems]\nmodel = "p"\n[evidence]\nsample = "s.json"\n'
        '[[targets]]\nmetric = "accuracy"\nat_least = 0.8\n'
    )
    assert "is unlikely to be decided with only 60 rows" in " ".join(
        howsure("register").err.split()
    )
