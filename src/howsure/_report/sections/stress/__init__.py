"""The stress runs that a report includes."""

from howsure._report.document import Block, Finding, Heading, Paragraph, Section
from howsure._report.lookup import Results
from howsure._report.phrases import left_to_json
from howsure._report.sections.stress import behaviour, perturbations
from howsure._report.sections.stress.sentences import about, against_baseline, headlines
from howsure._report.text import joined, say, sentence

_MOST_RUNS = 5


def section(results: Results) -> Section | None:
    runs, parts = results.evaluation.stress, list[Block]()
    for at, each in enumerate(runs[:_MOST_RUNS]):
        opening = joined(headlines(each))
        parts += (
            [Heading(say("Another run")), Paragraph(opening)]
            if at
            else [Finding(headlines(each)[0])]
        )
        parts += [
            *(Paragraph(text) for text in (about(each), against_baseline(each)) if text),
            *(
                Paragraph(say(sentence(w.message)))
                for w in each.warnings
                if w.code != "classes_mixed_up"
            ),
        ]
        parts += perturbations.blocks(each)
        for title, own in behaviour.parts(each):
            parts += [Heading(say(title)), *own]
    parts += [Paragraph(left_to_json(_MOST_RUNS, len(runs), "runs"))] * (len(runs) > _MOST_RUNS)
    return Section("stress", "Stress", tuple(parts)) if parts else None
