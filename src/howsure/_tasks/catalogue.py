"""Every task's metrics, found by name."""

import numbers
import re
from dataclasses import replace
from typing import Any

from howsure._core import checks
from howsure._core.errors import InputError
from howsure._core.metric import KNOWN_AS, Metric, MetricLike
from howsure._core.results import Direction
from howsure._core.wording import listed, option, quoted, suggestion
from howsure._tasks.classification import metrics as classes
from howsure._tasks.custom import from_function
from howsure._tasks.regression import metrics
from howsure._tasks.scores import metrics as scores
from howsure._tasks.text import metrics as texts

CATALOGUE = {
    each.name: each for family in (classes, metrics, scores, texts) for each in family.METRICS
}


def metric(name: str, **settings: Any) -> Metric:
    """A metric from the catalogue, with its settings.

    `top_k_accuracy` takes `k`, and is also found as `top_5_accuracy` and the like. `log_loss`
    takes `clip`, which keeps probabilities that far from 0 and 1. `bleu` takes `tokenize`, and
    `exact_match`, `token_f1` and `wer` take `normalise`.

    >>> metric("top_k_accuracy", k=5).name
    'top_5_accuracy'
    """
    key = str(name).strip().lower().replace("-", "_").replace(" ", "_")
    key = KNOWN_AS.get(key, key)
    if top := re.fullmatch(r"top_?([0-9]{1,6})_accuracy", key):
        key, settings = "top_k_accuracy", {"k": int(top[1]), **settings}
    if key not in CATALOGUE:
        near = suggestion(key, list(CATALOGUE))
        if "," in key:
            near = f" Give each metric on its own, as in {option('metric', key.split(',')[0])}."
        raise InputError(
            f"There is no metric {quoted(name)}.{near} There are {listed(CATALOGUE, most=99)}."
        )
    found = CATALOGUE[key]
    if unknown := sorted(set(settings) - set(found._settings)):
        takes = listed(found._settings) or "no settings"
        raise InputError(f"{key} has no setting {quoted(unknown[0])}: it takes {takes}.")
    return _with_settings(found, {**found._settings, **settings}) if found._settings else found


def resolve(
    wanted: MetricLike, direction: Direction | None, bounds: tuple[float, float] | None
) -> Metric:
    """`direction` and `bounds` describe a function; the catalogue's metrics know their own."""
    if isinstance(wanted, Metric):
        return wanted
    return from_function(wanted, direction, bounds) if callable(wanted) else metric(wanted)


def _with_settings(found: Metric, settings: dict[str, Any]) -> Metric:
    if "tokenize" in settings:
        settings["tokenize"] = checks.one_of("tokenize", settings["tokenize"], texts.TOKENISERS)
    description = found.description.format(**settings)
    if checks.flag("normalise", settings.get("normalise", False)):
        ignored = (
            "Case and punctuation" if found.name == "wer" else "Case, punctuation and articles"
        )
        description += f" {ignored} are ignored."
    if "k" in settings:
        k = settings["k"]
        if not isinstance(k, numbers.Integral) or int(k) < 1:
            raise InputError(f"k must be a whole number from 1 up, not {k!r}.")
    if (clip := settings.get("clip")) is not None:
        if not isinstance(clip, numbers.Real) or not 0 < float(clip) < 0.5:
            raise InputError(f"clip must lie between 0 and 0.5, such as 1e-15, not {clip!r}.")
        description += f" Probabilities are clipped {clip:g} away from 0 and 1."
    return replace(
        found,
        name=found.name.replace("_k_", f"_{settings.get('k')}_"),
        title=found.title.format(**settings),
        description=description,
        _settings=settings,
    )
