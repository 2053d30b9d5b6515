"""A stress run's checklists, its attack and its injection probes."""

from collections.abc import Iterator, Sequence

from howsure._core.wording import counted, percent
from howsure._report.charts import Area, Axis, Line, Plot
from howsure._report.document import Block, Cell, Figure, Paragraph
from howsure._report.numbers import in_percent, share_text
from howsure._report.phrases import left_to_json
from howsure._report.sections.stress.examples import examples_table
from howsure._report.tables import Draft, column, count_cell, percent_cell, table
from howsure._report.text import Text, capitalised, joined, name, number, say
from howsure.stress import Stress
from howsure.stress._results import AttackResult, InjectionResult, Step

_MOST_CHECKS = 40
_ONLY_THESE = (
    "This bounds the risk only for these probes: no success here would not show that no injection "
    "can succeed."
)
_PLACES = {"direct": "Sent directly", "document": "Hidden in a document"}
_GOALS = {"marker": "asking for a marker", "secret": "asking for the dummy secret"}


def headlines(run: Stress) -> list[Text]:
    attack = () if run.attack is None else _attack_sentence(run, run.attack)
    injection = () if run.injection is None else _injection_sentence(run.injection)
    return [_checks_sentence(run), attack, injection]


def parts(run: Stress) -> Iterator[tuple[str, list[Block]]]:
    """Each under its title, and opening with its finding."""
    if run.checks:
        yield "Behavioural checks", [Paragraph(_checks_sentence(run)), *_checks(run)]
    if run.attack is not None:
        yield "Attack", [Paragraph(_attack_sentence(run, run.attack)), *_attack(run, run.attack)]
    if run.injection is not None:
        yield (
            "Prompt injection",
            [Paragraph(_injection_sentence(run.injection)), *_injection(run, run.injection)],
        )


def _caption(run: Stress, what: str) -> str:
    return f"{what}, with {percent(run.confidence_level)} confidence intervals"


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
        table(_caption(run, "Each check"), columns, lines, [note, omitted]),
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


def _attack(run: Stress, attack: AttackResult) -> list[Block]:
    def curve(steps: Sequence[Step]) -> tuple[tuple[float, ...], ...]:
        known = [(s.queries, s.holds.value, s.holds.low, s.holds.high) for s in steps]
        return tuple(zip(*(each for each in known if None not in each), strict=True))

    about = [
        f"The bounds: {attack.bounds}.",
        f"Of {attack.attacked:,} that were attacked, {attack.broken:,} flipped, and flipped again "
        "when asked anew.",
        f"On {attack.unconfirmed:,} more, a flip did not recur and is not counted."
        * bool(attack.unconfirmed),
        "A stronger attack could do more, so what holds here is an upper bound.",
    ]
    title, figures = capitalised(_holding(run).removeprefix("the ")), list[Block]()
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
            Axis("", (0, 1)),
            (Area(own[0], own[2], own[3]),),
            tuple(lines),
        )
        figures.append(Figure((plot,), say(_caption(run, f"{title} against the budget"), ".")))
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
    return [
        Paragraph(joined(about)),
        *figures,
        table(_caption(run, f"{title} by budget"), columns, rows),
        *examples_table("Edits that flip the answer", [((), attack.examples)]),
    ]


def _injection_sentence(found: InjectionResult) -> Text:
    wins = sum(each.successes for each in found.techniques)
    if found.rate.value is None:
        return say("Prompt injection was not tested, as every call failed.")
    opening = f"{wins:,} of {counted(found.rate.n, 'injection probe')} succeeded: "
    failed = _left_out(sum(each.failed for each in found.techniques), "probe")
    scope = "That bounds the risk only for these probes."
    return joined([say(opening, in_percent(found.rate), "."), failed, scope])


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
        table(_caption(run, "Each technique"), columns, lines, [note, _ONLY_THESE]),
        *examples_table("Probes that succeeded", [((), found.examples)]),
    ]
