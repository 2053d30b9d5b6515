"""The words never claim more than the interval."""

import pytest
from report.made_up import (
    ACCURACY,
    LOSS,
    compared,
    estimate,
    evaluation,
    scored,
    slice_test,
    summary_of,
    system,
    where,
)

from howsure._core.results import Note
from howsure._evaluation.record import LeftOut, Rows, SliceInfo
from howsure._report.compose import compose
from howsure._report.markdown import to_markdown

ACROSS_ZERO = (0.06, -0.002, 0.134)


@pytest.mark.parametrize(
    ("comparison", "expected"),
    [
        (
            compared(disagreements=31),
            "new is better than old on accuracy: +6.0 points (95% CI +1.2 to +10.4), p = 0.012. "
            "They disagree on 31 rows.",
        ),
        (compared(), "No margin was set to say how large a difference would matter."),
        (
            compared(margin=0.01, exceeds_margin=False, family_size=3),
            "lies beyond the margin of 1 point, but allowing for 3 comparisons that could be",
        ),
        (
            compared("inconclusive", ACROSS_ZERO, 0.058, margin=0.15, family_size=3),
            "lies within the margin of 15 points, but allowing for 3 comparisons that could be",
        ),
        (compared(margin=0.01, exceeds_margin=True), "gain is shown to exceed the margin of 1 p"),
        (compared(margin=0.02, exceeds_margin=False), "is not shown to exceed the margin of 2 p"),
        (compared("worse", (-0.06, -0.1, -0.02)), "new is worse than old on accuracy: -6.0 points"),
        (
            compared("inconclusive", ACROSS_ZERO, 0.058, rows_needed=220),
            "new is not shown to differ from old on accuracy: +6.0 points (95% CI -0.2 to +13.4), "
            "p = 0.058. About 220 rows would detect a difference of this size 80% of the time.",
        ),
        (
            compared("inconclusive", ACROSS_ZERO, rows_needed=900, rows_needed_for="equivalence"),
            "About 900 rows would show that the difference is within the margin",
        ),
        (
            compared("inconclusive", p=0.03, p_adjusted=0.09, family_size=3),
            "adjusted p = 0.090. The interval excludes 0, but it takes no account of making 3 "
            "comparisons; allowing for them, this could be chance (unadjusted p = 0.030).",
        ),
        (compared("inconclusive", p=0.052), "excludes 0, but the test does not confirm it."),
        (
            compared("equivalent", margin=0.2),
            "The interval excludes 0, but all of it lies within the margin of 20 points.",
        ),
        (
            compared("inconclusive", difference=estimate(None, None, None, reason="No rows")),
            "No rows.",
        ),
    ],
)
def test_a_comparison_gives_answer_evidence_and_remedy(comparison, expected):
    assert expected in summary_of(evaluation(comparisons=[comparison]))


def test_biases_that_differ_are_not_ranked_without_a_verdict():
    bias = ACCURACY.model_copy(update={"direction": "zero", "title": "bias", "share": False})
    summary = summary_of(evaluation(metrics=[bias], comparisons=[compared("inconclusive")]))
    assert "not shown to be closer to 0 than old" in summary
    assert "not shown to differ" not in summary


def test_without_a_direction_nothing_is_called_better():
    metric = ACCURACY.model_copy(update={"direction": None})
    summary = summary_of(evaluation(metrics=[metric], comparisons=[compared("higher")]))
    assert "new is higher than old" in summary
    assert "better" not in summary
    assert "gain" not in summary


def test_the_headline_leads_with_bad_news():
    record = evaluation(
        systems=[system("new", "model"), system("old"), system("naive", "naive")],
        comparisons=[compared(), compared("worse", (-0.06, -0.1, -0.02), baseline="naive")],
    )
    assert "new is worse than the naive baseline, and better than old." in summary_of(record)


def test_a_loss_on_another_metric_reaches_the_verdict():
    comparisons = [compared(), compared("worse", metric="log_loss")]
    record = evaluation(metrics=[ACCURACY, LOSS], comparisons=comparisons)
    assert "new is worse than old (on log loss)" in summary_of(record)


