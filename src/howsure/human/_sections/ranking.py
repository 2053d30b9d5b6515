"""Pairwise votes: strengths and ranks, wins and losses, and what else sways the raters."""

from howsure._core.document.blocks import (
    Block,
    Brief,
    Figure,
    Paragraph,
    Question,
    Section,
    Status,
    Table,
)
from howsure._core.document.charts import IntervalChart
from howsure._core.document.numbers import PERCENT, Unit, in_percent, side_of
from howsure._core.document.tables import (
    Draft,
    Entry,
    change_cell,
    column,
    count_cell,
    p_cell,
    percent_cell,
    table,
)
from howsure._core.document.text import Text, Words, joined, name, say, series, strong
from howsure._core.wording import counted, listed
from howsure._engine.page.phrases import left_to_json, why
from howsure.human._results import Ranking, Record
from howsure.human._sections import agreement, style
from howsure.human._sections.common import MOST_ROWS, WHICH, StudySections, dots, size

SWAYED = Question("Does anything else sway them?", "Bias")

_ON_A_SCREEN = 10
_READING = (
    "A strength is in natural logarithms: a lead of 0.4 wins 60% of votes, and a lead of 1.1 wins "
    "75%. A tie is half a win. A win rate depends on whom a system met, and a strength does not."
)


def sections_of(found: Ranking) -> StudySections:
    finding, line, status = _finding(found)
    strengths = dots(found.strengths, Unit.of(found.strengths.values(), share=False), change=True)
    chart = IntervalChart("Strength", "0 is the average system", strengths, 0)
    if len(found.pairs) == 1:
        rate = dots({found.pairs[0].system: found.pairs[0].win_rate}, PERCENT)
        chart = IntervalChart(
            "Win rate", "a tie is half a win", rate, 0.5, mark="even", ticks="percent"
        )
    is_drawn = any(each.value is not None for each in chart.dots)
    ranking = Section(
        "ranking",
        "Ranking",
        finding,
        (line,),
        Figure((chart,), ()) if is_drawn else None,
        (_standings(found, MOST_ROWS, _READING), *_pairs(found)),
        (Brief(WHICH, status, say(finding, ". ", line)),),
    )
    sections, short = [ranking, _biases(found)], _standings(found, _ON_A_SCREEN)
    if found.style is not None:
        sections.insert(1, style.section(found, found.style))
        if found.style.effects:
            short = style.both_orders(found, found.style, _ON_A_SCREEN)
    if found.agreement is not None:
        sections.append(agreement.section({"winner": found.agreement}, by_name=False))
    votes = size("Pairwise study", counted(found.n_votes, "vote"), found.n_raters, found.n_items)
    return StudySections(votes, sections, short)


def _counts(record: Record) -> str:
    counts = counted(record.wins, "win"), counted(record.ties, "tie")
    return f"{', '.join(counts)} and {counted(record.losses, 'loss', 'losses')}"


def _finding(found: Ranking) -> tuple[Text, Text, Status]:
    clear, close = Status("Clear winner", "plain"), Status("Too close to call", "mixed")
    if any(each.code == "position_confounded" for each in found.warnings):
        own = next(iter(found.records.values()))
        line = say(name(own.system), f" has {_counts(own)}, but the systems never changed sides.")
        finding = say("Preference cannot be told from position on the page")
        return finding, line, Status("Cannot tell", "bad")
    if len(found.pairs) == 1:
        (pair,) = found.pairs
        first, second = name(pair.system), name(pair.opponent or "")
        sided = " It was mostly on one side of the page, which the verdict allows for."
        line = say(
            say(first, f" has {_counts(pair)}: a win rate of ", in_percent(pair.win_rate), "."),
            sided * (pair.p_adjusted != pair.p_value),
        )
        if pair.is_decided:
            return say(first, " is preferred to ", second), line, clear
        return say("Too close to call between ", first, " and ", second), line, close
    count = len(found.strengths)
    line = say("A system's strength allows for whom it was set against.")
    if sure := next((each for each, (_, worst) in found.ranks.items() if worst == 1), None):
        return say(name(sure), f" is the strongest of the {count:,} systems"), line, clear
    candidates = [each for each, (best, _) in found.ranks.items() if best == 1]
    top = next((each for each in candidates if found.strengths[each].value is not None), None)
    rivals = [name(each) for each in candidates if each != top]
    if top is None or not rivals:
        return say(f"These votes do not show which of {count:,} systems is strongest"), line, close
    others = series(rivals, last="or") if len(rivals) < 4 else f"any of {len(rivals):,} others"
    line = say("The strongest could also be ", others, ".")
    return say(name(top), f" comes first of {count:,} systems, but not clearly"), line, close


