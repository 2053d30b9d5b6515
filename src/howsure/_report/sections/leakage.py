"""Whether the model has seen the test rows: which checks ran, and what they found."""

from howsure._core.wording import counted
from howsure._evaluation.record import LeakCheck, SavedLeakage
from howsure._report.document import Block, Bullets, Cell, Finding, Section, Table
from howsure._report.lookup import Results
from howsure._report.numbers import rounded, share_text, written
from howsure._report.phrases import capped
from howsure._report.tables import Draft, Entry, column, count_cell, estimate_cell, table
from howsure._report.text import Text, capitalised, joined, name, number, quote, say, series, strong

_MOST_PREDICTORS = 10


def section(results: Results) -> Section | None:
    found = results.evaluation.leakage
    if found is None:
        return None
    blocks: list[Block] = [Finding(headline(results))]
    giveaways = [
        say(
            say(
                name(each.column), f" alone has an {each.metric} of ", written(each.score).in_full()
            ),
            say(f" in {each.table}, where a constant has ", number(rounded(each.naive)), ". "),
            "If it is not known when a prediction is made, the model must not have seen it.",
        )
        for each in found.predictors
    ]
    blocks += [Bullets(capped(giveaways, _MOST_PREDICTORS, "such column"))] if giveaways else []
    blocks.append(_checks(results, found))
    blocks += [_examples(results, found)] if any(each.examples for each in found.checks) else []
    return Section("leakage", "Leakage", tuple(blocks))


def headline(results: Results) -> Text:
    found = results.evaluation.leakage
    if found is None:
        return ()
    ran = sum(each.status != "not run" for each in found.checks)
    repeats = next(
        (c.flagged for c in found.checks if (c.name, c.status) == ("repeats", "found")), None
    )
    columns = series([name(each.column) for each in found.predictors])
    unclear = [each.title.lower() for each in found.checks if _is_unclear(each)]
    return joined(
        [
            _overlap(results, found),
            f"{counted(repeats.rows, 'test row has', 'test rows have')} the content of another."
            if repeats
            else "",
            say("The label can be read off ", columns, ".") if columns else "",
            say("Unclear: ", series(unclear), ".") if unclear else "",
            f"{ran} of {len(found.checks)} checks could run.",
        ]
    )


def in_verdict(results: Results) -> Text:
    """Without training rows, it speaks up only for what it found."""
    found = results.evaluation.leakage
    matters = found and (found.seen or any(each.status == "found" for each in found.checks))
    return headline(results) if matters else ()


def _is_unclear(check: LeakCheck) -> bool:
    return check.status == "unclear" and check.name != "repeats"


def _overlap(results: Results, found: SavedLeakage) -> Text:
    against = [c for c in found.checks if c.name not in ("repeats", "predictors")]
    if all(each.status == "not run" for each in against):
        return say("The test rows were not compared with any training rows.")
    if found.leaked is None:
        return say(f"No test row is shown to overlap the {found.seen:,} that the model has seen.")
    rows, whole, title = found.leaked.rows, results.estimate(results.primary), results.primary.title
    share = share_text(rows / results.evaluation.rows.used)
    kinds = series(
        [
            f"{c.title.lower()} ({c.flagged.rows:,})"
            for c in against
            if c.flagged and c.status == "found"
        ],
        8,
    )
    opening = say(f"{counted(rows, 'test row')} ({share}) may have leaked: ", kinds, ". ")
    if found.leaked.without is None or whole is None:
        return say(opening, "No row is left to judge the model by.")
    return say(
        say(opening, f"Without {'it' if rows == 1 else 'them'}, {title} is "),
        say(written(found.leaked.without).in_full(), ", against ", number(written(whole).value)),
        " on all rows.",
    )


def _checks(results: Results, found: SavedLeakage) -> Table:
    def line(check: LeakCheck) -> Draft:
        status = strong(check.status) if check.status == "found" else say(check.status)
        cells: list[Entry] = [Cell(say(check.title), say(check.detail)), status]
        if (rows := check.flagged) is not None:
            without = estimate_cell(rows.without) if rows.without else "no rows"
            return Draft([*cells, count_cell(rows.rows), estimate_cell(rows.on_them), without])
        return Draft([*cells, "", "", ""][: len(columns)])

    columns, title = (
        [column("Check", numeric=False), column("Result", numeric=False)],
        capitalised(results.primary.title),
    )
    caption = "Each check"
    if any(each.flagged for each in found.checks):
        columns += [column("Rows"), column(title, "on them"), column(title, "without them")]
        caption += f", with {results.level} confidence intervals"
    note = (
        "These checks find copies and near copies. They cannot find a paraphrase, test rows that "
        "shaped the features or the tuning, or what a pretrained model has read."
    )
    return table(caption, columns, [line(each) for each in found.checks], [note])


def _examples(results: Results, found: SavedLeakage) -> Table:
    def cell(row: Text, text: str | None) -> Cell:
        return Cell(quote(text), row) if text else Cell(row)

    lines = [
        Draft(
            [
                cell(name(each.row), each.text),
                cell(say(name(each.other_row), " of ", name(each.source)), each.other_text),
            ],
            say(check.title),
        )
        for check in found.checks
        for each in check.examples
    ]
    columns = [column("Test row", numeric=False), column("Is like", numeric=False)]
    return table("The first few that were found", columns, lines)
