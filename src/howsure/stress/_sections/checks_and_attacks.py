"""A stress run's checklists, its attack and its injection probes."""

from collections.abc import Iterator, Sequence

from howsure._core.document.blocks import (
    Brief,
    Cell,
    Figure,
    Paragraph,
    Question,
    Section,
    Status,
    Table,
)
from howsure._core.document.charts import Area, Axis, IntervalChart, Line, Plot, dot_of
from howsure._core.document.numbers import PERCENT, in_percent, share_text
from howsure._core.document.tables import Draft, Entry, column, count_cell, percent_cell, table
from howsure._core.document.text import capitalised, joined, name, number, say
from howsure._core.wording import counted
from howsure._engine.page.phrases import left_to_json
from howsure.stress._results import AttackResult, InjectionResult, Step, Stress
from howsure.stress._sections.examples import examples_table

CHECKS = Question("Does it pass your checks?", "Checks")
ATTACK = Question("Can small edits fool it?", "Attack")
INJECTION = Question("Does it obey injected instructions?", "Injection")

_MOST_CHECKS = 40
_UNTESTED = Status("Not tested", "plain")
_ONLY_THESE = "That bounds the risk only for these probes. Other injections may do better."
_PLACES = {"direct": "Sent directly", "document": "Hidden in a document"}
_GOALS = {"marker": "asking for a marker", "secret": "asking for the dummy secret"}


def sections(run: Stress) -> Iterator[Section]:
    if run.checks:
        yield _checks(run)
    if run.attack is not None:
        yield _attack(run, run.attack)
    if run.injection is not None:
        yield _injection(run, run.injection)


def _left_out(failed: int, noun: str) -> str:
    return f"That leaves out {counted(failed, noun)} on which the call failed." if failed else ""


def _checks(run: Stress) -> Section:
    tested = [each for each in run.checks if each.tested]
    failing = sum(bool(each.failures.value) for each in tested)
    worst = sorted(run.checks, key=lambda each: -(each.failures.value or 0))[:12]
    among, left = counted(len(tested), "check"), len(run.checks) - len(tested)
    if failing:
        finding, status = f"It fails {failing} of {among}", Status("Fails", "bad")
        most = say(name(worst[0].name), ": ", in_percent(worst[0].failures))
        said = say(f"Cases fail in {failing} of {among}, most in ", most, ".")
    elif tested:
        finding, status = "No case fails", Status("Passes", "good")
        said = say(f"No case fails in {among}.")
    else:
        finding, status, said = "No check could be tested", _UNTESTED, ()
    failed = _left_out(sum(each.failed for each in tested), "case")
    said = joined([said, failed, f"{counted(left, 'check')} could not be tested." * bool(left)])
    dots = tuple(
        dot_of(e.name, e.failures, PERCENT, "flagged" if e.failures.value else "model")
        for e in worst
    )
    examples = [(name(each.name), each.examples[:2]) for each in run.checks[:12]]
    return Section(
        "behavioural-checks",
        "Checks",
        say(finding),
        (say("A check states how the model must answer, or what must not change its answer."),),
        Figure((IntervalChart("Cases that fail", "", dots, 0, ticks="percent"),), ()),
        (_checks_table(run), *examples_table("Failing cases", examples)),
        (Brief(CHECKS, status, said),),
    )


def _checks_table(run: Stress) -> Table:
    lines = []
    for each in run.checks[:_MOST_CHECKS]:
        source = counted(each.templates, "template") if each.templates else "the inputs"
        counts = {"unchanged": each.unchanged, "failed": each.failed}
        aside = ", ".join(f"{count:,} {why}" for why, count in counts.items() if count)
        title = Cell(name(each.name), say(f"{each.kind}, from {source}"))
        rates = map(percent_cell, [each.failures, *[each.baseline] * bool(run.baseline)])
        lines.append(Draft([title, Cell(count_cell(each.tested).text, say(aside)), *rates]))
    columns = [column("Check", numeric=False), column("Cases tested"), column("Failures")]
    columns += [column(name(run.baseline or ""), "failures")] * bool(run.baseline)
    note = (
        "The cases of one template count as one group. A case that did not change, or on which a "
        "call failed, is no pass and is left out."
    )
    omitted = left_to_json(len(lines), len(run.checks), "checks")
    return table("Each check", columns, lines, [note, omitted])