def test_an_undefined_result_gives_its_reason():
    undefined = estimate(None, None, None, reason="There are no positive rows.")
    summary = summary_of(evaluation(estimates=[scored(found=undefined)], comparisons=[]))
    assert "The accuracy of new is undefined. There are no positive rows." in summary


def sliced(*verdicts, critical=(), comparisons=(), warnings=lambda site: ()):
    """Sites a, b and c, of which a has the lowest accuracy."""
    values = {"a": (0.7, 0.55, 0.82), "b": (0.86, 0.8, 0.9), "c": (0.9, 0.8, 0.95)}
    return evaluation(
        slices=[SliceInfo(slice=where(s), rows=40, critical=s in critical) for s in values],
        estimates=[
            scored(),
            *(
                scored(rows=where(site), found=estimate(*found, n=40, warnings=warnings(site)))
                for site, found in values.items()
            ),
        ],
        slice_tests=[
            slice_test(where(site), verdict, reason="One group." if verdict == "untested" else None)
            for site, verdict in zip(values, verdicts, strict=True)
        ],
        comparisons=[compared(), *comparisons],
    )


def test_the_worst_slice_gets_the_widened_interval_and_is_within_chance():
    summary = summary_of(sliced("inconclusive", "inconclusive", "inconclusive"))
    assert "No slice is shown to be weaker" in summary
    assert "site = a: accuracy 0.700 (95% CI 0.410 to 0.910, widened for 3 slices)" in summary
    assert "within chance for 3 slices" in summary


def test_a_flagged_slice_reaches_the_headline():
    summary = summary_of(sliced("weaker", "inconclusive", "untested"))
    assert "On 1 slice it is weaker than elsewhere." in summary
    assert "against 0.870 on the other rows, adjusted p = 0.002." in summary
    assert "1 more could not be tested" in summary
    assert "within chance" not in summary


def test_untested_slices_are_not_reported_as_sound():
    summary = summary_of(sliced("untested", "untested", "untested"))
    assert "No slice could be tested" in summary
    assert "No slice is shown" not in summary


def test_critical_slices_are_reported_whatever_their_result():
    summary = summary_of(sliced("inconclusive", "inconclusive", "untested", critical="bc"))
    assert "site = b is not shown to be weaker: accuracy 0.860 (95% CI 0.800 to 0.900)" in summary
    assert "site = c could not be tested: accuracy 0.900" in summary
    assert "One group." in summary


def test_a_slice_that_a_baseline_wins_is_in_the_summary():
    loss = compared("worse", (-0.2, -0.3, -0.1), slice=where("b"))
    summary = summary_of(sliced(*["inconclusive"] * 3, comparisons=[loss]))
    assert "Where site = b, new is worse than old on accuracy: -20.0 points" in summary


def test_caveats_account_for_every_row():
    record = evaluation(
        rows=Rows(read=500, used=400, left_out=[LeftOut(rows=100, reason="they have no label")]),
        systems=[system("new", "model", unanswered=3), system("old")],
        estimates=[scored(found=estimate(warnings=[Note("few-groups", "Only 6 groups.")]))],
    )
    caveats = summary_of(record).split("Caveats")[1]
    assert "100 of 500 rows (20.0%) were left out because they have no label." in caveats
    assert "counted as wrong: new on 3 rows." in caveats
    assert "Only 6 groups." in caveats


def test_a_warning_on_every_row_is_said_once_and_marks_the_column():
    record = sliced(*["inconclusive"] * 3, warnings=lambda site: [Note("few", "Few rows.")])
    markdown = to_markdown(compose(record))
    assert markdown.count("Few rows.") == 1
    assert "On the slice (95% CI) ^a" in markdown
    assert markdown.count("^a") == 2


def test_each_wording_of_a_warning_is_a_note_of_its_own():
    record = sliced(*["inconclusive"] * 3, warnings=lambda site: [Note("few", f"Few in {site}.")])
    markdown = to_markdown(compose(record))
    assert markdown.count("Few in") == 3
