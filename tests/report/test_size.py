"""However large the evaluation, the report is small, and what it cuts is not the bad news."""

import pytest
from report.made_up import compared, crowded, evaluation, scored, summary_of, system

from howsure._report.compose import compose
from howsure._writers.html import to_html
from howsure._writers.markdown import to_markdown
from howsure._writers.terminal import to_terminal


@pytest.fixture(scope="module")
def largest():
    """The last slice is critical, and the one before it is flagged."""
    return compose(crowded(500, 8, 4, 1000, call=lambda text: "長い名前&" * 20 + text))


def test_the_page_is_under_a_megabyte(largest):
    assert len(to_html(largest).encode()) < 1_000_000


def test_critical_and_flagged_slices_are_kept_and_the_rest_owned_up_to(largest):
    markdown = to_markdown(largest)
    labels = [line.split("|")[1] for line in markdown.splitlines() if line.startswith("|")]
    assert any("value499` (critical)" in label for label in labels)
    assert any("value498" in label for label in labels)
    for cut in ("of 500 slices", "of 1,000 classes", "of 4 baselines"):
        assert cut in markdown


def test_cuts_among_many_baselines_are_owned_up_to():
    markdown = to_markdown(compose(crowded(metrics=8, baselines=14)))
    assert "12 of 15 systems" in markdown
    assert "60 of 98 comparisons" in markdown


def test_the_summary_does_not_grow_with_the_evaluation():
    assert len(to_terminal(compose(crowded(30, 8, 14))).splitlines()) <= 65


def test_the_one_baseline_that_wins_is_never_cut():
    names = [f"old{place}" for place in range(30)]
    record = evaluation(
        systems=[system("new", "model"), *map(system, names)],
        estimates=[scored(each) for each in ("new", *names)],
        comparisons=[compared("worse" if b == "old29" else "better", baseline=b) for b in names],
    )
    assert "worse than old29" in summary_of(record)
