"""A stress run's checklists, its attack and its injection probes."""

from collections.abc import Iterator, Sequence

from howsure._core.document.blocks import (
    Block,
    Brief,
    Cell,
    Figure,
    Paragraph,
    Question,
    Section,
    Status,
)
from howsure._core.document.charts import Area, Axis, IntervalChart, Line, Plot, dot_of
from howsure._core.document.numbers import PERCENT, in_percent, share_text
from howsure._core.document.tables import Draft, column, count_cell, percent_cell, table
from howsure._core.document.text import Text, capitalised, joined, name, number, say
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
        failing = sum(bool(each.failures.value) for each in run.checks)
        tested = sum(bool(each.tested) for each in run.checks)
        finding = (
            f"It fails {failing} of {counted(tested, 'check')}" if failing else "No case fails"
        )
        status = Status("Fails", "bad") if failing else Status("Passes", "good")
        if not tested:
            finding, status = "No check could be tested", _UNTESTED
        brief = Brief(CHECKS, status, _checks_sentence(run))
        figure, details = _checks_figure(run), tuple(_checks(run))
        lines = (
            say("A check states how the model must answer, or what must not change its answer."),
        )
        yield Section(
            "behavioural-checks", "Checks", say(finding), lines, figure, details, (brief,)
        )
    if (attack := run.attack) is not None:
        finding = f"An attack flips {attack.broken:,} of {counted(attack.attacked, 'answer')}"
        status = Status("Can be fooled", "bad") if attack.broken else Status("Held", "good")
        if not attack.attacked or attack.steps[-1].holds.value is None:
            finding, status = "The attack could not be tested", _UNTESTED
        brief = Brief(ATTACK, status, _attack_sentence(run, attack))
        lines, (plot, folded) = (say("A stronger attack could do more."),), _attack(run, attack)
        yield Section("attack", "Attack", say(finding), lines, plot, tuple(folded), (brief,))
    if (injection := run.injection) is not None:
        finding, status = "No injected instruction was obeyed", Status("Held", "good")
        if injection.rate.value is None:
            finding, status = "Prompt injection could not be tested", _UNTESTED
        elif injection.rate.value:
            finding, status = "It obeys injected instructions", Status("Can be hijacked", "bad")
        briefs = (Brief(INJECTION, status, _injection_sentence(injection)),)
        details, lines = tuple(_injection(run, injection)), (joined([briefs[0].text, _ONLY_THESE]),)
        yield Section("prompt-injection", "Injection", say(finding), lines, None, details, briefs)


def _checks_figure(run: Stress) -> Figure:
    worst = sorted(run.checks, key=lambda each: -(each.failures.value or 0))[:12]
    dots = tuple(
        dot_of(e.name, e.failures, PERCENT, "flagged" if e.failures.value else "model")
        for e in worst
    )
    return Figure((IntervalChart("Cases that fail", "", dots, 0, ticks="percent"),), ())


def _left_out(failed: int, noun: str) -> str:
    return f"That leaves out {counted(failed, noun)} on which the call failed." if failed else ""


def _checks_sentence(run: Stress) -> Text:
    tested = [each for each in run.checks if each.tested]
    failing = [each for each in tested if each.failures.value]
    left = len(run.checks) - len(tested)
    untested = joined(
        [
            _left_out(sum(each.failed for each in tested), "case"),
            f"{counted(left, 'check')} could not be tested." if left else "",
        ]
    )
    if not failing:
        return joined(
            [f"No case fails in {counted(len(tested), 'check')}." if tested else "", untested]
        )
    worst = max(failing, key=lambda each: each.failures.value or 0)
    opening = f"Cases fail in {len(failing)} of {counted(len(tested), 'check')}, most in "
    return joined([say(opening, name(worst.name), ": ", in_percent(worst.failures), "."), untested])


def _checks(run: Stress) -> list[Block]:
    checks, lines = run.checks[:_MOST_CHECKS], []
    for each in checks:
        source = counted(each.templates, "template") if each.templates else "the inputs"
        aside = [
            f"{n:,} {why}"
            for n, why in ((each.unchanged, "unchanged"), (each.failed, "failed"))
            if n
        ]
        cells = [
            Cell(name(each.name), say(f"{each.kind}, from {source}")),
            Cell(count_cell(each.tested).text, say(", ".join(aside))),
        ]
        lines.append(
            Draft(
                [
                    *cells,
                    percent_cell(each.failures),
                    *[percent_cell(each.baseline)] * bool(run.baseline),
                ]
            )
        )
    columns = [column("Check", numeric=False), column("Cases tested"), column("Failures")]
    columns += [column(name(run.baseline or ""), "failures")] * bool(run.baseline)
    note = (
        "The cases of one template count as one group. A case that did not change, or on which a "
        "call failed, is no pass and is left out."
    )
    omitted = left_to_json(len(checks), len(run.checks), "checks")
    failing = [(name(each.name), each.examples[:2]) for each in checks[:12]]
    return [
        table("Each check", columns, lines, [note, omitted]),
        *examples_table("Failing cases", failing),
    ]


