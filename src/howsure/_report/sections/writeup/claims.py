"""What the authors claim, beside what the evidence shows."""

from collections import Counter
from collections.abc import Sequence

from howsure._core.wording import listed
from howsure._evaluation.record.writeup import ClaimResult
from howsure._report.document import Block, Cell, Heading
from howsure._report.lookup import Results
from howsure._report.phrases import slice_name, why
from howsure._report.sections.writeup.figures import amount, digits, subject
from howsure._report.tables import Draft, column, table
from howsure._report.text import Text, Words, abridged, capitalised, joined, say, sentence, strong


def tally(claims: Sequence[ClaimResult]) -> Text:
    counts = Counter(each.outcome for each in claims)
    kinds = [
        f"{counts[kind]} {kind}"
        for kind in ("contradicted", "not shown", "supported")
        if counts[kind]
    ]
    return say(f"The authors' claims: {listed(kinds)}.") if claims else ()


def in_verdict(results: Results, claims: Sequence[ClaimResult]) -> list[Text]:
    return [
        say(
            say("That it is ", _stated(results, each)),
            " (not registered)" * (not each.registered),
            say(": ", strong(each.outcome), "."),
        )
        for each in claims
    ]


def _stated(results: Results, claim: ClaimResult, *, opening: bool = False) -> Text:
    parts: list[Words] = [
        capitalised(claim.claim[:1]) + claim.claim[1:] if opening else claim.claim
    ]
    if claim.up_to is not None:
        parts.append(f" up to a severity of {claim.up_to:g}")
    if (found := claim.found) is not None:
        parts.append(f" on {abridged(found.title)}" * (found.metric != "ece"))
        parts.append(say(" where ", slice_name(found.slice)) if found.slice else "")
        if claim.within is not None:
            parts.append(say(", to within ", amount(found, claim.within, signed=False)))
    return say(*parts)


def blocks(results: Results, claims: Sequence[ClaimResult]) -> list[Block]:
    lines = [
        Draft(
            [
                Cell(
                    _stated(results, each, opening=True),
                    say("" if each.registered else "not registered"),
                ),
                say(each.outcome) if each.outcome == "supported" else strong(each.outcome),
                _evidence(results, each),
            ]
        )
        for each in claims
    ]
    columns = [column(title, numeric=False) for title in ("Claim", "Verdict", "Evidence")]
    note = "Not shown means that the evidence is too weak either way. Claims set no exit code."
    caption = "The authors' claims against the evidence"
    return [Heading(say("Claims")), table(caption, columns, lines, [note])] if claims else []


def _evidence(results: Results, claim: ClaimResult) -> Text:
    reason = sentence(claim.reason or "")
    if (found := claim.found) is None:
        return say(reason)
    what = subject(results, found, opening=True)
    if found.estimate.low is None:
        return say(what, " has no interval. ", why(found.estimate.reason))
    bars = () if claim.within is None else (claim.within, -claim.within)
    failed = f"That leaves out {found.failed:,} failed calls." * bool(found.failed)
    return joined([say(what, ": ", digits(found, bars).in_full(), "."), failed, reason])