def _biases(found: Ranking) -> Section:
    cues = [(found.position, "left", "right")]
    cues += [(found.length, "longer", "shorter")] if found.length else []
    favoured = [names[side < 0] for chance, *names in cues if (side := side_of(chance, 0.5))]
    lines = [
        say(why(chance.reason))
        if chance.value is None
        else say(f"Between equally strong systems, the {one} one wins ", in_percent(chance), ".")
        for chance, one, _ in cues
    ]
    finding = say("No sign that position", " or length" * bool(found.length), " sways the raters")
    status = Status("No bias found", "good")
    if favoured:
        finding = say(f"Raters favour the {listed(favoured)} output")
        status = Status("Biased", "mixed")
    elif all(chance.value is None for chance, *_ in cues):
        finding = say("It is not known whether position sways the raters")
        status = Status("Not known", "plain")
    lines += [say("A longer output may also be a better one.")] * ("longer" in favoured)
    brief = Brief(SWAYED, status, joined([say(finding, "."), *lines[: bool(favoured)]]))
    return Section("position-and-length", "Bias", finding, tuple(lines), briefs=(brief,))


def _record_cells(record: Record) -> list[Entry]:
    counts = map(count_cell, (record.wins, record.ties, record.losses))
    return [*counts, percent_cell(record.win_rate)]


_RECORD_COLUMNS = [column(title) for title in ("Wins", "Ties", "Losses", "Win rate")]


def _standings(found: Ranking, most: int, reading: str = "") -> Table:
    lines, unit = [], Unit.of(found.strengths.values(), share=False)
    for system, strength in list(found.strengths.items())[:most]:
        ranks = style.rank_range(*found.ranks[system])
        record = _record_cells(found.records[system]) if reading else []
        lines.append(Draft([name(system), change_cell(strength, unit), ranks, *record]))
    columns = [column("System", numeric=False), column("Strength"), column("Plausible ranks")]
    more = left_to_json(len(lines), len(found.strengths), "systems")
    caption = "Strengths and ranks"
    return table(caption, columns + _RECORD_COLUMNS * bool(reading), lines, [reading, more])


def _pairs(found: Ranking) -> list[Block]:
    if all(each.p_value is None for each in found.pairs) and len(found.pairs) > MOST_ROWS:
        return [Paragraph(say(f"The JSON report has the votes of all {len(found.pairs):,} pairs."))]
    lines = []
    for each in found.pairs[:MOST_ROWS]:
        verb = strong("beats") if each.is_decided else "against"
        pair = joined([name(each.system), verb, name(each.opponent or "")])
        lines.append(Draft([pair, *_record_cells(each), p_cell(each.p_adjusted)]))
    columns = [column("Pair", numeric=False), *_RECORD_COLUMNS, column("Adjusted p")]
    notes: list[Words] = [
        "The test is the sign test of wins against losses; where votes share items or raters, the "
        "interval's own test must agree.",
        left_to_json(len(lines), len(found.pairs), "pairs"),
    ]
    return [table("Each pair's own votes", columns, lines, notes)]
