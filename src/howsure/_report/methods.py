"""How the numbers were made, and from what."""

from howsure._core.document.blocks import Block, Fact, Facts, Heading, Paragraph, Section
from howsure._core.document.text import Text, capitalised, code, joined, name, say, sentence
from howsure._core.wording import counted
from howsure._datasets._saved import DatasetsPart
from howsure._engine.page.phrases import ADJUSTMENTS, capped, fact
from howsure._engine.page.results import Results
from howsure._engine.record.evaluation import Source
from howsure.retraining._saved import RetrainingPart

_MOST_METHODS = 30
_MOST_SOURCES = 20


def section(results: Results) -> Section:
    evaluation = results.evaluation
    metrics = [
        Fact(say(capitalised(each.title)), (say(sentence(each.description)),))
        for each in results.metrics
    ]
    methods = [
        Fact(say(capitalised(m.title)), (joined([sentence(m.description), sentence(m.reference)]),))
        for m in evaluation.methods[:_MOST_METHODS]
    ]
    blocks: tuple[Block, ...] = (
        *(
            [Paragraph(_testing(results))]
            if evaluation.comparisons or evaluation.slice_tests
            else []
        ),
        *(Heading(say("Metrics")), Facts(tuple(metrics))),
        *((Heading(say("Intervals and tests")), Facts(tuple(methods))) if methods else ()),
        *(Heading(say("Provenance")), _provenance(results)),
    )
    line = say("They do not cover wrong labels, another training run or a change in the data.")
    finding = say("The intervals cover the luck of which rows were tested")
    datasets = results.of(DatasetsPart).datasets
    if results.of(RetrainingPart).retraining or (datasets and datasets.retrained):
        line = say("They do not cover wrong labels, tuning on these rows or a change in the data.")
        finding = say("The intervals cover the luck of the rows and of training")
    return Section("methods", "Methods", finding, (line,), details=blocks)


def _testing(results: Results) -> Text:
    settings = results.evaluation.settings
    return say(
        "Comparisons are paired: both systems are scored on the same rows. A verdict of better or "
        "worse needs an interval that excludes 0 and an adjusted p of at most "
        f"{1 - settings.confidence_level:.6g}; equivalent needs the whole interval inside a "
        f"margin. Each family of tests is adjusted on its own, by {ADJUSTMENTS[settings.adjust]}. "
        "The primary metric is the one listed first",
        " in the plan."
        if results.evaluation.writeup
        else ": this report cannot show that it was chosen before the results were seen.",
    )


def _source(source: Source) -> Text:
    fingerprint = say(" SHA-256 ", code(source.sha256)) if source.sha256 else ()
    return say(name(source.name), f": {source.format}, {counted(source.rows, 'row')}.", fingerprint)


def _provenance(results: Results) -> Facts:
    provenance, settings = results.evaluation.provenance, results.evaluation.settings
    chosen = (
        f"Method {settings.method}; {counted(settings.n_resamples, 'resample')} where a method "
        f"draws them; seed {settings.seed}; missing values: {settings.missing}."
    )
    versions = ", ".join(f"{package} {version}" for package, version in provenance.versions.items())
    return Facts(
        (
            *fact("Input", capped(list(map(_source, provenance.sources)), _MOST_SOURCES, "table")),
            *fact("Command", [code(provenance.command)] if provenance.command else []),
            *fact("Settings", [chosen]),
            *fact("Versions", [sentence(versions)]),
        )
    )
