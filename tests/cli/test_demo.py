import re
from pathlib import Path

import howsure as hs


def test_the_demo_goes_from_registration_to_the_whole_write_up(howsure):
    Path("my reports").mkdir()
    demo = howsure("demo -o 'my reports/demo.json' -o 'my reports/demo.html'")
    assert demo.code == 0
    assert "$ howsure register 'my reports/howsure-demo-plan.toml'" in demo.out
    assert [path.name for path in Path().iterdir()] == ["my reports"]
    assert "on all 20,000 it is 0.819" in " ".join(demo.out.split())
    sampled = Path("my reports/howsure-demo-sampled.html").read_text("utf-8")
    assert "How the test set was sampled" in sampled

    report = hs.load("my reports/demo.json")
    auc, writeup = report.estimate("roc_auc"), report.to_dict()["writeup"]
    assert (round(auc.value, 3), auc.n, auc.n_groups) == (0.728, 20_000, 122)
    assert report.estimate("roc_auc", slice="day=2013-11").n == 4869
    assert {each["outcome"] for each in writeup["targets"]} == {"met", "missed", "undecided"}
    assert len({each["outcome"] for each in writeup["claims"]}) == 3
    assert writeup["standing"]["remarks"][0]["result"]["comparison"]["verdict"] == "inconclusive"

    page = Path("my reports/demo.html").read_text("utf-8")
    wanted = "verdict targets data leakage performance comparisons slices calibration stress shift "
    wanted += "abstention failures negative-results limitations registration methods checklist"
    found = re.findall(r'<section id="(.+?)"', page)
    assert [each for each in found if each in wanted.split()] == wanted.split()
    assert len(page.encode()) < 1_000_000


def test_a_second_demo_keeps_the_users_changes_to_its_plan_and_shows_them(howsure):
    howsure("demo -o demo.json")
    plan = Path("howsure-demo-plan.toml")
    plan.write_text(plan.read_text("utf-8").replace("at_least = 0.60", "at_least = 0.3"), "utf-8")
    again = howsure("demo -o demo.json")
    assert again.code == 0
    assert "departs from its registration" in again.out
    assert "exit code is 5" in again.out
