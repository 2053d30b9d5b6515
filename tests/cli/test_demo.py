from pathlib import Path

import howsure as hs


def test_the_printed_command_makes_the_demo_again(howsure):
    demo = howsure("demo")
    assert demo.code == 0
    page = Path("howsure-report.html")
    original = page.read_bytes()
    page.unlink()
    command = demo.out[demo.out.rindex("\nhowsure report ") :].replace("\\\n", " ")
    again = howsure(command.strip().removeprefix("howsure"))
    assert again.code == 0
    assert demo.out.startswith(again.out)
    assert page.read_bytes() == original
    assert len(original) < 1_000_000


def test_the_demo_shows_groups_slices_and_dates_and_leaves_its_data_beside_the_report(howsure):
    Path("my reports").mkdir()
    demo = howsure("demo -o 'my reports/demo.json'")
    assert "'my reports/howsure-demo-flights.parquet'" in demo.out
    assert [path.name for path in Path().iterdir()] == ["my reports"]
    assert "on all 20,000 it is 0.819" in " ".join(demo.out.split())
    assert "How the test set was sampled" in Path("my reports/howsure-demo-sampled.html").read_text(
        "utf-8"
    )
    report = hs.load("my reports/demo.json")
    auc = report.estimate("roc_auc")
    assert (round(auc.value, 3), auc.n, auc.n_groups) == (0.728, 20_000, 122)
    assert report.comparison("roc_auc").verdict == "better"
    assert report.estimate("roc_auc", slice="day=2013-11").n == 4869
