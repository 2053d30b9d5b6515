"""The ranking with length and formatting held equal, beside the ranking as voted."""

from howsure._core.document.blocks import Brief, Figure, Question, Section, Status, Table
from howsure._core.document.charts import IntervalChart
from howsure._core.document.numbers import Unit, in_percent
from howsure._core.document.tables import Draft, Entry, change_cell, column, table
from howsure._core.document.text import Text, name, number, say, series
from howsure._engine.page.phrases import left_to_json, why
from howsure.human._results import Ranking, StyleControl
from howsure.human._sections.common import MOST_ROWS, dots

_STYLE = Question("Is it only style?", "Style")


def section(found: Ranking, style: StyleControl) -> Section:
    top, best = next(iter(style.strengths.items()))
    held = "length" if list(style.effects) == ["length"] else "style"
    equal, status = f"With {held} held equal, ", Status("Too close to call", "mixed")
    if all(each.value is None for each in style.strengths.values()):
        finding, status = (
            say("The ranking cannot be adjusted for style"),
            Status("Not known", "plain"),
        )
        brief = Brief(_STYLE, status, say(why(best.reason)))
        return Section("style", "Style", finding, (brief.text,), briefs=(brief,))
    is_same = top == next(iter(found.strengths))
    if style.ranks[top][1] > 1:
        finding = say(equal, name(top), " still" * is_same, " comes first, but not clearly")
    else:
        finding = say(equal, name(top), " is", " still" * is_same, " the strongest")
        status = Status("Same winner", "good") if is_same else Status("Another winner", "bad")
    effects = [say(f"twice the {what} ", in_percent(each)) for what, each in style.effects.items()]
    lines = (
        say("How often an output wins, all else being equal: with ", series(effects), "."),
        say(f"Holding {held} equal can take away real merit too, as a longer answer may say more."),
    )
    strengths = dots(style.strengths, Unit.of(style.strengths.values(), share=False), change=True)
    chart = IntervalChart(f"Strength, with {held} held equal", "0 is average", strengths, 0)
    brief = Brief(_STYLE, status, say(finding, "."))
    details = (both_orders(found, style, MOST_ROWS),)
    return Section("style", "Style", finding, lines, Figure((chart,), ()), details, (brief,))


def rank_range(best: int, worst: int) -> Text:
    return say(number(str(best) if best == worst else f"{best} to {worst}"))


def both_orders(found: Ranking, style: StyleControl, most: int) -> Table:
    unit = Unit.of([*found.strengths.values(), *style.strengths.values()], share=False)
    both: list[Ranking | StyleControl] = [found, style]
    places = [{name: at for at, name in enumerate(each.strengths, 1)} for each in both]
    lines = []
    for system in list(found.strengths)[:most]:
        cells: list[Entry] = [name(system)]
        for each, place in zip(both, places, strict=True):
            ranks = say(number(str(place[system])), " (", rank_range(*each.ranks[system]), ")")
            cells += [change_cell(each.strengths[system], unit), ranks]
        lines.append(Draft(cells))
    titles = "Strength as voted", "Rank (plausible)", "Adjusted for style", "Adjusted rank"
    columns = [column("System", numeric=False), *map(column, titles)]
    more = left_to_json(len(lines), len(found.strengths), "systems")
    return table("Both orders", columns, lines, [more])
