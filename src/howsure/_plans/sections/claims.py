"""What the authors claim, beside what the evidence shows."""

from collections.abc import Sequence

from howsure._core.document.blocks import Block, Cell
from howsure._core.document.tables import Draft, column, table
from howsure._core.document.text import Text, Words, abridged, capitalised, joined, say, sentence
from howsure._engine.page.phrases import where, why
from howsure._engine.page.results import Results
from howsure._engine.record.writeup import ClaimResult
from howsure._plans.sections.quantities import amount, digits, subject

_OUTCOMES = {"not shown": "is undecided", "supported": "holds", "contradicted": "does not hold"}


def sentences(results: Results, claims: Sequence[ClaimResult]) -> list[Text]:
    """One for each claim that does not hold or may not; and for those that do, if none is such."""
    told = [each for each in claims if each.outcome != "supported"] or claims[:3]
    return [
        say("The authors' claim that it is ", _stated(results, e), f" {_OUTCOMES[e.outcome]}.")
        for e in told
    ]


def _stated(results: Results, claim: ClaimResult, *, opening: bool = False) -> Text:
    parts: list[Words] = [
        capitalised(claim.claim[:1]) + claim.claim[1:] if opening else claim.claim
    ]
    if claim.up_to is not None:
        parts.append(f" up to a severity of {claim.up_to:g}")
    elif claim.found is not None and claim.found.severity is not None:
        parts.append(" at every severity")
    if (found := claim.found) is not None:
        parts.append(f" on {abridged(found.title)}" * (found.metric != "ece"))
        parts.append(say(" ", where(results, found.slice)) if found.slice else "")
        if claim.within is not None:
            parts.append(say(" to within ", amount(found, claim.within, signed=False)))
    return say(*parts)


def blocks(results: Results, claims: Sequence[ClaimResult]) -> list[Block]:
    lines = [
        Draft(
            [
                Cell(
                    _stated(results, each, opening=True),
                    say("" if each.registered else "not registered"),
                ),
                _OUTCOMES[each.outcome].removeprefix("is "),
                _evidence(results, each),
            ]
        )
        for each in claims
    ]
    columns = [column(title, numeric=False) for title in ("Claim", "Verdict", "Evidence")]
    note = "Unlike a target, a claim does not decide whether the model is ready."
    caption = "The authors' claims against the evidence"
    return [table(caption, columns, lines, [note])] if claims else []


def _evidence(results: Results, claim: ClaimResult) -> Text:
    reason = sentence(claim.reason or "")
    if (found := claim.found) is None:
        return say(reason)
    what = subject(results, found, opening=True)
    if found.estimate.low is None:
        return say(what, " has no interval. ", why(found.estimate.reason))
    bars = () if claim.within is None else (claim.within, -claim.within)
    failed = f"That leaves out {found.failed:,} failed calls." * bool(found.failed)
    return joined([say(what, ": ", digits(found, results, bars).in_full(), "."), failed, reason])
