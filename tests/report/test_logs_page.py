"""The section on the runs in a real browser, under text that is markup."""

import json

import pytest

import howsure as hs

NAME = "<b id=x>&lt;|*"


@pytest.fixture(scope="module")
def page_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    for at, (model, task) in enumerate((m, t) for m in (NAME, "old") for t in ("sums", NAME)):
        samples = [
            {"id": n // 2, "input": NAME, "scores": {NAME: {"value": (n + at) % 3 > 0}}}
            | {"output": {"choices": [{"message": {"content": NAME}}], "time": n}}
            for n in range(60)
        ]
        log = {"version": 2, "status": "success", "eval": {"task": task, "model": model}}
        (folder / f"{at}.json").write_text(json.dumps(log | {"samples": samples}))
    hs.evaluate(folder).save(path := folder / "runs.html")
    return path


def test_the_runs_are_there_and_text_stays_text(page, check_page):
    check_page({"summary", "runs", "errors"}, NAME)
    assert page.locator("#x").count() == 0
    assert "pass^k" in page.inner_text("#runs")
    assert "Average" in page.inner_text("#summary table")
    assert "Mean latency (s)" in page.inner_text("#scores")
