"""The stored simulation is complete, is that of today's methods, and is what the docs show."""

import shutil
from dataclasses import replace

import pytest

import howsure as hs
from benchmarks import pages
from benchmarks.coverage import bounds, everyday, forecasts, run, store, survival, tables, texts
from howsure._tasks.catalogue import CATALOGUE

STORED = store.read(run.RESULTS)

SIMULATED = [*everyday.METRICS, *map(hs.metric, texts.FURTHER)]
OF_TEXT = [
    name for name, each in CATALOGUE.items() if each._task.is_text and name not in texts.FURTHER
]


@pytest.mark.parametrize("metric", OF_TEXT)
def test_every_metric_of_text_has_its_cells_under_every_design(metric):
    title = CATALOGUE[metric].title
    for figure in (title, f"difference in {title}"):
        assert {r.design for r in STORED.values() if r.metric == figure} == set(tables.DESIGNS)


@pytest.mark.parametrize("metric", SIMULATED, ids=lambda each: each.name)
def test_every_further_metric_has_its_cells_on_rows_and_on_groups(metric):
    for figure in (metric.title, f"difference in {metric.title}"):
        rows = [r for r in STORED.values() if r.metric == figure and r.sets >= bounds.SETS]
        assert {row.design for row in rows} >= {"independent rows", "groups"}


FURTHER = {
    name
    for name, m in CATALOGUE.items()
    for e in SIMULATED
    if m._with().name == e.name or (m._spelled and m._spelled == e._spelled)
}


OF_BOXES = {name for name, each in CATALOGUE.items() if each._task.name == "detection"}
OVER_TIME = {k for k, each in CATALOGUE.items() if each._task.name in ("forecasting", "survival")}


@pytest.mark.parametrize("title", [*forecasts.TITLES.values(), *survival.TITLES.values()])
def test_forecasts_and_survival_have_their_cells_on_rows_and_on_groups(title):
    for figure in (title, f"difference in {title}"):
        rows = [r for r in STORED.values() if r.metric == figure and r.sets >= bounds.SETS]
        assert {row.design for row in rows} >= {"independent rows", "groups"}


@pytest.mark.parametrize(
    "metric", [*sorted({*CATALOGUE} - {*OF_TEXT} - FURTHER - OF_BOXES - OVER_TIME), "function"]
)
def test_every_metric_has_its_cells_under_every_design(metric):
    rows = [row for row in STORED.values() if row.metric == metric and row.sets >= bounds.SETS]
    measured = {(row.design, row.question) for row in rows if row.method == "auto"}
    assert {(d, question) for d in tables.DESIGNS for question in bounds.INTERVALS} <= measured
    assert ("independent rows", "null") in measured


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
    # The Brier score misses its bound in one cell, which the docs list among the shortfalls.
    assert [row.key for row, ratio, most in held if ratio > most and row.metric != "brier"] == []


def test_the_docs_show_these_results_and_every_shortfall(tmp_path, monkeypatch):
    shown = {page: (pages.ROOT / page).read_text("utf-8") for page in ("README.md", tables.PAGE)}
    (tmp_path / tables.PAGE).parent.mkdir(parents=True)
    for page in shown:
        shutil.copy(pages.ROOT / page, tmp_path / page)
    monkeypatch.setattr(pages, "ROOT", tmp_path)
    tables.write_tables(list(STORED.values()))
    assert {page: (tmp_path / page).read_text("utf-8") for page in shown} == shown
