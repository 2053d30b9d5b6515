"""The names that people give to columns."""

import re
from collections.abc import Iterable


def words_of(name: str) -> str:
    """`yPred`, `Y pred` and `y.pred` as `y_pred`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.strip())
    return re.sub(r"[\W_]+", "_", spaced).strip("_").lower()


def shared_words(one: str, other: str) -> int:
    return len({*words_of(one).split("_")} & {*words_of(other).split("_")})


class Names:
    def __init__(self, pattern: str) -> None:
        self._pattern = re.compile(pattern)

    def __contains__(self, name: str) -> bool:
        return len(name) < 200 and self._pattern.fullmatch(words_of(name)) is not None

    def among(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name in self]


def _with_word(words: str) -> str:
    return rf"(\w+_)?({words})\d*(_\w+)?"


_TRUE = "true|truth|ground_?truth|gt|gold|actuals?|observed|expected|correct"
_VALUE = "labels?|class|y|target|outcome"
_PREDICTED = "preds?|predict|predicted|predictions?|y_?pred|y_?hat|forecast"
_PROBABILITY = "probs?|probas?|probability|probabilities|y_?proba?"

# The truth beyond doubt, and names that a pipeline's output or a feature can have as well.
TRUTH = Names(
    rf"(?!correct$)({_TRUE})(_({_VALUE}|value|answer|output))?|({_VALUE})_?({_TRUE})|y_(test|val)"
    "|label_ids"
)
PERHAPS_TRUTH = Names(rf"{_VALUE}|obs|ref|references?|answer")
PREDICTION = Names(
    rf"{_with_word(f'{_PREDICTED}|{_PROBABILITY}|logits?')}|p(_\w+)?|(y_)?scores?|decision_function"
)
PERHAPS_PREDICTION = Names(
    _with_word("scores?|model|output|response|hypothesis|baseline|confidence|conf") + r"|p\d"
)
PREDICTED_LABEL = Names(rf"{_with_word(_PREDICTED)}|(\w+_)?label")
CONFIDENCE = Names(_with_word("confidence|conf"))
LOGITS = Names(_with_word("logits?|raw_prediction"))
SCORES = Names(_with_word(f"scores?|{_PROBABILITY}|logits?"))
# What stands beside predictions, and is none.
ASIDE = Names(r"\w+_(id|time|date|ms|latency|correct|version|error|residual|entropy)|p_val(ue)?")
SPREAD = Names(_with_word("lo|low|lower|hi|high|upper|min|max|std|sd|se|var|q(?!50)|p(?!50)\\d\\d"))
BASELINE = Names(_with_word("baseline|base|old|prev|previous|current|naive|dummy|prod|champion"))
SYSTEM = Names(r"(model|system|method|algorithm|classifier)(_name)?")
RERUN = Names(r"epoch|checkpoint|seed|run")
FOLD = Names(r"(cv_|k_?|outer_|test_)?fold(_(id|no|index))?")
SPLIT = Names(r"split|set|subset|partition")
ID = Names(r"(\w+_)?id|uid|uuid")
# What several rows can belong to.
GROUP = Names(
    r"(\w+_)?(id|uid|uuid)|(pat|p|s|subj)id|mrn|(patient|subject|participant|person|user|customer"
    r"|client|account|speaker|author|student|household|family|session|conversation|dialogue|visit"
    r"|case|doc|document|article|passage|question|query|prompt|video|scan|recording|device|group"
    r"|cluster)(_?(id|no|nr|nbr|num|number|key|name|code))?"
)


def crossed_parts(name: str) -> list[str]:
    """The columns of race+sex, unless a column has that very name."""
    parts = [each.strip() for each in name.split("+")]
    return parts if len(parts) > 1 and all(parts) else []
