"""The options of every evaluation. Those of an analysis are in its own folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from howsure._core import checks
from howsure._core.columns.column_names import crossed_parts
from howsure._engine.options import (
    CALIBRATION,
    COLUMN,
    COMPARING,
    FOR_CLASSES,
    FOR_LABELS,
    LABEL,
    MAIN,
    MARK,
    NUMBER,
    NUMBERS,
    PAGE,
    PAIR,
    READING,
    ROWS,
    SAMPLING,
    SPEC,
    STATISTICS,
    SWITCH,
    TEXT,
    WEAK_SPOTS,
    WHOLE,
    Form,
    Purpose,
    choice,
    option,
)

if TYPE_CHECKING:
    from howsure._core.data.labels import ClassNames
    from howsure._core.data.roles import Missing
    from howsure._core.metric import Metric


def _class_names(_: str, given: object) -> "ClassNames":
    from howsure._core.data.labels import class_names_from

    return class_names_from(given)


def _slice_columns(name: str) -> list[str]:
    return [name, *crossed_parts(name)]


def _reference_columns(mark: str) -> list[str]:
    return [mark, *_slice_columns(mark.partition("=")[0].strip())]


_COLUMNS = COLUMN.repeated()
_SLICES = replace(COLUMN, columns=_slice_columns).repeated()
_REFERENCES = replace(COLUMN, columns=_reference_columns).shown_as("COL[=VALUE]").repeated()
_METRICS = Form("NAME", list[str], "MetricLike | Iterable[MetricLike]")
_CLASSES = Form("[SAID=]CLASS", list[str], "Iterable[object] | Mapping[Any, Any]", _class_names)
_CRITICAL = replace(MARK, columns=lambda mark: [mark, mark.partition("=")[0]]).repeated()
_BOUNDS = replace(PAIR, checked=lambda _, given: checks.bounds(given))
_MARGIN = Form("M", float, "float", lambda _, given: checks.margin(given))


@dataclass(frozen=True, kw_only=True)
class CommonOptions:
    label: str | None = option(COLUMN, MAIN, "data", default_words="found by its name")
    """The column of true values. Ready-made scores need none."""
    model: str = option(
        SPEC, MAIN, "systems", default_words="found by its name, with any baselines"
    )
    """The model's predictions: a column (p), a column for each class ('p_*'), or a label with its
    confidence (pred@conf). NAME= in front names the system."""
    baselines: Sequence[str] = option(SPEC.repeated(), MAIN, "systems", default=())
    """Another system's predictions for the same rows, to compare with. Written like --model."""
    metrics: Sequence["Metric"] = option(
        _METRICS, MAIN, "analysis", default_words="the task's usual set", default=()
    )
    """A metric, such as accuracy, recall, f1, roc_auc or mae. The verdict is on the first, the
    primary metric."""
    slices: Sequence[str] = option(_SLICES, MAIN, "data", describes=True, default=())
    """Also give results for each value of this column, to see where the model is weaker. A+B
    crosses two columns."""
    positive: object = option(
        LABEL, MAIN, "data", default_words="1, true or yes", is_for=FOR_CLASSES
    )
    """The class that counts as positive."""
    threshold: Mapping[str | None, float] = option(
        NUMBERS, MAIN, "systems", default_words="0.5", default={}
    )
    """Predict positive from a score of T up; with NAME=, for that system only. For logits too, T is
    a probability."""
    group: str | None = option(COLUMN, MAIN, "data")
    """Marks related rows, such as one patient's. If they are not marked, intervals can be too
    narrow."""
    id: str | None = option(COLUMN, MAIN, "data")
    """Identifies each row. Files are joined on it, and with it the order of the rows changes
    nothing."""
    missing: "Missing" = option(
        choice("refuse", "wrong", "drop"), READING, "data", default="refuse"
    )
    """For rows that lack a value: stop, count a missing prediction as wrong, or leave the row
    out."""
    logits: bool = option(SWITCH, READING, "systems", default=False)
    """Every system's scores are logits, not probabilities."""
    classes: "ClassNames" = option(
        _CLASSES,
        READING,
        "systems",
        default_words="0, 1, 2 and so on",
        is_for=FOR_LABELS,
        default=(),
    )
    """The class of each score in a list, in order (cat,dog); or the class that an answer or a
    column stands for (LABEL_0=cat)."""
    better: Literal["higher", "lower"] | None = option(
        choice("higher", "lower"), READING, "analysis"
    )
    """Which ready-made scores are better. Without it, a difference is only called higher or
    lower."""
    bounds: tuple[float, float] | None = option(_BOUNDS, READING, "analysis")
    """The lowest and highest possible ready-made score."""
    time: str | None = option(COLUMN, SAMPLING, "data", describes=True)
    """Dates or numbers that put the rows in order, if rows close in time are alike."""
    weight: str | None = option(COLUMN, SAMPLING, "data")
    """Sampling weights: how many cases of the population each row stands for."""
    stratum: str | None = option(COLUMN, SAMPLING, "data", describes=True)
    """The strata: parts of the population that were sampled separately."""
    margin: float | None = option(_MARGIN, COMPARING, "analysis")
    """The largest difference in the primary metric that does not matter: 0.01 for 1 point."""
    critical: Sequence[str] = option(
        _CRITICAL, WEAK_SPOTS, "data", describes=True, of_case=True, default=()
    )
    """A slice that the summary always shows."""
    inputs: Sequence[str] = option(
        _COLUMNS,
        WEAK_SPOTS,
        "data",
        default_words="all columns with no other role",
        describes=True,
        default=(),
        needs_rows=True,
    )
    """A column that describes a row, or a pattern such as 'x_*'. For --find-slices, --shift and
    --train."""
    text: str | None = option(COLUMN, WEAK_SPOTS, "data", describes=True, needs_rows=True)
    """Each row's text, for examples of failures and for leakage checks."""
    image: str | None = option(COLUMN, WEAK_SPOTS, "data", needs_rows=True)
    """The path of each row's image, used like --text."""
    validation: Any = option(ROWS, CALIBRATION, "data", of_case=True, needs_rows=True)
    """Rows to fit a calibrator, a threshold or prediction sets on. They are kept out of the
    results."""
    references: Sequence[str] = option(
        _REFERENCES,
        WEAK_SPOTS,
        "data",
        is_for=Purpose("generated text", lambda rows: rows.task.is_text),
        default=(),
        needs_rows=True,
    )
    """For fairness: the group to compare the others with, as in race=White. For generated text:
    another column of references besides --label, or a pattern of them."""
    confidence_level: float = option(NUMBER.shown_as("LEVEL"), STATISTICS, "analysis", default=0.95)
    """The confidence level of every interval and test."""
    adjust: Literal["holm", "bh"] = option(
        choice("holm", "bh"), STATISTICS, "analysis", default="holm"
    )
    """How to correct for making many tests: Holm's method or Benjamini-Hochberg."""
    method: str = option(TEXT.shown_as("NAME"), STATISTICS, "analysis", default="auto")
    """How intervals and tests are computed. With anytime, they hold however often you look as rows
    arrive. Textbook methods are used where they fit: wald, wilson, clopper-pearson, delong,
    mcnemar-exact, bootstrap, bca or permutation. For calibration, see --calibrate."""
    n_resamples: int = option(WHOLE, STATISTICS, "analysis", default=checks.RESAMPLES)
    """The number of random draws, for methods that make any."""
    seed: int = option(WHOLE, STATISTICS, "analysis", default=0)
    """The seed of those draws."""
    scheduler: Any = option(Form("ADDRESS", str, "Any"), STATISTICS, "analysis")
    """For more rows than fit in memory: the address of a Dask scheduler, or local to start one
    here."""
    title: str | None = option(
        TEXT, PAGE, None, default_words='"Evaluation of" and the model\'s name'
    )
    """The report's title."""
    about: str | None = option(TEXT, PAGE, None)
    """Where the rows come from and how they were sampled."""
    redact: bool = option(SWITCH, PAGE, None, default=False, needs_rows=True)
    """Leave the content of rows out of every output."""
