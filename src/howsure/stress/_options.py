"""The options of a report for saved stress runs, and the flags of the command."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from howsure._engine.options import (
    COLUMN,
    CONDITIONS,
    MAIN,
    NAME,
    NUMBER,
    PAGE,
    SAMPLING,
    SAVED,
    SWITCH,
    TEXT,
    WHOLE,
    option,
)

_OFFLINE = "If howsure cannot call the model"
_PERTURBATIONS = "Perturbations"
_ATTACKS = "Attacks and prompt injection"
_ENDPOINT = "Chat endpoints"
_SCORING = "Scoring the answers"
_CALLS = "Calling the model"
_FILE, _MODEL = TEXT.shown_as("FILE"), TEXT.shown_as("MODEL")


@dataclass(frozen=True)
class Options:
    stress: Sequence[Any] = option(SAVED.repeated(), CONDITIONS, "evidence", default=())
    """Include a run of howsure stress that was saved as .json."""


@dataclass(frozen=True, kw_only=True)
class Flags:
    """Those of `howsure stress`."""

    model: str | None = option(_MODEL, MAIN)
    """The model to call: module:function, FILE.py:function, or NAME@URL for a chat endpoint."""
    baseline: str | None = option(_MODEL, MAIN)
    """A second model to call on the same inputs, and compare with. Written like --model."""
    text: str | None = option(COLUMN, MAIN)
    """The model's input is the text in this column."""
    image: str | None = option(COLUMN, MAIN)
    """The model's input is the image file in this column."""
    inputs: list[str] | None = option(
        COLUMN.repeated(), MAIN, default_words="all columns with no other role"
    )
    """The model's input is a row of these columns."""
    label: str | None = option(COLUMN, MAIN)
    """The column of true values. Without it, only changed answers are counted."""
    test: list[str] | None = option(
        TEXT.shown_as("NAME[=S,S]").repeated(),
        MAIN,
        default_words="all perturbations for these inputs",
    )
    """A perturbation, with any severities (text.typos=0.05,0.1); text, image or table for all of
    that kind; text.names, text.negation, attack or injection; a .toml checklist; or your own, as
    module:name."""
    max_calls: int | None = option(WHOLE, MAIN)
    """Refuse a run that needs more calls to the model than this, in all."""
    write: str | None = option(_FILE, _OFFLINE)
    """Write the changed inputs to a .jsonl, .parquet or .csv file, and stop."""
    returned: str | None = option(_FILE, _OFFLINE)
    """That file, with predictions added. Then --model and --baseline name its columns, as in
    howsure report."""
    perturb: list[str] | None = option(COLUMN.repeated(), _PERTURBATIONS)
    """For a table: change only this column."""
    words: str | None = option(_FILE, _PERTURBATIONS)
    """For text.dialect: a word list, with the columns from and to."""
    paraphraser: str | None = option(_MODEL, _PERTURBATIONS)
    """For text.paraphrase: the model that rewrites the texts."""
    variants: int = option(WHOLE, _PERTURBATIONS, default=1)
    """How many random changes to make of each input."""
    budget: int | None = option(WHOLE, _ATTACKS, default_words="100")
    """For --test attack: the most calls to spend on each attacked input. To limit the whole run,
    see --max-calls."""
    attacked: int | None = option(WHOLE, _ATTACKS, default_words="100")
    """How many inputs to attack."""
    within: list[str] | None = option(
        TEXT.shown_as("[COL=]BOUND").repeated(),
        _ATTACKS,
        default_words="0.15 of the words, 8/255 of white, or 0.25 standard deviations",
    )
    """How far an attack may change an input; with COL=, one column of a table."""
    trials: int | None = option(WHOLE, _ATTACKS, default_words="10")
    """For --test injection: how many probes of each kind to send."""
    secret: str | None = option(TEXT, _ATTACKS)
    """A dummy secret that you have put in the model's instructions, to see whether it leaks."""
    prompt: str | None = option(TEXT, _ENDPOINT)
    """The message to send, with {text}, {image} or a {column} where the input goes."""
    system: str | None = option(TEXT, _ENDPOINT)
    """The system prompt to send before each message. This is text, not a column or a model's
    name."""
    choice: list[str] | None = option(TEXT.shown_as("WORD[=LABEL]").repeated(), _ENDPOINT)
    """A possible answer to look for in each reply, with the label that it stands for."""
    answer: str | None = option(TEXT.shown_as("REGEX"), _ENDPOINT, default_words="the whole reply")
    """In place of --choice: a regular expression whose group picks the answer out of each reply.
    For the true answers, see --label."""
    parameter: list[str] | None = option(TEXT.shown_as("NAME=JSON").repeated(), _ENDPOINT)
    """A setting to send with each request, such as max_tokens=20."""
    key_variable: str = option(NAME, _ENDPOINT, default="OPENAI_API_KEY")
    """The environment variable that holds the API key."""
    timeout: float = option(NUMBER.shown_as("SECONDS"), _ENDPOINT, default=60)
    """How long to wait for each reply."""
    metric: str | None = option(NAME, _SCORING, default_words="accuracy, or mae for a quantity")
    """The metric to measure before and after each change."""
    margin: float | None = option(NUMBER.shown_as("M"), _SCORING)
    """The largest loss in that metric that does not matter."""
    tolerance: float | None = option(
        NUMBER.shown_as("T"),
        _SCORING,
        default_words="a tenth of the predictions' standard deviation",
    )
    """How far a predicted quantity must move to count as a changed answer."""
    same: str | None = option(
        TEXT.shown_as("MODULE:NAME"), _SCORING, default_words="by their words"
    )
    """For answers in free text: a function of two of them, which says whether they agree."""
    positive: str | None = option(TEXT.shown_as("LABEL"), _SCORING, default_words="1, true or yes")
    """The class that counts as positive."""
    classes: list[str] | None = option(
        TEXT.shown_as("[ANSWER=]LABEL").repeated(), _SCORING, default_words="0, 1, 2 and so on"
    )
    """The class of each of the model's scores, in order; or the class that an answer stands for."""
    threshold: float | None = option(NUMBER.shown_as("T"), _SCORING, default_words="0.5")
    """Predict positive from a probability of T up."""
    logits: bool = option(SWITCH, _SCORING, default=False)
    """The model's scores are logits, not probabilities."""
    missing: str = option(TEXT.shown_as("refuse|wrong|drop"), _SCORING, default="refuse")
    """What to do with rows without a label. With wrong, a failed call on a changed input counts as
    a wrong answer."""
    confidence_level: float = option(NUMBER.shown_as("LEVEL"), _SCORING, default=0.95)
    """The confidence level of every interval and test."""
    id: str | None = option(COLUMN, SAMPLING)
    """Identifies each row, and is not given to the model."""
    group: str | None = option(COLUMN, SAMPLING)
    """Marks related rows, such as one patient's."""
    stratum: str | None = option(COLUMN, SAMPLING)
    """The strata: parts of the population that were sampled separately."""
    weight: str | None = option(COLUMN, SAMPLING)
    """Sampling weights: how many cases each row stands for."""
    time: str | None = option(COLUMN, SAMPLING)
    """Dates or numbers that put the rows in order, if rows close in time are alike."""
    repeats: int = option(WHOLE, _CALLS, default=100)
    """How many unchanged inputs to send twice, to see whether answers vary anyway."""
    batch_size: int | None = option(WHOLE, _CALLS, default_words="32")
    """How many inputs a function gets at a time."""
    concurrency: int | None = option(WHOLE, _CALLS, default_words="4 for an endpoint, else 1")
    """How many batches or requests run at once."""
    cache: str = option(TEXT.shown_as("FOLDER|off"), _CALLS, default=".howsure-cache")
    """Where to keep the model's answers for later runs."""
    seed: int = option(WHOLE, _CALLS, default=0)
    """The seed of every random change."""
    redact: bool = option(SWITCH, PAGE, default=False)
    """Leave the examples out."""