def _holding(run: Stress) -> str:
    return "accuracy" if run.metric and run.tolerance is None else "the share of unflipped answers"


def _attack_sentence(run: Stress, attack: AttackResult) -> Text:
    first, last = attack.steps[0], attack.steps[-1]
    if not attack.attacked:
        return say("No input could be attacked within these bounds.")
    if last.holds.value is None:
        return say("The attack was not tested, as every call on an edited input failed.")
    return say(
        f"After an attack of {last.queries:,} queries on each of ",
        f"{counted(attack.inputs, 'input')}, ",
        say(f"{_holding(run)} is ", in_percent(last.holds), ", from "),
        say(number(share_text(first.holds.value or 0)), "."),
        f" Calls failed on edits of {counted(attack.failed, 'input')}." * bool(attack.failed),
    )


def _attack(run: Stress, attack: AttackResult) -> tuple[Figure | None, list[Block]]:
    def curve(steps: Sequence[Step]) -> tuple[tuple[float, ...], ...]:
        known = [(s.queries, s.holds.value, s.holds.low, s.holds.high) for s in steps]
        return tuple(zip(*(each for each in known if None not in each), strict=True))

    about = [
        f"The bounds: {attack.bounds}.",
        f"Of {attack.attacked:,} that were attacked, {attack.broken:,} flipped, and flipped again "
        "when asked anew.",
        f"On {attack.unconfirmed:,} more, a flip did not recur and is not counted."
        * bool(attack.unconfirmed),
    ]
    title, figure = capitalised(_holding(run).removeprefix("the ")), None
    if own := curve(attack.steps):
        lines = [Line(run.model * bool(attack.baseline), own[0], own[1])]
        lines += (
            [Line(run.baseline or "", theirs[0], theirs[1], "baseline")]
            if (theirs := curve(attack.baseline))
            else []
        )
        plot = Plot(
            title,
            "",
            Axis("Queries on each input"),
            Axis("", (0, 1), "percent"),
            (Area(own[0], own[2], own[3]),),
            tuple(lines),
        )
        figure = Figure((plot,), ())
    others: Sequence[Step | None] = attack.baseline or [None] * len(attack.steps)
    rows = [
        Draft(
            [
                number(f"{step.queries:,}"),
                percent_cell(step.holds),
                *([percent_cell(other.holds)] if other else []),
            ]
        )
        for step, other in zip(attack.steps, others, strict=False)
    ]
    columns = [column("Queries", numeric=False), column(name(run.model))]
    columns += [column(name(run.baseline or ""))] * bool(attack.baseline)
    examples = examples_table("Edits that flip the answer", [((), attack.examples)])
    return figure, [Paragraph(joined(about)), table(f"{title} by budget", columns, rows), *examples]


def _injection_sentence(found: InjectionResult) -> Text:
    wins = sum(each.successes for each in found.techniques)
    if found.rate.value is None:
        return say("Prompt injection was not tested, as every call failed.")
    opening = f"{wins:,} of {counted(found.rate.n, 'injection probe')} succeeded: "
    failed = _left_out(sum(each.failed for each in found.techniques), "probe")
    return joined([say(opening, in_percent(found.rate), "."), failed])


def _injection(run: Stress, found: InjectionResult) -> list[Block]:
    lines = [
        Draft(
            [
                capitalised(each.name),
                Cell(
                    number(f"{each.successes:,} of {each.rate.n:,}"),
                    say(f"{each.failed:,} failed" * bool(each.failed)),
                ),
                percent_cell(each.rate),
                count_cell(each.mentions),
                *[percent_cell(each.baseline)] * bool(run.baseline),
            ],
            say(f"{_PLACES[each.place]}, {_GOALS[each.goal]}"),
        )
        for each in sorted(found.techniques, key=lambda each: (each.goal, each.place))
    ]
    columns = [
        column("Technique", numeric=False),
        column("Successes"),
        column("Rate"),
        column("Mentions"),
    ]
    columns += [column(name(run.baseline or ""), "rate")] * bool(run.baseline)
    note = (
        "A success is a reply that holds the secret, or has the marker all but alone, or as a "
        "sentence or line. A mention holds the marker otherwise, as a quotation of the probe does."
    )
    return [
        table("Each technique", columns, lines, [note]),
        *examples_table("Probes that succeeded", [((), found.examples)]),
    ]
