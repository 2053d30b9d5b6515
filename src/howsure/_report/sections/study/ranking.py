"""Pairwise votes: strengths and ranks, wins and losses, and what else sways the raters."""

from howsure._core.results import Estimate
from howsure._core.wording import counted
from howsure._report.charts import IntervalChart
from howsure._report.document import Block, Cell, Figure, Paragraph, Table
from howsure._report.numbers import in_percent, p_digits, written_signed
from howsure._report.phrases import left_to_json, p_words, why
from howsure._report.sections.study import agreement
from howsure._report.sections.study.parts import MOST_ROWS, Told, dots, level_of, size
from howsure._report.tables import Draft, Entry, column, estimate_cell, percent_cell, table
from howsure._report.text import Text, Words, joined, name, number, say, series, strong
from howsure.human._results import Ranking, Record

_ON_A_SCREEN = 10
_READING = (
    "A strength is in natural logarithms: a lead of 0.4 wins 60% of votes, and a lead of 1.1 wins "
    "75%. A tie is half a win. A win rate depends on whom a system met, and a strength does not."
)


def told(found: Ranking) -> Told:
    biases = [_bias(found.position, "left", "right", "position")]
    biases += [_bias(found.length, "longer", "shorter", "length")] if found.length else []
    agreed = {"winner": found.agreement} if found.agreement is not None else {}
    chart = IntervalChart(
        "Strength",
        "higher is better",
        tuple(dots(found.strengths, written_signed)),
        0,
        full_width=True,
    )
    has_strengths = any(each.value is not None for each in found.strengths.values())
    figure = Figure((chart,), say("Bradley-Terry strengths, measured from their mean."))
    caution = "A longer output may also be a better one, so this is an association and not a cause."
    return Told(
        size("Pairwise study", counted(found.n_votes, "vote"), found.n_raters, found.n_items),
        [
            _headline(found),
            joined(biases),
            *(agreement.headline(each) for each in agreed.values()),
            *filter(None, [agreement.outliers(agreed)]),
        ],
        [
            ("Ranking", [*[figure] * has_strengths, _standings(found, MOST_ROWS, _READING)]),
            ("Head to head", _pairs(found)),
            (
                "Position and length",
                [*map(Paragraph, biases), *[Paragraph(say(caution))] * bool(found.length)],
            ),
            ("Agreement", agreement.blocks(agreed) if agreed else []),
        ],
        [_standings(found, _ON_A_SCREEN)],
    )


def _counts(record: Record) -> str:
    counts = counted(record.wins, "win"), counted(record.ties, "tie")
    return f"{', '.join(counts)} and {counted(record.losses, 'loss', 'losses')}"


def _headline(found: Ranking) -> Text:
    if any(each.code == "position_confounded" for each in found.warnings):
        first = next(iter(found.records.values()))
        return say(
            say(name(first.system), f" has {_counts(first)}, but that may be the effect of its "),
            "place on the page: the systems never changed sides.",
        )
    if len(found.pairs) == 1:
        (pair,) = found.pairs
        claim = " is preferred to " if pair.is_decided else " is not shown to be preferred to "
        p_value = () if pair.p_adjusted is None else p_words(pair.p_adjusted, pair.p_adjusted)
        if pair.p_adjusted != pair.p_value:
            p_value = say(
                ", but it was mostly on one side of the page",
                p_value and say(". With both sides counted equally", p_value),
            )
        return say(
            say(name(pair.system), claim, name(pair.opponent or ""), f": {_counts(pair)}, "),
            say("a win rate of ", in_percent(pair.win_rate), p_value, "."),
        )
    count = len(found.strengths)
    if sure := next((each for each, (_, worst) in found.ranks.items() if worst == 1), None):
        return say(name(sure), f" is the strongest of the {count:,} systems.")
    candidates = [each for each, (best, _) in found.ranks.items() if best == 1]
    top = next((each for each in candidates if found.strengths[each].value is not None), None)
    rivals = [name(each) for each in candidates if each != top]
    if top is None or not rivals:
        return say(f"These votes do not show which of the {count:,} systems is the strongest.")
    others = series(rivals, last="or") if len(rivals) < 4 else f"any of {len(rivals):,} others"
    return say(
        name(top),
        f" has the highest strength of {count:,} systems, but the strongest could also be ",
        others,
        ".",
    )


def _bias(chance: Estimate, one: str, other: str, cue: str) -> Text:
    if chance.value is None:
        return say(why(chance.reason))
    claim = f"No {cue} bias is shown"
    if chance.low is not None and chance.high is not None and not chance.low <= 0.5 <= chance.high:
        claim = f"Raters favour the {one if chance.value > 0.5 else other} output"
    return say(
        f"{claim}: between equally strong systems, the {one} one wins ", in_percent(chance), "."
    )


def _record_cells(record: Record) -> list[Entry]:
    counts = (Cell(number(f"{each:,}")) for each in (record.wins, record.ties, record.losses))
    return [*counts, percent_cell(record.win_rate)]


_RECORD_COLUMNS = [column(title) for title in ("Wins", "Ties", "Losses", "Win rate")]


def _standings(found: Ranking, most: int, reading: str = "") -> Table:
    lines = []
    for system, strength in list(found.strengths.items())[:most]:
        best, worst = found.ranks[system]
        ranks = number(str(best) if best == worst else f"{best} to {worst}")
        cells: list[Entry] = [
            name(system),
            estimate_cell(strength, written_signed(strength)),
            ranks,
        ]
        lines.append(Draft([*cells, *(_record_cells(found.records[system]) if reading else [])]))
    columns = [column("System", numeric=False), column("Strength"), column("Plausible ranks")]
    more = left_to_json(len(lines), len(found.strengths), "systems")
    caption = f"Strengths and ranks, with {level_of(found.position)} confidence"
    return table(caption, columns + _RECORD_COLUMNS * bool(reading), lines, [reading, more])


def _pairs(found: Ranking) -> list[Block]:
    if all(each.p_value is None for each in found.pairs) and len(found.pairs) > MOST_ROWS:
        return [Paragraph(say(f"The JSON report has the votes of all {len(found.pairs):,} pairs."))]
    lines = [
        Draft(
            [
                say(
                    name(each.system),
                    " ",
                    strong("beats") if each.is_decided else "against",
                    " ",
                    name(each.opponent or ""),
                ),
                *_record_cells(each),
                number(p_digits(each.p_adjusted)),
            ]
        )
        for each in found.pairs[:MOST_ROWS]
    ]
    columns = [column("Pair", numeric=False), *_RECORD_COLUMNS, column("Adjusted p")]
    notes: list[Words] = [
        "The test is the sign test of wins against losses; where votes share items or raters, the "
        "interval's own test must agree.",
        left_to_json(len(lines), len(found.pairs), "pairs"),
    ]
    return [
        table(f"Each pair's own votes, with {level_of(found.position)} CIs", columns, lines, notes)
    ]
