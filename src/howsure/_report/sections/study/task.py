"""A task study: how people do with and without help, and whether they know when to trust it."""

from collections.abc import Callable

from howsure._core.results import Estimate
from howsure._core.wording import counted
from howsure._report.charts import IntervalChart
from howsure._report.document import Block, Figure, Paragraph, Table
from howsure._report.numbers import Written, in_percent, written, written_percent
from howsure._report.phrases import left_to_json
from howsure._report.sections.study.parts import (
    MOST_ROWS,
    Told,
    compared_cells,
    dots,
    in_words,
    level_of,
    pair_name,
    size,
)
from howsure._report.tables import Draft, Entry, column, count_cell, estimate_cell, table
from howsure._report.text import Text, Words, capitalised, name, say, series
from howsure.human._results import Arm, Task

_RELIANCE = {
    "over_reliance": ("Over-reliance", "followed wrong advice"),
    "under_reliance": ("Under-reliance", "rejected right advice"),
    "errors_caught": ("Errors caught", "right, despite wrong advice"),
}


def told(found: Task) -> Told:
    arms = _arms(found)
    scores = {key: arm.score for key, arm in found.arms.items()}
    reading = f"{found.direction} is better" if found.direction else ""
    chart = IntervalChart(
        capitalised(found.metric), reading, tuple(dots(scores, written)), full_width=True
    )
    figure = Figure(
        (chart,), say("By arm. Two intervals can overlap although the difference is clear.")
    )
    return Told(
        size("Task study", counted(found.n_answers, "answer"), found.n_raters, found.n_items),
        [each for each in (_headline(found), _together(found), _most_reliant(found)) if each],
        [
            ("Arms", [figure, arms, *_differences(found)]),
            ("Person and model", _against_model(found)),
            ("Reliance", _reliance(found)),
        ],
        [arms],
    )


def _first(found: Task) -> Arm:
    return next(iter(found.arms.values()))


def _headline(found: Task) -> Text:
    every = found.differences["score"]
    gaps = [each for each in every if each.second == found.unaided] or every
    if not gaps:
        arm = next(iter(found.arms))
        where = () if arm == "all" else say(" in ", name(arm))
        return say(
            f"People's {found.metric}", where, " is ", written(_first(found).score).in_full(), "."
        )
    clearest = min(gaps, key=lambda each: each.comparison.p_value or 1)
    words = in_words(
        name(clearest.first), name(clearest.second), clearest.comparison, share=found.share
    )
    among = f" That is the clearest of {len(gaps):,} comparisons."
    among *= len(gaps) > 1 and clearest.comparison.p_value is not None
    return say(f"In {found.metric}, ", words, ".", among)


def _together(found: Task) -> Text:
    judged = {key: arm for key, arm in found.arms.items() if arm.beats_both is not None}
    if winners := [name(key) for key, arm in judged.items() if arm.beats_both]:
        return say("Person plus model beats each alone in ", series(winners), ".")
    worse = [
        name(k)
        for k, arm in judged.items()
        if arm.versus_model and arm.versus_model.verdict == "worse"
    ]
    also = say(" The model alone is better than people in ", series(worse), ".") if worse else ()
    return say("Person plus model is not shown to beat each alone.", also) if judged else ()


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


def _cell(estimate: Estimate | None, write: Callable[[Estimate], Written] = written) -> Entry:
    return "not recorded" if estimate is None else estimate_cell(estimate, write(estimate))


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
                *(_cell(getattr(arm, each)) for each in titles),
            ]
        )
        for key, arm in found.arms.items()
    ]
    columns = [column("Arm", numeric=False), column("People"), *map(column, titles.values())]
    return table(f"Each arm, with {level_of(_first(found).score)} CIs", columns, lines)


def _differences(found: Task) -> list[Block]:
    titles, lines = _titles(found), []
    for key, title in titles.items():
        share = key == "score" and found.share
        lines += [
            Draft(
                [pair_name(each), *compared_cells(each.comparison, share=share)],
                say(title, ", in points" * share),
            )
            for each in found.differences[key][: MOST_ROWS // len(titles)]
        ]
    columns = [column("Arms", numeric=False), column("Difference"), column("Adjusted p")]
    notes: list[Words] = [
        "Comparisons with the unaided arm are one family of tests, and the rest another."
        * bool(found.unaided and len(found.arms) > 2),
        left_to_json(len(lines), sum(map(len, found.differences.values())), "differences"),
    ]
    caption = f"Differences between arms, with {level_of(_first(found).score)} CIs"
    return [table(caption, columns, lines, notes)] if lines else []


def _against_model(found: Task) -> list[Block]:
    answers = {True: "yes", False: "not shown", None: ""}
    lines = [
        Draft(
            [
                name(key),
                _cell(arm.model),
                *compared_cells(arm.versus_model, share=found.share),
                answers[arm.beats_both],
            ]
        )
        for key, arm in found.arms.items()
        if arm.versus_model
    ]
    columns = [column("Arm", numeric=False), column("Model alone", found.metric)]
    columns += [column("People minus model", "points" * found.share), column("Adjusted p")]
    columns.append(column("Beats each alone", numeric=False))
    caption = f"Against the model on the same cases, with {level_of(_first(found).score)} CIs"
    opening = [Paragraph(text)] if (text := _together(found)) else []
    return [*opening, table(caption, columns, lines)] if lines else []


def _reliance(found: Task) -> list[Block]:
    lines = [
        Draft([name(key), *(_cell(getattr(arm, each), written_percent) for each in _RELIANCE)])
        for key, arm in found.arms.items()
        if arm.over_reliance
    ]
    columns = [column("Arm", numeric=False), *(column(*each) for each in _RELIANCE.values())]
    note = "Unaided people saw no advice, so their row shows how often the two agree anyway."
    caption = f"Reliance on the advice, with {level_of(_first(found).score)} CIs"
    return [table(caption, columns, lines, [note * bool(found.unaided)])] if lines else []
