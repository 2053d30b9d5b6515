"""The stored simulation is complete, is that of today's methods, and is what the docs show."""

import shutil
from collections import defaultdict
from dataclasses import replace

import pytest

from benchmarks import pages
from benchmarks.coverage import bounds, everyday, forecasts, run, store, survival, tables, things
from howsure._tasks import task_named, tasks

STORED = store.read(run.RESULTS)

DESIGNS_OF = defaultdict(set)
for row in STORED.values():
    if row.method == "auto" and row.sets >= bounds.SETS:
        DESIGNS_OF[row.metric, row.question].add(row.design)

MAIN = {name for name, question in DESIGNS_OF if question == "estimate"}
OF_MAIN = {row.task for row in STORED.values() if row.question == "estimate"}
WITH_SETTINGS = {each._spelled: each.title for each in everyday.METRICS if each._spelled}
TITLES = {"forecasting": forecasts.TITLES | forecasts.OF_QUANTILES, "survival": survival.TITLES}
# Each shares its interval with one that is simulated: a mean by series, or mAP on other boxes.
ALIKE = {
    "forecasting": "mae rmse mape bias",
    "detection": "map_75 mar_1 mar_10 "
    "map_small map_medium map_large mar_small mar_medium mar_large",
}
FURTHER = [
    (task.name, name)
    for task in tasks()
    for name in task.catalogue()
    if name not in ALIKE.get(task.name, "").split() and not (name in MAIN and task.name in OF_MAIN)
]


@pytest.mark.parametrize("metric", sorted(MAIN))
def test_a_main_metric_has_its_cells_under_every_design(metric):
    for question in bounds.INTERVALS:
        assert DESIGNS_OF[metric, question] >= set(tables.DESIGNS)
    assert "independent rows" in DESIGNS_OF[metric, "null"]


@pytest.mark.parametrize(("task", "name"), FURTHER)
def test_every_other_metric_has_its_cells_on_rows_and_on_groups(task, name):
    metric = task_named(task).catalogue()[name]
    title = TITLES.get(task, {}).get(name) or WITH_SETTINGS.get(metric._spelled)
    title, before = (
        (name, f"{task} ") if task in things.METRICS else (title or metric._with().title, "")
    )
    for figure in (f"{before}{title}", f"{before}difference in {title}"):
        assert DESIGNS_OF[figure, "figure"] >= {"independent rows", "groups"}


@pytest.mark.parametrize("stage", run.STAGES, ids=lambda stage: stage.__name__)
def test_no_cell_is_left_to_run(stage):
    assert not list(stage(STORED)), "Run: python -m benchmarks.coverage"


def test_no_cell_is_out_of_date():
    assert not list(run.out_of_date(STORED)), "Run: python -m benchmarks.coverage"


def test_a_changed_method_is_noticed():
    row = next(row for row in STORED.values() if row.metric == "accuracy")
    changed = replace(row, probe=row.probe * 1.01)
    assert list(run.out_of_date({row.key: changed})) == [row.key]


@pytest.fixture
def scratch_table(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "RESULTS", tmp_path / "results.csv")
    monkeypatch.setattr(run, "DUE", tmp_path / "due.csv")


@pytest.mark.usefixtures("scratch_table")
def test_a_stopped_run_leaves_the_table_whole_and_is_taken_up_again():
    done = run.not_due(STORED, " brier estimate auto$")
    first, *others = STORED.keys() - done.keys()
    assert {key[2:] for key in others} == {("brier", "estimate", "auto")}
    redone = {first: replace(STORED[first], covered=0.5)}
    run.save_progress(STORED, done | redone)
    assert store.read(run.RESULTS) == STORED | redone
    assert run.not_due(store.read(run.RESULTS), None) == done | redone


@pytest.mark.usefixtures("scratch_table")
def test_a_cell_of_a_changed_method_stays_in_the_table_until_it_is_redone():
    key = next(key for key in STORED if key[2] == "accuracy")
    run.save_progress(STORED, run.not_due(STORED, None, changed=[key]))
    assert (store.read(run.RESULTS), list(store.read(run.DUE))) == (STORED, [key])


@pytest.mark.usefixtures("scratch_table")
def test_asking_for_one_figure_of_a_topic_runs_that_topic():
    done = run.not_due(STORED, "^shift .* change in AUC ")
    jobs = [job for stage in run.STAGES for job in stage(done)]
    assert len(jobs) == len({row.scenario for row in STORED.values() if row.task == "shift"}) > 0


def test_a_cell_that_misses_the_floor_warns_its_user():
    own = [row for row in STORED.values() if row.method == "auto" and bounds.misses(row)]
    assert all(row.question in bounds.INTERVALS for row in own)
    assert max((row.unwarned_misses for row in own), default=0) <= 0.05


def test_differences_on_twenty_groups_and_a_users_function_keep_near_the_ideal_width():
    held = list(bounds.held_to_ideal(list(STORED.values())))
    assert {row.metric for row, _, _ in held} == {"accuracy", "f1", "brier", "function"}
    assert [row.key for row, ratio, most in held if ratio > most] == []


def test_the_docs_show_these_results_and_every_shortfall(tmp_path, monkeypatch):
    shown = {page: (pages.ROOT / page).read_text("utf-8") for page in ("README.md", tables.PAGE)}
    (tmp_path / tables.PAGE).parent.mkdir(parents=True)
    for page in shown:
        shutil.copy(pages.ROOT / page, tmp_path / page)
    monkeypatch.setattr(pages, "ROOT", tmp_path)
    tables.write_tables(list(STORED.values()))
    assert {page: (tmp_path / page).read_text("utf-8") for page in shown} == shown
