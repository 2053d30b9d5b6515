"""A stress run in words: what was tested, and what did the most harm."""

from collections.abc import Sequence

from howsure._core.document.blocks import Brief, Question, Status
from howsure._core.document.numbers import PERCENT, Unit, in_percent, rounded
from howsure._core.document.text import Text, Words, capital, capitalised, joined, name, number, say
from howsure._core.results import Estimate
from howsure._core.wording import counted
from howsure.stress._results import Stress, Test

PERTURBED = Question("Does it cope with altered inputs?", "Altered inputs")

# Each takes the severity as a number and as a percentage.
_IN_WORDS = {
    "text.typos": "typos in {1} of the letters",
    "text.lowercase": "{1} of the words in lower case",
    "text.uppercase": "{1} of the words in capitals",
    "text.punctuation": "{1} of the punctuation dropped",
    "text.dialect": "{1} of the regional words swapped",
    "text.paraphrase": "paraphrase, {0} deep",
    "image.noise": "{1} noise in the picture",
    "image.blur": "a blur of {0} pixels",
    "image.jpeg": "JPEG quality cut by {0}",
    "image.rotation": "a rotation of {0} degrees",
    "image.lighting": "lighting off by {1}",
    "image.contrast": "{1} of the contrast lost",
    "table.missing": "{1} of the fields blank",
    "table.unusual": "{1} of the fields unusual",
    "table.out_of_range": "a value {0} SD out of range",
    "table.unseen": "{1} of the categories unseen",
    "table.noise": "{1} noise in the numbers",
    "table.units": "one value {0} times too large",
}


def under(test: Test) -> Text:
    return under_test(test.name, test.severity)


def under_test(test: str, severity: float | None) -> Text:
    """`with 10% of the fields blank`."""
    if severity is None:
        return say("under ", name(test))
    if test in _IN_WORDS:
        return say("with ", _IN_WORDS[test].format(f"{severity:g}", f"{100 * severity:g}%"))
    return say("with ", name(test), " at ", number(f"{severity:g}"))


def unit_of(run: Stress) -> Unit:
    if run.metric is None:
        return PERCENT
    return Unit.of([each.stressed for each in run.tests][-1:], share=run.share)


def matters(test: Test) -> bool:
    """A clear change that is no gain, unless it could be within the margin."""
    effect = test.effect
    return effect.verdict in ("worse", "higher", "lower") and effect.exceeds_margin is not False


def figure_of(run: Stress, test: Test) -> Estimate:
    return test.effect.difference if run.metric else test.flips


def size(run: Stress, test: Test) -> float:
    return abs(figure_of(run, test).value or 0)


def summary(run: Stress) -> tuple[Text, Brief, tuple[Text, ...]]:
    """The finding, what goes to the first screen, and the lines under the finding."""
    tested = [t for t in run.tests if t.flips.value is not None or t.effect.p_value is not None]
    if not tested:
        finding = say("No alteration could be tested")
        line = say()
        status = Status("Not tested", "plain")
    else:
        finding, line, status = _flips(tested) if run.metric is None else _losses(run, tested)
    broken, crashes = max(run.tests, key=lambda each: each.failed / (each.changed or 1)), say()
    if broken.failed:
        count = f"{broken.failed:,} of {counted(broken.changed, 'call')}"
        crashes = say(capital(under(broken)), f", {count} failed.")
        status = Status("Calls fail", "bad")
    text = joined([say(finding, "."), crashes])
    lines = (line, crashes, _against_baseline(run), _about(run))
    return finding, Brief(PERTURBED, status, text, 0.1), tuple(filter(None, lines))


def _flips(tested: Sequence[Test]) -> tuple[Text, Text, Status]:
    most = max(tested, key=lambda each: each.flips.low or 0)
    if not any(each.flips.value for each in tested):
        return say("No alteration flipped an answer"), (), Status("Holds", "good")
    finding = say(
        capital(under(most)), ", ", PERCENT.level(most.flips).alone, " of its answers flip"
    )
    line = say("That is the most of any alteration: ", in_percent(most.flips), ".")
    return finding, line, Status("Answers flip", "mixed")


def _losses(run: Stress, tested: Sequence[Test]) -> tuple[Text, Text, Status]:
    title, kinds = capitalised(run.metric or ""), {each.name for each in tested}
    changed = [each for each in tested if each.effect.verdict in ("worse", "higher", "lower")]
    among = counted(len(kinds), "kind") + " of altered input"
    if not changed:
        finding = say(
            f"{title} does not clearly {'suffer from' if run.direction else 'change with'} {among}"
        )
        return finding, (), Status("No clear loss", "good")
    worst = max(changed, key=lambda each: size(run, each))
    unit, way = unit_of(run), "falls" if (worst.effect.difference.value or 0) < 0 else "rises"
    both = say(" from ", unit.level(worst.original).alone, " to ", unit.level(worst.stressed).alone)
    line = say(
        say("That is the largest change, ", unit.change(worst.effect.difference).in_full(), "."),
        f" It {'suffers from' if run.direction else 'changes with'} "
        f"{len({each.name for each in changed})} of {among}." * (len(kinds) > 1),
    )
    is_bad = any(map(matters, changed))
    status = Status("Gets worse", "bad") if is_bad else Status("Small losses", "mixed")
    return say(f"{title} {way}", both, " ", under(worst)), line, status


def _against_baseline(run: Stress) -> Text:
    gaps = [(t, gap) for t in run.tests if (gap := t.against_baseline) and gap.p_value is not None]
    differing = [(t, gap) for t, gap in gaps if gap.verdict not in ("inconclusive", "equivalent")]
    baseline, what = name(run.baseline or ""), run.metric or "flips"
    if not differing:
        return (
            say(f"Under stress, no clear difference in {what} from ", baseline, ".") if gaps else ()
        )
    test, gap = max(differing, key=lambda pair: abs(pair[1].difference.value or 0))
    return say(
        say(
            "It differs from ", baseline, f" in {len(differing)} of {counted(len(gaps), 'test')}, "
        ),
        say("most ", under(test), f", where it is {gap.verdict} in {what}: "),
        say(unit_of(run).change(gap.difference).in_full(), "."),
    )


def _about(run: Stress) -> Text:
    floor: Words = "It was not asked anything twice, so flips may be due to its own sampling."
    if run.floor is not None:
        flips = say("Asked again, unchanged inputs flip too: ", in_percent(run.floor), ".")
        floor = flips if run.floor.value else ""
    moved = "" if run.tolerance is None else f"A flip is a move of over {rounded(run.tolerance)}."
    return joined([floor, moved])
