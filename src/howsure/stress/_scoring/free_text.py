"""Whether two answers in free text say the same, as far as their words can tell."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from howsure._core.errors import InputError
from howsure._core.wording import is_quotable, printable, shortened
from howsure._tasks.text.normalising import normalised_words
from howsure.stress._models.awaiting import awaited

Same = Callable[[str, str], bool]

# Anything shorter may be the name of a class, such as "very good".
_FEWEST_WORDS = 4
_NEGATION = re.compile(r"(?i)n['\u2019]t\b|\b(?:cannot|never|none|neither|nor|hardly|without)\b")
_DECISIVE = {"not", "no", "yes", "or", "but", "unless"}
# Words that carry grammar or manners, and no part of an answer.
_FILLER = re.compile(
    r"an?|the|is|are|was|were|be|been|am|do|does|did|has|have|had|it|its|this|that|thats|there"
    r"|i|im|id|you|your|we|me|my|of|to|in|at|for|as|and|so|which|ca|wo|can|will|would"
    r"|answer|think|believe|say|sure|certainly|course|well|indeed|actually|here|heres|please"
)


def is_free_text(answer: str) -> bool:
    return len(answer.split()) >= _FEWEST_WORDS


def is_rewording(one: str, other: str) -> bool:
    """If one has all the other's words of substance, and adds no number, negation or condition.

    A synonym counts as a change, so that a real one is seldom missed.
    """
    if not (is_free_text(one) or is_free_text(other)):
        return False
    fewer, more = sorted(map(_substance, (one, other)), key=len)
    added = more - fewer
    is_decisive = added & _DECISIVE or any(re.search(r"\d", each) for each in added)
    return bool(fewer) and fewer <= more and not is_decisive


def _substance(text: str) -> set[str]:
    words = normalised_words(_NEGATION.sub(" not", text), articles=True)
    kept = {each for each in words if not _FILLER.fullmatch(each)}
    # A capital A is an option's letter, unless it opens a sentence.
    kept |= {"a"} if re.search(r"\bA\b(?! [a-z])", text) else set()
    return {e if e in _DECISIVE or len(e) < 4 else e.removesuffix("s") for e in kept}


def asking(same: Any) -> Same:
    """A user's function, which may call a model, and so is asked about each pair once."""
    if not callable(same):
        raise InputError("same is a function of two answers, which says whether they agree.")

    @cache
    def ask(one: str, other: str) -> bool:
        try:
            found = awaited(same(one, other))
        except Exception as fault:  # A user's function can raise anything.
            what = printable(shortened(f": {fault}", 200)) * is_quotable(fault)
            raise InputError(
                f"The function for same failed ({type(fault).__name__}{what})."
            ) from fault
        if found not in (True, False):
            raise InputError("The function for same has to give True or False.")
        return bool(found)

    return ask
