"""What the rest of a page says where systems were retrained."""

from dataclasses import replace

from howsure._core.document.blocks import Paragraph, Section
from howsure._core.document.text import Text, say
from howsure._engine.page.results import Results
from howsure.retraining._saved import RetrainingPart

# The sections that allow for folds and runs. Any other is marked, so a new one is safe.
_UNMARKED = ("candidates", "fairness", "leaderboard", "retraining", "slices", "slice-gaps")


def scope(results: Results) -> Text:
    """What the intervals are about, for the first screen."""
    if (found := results.of(RetrainingPart).retraining) is None:
        return ()
    if found.fold is not None:
        return say(
            f"Figures come from {found.folds:,} folds. Their ranges are for the average model "
            "trained on this much data, not for one fitted model."
        )
    counts = sorted({len(each.values) for each in found.systems} - {1}) or [found.repeats]
    runs = " to ".join(f"{each:,}" for each in dict.fromkeys([counts[0], counts[-1]]))
    return say(
        f"Figures are means over {runs} training runs. Their ranges are for the average run, not "
        "for one model."
    )


def qualified(results: Results, section: Section, *, is_picked: bool) -> Section:
    """A section that saw one prediction for each row says so, here and on the first screen.

    Of a model that `is_picked` from many, its figures also flatter, and so are folded away.
    """
    found = results.of(RetrainingPart).retraining
    if found is None or section.anchor in _UNMARKED:
        return section
    if is_picked:
        section = replace(
            section, lines=(), details=(*map(Paragraph, section.lines), *section.details)
        )
    which = "first repeat" if found.repeats > 1 else "these fitted models"
    mark = f"{'first run' if found.fold is None else which} only"
    briefs = (
        replace(each, text=say(f"{mark.capitalize()}: ", each.text)) for each in section.briefs
    )
    return replace(section, finding=say(section.finding, f" ({mark})"), briefs=tuple(briefs))