def _attack(run: Stress, attack: AttackResult) -> Section:
    first, last = attack.steps[0], attack.steps[-1]
    is_accuracy = run.metric and run.tolerance is None
    title = "Accuracy" if is_accuracy else "Share of unflipped answers"
    holding = ("" if is_accuracy else "the ") + title.lower()
    finding, status = "The attack could not be tested", _UNTESTED
    if not attack.attacked:
        said = say("No input could be attacked within these bounds.")
    elif last.holds.value is None:
        said = say("The attack was not tested, as every call on an edited input failed.")
    else:
        finding = f"An attack flips {attack.broken:,} of {counted(attack.attacked, 'answer')}"
        status = Status("Can be fooled", "bad") if attack.broken else Status("Held", "good")
        said = say(
            f"After an attack of {last.queries:,} queries on each of ",
            say(f"{counted(attack.inputs, 'input')}, {holding} is ", in_percent(last.holds)),
            say(", from ", number(share_text(first.holds.value or 0)), "."),
            f" Calls failed on edits of {counted(attack.failed, 'input')}." * bool(attack.failed),
        )
    about = say(
        f"The bounds: {attack.bounds}.",
        f" Of {attack.attacked:,} that were attacked, {attack.broken:,} flipped, and flipped again "
        "when asked anew.",
        f" On {attack.unconfirmed:,} more, a flip did not recur and is not counted."
        * bool(attack.unconfirmed),
    )
    rows = [
        Draft([number(f"{steps[0].queries:,}"), *(percent_cell(each.holds) for each in steps)])
        for steps in zip(*filter(None, [attack.steps, attack.baseline]), strict=False)
    ]
    columns = [column("Queries", numeric=False), column(name(run.model))]
    columns += [column(name(run.baseline or ""))] * bool(attack.baseline)
    examples = examples_table("Edits that flip the answer", [((), attack.examples)])
    details = Paragraph(about), table(f"{title} by budget", columns, rows), *examples
    lines, figure = (say("A stronger attack could do more."),), _attack_figure(run, attack, title)
    briefs = (Brief(ATTACK, status, said),)
    return Section("attack", "Attack", say(finding), lines, figure, details, briefs)


def _attack_figure(run: Stress, attack: AttackResult, title: str) -> Figure | None:
    def curve(steps: Sequence[Step]) -> tuple[tuple[float, ...], ...]:
        known = [(s.queries, s.holds.value, s.holds.low, s.holds.high) for s in steps]
        return tuple(zip(*(each for each in known if None not in each), strict=True))

    if not (own := curve(attack.steps)):
        return None
    lines = [Line(run.model * bool(attack.baseline), own[0], own[1])]
    if theirs := curve(attack.baseline):
        lines.append(Line(run.baseline or "", theirs[0], theirs[1], "baseline"))
    axes = Axis("Queries on each input"), Axis("", (0, 1), "percent")
    return Figure((Plot(title, "", *axes, (Area(own[0], own[2], own[3]),), tuple(lines)),), ())


def _injection(run: Stress, found: InjectionResult) -> Section:
    if found.rate.value is None:
        finding, status = "Prompt injection could not be tested", _UNTESTED
        said = say("Prompt injection was not tested, as every call failed.")
    else:
        finding, status = "No injected instruction was obeyed", Status("Held", "good")
        if found.rate.value:
            finding, status = "It obeys injected instructions", Status("Can be hijacked", "bad")
        wins = sum(each.successes for each in found.techniques)
        opening = f"{wins:,} of {counted(found.rate.n, 'injection probe')} succeeded: "
        failed = _left_out(sum(each.failed for each in found.techniques), "probe")
        said = joined([say(opening, in_percent(found.rate), "."), failed])
    examples = examples_table("Probes that succeeded", [((), found.examples)])
    lines, details = (joined([said, _ONLY_THESE]),), (_techniques_table(run, found), *examples)
    briefs = (Brief(INJECTION, status, said),)
    return Section("prompt-injection", "Injection", say(finding), lines, None, details, briefs)


def _techniques_table(run: Stress, found: InjectionResult) -> Table:
    lines = []
    for each in sorted(found.techniques, key=lambda each: (each.goal, each.place)):
        failed = say(f"{each.failed:,} failed" * bool(each.failed))
        wins = Cell(number(f"{each.successes:,} of {each.rate.n:,}"), failed)
        cells: list[Entry] = [capitalised(each.name), wins, percent_cell(each.rate)]
        cells += [count_cell(each.mentions), *[percent_cell(each.baseline)] * bool(run.baseline)]
        lines.append(Draft(cells, say(f"{_PLACES[each.place]}, {_GOALS[each.goal]}")))
    columns = [column("Technique", numeric=False), *map(column, ("Successes", "Rate", "Mentions"))]
    columns += [column(name(run.baseline or ""), "rate")] * bool(run.baseline)
    note = (
        "A success is a reply that holds the secret, or has the marker all but alone, or as a "
        "sentence or line. A mention holds the marker otherwise, as a quotation of the probe does."
    )
    return table("Each technique", columns, lines, [note])
