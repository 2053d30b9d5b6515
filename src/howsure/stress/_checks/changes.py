"""Edits of English that keep a text's meaning, or reverse it: other names, and negation."""

import re

from numpy.random import Generator

from howsure.stress._inputs.base import Inputs, any_of
from howsure.stress._perturbations.text import in_case_of

# A name gives way to one of its own row, so that pronouns still fit. None is a common word too.
_NAMES = (
    "aisha alice amara ana anna chloe elena elizabeth emily emma fatima hannah ingrid jane "
    "jennifer jessica julia keisha laura layla linda lucia maria mary mei nadia olga olivia priya "
    "rachel sarah sofia susan yuki zainab",
    "ahmed andrew arjun carlos chris daniel david diego george hiroshi ivan jamal james john jose "
    "joseph juan kwame lars luca michael mohammed omar paul peter pierre rahul richard robert "
    "steven thomas tyrone wei william yusuf",
)
_ROWS = tuple(row.split() for row in _NAMES)
NAMES = tuple(name.capitalize() for row in _ROWS for name in row)

_HELPERS = "am|is|are|was|were|can|could|will|would|should|must"
_DENIED = re.compile(
    rf"(?i)\b(?:(?P<odd>can|won)['\u2019]t|(?P<joined>can)not|(?P<verb>{_HELPERS}|do|does|did|has|have|had|['\u2019](?:s|re|m))"
    r"(?: not\b(?! only)| ?n['\u2019]t\b))"
)
_AFFIRMED = re.compile(
    rf"(?i)\b(?:{_HELPERS}|(?:it|that|he|she|there|they|we|you|i) ?['\u2019](?:s|re|m))(?=\s+\w)"
)


def other_names(_: Inputs, text: str, __: float, rng: Generator) -> str:
    """Each first name becomes another, and the same one wherever it recurs."""
    pattern = any_of(NAMES)
    present = {found.lower() for found in pattern.findall(text)}
    swaps: dict[str, str] = {}
    for row in _ROWS:
        others = [name for name in rng.permutation(row).tolist() if name not in present]
        swaps |= dict(zip((name for name in row if name in present), others, strict=False))
    return pattern.sub(lambda m: in_case_of(m[0], swaps.get(m[0].lower(), m[0])), text)


def negation(_: Inputs, text: str, __: float, ___: Generator) -> str:
    """Takes out the first "not", or puts one after the first verb such as "is" or "will"."""
    if denied := _DENIED.search(text):
        verb = denied["verb"] or denied["joined"] or denied["odd"]
        verb = in_case_of(verb, "will") if verb.lower() == "won" else verb
        return text[: denied.start()] + verb + text[denied.end() :]
    return _AFFIRMED.sub(lambda found: f"{found[0]} not", text, count=1)
