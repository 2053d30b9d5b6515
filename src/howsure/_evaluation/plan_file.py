"""A plan as it is written: the tables and keys of its TOML file."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Self

import pydantic
from pydantic import BeforeValidator, Field, GetPydanticSchema, model_validator
from pydantic_core import core_schema

from howsure._core.data.toml_files import check_format, read_toml, refusal
from howsure._core.errors import InputError
from howsure._core.wording import listed, printable, quoted, suggestion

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
Amounts = Annotated[
    str | float | dict[str, str | float],
    _either("a column, a number, or a table of them by system"),
]
SliceName = Annotated[Word, BeforeValidator(_one_slice)]


class _Table(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(
        frozen=True, extra="forbid", strict=True, allow_inf_nan=False
    )


class Data(_Table):
    test: Words = []
    labels: Words = []
    predictions: Words = []
    sampling: str | None = None
    id: Word | None = None
    label: Word | None = None
    references: Words = []
    task: Word | None = None
    positive: Annotated[str | bool | int | float, _either("a label")] | None = None
    missing: Word = "refuse"
    slices: Words = []
    critical: Words = []
    group: Word | None = None
    stratum: Word | None = None
    weight: Word | None = None
    time: Word | None = None
    inputs: Words = []
    text: Word | None = None
    image: Word | None = None
    embedding: Word | None = None
    error_category: Word | None = None
    out_of_scope: Word | None = None
    validation: Word | None = None
    train: Words = []
    shift: Word | None = None
    edge_cases: Words = []
    lines: bool = False
    system: Word | None = None
    score: Word | None = None

    @model_validator(mode="after")
    def _has_rows(self) -> Self:
        if not self.test and not self.predictions:
            raise ValueError('Name the test set, as in test = "test.csv"')
        return self


class Systems(_Table):
    model: Word | None = None
    baselines: Words = []
    current: Word | None = None
    threshold: Annotated[
        float | dict[str, float] | None, _either("a number, or a table of them by system")
    ] = None
    logits: bool = False
    classes: Words = []
    interval: Annotated[list[Word], Field(min_length=2, max_length=2)] | None = None
    interval_level: float | None = None
    detectors: Words = []
    rater: Word | None = None
    seconds: Amounts | None = None
    cost: Amounts | None = None

    @property
    def specs(self) -> list[str]:
        return [*filter(None, [self.model, *self.baselines, self.current])]


class Model(_Table):
    name: Word | None = None
    file: Word | None = None
    commit: Word | None = None

    @pydantic.field_validator("commit")
    @classmethod
    def _is_fixed(cls, commit: str) -> str:
        if not re.fullmatch("[0-9a-fA-F]{7,64}", commit):
            raise ValueError("Give the commit's hash, since a branch or a tag can be moved")
        return commit.lower()


class Analysis(_Table):
    metrics: Words = []
    margin: float | None = None
    better: Word | None = None
    bounds: Pair | None = None
    tokenize: Word | None = None
    normalise: bool = False
    confidence_level: float = 0.95
    adjust: Word = "holm"
    method: Word = "auto"
    n_resamples: int = 2000
    seed: int = 0
    bins: int = 10
    bin_strategy: Word = "uniform"
    calibrate: Word | None = None
    error_costs: Pair | None = None
    min_recall: float | None = None
    min_precision: float | None = None
    min_accuracy: float | None = None
    find_slices: bool = False
    text_similarity: float | None = None
    embedding_similarity: float | None = None
    scheduler: Word | None = None


class Evidence(_Table):
    stress: Words = []
    study: Words = []
    sample: Word | None = None
    finite_population: bool = False
    human: Word | None = None
    human_columns: Words = []


class Subject(_Table):
    """Which figure of the evaluation is meant."""

    metric: Word
    versus: Word | None = None
    slice: SliceName | None = None
    stress: Word | None = None
    severity: float | None = None


class Target(Subject):
    name: Word | None = None
    at_least: float | None = None
    at_most: float | None = None
    expected: float | None = None

    @model_validator(mode="after")
    def _has_a_bar(self) -> Self:
        if self.at_least is None and self.at_most is None:
            raise ValueError("A target needs at_least or at_most")
        if self.at_least is not None and self.at_most is not None and self.at_least >= self.at_most:
            raise ValueError("at_least must be below at_most")
        return self


class Claim(_Table):
    that: Word
    within: Annotated[float, Field(ge=0)] | None = None
    metric: Word | None = None
    slice: SliceName | None = None
    severity: float | None = None


class Prose(_Table):
    """None of this is registered."""

    authors: Words = []
    summary: Words = []
    data: Words = []
    performance: Words = []
    slices: Words = []
    calibration: Words = []
    robustness: Words = []
    abstention: Words = []
    human: Words = []
    errors: Words = []
    negative_results: Words = []
    limitations: Words = []
    do_not_use_for: Words = []
    redact: bool = False
    hub_task: Word | None = None
    hub_dataset: Word | None = None


class PlanFile(_Table):
    format: int
    title: str | None = None
    data: Data
    systems: Systems = Systems()
    model: Model = Model()
    analysis: Analysis = Analysis()
    evidence: Evidence = Evidence()
    targets: Annotated[list[Target], Field(max_length=MOST_TARGETS)] = []
    claims: Annotated[
        list[
            Annotated[
                Claim,
                BeforeValidator(lambda each: {"that": each} if isinstance(each, str) else each),
            ]
        ],
        Field(max_length=MOST_TARGETS),
    ] = []
    writeup: Prose = Prose()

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


def _heading(table: str) -> str:
    return f"[[{table}]]" if table in ("targets", "claims") else f"[{table}]"


def _hint(key: str, within: Sequence[int | str]) -> str:
    own = list((TABLES[str(within[0])] if within else PlanFile).model_fields)
    near = suggestion(key, own, cutoff=0.75)
    homes = [_heading(table) for table, kind in TABLES.items() if key in kind.model_fields]
    if homes and not near:
        return f" It belongs under {listed(homes, last='or')}."
    if key in PlanFile.model_fields and not near:
        return " Move it above the first [table]."
    for table, kind in TABLES.items():
        if not near and (elsewhere := suggestion(key, list(kind.model_fields), cutoff=0.85)):
            near = f"{elsewhere} That belongs under {_heading(table)}."
    return near or suggestion(key, own) or f" There are {listed(map(quoted, own), 40)}."
