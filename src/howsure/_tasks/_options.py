"""The option that names the task."""

from dataclasses import dataclass

from howsure._core.wording import listed
from howsure._engine.options import READING, choice, option
from howsure._tasks import TASKS

_WORDS = [name + f" ({each.help})" * bool(each.help) for name, each in TASKS.items()]


@dataclass(frozen=True)
class Options:
    task: str | None = option(
        choice(*TASKS, metavar="KIND"),
        READING,
        "data",
        default_words="inferred from the metrics or the values",
        help=f"{listed(_WORDS, len(_WORDS), last='or')}.",
    )
