import re
import webbrowser
from pathlib import Path
from unittest import mock

from report.documents import in_order

import howsure as hs
from howsure._core.document.text import plain
from howsure._engine.page.results import Results
from howsure._report import limitations


def test_the_demo_goes_from_registration_to_the_whole_write_up(howsure, monkeypatch):
    monkeypatch.setattr(webbrowser, "open", browser := mock.Mock())
    demo = howsure("demo --open")
    assert demo.code == 0
    assert [path.name for path in Path().iterdir()] == ["howsure-demo"]
    assert in_order(" ".join(demo.out.split()), "Not ready", "46.2%", "late", "60%")
    browser.assert_called_once_with(Path("howsure-demo/report.html").absolute().as_uri())

    page = Path("howsure-demo/report.html").read_text("utf-8")
    wanted = "summary targets performance comparisons slices search errors calibration abstention "
    wanted += "shift stress data leakage negative-results limitations registration methods"
    found = re.findall(r'<section id="(.+?)"', page)
    assert [each for each in found if each in wanted.split()] == wanted.split()
    assert len(page.encode()) < 1_000_000

    assert howsure("run howsure-demo/plan.toml -o demo.json").code == 3
    report = hs.load("demo.json")
    auc, writeup = report.estimate("roc_auc"), report.to_dict()["writeup"]
    assert (round(auc.value, 3), auc.n, auc.n_groups) == (0.728, 20_000, 122)
    assert report.estimate("roc_auc", slice="day=2013-11").n == 4869
    assert {each["outcome"] for each in writeup["targets"]} == {"met", "missed", "undecided"}
    assert writeup["standing"]["remarks"][0]["result"]["comparison"]["verdict"] == "inconclusive"

    # More of the later flights are late, which is no reason to rule them out.
    [found] = [each for each in report.to_dict()["harder_rows"] if "hour ≥ 13" in str(each)]
    assert found["inside"] > 1.5 * found["outside"]
    ruled_out = plain(limitations.ruled_out(Results(report._evaluation)))
    assert "recall" in ruled_out
    assert "hour ≥" not in ruled_out


def test_a_second_demo_keeps_the_users_changes_to_its_plan_and_shows_them(howsure):
    howsure("demo -o demo.json")
    plan = Path("howsure-demo/plan.toml")
    plan.write_text(plan.read_text("utf-8").replace("at_least = 0.60", "at_least = 0.3"), "utf-8")
    again = howsure("demo -o demo.json")
    assert again.code == 0
    assert "departs from its registration" in again.out
    assert howsure(f"run {plan} -o demo.json").code == 5
