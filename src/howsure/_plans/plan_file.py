"""A plan as it is written: the tables and keys of its TOML file.

The reference is made from these. A key that is also a flag comes from its option's declaration.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeVar, cast

import pydantic
from pydantic import BeforeValidator, Field, GetPydanticSchema, model_validator
from pydantic_core import core_schema

from howsure._core.data.toml_files import check_format, read_toml, refusal
from howsure._core.errors import InputError
from howsure._core.wording import listed, printable, quoted, suggestion
from howsure._engine.options import Option
from howsure._registry import every_option

FORMAT = 1
MOST_TARGETS = 100


def _either(expected: str) -> GetPydanticSchema:
    """One message for a value that fits none of its forms, in place of one for each form."""
    return GetPydanticSchema(
        lambda kind, handler: core_schema.custom_error_schema(
            handler(kind), "either", custom_error_message=f"It should be {expected}"
        )
    )


def _one_slice(given: object) -> object:
    if isinstance(given, dict) and len(given) == 1:
        return "=".join(map(str, next(iter(given.items()))))
    return given


Word = Annotated[str, Field(pattern=r"\S")]
Words = Annotated[
    list[Word], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]
Pair = Annotated[
    list[Annotated[float, Field(allow_inf_nan=True)]], Field(min_length=2, max_length=2)
]
SliceName = Annotated[Word, BeforeValidator(_one_slice)]
_KEY_TYPES: dict[Any, Any] = {
    str: Word,
    tuple[float, float]: Pair,
    tuple[str, str]: Annotated[list[Word], Field(min_length=2, max_length=2)],
}
_Kind = TypeVar("_Kind", bound=type[pydantic.BaseModel])


class _Table(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(
        frozen=True, extra="forbid", strict=True, allow_inf_nan=False
    )


class _Options(_Table):
    """A table whose keys include the options that are declared for it."""

    if TYPE_CHECKING:

        def __getattr__(self, key: str) -> Any: ...


def _with_options(kind: _Kind) -> _Kind:
    def key(option: Option) -> tuple[Any, Any]:
        form = option.form
        if form.key_type is not None:
            return Annotated[form.key_type | None, _either(form.key_words)], None
        if form.flag_type == list[str]:
            return Words, []
        own = _KEY_TYPES.get(form.flag_type, form.flag_type)
        return (own | None if option.default is None else own), option.default

    table = kind.__name__.lower()
    keys: dict[str, Any] = {k: key(e) for k, e in every_option().items() if e.table == table}
    return cast(
        _Kind, pydantic.create_model(kind.__name__, __base__=kind, __doc__=kind.__doc__, **keys)
    )


@_with_options
class Data(_Options):
    """The test set, and what its columns hold.

    `test`, `labels` and `predictions` name tables, which are joined on `id`. One file may hold it
    all. For a harness's logs, give only `predictions`; runs on different items are refused unless
    `missing = "drop"`.
    """

    test: Words = Field(
        default=[], description="The test rows. They must exist when the plan is registered."
    )
    labels: Words = Field(
        default=[], description="The true values, if they come in files of their own."
    )
    predictions: Words = Field(
        default=[],
        description="The predictions, if they come in files of their own; or a harness's logs.",
    )
    sampling: str | None = Field(
        default=None,
        description="Where the rows come from and how they were sampled. It is not registered.",
    )

    @model_validator(mode="after")
    def _has_rows(self) -> Self:
        if not self.test and not self.predictions:
            raise ValueError('Name the test set, as in test = "test.csv"')
        return self


@_with_options
class Systems(_Options):
    """The model, what it is compared with, and how to read their predictions."""

    @property
    def specs(self) -> list[str]:
        return [*filter(None, [self.model, *self.candidates, *self.baselines, self.current])]


class Model(_Table):
    """Which model this is, so that swapping it for another is noticed."""

    name: Word | None = Field(default=None, description="The model's name.")
    file: Word | None = Field(
        default=None, description="The model's file or folder, which is hashed."
    )
    commit: Word | None = Field(
        default=None, description="The hash of the model's git commit, not a branch or a tag."
    )

    @pydantic.field_validator("commit")
    @classmethod
    def _is_fixed(cls, commit: str) -> str:
        if not re.fullmatch("[0-9a-fA-F]{7,64}", commit):
            raise ValueError("Give the commit's hash, since a branch or a tag can be moved")
        return commit.lower()


@_with_options
class Analysis(_Options):
    """What to measure, and how.

    A target's metric and slice column are evaluated even if no other key names them. Without
    `metrics`, the first target's is the primary one, and the task's usual set follows.
    """


@_with_options
class Evidence(_Options):
    """Files that other commands saved, and labels that people gave."""


class Subject(_Table):
    """Which figure of the evaluation is meant."""

    metric: Word = Field(description="The metric.")
    versus: Word | None = Field(
        default=None,
        description="Judge the model's figure minus that of a baseline (by its name), "
        '"current", "naive" '
        'or, under stress, "original". Where lower is better, a gain is `at_most` a negative '
        "number.",
    )
    relative: bool = Field(
        default=False,
        description="Judge that difference as a share of the baseline's figure: 10% dearer is 0.1. "
        "For a cost, a latency or another score of a log or a long table.",
    )
    slice: SliceName | None = Field(
        default=None,
        description='Only on these rows, such as "carrier=UA". With just a column, such as '
        '"carrier", the target must hold on every slice of it.',
    )
    stress: Word | None = Field(
        default=None, description='Under this stress test, such as "text.typos".'
    )
    severity: float | None = Field(default=None, description="The severity of that perturbation.")


class Target(Subject):
    """What counts as good enough. It needs `at_least`, `at_most` or both.

    A target is met if its whole interval meets the requirement, missed if none of it does, and
    otherwise undecided. Besides the usual metrics, it can be on:

    - `ece` (the calibration error, corrected for chance), `calibration_slope` or
      `interval_coverage`.
    - `impact_ratio`, `demographic_parity_difference`, `equal_opportunity_difference` or
      `equalized_odds_difference`: between the groups of the column in `slice`, or else of each
      slice column.
    - `flips`: with `stress` and `severity`, the share of answers that change.
    - `failures`: with `stress` as a check's name, "injection" or "attack", the share that fail.

    A target on every slice is met if each slice meets it. It is missed if one misses it on an
    interval that is widened for their number.

    With `calibrate`, a target on `ece`, `brier` or `log_loss` is judged on the recalibrated scores,
    on all rows. A target under stress is judged on the inputs that really changed, and cannot be
    met if any call failed. A stress run is refused if it has another threshold or positive class, a
    lower confidence level, or a baseline's name.
    """

    name: Word | None = Field(
        default=None, description="A name, by which your own words can quote the figure."
    )
    at_least: float | None = Field(
        default=None, description="The lowest acceptable value, in the metric's own units."
    )
    at_most: float | None = Field(default=None, description="The highest acceptable value.")
    expected: float | None = Field(
        default=None,
        description="Your best guess of the figure, to check that the test set is large enough.",
    )

    @model_validator(mode="after")
    def _has_a_bar(self) -> Self:
        if self.at_least is None and self.at_most is None:
            raise ValueError("A target needs at_least or at_most")
        if self.at_least is not None and self.at_most is not None and self.at_least >= self.at_most:
            raise ValueError("at_least must be below at_most")
        return self


class Claim(_Table):
    """A statement to check. It is marked supported, contradicted or "not shown" (left open).

    Claims do not affect the exit code. `that` is one of:

    - `better than SYSTEM`: supported if the verdict is better, after correcting for the other
      tests. Contradicted if it is worse, or equivalent with the whole interval on the bad side.
    - `no worse than SYSTEM`: supported if the whole interval loses at most `within`, and
      contradicted if all of it loses more.
    - `equivalent to SYSTEM`: supported if the whole interval lies inside `within`, and contradicted
      if none of it does.
    - `calibrated`: supported if the whole interval of the calibration error is at most `within`,
      and contradicted if all of it is above that.
    - `robust to TEST`: supported if the whole interval loses at most `within` at every severity,
      and contradicted if all of it loses more at any. Without labels, it is judged on the share of
      answers that change.

    With no `within` and no margin, a claim that needs one cannot be supported, and a significant
    test contradicts it. A claim that the evaluation has no figure for is left open.
    """

    that: Word = Field(description="The statement.")
    within: Annotated[float, Field(ge=0)] | None = Field(
        default=None,
        description="The largest loss or error that is acceptable. Without it, the margin "
        "of the plan or "
        "of the stress run.",
    )
    metric: Word | None = Field(
        default=None, description="The metric. Without it, the primary one."
    )
    slice: SliceName | None = Field(
        default=None, description='Only on these rows, such as "carrier=UA".'
    )
    severity: float | None = Field(
        default=None, description="The highest severity that a claim of robustness covers."
    )


_TextOrClaim = Annotated[Claim, BeforeValidator(lambda e: {"that": e} if isinstance(e, str) else e)]


class Prose(_Table):
    """Your own words. None of this is registered, so it can change freely.

    It is plain text, in which an empty line starts a paragraph. A name in braces is replaced by
    that result and its interval; one that does not exist is an error.

    - `{recall}`, `{recall of p_old}`: the model's figure, or another system's.
    - `{recall versus p_old}`: the difference.
    - `{recall on carrier=UA}`, `{recall versus p_old on carrier=UA}`: on a slice.
    - `{accuracy under text.typos at 0.05}`: under stress. For the change, put `versus original`
      before `under`.
    - `{gain}`: the figure of the target with that `name`.
    - `{rows}`: the number of test rows.
    - `{{`, `}}`: a brace.
    """

    authors: Words = Field(default=[], description="Who wrote the evaluation.")
    summary: Words = Field(default=[], description="Text for the summary.")
    data: Words = Field(default=[], description="Text about the data.")
    performance: Words = Field(default=[], description="Text about how good the model is.")
    slices: Words = Field(default=[], description="Text about where it is weaker.")
    calibration: Words = Field(default=[], description="Text about its probabilities.")
    robustness: Words = Field(default=[], description="Text about the stress tests.")
    abstention: Words = Field(default=[], description="Text about when it should not answer.")
    human: Words = Field(default=[], description="Text about the human studies.")
    errors: Words = Field(default=[], description="Text about its failures.")
    negative_results: Words = Field(default=[], description="Text about what did not work.")
    limitations: Words = Field(default=[], description="The limitations that you know of.")
    do_not_use_for: Words = Field(default=[], description="Uses that you rule out.")
    redact: bool = False
    hub_task: Word | None = Field(
        default=None,
        description="For a model card: the task's id on the Hugging Face Hub. Without it, "
        '"other".',
    )
    hub_dataset: Word | None = Field(
        default=None,
        description="For a model card: the data's id there. Without it, the file's name.",
    )


class PlanFile(_Table):
    """A plan is a TOML file. `howsure init` writes one to fill in.

    Paths are relative to the plan, and a list of one item can be given without the brackets. A key
    that is misspelt or in the wrong table is an error that names the right one.
    """

    format: int = Field(description="The version of this format, which is 1.")
    title: str | None = Field(default=None, description="The report's title.")
    data: Data
    systems: Systems = Systems()
    model: Model = Model()
    analysis: Analysis = Analysis()
    evidence: Evidence = Evidence()
    targets: Annotated[list[Target], Field(max_length=MOST_TARGETS)] = []
    claims: Annotated[list[_TextOrClaim], Field(max_length=MOST_TARGETS)] = []
    writeup: Prose = Prose()

    @property
    def is_anytime(self) -> bool:
        return bool(self.analysis.method.strip().lower() == "anytime")

    def settings(self) -> dict[str, Any]:
        """The keys that bear on the results, as `data.label`."""
        tables = ("data", "systems", "model", "analysis", "evidence")
        found = {f"{table}.{key}": value for table in tables for key, value in getattr(self, table)}
        del found["data.sampling"]
        return found


TABLES: dict[str, type[_Table]] = {
    "data": Data,
    "systems": Systems,
    "model": Model,
    "analysis": Analysis,
    "evidence": Evidence,
    "targets": Target,
    "claims": Claim,
    "writeup": Prose,
}


def read_plan_file(path: Path) -> PlanFile:
    name = printable(str(path))
    if path.suffix.lower() != ".toml":
        raise InputError(
            f"{name} is not a plan: a plan's name ends in .toml. howsure init writes one."
        )
    content = read_toml(path, "a plan")
    check_format(content, name, FORMAT)
    try:
        return PlanFile.model_validate(content)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        if first["loc"] in (("targets",), ("claims",)) and first["type"] == "list_type":
            raise InputError(f"In {name}, start each with a line [[{first['loc'][0]}]].") from error
        raise refusal(error, name, "A plan", _hint) from error


def heading_of(table: str) -> str:
    return f"[[{table}]]" if table in ("targets", "claims") else f"[{table}]"


def _hint(key: str, within: Sequence[int | str]) -> str:
    own = list((TABLES[str(within[0])] if within else PlanFile).model_fields)
    near = suggestion(key, own, cutoff=0.75)
    homes = [heading_of(table) for table, kind in TABLES.items() if key in kind.model_fields]
    if homes and not near:
        return f" It belongs under {listed(homes, last='or')}."
    if key in PlanFile.model_fields and not near:
        return " Move it above the first [table]."
    for table, kind in TABLES.items():
        if not near and (elsewhere := suggestion(key, list(kind.model_fields), cutoff=0.85)):
            near = f"{elsewhere} That belongs under {heading_of(table)}."
    return near or suggestion(key, own) or f" There are {listed(map(quoted, own), 40)}."
