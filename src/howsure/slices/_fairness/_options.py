"""The options of a report on fairness."""

from dataclasses import dataclass

from howsure._engine.options import LABEL, WEAK_SPOTS, option


@dataclass(frozen=True)
class Options:
    favourable: object = option(
        LABEL, WEAK_SPOTS, "data", default_words="the positive class", in_every_table=True
    )
    """For fairness: the prediction that is good for the person, such as 0 where 1 flags a risk."""
