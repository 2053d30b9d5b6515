"""A stress run in words: what was tested, and what did the most harm."""

from collections.abc import Sequence

from howsure._core.wording import counted
from howsure._report.numbers import in_percent, rounded, written_change
from howsure._report.phrases import p_words
from howsure._report.sections.stress import behaviour
from howsure._report.text import Text, Words, capitalised, joined, name, number, say, series
from howsure.stress import Stress
from howsure.stress._results import Test


def headlines(run: Stress) -> list[Text]:
    """One for each kind of test that was run."""
    doubts = [each.message for each in run.warnings if each.code == "classes_mixed_up"]
    found = [joined([_headline(run), *doubts]), against_baseline(run), *behaviour.headlines(run)]
    return list(filter(None, found)) or [say("Nothing was tested.")]


def _headline(run: Stress) -> Text:
    tested = [
        each
        for each in run.tests
        if each.flips.value is not None or each.effect.p_value is not None
    ]
    broken = max(run.tests, key=lambda each: each.failed / (each.changed or 1), default=None)
    crashes: Words = ""
    if broken is not None and broken.failed:
        count = f"{broken.failed:,} of {counted(broken.changed, 'changed input')}"
        crashes = say("Under ", called(broken), f", calls failed on {count}.")
    if not tested:
        return joined([say("No perturbation could be tested.") if run.tests else "", crashes])
    return joined([_flips(tested) if run.metric is None else _losses(run, tested), crashes])


def against_baseline(run: Stress) -> Text:
    gaps = [(t, gap) for t in run.tests if (gap := t.against_baseline) and gap.p_value is not None]
    differing = [(t, gap) for t, gap in gaps if gap.verdict not in ("inconclusive", "equivalent")]
    model, baseline, what = name(run.model), name(run.baseline or ""), run.metric or "flips"
    if not differing:
        unshown = say(
            "Under stress, ", model, " and ", baseline, f" are not shown to differ in {what}."
        )
        return unshown if gaps else ()
    test, gap = max(differing, key=lambda pair: abs(pair[1].difference.value or 0))
    change = written_change(gap.difference, share=run.share or run.metric is None)
    return say(
        say(
            "Under stress, ", model, " and ", baseline, f" differ in {what} in {len(differing)} of "
        ),
        say(counted(len(gaps), "test"), ". The most is under ", called(test), ", where ", model),
        say(f" is {gap.verdict}: ", change.in_full(), "."),
    )


def called(test: Test) -> Text:
    return say(name(test.name), " at ", number(f"{test.severity:g}"))


def _flips(tested: Sequence[Test]) -> Text:
    most = max(tested, key=lambda each: each.flips.low or 0)
    if not any(each.flips.value for each in tested):
        return say("No perturbation flipped an answer.")
    return say("The most answers flip under ", called(most), ": ", in_percent(most.flips), ".")


def _losses(run: Stress, tested: Sequence[Test]) -> Text:
    title, names = capitalised(run.metric or ""), list(dict.fromkeys(each.name for each in tested))
    changed = [each for each in tested if each.effect.verdict in ("worse", "higher", "lower")]
    if not changed:
        how = "worse" if run.direction else "different"
        return say(
            f"{title} is not shown to be {how} under ", series([*map(name, names)], last="or"), "."
        )
    worst = max(changed, key=lambda each: abs(each.effect.difference.value or 0))
    effect, kinds = worst.effect, list(dict.fromkeys(each.name for each in changed))
    return say(
        say(f"{title} is {'worse' if run.direction else 'different'} under {len(kinds)} of "),
        say(
            counted(len(names), "perturbation"),
            ". The largest change is under ",
            called(worst),
            ": ",
        ),
        say(written_change(effect.difference, share=run.share).in_full()),
        say(p_words(effect.p_value or 0, effect.p_adjusted or 0), "."),
    )


def about(run: Stress) -> Text:
    floor: Words = "It was not asked anything twice, so flips may be due to its own sampling."
    if run.floor is not None:
        floor = say("Asked again, unchanged inputs flip at a rate of ", in_percent(run.floor), ".")
    kind = {"text": "text", "image": "image", "table": "row"}[run.kind]
    moved = (
        f"A flip is a move of over {rounded(run.tolerance)}." if run.tolerance is not None else ""
    )
    if not (run.inputs or run.checks):
        return ()
    return joined(
        [
            say(
                name(run.model),
                " was tested",
                f" on {counted(run.inputs, kind)}" * bool(run.inputs),
                ".",
            ),
            floor if run.tests or run.checks or run.attack else "",
            moved,
        ]
    )
