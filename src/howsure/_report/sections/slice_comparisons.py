"""The model against its baselines on each slice."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from howsure._core.wording import counted
from howsure._evaluation.record import MetricComparison, SliceInfo, SystemInfo
from howsure._report.document import Block, Bullets, Heading, Paragraph, Table
from howsure._report.lookup import Results, foremost
from howsure._report.numbers import p_digits
from howsure._report.phrases import left_to_json, methods_note, rest_in_json, system_name
from howsure._report.sections.comparisons import difference_cell, verdict_cell
from howsure._report.sections.slice_rows import slice_row
from howsure._report.sections.slice_sentences import loss_sentence, slice_losses
from howsure._report.tables import Entry, column, estimate_cell, table
from howsure._report.text import Text, Words, capitalised, joined, name, number, say, series

_MOST_BASELINES = 3
_MOST_SENTENCES = 6


def against_baselines(results: Results, shown: Sequence[SliceInfo]) -> list[Block]:
    metric, losses = results.primary, slice_losses(results)
    compared = [
        system
        for system in results.evaluation.systems[1:]
        if results.comparison(metric, system, shown[0].slice)
    ]
    if not compared:
        return []
    winners = {each.baseline for each in losses if each.metric == metric.name}
    baselines = foremost(compared, _MOST_BASELINES, lambda system: system.name not in winners)
    blocks: list[Block] = [Heading(say("Against the baselines, slice by slice"))]
    if not winners and metric.direction:
        # A constant answer wins a slice of one class by construction, which the table marks.
        beaten = {
            c.baseline
            for c in results.evaluation.comparisons
            if c.slice and c.metric == metric.name and c.verdict == "worse"
        }
        names = series(
            [system_name(each) for each in compared if each.name not in beaten], last="or"
        )
        subject = say("On no slice is ", name(results.model.name), " shown to be worse than ")
        blocks += [Paragraph(say(subject, names, f" on {metric.title}."))] if names else []
    planned = [each for each in losses if each.metric == metric.name]
    sentences = [loss_sentence(results, each) for each in planned[:_MOST_SENTENCES]]
    sentences += [*rest_in_json(len(planned) - _MOST_SENTENCES, "such result")]
    if sentences := sentences + _other_losses(results, losses):
        blocks.append(Bullets(tuple(sentences)))
    omitted = left_to_json(len(baselines), len(compared), "baselines", "any that win a slice first")
    return [*blocks, _paired_table(results, shown, baselines, omitted)]


def _other_losses(results: Results, losses: Sequence[MetricComparison]) -> list[Text]:
    """The clearest loss on another metric, and on how many slices each such metric has one."""
    others = [each for each in losses if each.metric != results.primary.name]
    counts = Counter(metric for metric, _ in dict.fromkeys((c.metric, c.slice) for c in others))
    where = [f"{results.metric(m).title} ({counted(n, 'slice')})" for m, n in counts.most_common()]
    tally = say("In all, a baseline wins on ", series(where, most=8), ".") if others[1:] else ()
    return [joined([loss_sentence(results, first), tally]) for first in others[:1]]


def _paired_table(
    results: Results, shown: Sequence[SliceInfo], baselines: Sequence[SystemInfo], omitted: Text
) -> Table:
    metric = results.primary
    alone = len(baselines) == 1
    unit = f"{'points, ' if metric.share else ''}{results.level} CI"
    columns = [column("Slice", numeric=False)]
    for baseline in baselines:
        columns += [column(name(baseline.name), f"{results.level} CI")] if alone else []
        columns.append(column("Difference" if alone else say("vs ", name(baseline.name)), unit))
        columns.append(column("Verdict", "adjusted p", numeric=False))
    lines, compared = [], []
    for info in shown:
        entries: list[Entry] = []
        for baseline in baselines:
            entries += [estimate_cell(results.estimate(metric, baseline, info.slice))] * alone
            found = results.comparison(metric, baseline, info.slice)
            if found is None:
                entries += ["not computed"] * 2
                continue
            verdict = verdict_cell(results, found)
            tested = replace(verdict.cell, detail=number(p_digits(found.p_adjusted)))
            entries += [difference_cell(results, found), replace(verdict, cell=tested)]
            compared.append(found)
        lines.append(slice_row(info, entries))
    notes: list[Words] = [
        methods_note(
            results, "Paired on each slice's rows", [c.difference.method for c in compared]
        ),
        f"p is adjusted in a family of {compared[0].family_size:,}; intervals are not adjusted.",
    ]
    caption = say(f"{capitalised(metric.title)} by slice: ", name(results.model.name), " minus ")
    caption += system_name(baselines[0]) if alone else say("each baseline")
    return table(caption, columns, lines, [joined(notes), omitted])
