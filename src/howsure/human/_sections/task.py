"""A task study: how people do with and without help, and whether they know when to trust it."""

from howsure._core.document.blocks import Block, Brief, Figure, Question, Section, Status, Table
from howsure._core.document.charts import IntervalChart, ticks_of
from howsure._core.document.numbers import PERCENT, PLAIN, Unit, in_percent
from howsure._core.document.tables import Draft, Entry, column, count_cell, estimate_cell, table
from howsure._core.document.text import Text, Words, capitalised, joined, name, number, say, series
from howsure._core.results import Estimate
from howsure._core.wording import counted
from howsure._engine.page.phrases import left_to_json, why
from howsure.human._results import Task
from howsure.human._sections.common import (
    MOST_ROWS,
    WHICH,
    StudySections,
    compared_cells,
    dots,
    in_words,
    pair_name,
    size,
    status_of,
)

TOGETHER = Question("Is person plus model better than either?", "Together")
RELIANCE = Question("Do people follow wrong advice?", "Reliance")

_RELIANCE = {
    "over_reliance": ("Over-reliance", "followed wrong advice"),
    "under_reliance": ("Under-reliance", "rejected right advice"),
    "errors_caught": ("Errors caught", "right, despite wrong advice"),
}


def told(found: Task) -> StudySections:
    arms, unit = _arms(found), _unit(found)
    scores = dots({key: arm.score for key, arm in found.arms.items()}, unit)
    reading = f"{found.direction} is better" if found.direction else ""
    chart = IntervalChart(
        f"{capitalised(found.metric)} by arm", reading, scores, ticks=ticks_of(unit)
    )
    figure = Figure((chart,), say("Ranges can overlap although a difference is clear."))
    finding, line, status = _finding(found)
    briefs: tuple[Brief, ...] = (Brief(WHICH, status, say(finding, ". ", line)),)
    sections = [
        Section("arms", "Arms", finding, (line,), figure, (arms, *_differences(found)), briefs)
    ]
    if together := _together(found):
        is_best = any(arm.beats_both for arm in found.arms.values())
        status = Status("Yes", "good") if is_best else Status("Not clearly", "mixed")
        briefs = (Brief(TOGETHER, status, joined(say(each, ".") for each in together)),)
        lines, details = (
            tuple(say(each, ".") for each in together[1:]),
            tuple(_against_model(found)),
        )
        sections.append(
            Section("person-and-model", "Together", together[0], lines, None, details, briefs)
        )
    elif details := tuple(_against_model(found)):
        finding = say("People against the model alone")
        sections.append(Section("person-and-model", "Together", finding, details=details))
    if details := tuple(_reliance(found)):
        line = _most_reliant(found)
        briefs = (Brief(RELIANCE, Status("Measured", "plain"), line),) if line else ()
        finding = say("How often people follow wrong advice")
        sections.append(
            Section("reliance", "Reliance", finding, (line,) * bool(line), None, details, briefs)
        )
    answers = counted(found.n_answers, "answer")
    return StudySections(size("Task study", answers, found.n_raters, found.n_items), sections, arms)


def _unit(found: Task) -> Unit:
    return Unit.of([arm.score for arm in found.arms.values()], share=found.share)


def _finding(found: Task) -> tuple[Text, Text, Status]:
    every = found.differences["score"]
    gaps = [each for each in every if each.second == found.unaided] or every
    if not gaps:
        key, arm = next(iter(found.arms.items()))
        where, digits = (
            () if key == "all" else say(" in ", name(key)),
            _unit(found).level(arm.score),
        )
        line = say("The real figure could be anywhere from ", number(digits.interval), ".")
        line = line if digits.interval else say(why(arm.score.reason))
        finding = say(f"People's {found.metric}", where, " is ", digits.alone)
        return finding, line, Status("Measured", "plain")
    clearest = min(gaps, key=lambda each: each.comparison.p_value or 1)
    claim, line = in_words(clearest, _unit(found))
    among = f" That is the clearest of {len(gaps):,} comparisons."
    among *= len(gaps) > 1 and clearest.comparison.p_value is not None
    return (
        say(f"In people's {found.metric}, ", claim),
        say(line, among),
        status_of(clearest.comparison),
    )


