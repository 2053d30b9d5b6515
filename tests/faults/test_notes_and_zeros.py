"""A note's figures are those of the row that it marks, and zero is written as 0."""

import re

import numpy as np
import pytest

import howsure as hs
from howsure._core.document.numbers import PLAIN, SHARE


def sliced(sizes):
    site = np.repeat([f"s{size}" for size in sizes], sizes)
    table = {"right": np.arange(len(site)) % 2, "site": site}
    return hs.evaluate(table, model="right", task="scores", slices="site")


def notes_on(report, label, folder):
    """Those that the table rows with this label refer to."""
    report.save(folder / "report.md")
    text = (folder / "report.md").read_text("utf-8")
    notes = set()
    for row in re.finditer(rf"(?m)^\|.*{label}\b.*", text):
        for mark in re.findall(r"[a-z]", "".join(re.findall(r"\^([a-z,]+)", row[0]))):
            notes.add(re.search(rf"(?m)^[^|\n]*\^{mark}\b.*", text[row.end() :])[0])
    return " ".join(sorted(notes))


@pytest.mark.parametrize("size", [23, 18, 12, 27])
def test_each_small_slice_is_told_its_own_count(size, tmp_path):
    notes = notes_on(sliced([23, 18, 12, 27, 200]), f"s{size}", tmp_path)
    assert re.findall(r"only (\d+) rows", notes) == [str(size)]


def test_many_small_slices_share_a_note_without_figures(tmp_path):
    notes = notes_on(sliced([*range(10, 30), 200]), "s18", tmp_path)
    assert "This rests on few rows." in notes
    assert not re.search(r"\d", notes)


def test_native_americans_in_compas_have_18_rows(real_data, tmp_path):
    roles = {"label": "two_year_recid", "model": "pred_high", "slices": "race"}
    report = hs.evaluate(real_data / "compas/compas.csv", **roles)
    notes = notes_on(report, "Native American", tmp_path)
    assert "only 18 rows" in notes
    assert max(map(int, re.findall(r"only (\d+)", notes))) == 18


def test_a_gap_says_whose_rows_are_few():
    by = np.repeat(["large", "small"], [200, 24])
    found = hs.slices.shift("mean", None, np.arange(224) % 2, by, reference="small")
    (note,) = found.settings[0].metrics[0].comparison.difference.warnings
    assert note.message == "On the rows that this is compared with: This is based on only 24 rows."


def test_f1_says_which_of_its_rows_it_rests_on():
    truth = np.arange(100) < 12
    (note,) = hs.estimate("f1", truth, truth).warnings
    assert note.message == "This is based on only 12 of the 100 rows."


def test_a_recall_of_zero_is_0():
    found = hs.estimate("recall", np.arange(100_001) > 0, np.arange(100_001) == 0)
    for write in (PLAIN.level, PLAIN.change):
        assert write(found).value == "0"
        assert re.fullmatch(r"0 to \+?3\.8e-5", write(found).interval)
    assert float(SHARE.level(found).value.removesuffix("%")) == 0
