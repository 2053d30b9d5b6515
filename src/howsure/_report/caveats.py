"""What a reader must know before trusting the answer."""

from collections.abc import Sequence

from howsure._core.document.text import Text, Words, name, say, sentence, series
from howsure._core.metric import Metric
from howsure._core.results import ROUTINE_CODES, Note
from howsure._core.wording import counted
from howsure._engine.page.comparisons import STANDINGS, standing
from howsure._engine.page.phrases import left_out_sentences, system_name
from howsure._engine.page.results import Results
from howsure._engine.record.base import SET_ASIDE
from howsure._plans.sections import registration, targets
from howsure._registry import analyses
from howsure._report import headline
from howsure._tasks.catalogue import listed_as
from howsure.stress._saved import StressPart

# Warnings that change what the answer means.
ALERT_CODES = (
    "classes_mixed_up",
    "related_rows",
    "fold_leakage",
    "unnamed_folds",
    "pooled_ranks",
    "scores_not_corrected",
)
_TAILS = ("dominant_row", "heavy_tail")
# These name the system that they are about.
_NAMING = ("hard_labels",)
# From this share of the rows on, leaving them out is said beside the answer.
_MANY = 0.02


def alerts(results: Results) -> tuple[Text, ...]:
    """Those that are said in the same breath as the answer."""
    evaluation = results.evaluation
    made = evaluation.writeup.claims if evaluation.writeup else ()
    refuted = [each for each in made if each.outcome == "contradicted"]
    found: list[Words] = [
        registration.warning(evaluation.writeup.standing) if evaluation.writeup else "",
        *[each.message for each in evaluation.warnings if each.code in ALERT_CODES][:2],
        *targets.claim_sentences(results, refuted)[:2],
        *(alert(results) for each in analyses() for alert in each.alerts),
        _unbeaten(results),
        _tail(results),
        *(each.message for each in _of_primary(results) if each.code == "drift"),
        *(_lost_rows(results) if _are_many_lost(results) else ()),
    ]
    return tuple(say(each) for each in found if each)


def caveats(results: Results) -> list[Text]:
    """The rest."""
    found = [] if _are_many_lost(results) else _lost_rows(results)
    warnings = [*results.evaluation.warnings, *_of_primary(results)]
    said = {*ROUTINE_CODES, *ALERT_CODES, *_TAILS, "drift", "unanswered"}
    found += dict.fromkeys(say(sentence(w.message)) for w in warnings if w.code not in said)
    said |= {each.code for each in warnings}
    for comparison in results.overall_comparisons([results.primary], results.baselines):
        against = say("Against ", system_name(results.system(comparison.baseline)), ": ")
        notes = [each for each in comparison.difference.warnings if each.code not in said]
        found += [say(against * (e.code not in _NAMING), sentence(e.message)) for e in notes]
    return [*found, *_of_stress(results)]


def _of_primary(results: Results) -> Sequence[Note]:
    estimate = results.estimate(results.primary)
    return estimate.warnings if estimate else ()


def _are_many_lost(results: Results) -> bool:
    rows = results.evaluation.rows
    lost = sum(each.rows for each in rows.left_out if each.reason not in SET_ASIDE)
    unanswered = max(each.unanswered for each in results.evaluation.systems)
    return max(lost, unanswered) >= _MANY * rows.read


def _lost_rows(results: Results) -> list[Text]:
    evaluation = results.evaluation
    lost = tuple(each for each in evaluation.rows.left_out if each.reason not in SET_ASIDE)
    found = [*map(say, left_out_sentences(evaluation.rows.model_copy(update={"left_out": lost})))]
    unanswered = [
        say(name(system.name), f" on {counted(system.unanswered, 'row')}")
        for system in evaluation.systems
        if system.unanswered
    ]
    if unanswered:
        found.append(say("Missing predictions were counted as wrong: ", series(unanswered), "."))
    return found


def _unbeaten(results: Results) -> Text:
    """Unless the headline is about just that."""
    found = headline.unbeaten_naive(results)
    if found is None or not (results.baselines or results.targets):
        return ()
    words, naive = STANDINGS[standing(results, found)], system_name(results.system(found.baseline))
    return say(f"On {results.primary.title}, it is {words} ", naive, ".")


def _tail(results: Results) -> str:
    """That a few rows carry the primary metric, and which metric they would move less."""
    for note in _of_primary(results):
        if note.code in _TAILS:
            declared = listed_as(results.evaluation.task, results.primary.name)
            steadier = (declared or Metric)._steadier
            return f"{sentence(note.message)} {steadier} would be a steadier metric."
    return ""


def _of_stress(results: Results) -> list[Text]:
    """A stress run calls a model that the evaluation knows only by its predictions."""
    writeup = results.evaluation.writeup
    own = {results.model.name, *([writeup.standing.model.name] if writeup else [])}
    models = dict.fromkeys(run.model for run in results.of(StressPart).stress)
    if not (others := [name(each) for each in models if each not in own]):
        return []
    model = name(results.model.name)
    return [say("The stress tests are of ", series(others), ", which is taken to be ", model, ".")]
