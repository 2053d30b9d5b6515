"""Running the tests on a model, or writing their inputs for one that cannot be called."""

import os
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

from howsure._array_options import Options, Values, check_names, inference_from, metric_from
from howsure._core import checks
from howsure._core.columns.indexes import by_index
from howsure._core.errors import InputError
from howsure._core.metric import MetricLike
from howsure._core.outputs import checked_output
from howsure._core.tables.records import RECORD_ENDINGS
from howsure._core.wording import withholding
from howsure._tasks.classification.task import Classification
from howsure.stress._inputs.base import Inputs
from howsure.stress._inputs.reading import LabelledInputs, inputs_from
from howsure.stress._inputs.tables import TableInputs
from howsure.stress._models.base import model_from, questions_of
from howsure.stress._models.calls import Folder, Ledger
from howsure.stress._models.offline import Returned, write_questions
from howsure.stress._results import Stress, without_content
from howsure.stress._running.execution import Execution
from howsure.stress._running.schedule import Schedule, Suite
from howsure.stress._scoring.free_text import asking

_NO_ATTACK_BY_FILE = "An attack has to call the model, so it cannot work through a file."


@by_index
def run(
    predict: Any,
    inputs: Any = None,
    y_true: Values = None,
    *,
    tests: Any = None,
    metric: MetricLike | None = None,
    baseline: Any = None,
    margin: float | None = None,
    tolerance: float | None = None,
    same: Callable[[str, str], Any] | None = None,
    variants: int = 1,
    repeats: int = 100,
    batch_size: int | None = None,
    concurrency: int | None = None,
    max_calls: int | None = None,
    cache: Folder = None,
    redact: bool = False,
    show: str | Iterable[str] = (),
    **options: Unpack[Options],
) -> Stress:
    """Change a model's inputs, and measure what each test does to it. Returns a `Stress`.

    `predict` maps a batch of `inputs` to its outputs; it can also be an estimator, an `Endpoint` or
    `Returned` predictions. Without `y_true`, only changed answers are counted. `tests` are by
    default the perturbations for that kind of input. Each makes `variants` versions of every input,
    and `repeats` unchanged inputs are sent twice. For a table, the examples give only the columns
    in `show`, and those that a test names. A function's answers are cached only if `cache` is
    `True` or a folder. Any function may be `async def`.

    The other arguments are the flags of `howsure stress`.

    >>> def predict(texts):
    ...     return [int("good" in text) for text in texts]
    >>> texts, labels = ["good film", "dull film"] * 50, [1, 0] * 50
    >>> loud = run(predict, texts, labels, tests="text.uppercase").tests[-1]
    >>> loud.severity, loud.changed, loud.effect.difference.value, loud.effect.verdict
    (1.0, 100, -0.5, 'worse')
    """
    check_names(options, Classification(), "a stress run")
    inference, margin = replace(inference_from(options), strict=False), checks.margin(margin)
    chosen = None if metric is None else metric_from(metric, options)
    suite, items = _suite_and_inputs(tests, inputs)
    if isinstance(items, TableInputs):
        names = [*map(str, checks.several(show)), *suite.columns_named()]
        items.shown = set(items.columns(names) if names else ())
    rows = LabelledInputs.of(items, y_true, options)
    if y_true is None and (margin is not None or metric is not None):
        raise InputError(
            "A metric and its margin need labels. Without labels, only changed answers are counted."
        )
    if tolerance is not None and checks.number("tolerance", tolerance) < 0:
        raise InputError("The tolerance is how far a quantity may move, and cannot be negative.")
    models = [model_from(predict), *([] if baseline is None else [model_from(baseline)])]
    is_offline = [isinstance(each, Returned) for each in models]
    if suite.attack and any(is_offline):
        raise InputError(_NO_ATTACK_BY_FILE)
    hiding = withholding() if checks.flag("redact", redact) else nullcontext()
    with hiding, Ledger(cache, max_calls, batch_size, concurrency) as ledger:
        ledger.is_announced = not all(is_offline)
        seed = inference.randomness.seed
        result = Execution(
            models=models,
            rows=rows,
            schedule=Schedule(suite, rows.inputs, ledger, variants, repeats, seed),
            ledger=ledger,
            metric=chosen,
            margin=margin,
            tolerance=tolerance,
            same=None if same is None else asking(same),
            options=options,
            inference=inference,
        ).result()
    return without_content(result) if redact else result


def write(
    path: str | os.PathLike[str],
    inputs: Any = None,
    *,
    tests: Any = None,
    variants: int = 1,
    repeats: int = 100,
    seed: int = 0,
    max_calls: int | None = None,
    cache: Folder = None,
) -> int:
    """Write the tests' inputs to a `.jsonl`, `.parquet` or `.csv` file, and return their number.

    Add a column of predictions, and give the file to `run` as `Returned`, with the same inputs,
    tests, variants, repeats and seed. No model is called, except a paraphraser.
    """
    own = [Path(inputs)] if isinstance(inputs, str | os.PathLike) else []
    target = checked_output(path, own, RECORD_ENDINGS)
    suite, items = _suite_and_inputs(tests, inputs)
    if suite.attack:
        raise InputError(_NO_ATTACK_BY_FILE)
    with Ledger(cache, max_calls) as ledger:
        schedule = Schedule(suite, items, ledger, variants, repeats, checks.seed(seed))
        if schedule.rewrites:
            ledger.announce(0, schedule.rewrites)
        asked = questions_of(items, (each.text for each in schedule.probes()))
        return write_questions(target, items, chain(schedule.questions(rewritten=True), asked))


def _suite_and_inputs(tests: Any, inputs: Any) -> tuple[Suite, Inputs]:
    suite = Suite.of(tests)
    items = inputs_from(inputs, suite.kinds())
    if tests is not None and suite == Suite():
        raise InputError("There are no tests to run. Leave tests out to get the usual ones.")
    return Suite.of(items.kind) if tests is None else suite, items