def _together(found: Task) -> list[Text]:
    judged = {key: arm for key, arm in found.arms.items() if arm.beats_both is not None}
    if winners := [name(key) for key, arm in judged.items() if arm.beats_both]:
        return [say("Person plus model beats each alone in ", series(winners))]
    worse = [
        name(k)
        for k, arm in judged.items()
        if arm.versus_model and arm.versus_model.verdict == "worse"
    ]
    also = [say("The model alone is better than people in ", series(worse))] * bool(worse)
    return [say("Person plus model does not clearly beat each alone"), *also] if judged else []


def _most_reliant(found: Task) -> Text:
    rates = {
        key: rate
        for key, arm in found.arms.items()
        if key != found.unaided and (rate := arm.over_reliance) and rate.value is not None
    }
    # Of several arms, any may be one in which nobody saw the advice.
    if not rates or (found.unaided is None and len(found.arms) > 1):
        return ()
    arm = max(rates, key=lambda key: rates[key].value or 0)
    chance = found.arms[found.unaided].over_reliance if found.unaided in found.arms else None
    unseen = (
        say("; unaided people gave that same answer in ", in_percent(chance))
        if chance and chance.value is not None
        else ()
    )
    most = ", the arm where that is commonest" * (len(rates) > 1)
    return say(
        "In ",
        name(arm),
        most,
        ", people followed ",
        in_percent(rates[arm]),
        " of wrong advice",
        unseen,
        ".",
    )


def _cell(estimate: Estimate | None, unit: Unit) -> Entry:
    return "not recorded" if estimate is None else estimate_cell(estimate, unit)


def _titles(found: Task) -> dict[str, str]:
    every = {
        "score": capitalised(found.metric),
        "seconds": "Seconds",
        "understanding": "Understanding",
    }
    return {key: title for key, title in every.items() if key in found.differences}


def _arms(found: Task) -> Table:
    titles = _titles(found)
    lines = [
        Draft(
            [
                name(key),
                count_cell(arm.participants),
                *(
                    _cell(getattr(arm, each), _unit(found) if each == "score" else PLAIN)
                    for each in titles
                ),
            ]
        )
        for key, arm in found.arms.items()
    ]
    columns = [column("Arm", numeric=False), column("People"), *map(column, titles.values())]
    return table("Each arm", columns, lines)


def _differences(found: Task) -> list[Block]:
    titles, lines = _titles(found), []
    for key, title in titles.items():
        unit = _unit(found) if key == "score" else PLAIN
        lines += [
            Draft(
                [pair_name(each), *compared_cells(each.comparison, unit)],
                say(title),
            )
            for each in found.differences[key][: MOST_ROWS // len(titles)]
        ]
    columns = [column("Arms", numeric=False), column("Difference"), column("Adjusted p")]
    notes: list[Words] = [
        "Comparisons with the unaided arm are one family of tests, and the rest another."
        * bool(found.unaided and len(found.arms) > 2),
        left_to_json(len(lines), sum(map(len, found.differences.values())), "differences"),
    ]
    caption = "Differences between arms"
    return [table(caption, columns, lines, notes)] if lines else []


def _against_model(found: Task) -> list[Block]:
    answers = {True: "yes", False: "not clearly", None: ""}
    lines = [
        Draft(
            [
                name(key),
                _cell(arm.model, _unit(found)),
                *compared_cells(arm.versus_model, _unit(found)),
                answers[arm.beats_both],
            ]
        )
        for key, arm in found.arms.items()
        if arm.versus_model
    ]
    columns = [column("Arm", numeric=False), column("Model alone", found.metric)]
    columns += [column("People minus model"), column("Adjusted p")]
    columns.append(column("Beats each alone", numeric=False))
    caption = "Against the model on the same cases"
    return [table(caption, columns, lines)] if lines else []


def _reliance(found: Task) -> list[Block]:
    lines = [
        Draft([name(key), *(_cell(getattr(arm, each), PERCENT) for each in _RELIANCE)])
        for key, arm in found.arms.items()
        if arm.over_reliance
    ]
    columns = [column("Arm", numeric=False), *(column(*each) for each in _RELIANCE.values())]
    note = "Unaided people saw no advice, so their row shows how often the two agree anyway."
    caption = "Reliance on the advice"
    return [table(caption, columns, lines, [note * bool(found.unaided)])] if lines else []
