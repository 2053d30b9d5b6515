from pathlib import Path

import numpy as np
import polars as pl
import pytest
from human.study.made_up import DATABASE, KINDS, OUTSIDE, answer_all, item_table

from howsure._core.tables.reading import read_table
from howsure.human._results import Attention, Protocol
from howsure.human._study.export import read_study


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["answers.csv", "answers.parquet"])
def test_an_export_reads_back_the_same(howsure, created, kind, name):
    ids = ["007", "NA", "1e3", 'a,"b";c', "é\nx", "-5"]
    created(kind, table=item_table().with_columns(case=pl.Series(ids)))
    answer_all()
    assert howsure(f"study export study.db -o {name}").err == ""
    columns = read_study(DATABASE)[1]
    table = read_table([name], names=list(columns))
    assert (table.names, set(columns["item"])) == (tuple(columns), set(ids))
    for header, values in columns.items():
        if isinstance(values[0], str):
            assert table.column(header).spelled(np.arange(table.rows)) == values
        else:
            np.testing.assert_array_equal(table.column(header).numbers(), np.array(values, float))


def test_a_csv_export_holds_no_formula(howsure, created):
    created("pairwise", raters={"count": None, "names": ["=1+1", "b"]})
    answer_all()
    assert "An apostrophe now starts 6 cells" in howsure("study export study.db").err
    assert set(pl.read_csv("answers.csv")["rater"]) == {"'=1+1", "b"}


def test_the_protocol_says_how_the_study_was_run(howsure, created):
    created("rubric", seed=5, raters=OUTSIDE)
    answer_all(lambda screen, questions: ["2", "1"])
    assert read_study(Path("study.toml"))[0] == Protocol(
        title="A secret title",
        kind="rubric",
        raters="Simulated",
        seed=5,
        assigned=24,
        answered=24,
        attention=tuple(Attention(f"rater{n}", answered=1, passed=0) for n in (1, 2, 3)),
        scales={"truth": (1, 2, 3), "style": (0, 1)},
        **OUTSIDE,
    )
    assert "rater2 9 of 9 0 of 1 20" in " ".join(howsure("study status study.db").out.split())


def test_bad_exports_are_refused(created, refused):
    created("task")
    assert "no answers to export yet" in refused("study export study.db")
    answer_all()
    assert "items.csv is an input" in refused("study export study.db -o items.csv")
    assert "End the name in .csv or .parquet" in refused("study export study.db -o study.db")
    assert 'Did you mean "secret_alone"?' in refused("study export study.db --arm secret_alon")


@pytest.mark.parametrize(
    "source",
    [
        "alone.csv --label label --model advice",
        "items.csv alone.csv --label secret_y --model secret_p",
    ],
)
def test_the_unaided_arm_is_the_current_process_of_a_report(howsure, created, saved, source):
    def right_only_when_aided(screen, questions):
        return ["1"] if screen.arm == "secret_alone" else [screen.expected[0][0], "fog"]

    created("task", table=item_table(60), raters={"count": 12})
    answer_all(right_only_when_aided)
    assert "Wrote 120 rows" in howsure("study export study.db --arm secret_alone -o alone.csv").out
    report = saved(f"{source} --id case --rater rater --current answer --seconds seconds")
    accuracy = [e for e in report["estimates"] if e["metric"] == "accuracy"]
    assert (accuracy[0]["value"], accuracy[0]["n"]) == (pytest.approx(2 / 3), 60)
    assert [(e["value"], e["n"]) for e in accuracy if e["system"] == "answer"] == [(0.5, 120)]
