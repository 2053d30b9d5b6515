"""Whether two values mean the same: amounts and dates by value, and other text by its words."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import lru_cache

from howsure._core.errors import InputError
from howsure._core.tables.cells.dates import both_days
from howsure._core.wording import quoted
from howsure._tasks.text.normalising import normalised_words

# What each sign may stand for. Any other letters beside a number may be a part of a code.
_SIGNS = {
    "$": "usd cad aud nzd sgd hkd mxn twd ars clp cop",
    "us$": "usd", "s$": "sgd", "hk$": "hkd", "a$": "aud", "c$": "cad", "r$": "brl",
    "€": "eur", "£": "gbp", "¥": "jpy cny", "₹": "inr", "₩": "krw", "₽": "rub", "₺": "try",
    "₫": "vnd", "₱": "php", "฿": "thb", "₪": "ils", "rm": "myr", "rp": "idr", "rs": "inr pkr lkr",
    "kr": "sek nok dkk isk", "zł": "pln", "kč": "czk", "fr": "chf",
}  # fmt: skip
_CURRENCIES = {sign: frozenset(codes.split()) for sign, codes in _SIGNS.items()}
_CURRENCIES |= {code: frozenset([code]) for codes in _SIGNS.values() for code in codes.split()}
_CURRENCY = "|".join(map(re.escape, sorted(_CURRENCIES, key=len, reverse=True)))
_AMOUNT = re.compile(
    rf"(?P<open>\()?(?P<minus>-)?\+?\s*(?:(?P<before>{_CURRENCY})(?:\.(?=\s|\d+[.,]))?)?\s*(?P<also>-)?"
    rf"(?P<digits>\.?\d(?:[\d.,' ]*\d)?)\s*(?P<after>{_CURRENCY})?(?P<last>-)?(?(open)\))"
)
# With a decimal point, which is tried first, and with a decimal comma. 007 is a code.
_NUMBERS = [
    re.compile(
        rf"(0|[1-9]\d*|[1-9]\d{{0,2}}(?:[{group}' ]\d{{2,3}})*[{group}' ]\d{{3}}|)"
        rf"(?:[{point}](\d+))?"
    )
    for point, group in (".,", ",.")
]
_PLAIN = str.maketrans("\u2212\u2013\xa0\u202f\u2019", "--  '")


@dataclass(frozen=True)
class _Meaning:
    words: tuple[str, ...]
    amount: Decimal | None
    currencies: frozenset[str] | None
    # Read with the day first, and with the month first.
    days: tuple[date | None, date | None]


@lru_cache(2**16)
def _meaning(text: str) -> _Meaning:
    plain, amount, currencies = text.lower().translate(_PLAIN), None, None
    if len(plain) < 50 and (found := _AMOUNT.fullmatch(plain)):
        for number in filter(None, (each.fullmatch(found["digits"]) for each in _NUMBERS[::-1])):
            sign = "-" * any(found[each] for each in ("open", "minus", "also", "last"))
            amount = Decimal(f"{sign}0{re.sub(r'[^0-9]', '', number[1])}.{number[2] or 0}")
        currencies = _CURRENCIES.get(found["before"] or found["after"])
    return _Meaning(
        tuple(normalised_words(text, articles=True)), amount, currencies, both_days(plain)
    )


def day_first(texts: Iterable[str]) -> bool | None:
    """What most of the dates show that can be read in one way only."""
    days = [_meaning(each).days for each in texts]
    lead = sum((second is None) - (first is None) for first, second in days)
    return lead > 0 if lead else None


def are_alike(order: Callable[[], bool | None], one: str, other: str) -> bool:
    """`order` says whether the day comes first. It is asked only where that matters."""
    if one == other:
        return True
    own, theirs = _meaning(one), _meaning(other)
    if any(own.days) and any(theirs.days):
        if_day, if_month = (
            (own.days[at] or own.days[1 - at]) == (theirs.days[at] or theirs.days[1 - at])
            for at in (0, 1)
        )
        if if_day == if_month:
            return if_day
        if (is_day_first := order()) is None:
            raise InputError(
                f"{quoted(one)} and {quoted(other)} may be the same date, but no date shows "
                "whether the day or the month comes first. Write them as in 2024-01-31."
            )
        return if_day if is_day_first else if_month
    if own.amount is None or theirs.amount is None:
        return own.amount == theirs.amount and own.words == theirs.words
    clash = own.currencies and theirs.currencies and own.currencies.isdisjoint(theirs.currencies)
    return own.amount == theirs.amount and not clash
