"""How the model's prompt differs from that of the baseline in the headline."""

from collections.abc import Mapping
from difflib import SequenceMatcher

from howsure._core.document.text import abridged
from howsure._core.wording import counted
from howsure._engine.page.results import Results
from howsure._engine.record.evaluation import Evaluation
from howsure._report.headline import lead

_MOST_CHANGES, _WORDS_AROUND, _LONGEST = 2, 5, 160


def prompt_changes(evaluation: Evaluation, prompts: Mapping[str, str]) -> list[str]:
    """As the lines of a diff, by words: a prompt's lines can be whole paragraphs."""
    compared = lead(Results(evaluation))
    names = (compared.baseline, compared.system) if compared else ("", "")
    old, new = (prompts.get(each) for each in names)
    if old is None or new is None or old == new:
        return []
    title = "@@ The prompt, from {} to {}".format(*map(abridged, names))
    if evaluation.settings.redact:
        return [f"{title}: changed, and withheld @@"]
    before, after = old.split(), new.split()
    changes = [*SequenceMatcher(None, before, after).get_grouped_opcodes(_WORDS_AROUND)]
    lines = []
    for each in changes[:_MOST_CHANGES]:
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = each[0], each[-1]
        lines += [_line("-", before, old_start, old_end), _line("+", after, new_start, new_end)]
    more = f": {_MOST_CHANGES} of {counted(len(changes), 'change')}" * (
        len(changes) > _MOST_CHANGES
    )
    return [f"{title}{more if changes else ': only its white space differs'} @@", *lines]


def _line(sign: str, words: list[str], start: int, end: int) -> str:
    shown = [*["…"] * bool(start), *words[start:end], *["…"] * (end < len(words))]
    return f"{sign} {abridged(' '.join(shown), _LONGEST)}"
