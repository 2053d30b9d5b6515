"""Which slices there is room for, and how a row is named for one."""

from collections.abc import Sequence

from howsure._evaluation.record import SliceInfo
from howsure._report.document import Cell
from howsure._report.lookup import Results, foremost
from howsure._report.phrases import left_to_json, value_name
from howsure._report.sections.weak_slices import is_flagged, slice_losses
from howsure._report.tables import Draft, Entry
from howsure._report.text import Text, joined, name, say

_MOST_SLICES = 48


def slices_shown(results: Results) -> list[SliceInfo]:
    lost = {each.slice for each in slice_losses(results)}
    flagged = {test.slice for test in results.evaluation.slice_tests if is_flagged(test)}

    def rank(info: SliceInfo) -> float:
        test = results.slice_test(results.primary, info.slice)
        doubt = 1 if test is None or test.p_value is None else test.p_value
        tiers = [info.critical, is_flagged(test), info.slice in lost, info.slice in flagged, True]
        return 2 * tiers.index(True) + doubt

    return foremost(results.evaluation.slices, _MOST_SLICES, rank)


def slices_omitted(results: Results, shown: Sequence[SliceInfo]) -> Text:
    total = len(results.evaluation.slices)
    return left_to_json(len(shown), total, "slices", "critical and flagged ones first")


def columns_of(info: SliceInfo) -> Text:
    return joined([name(each.column) for each in info.slice], " and ")


def values_of(results: Results, info: SliceInfo) -> Text:
    return joined([name(value_name(results, e.column, e.value)) for e in info.slice], ", ")


def slice_row(results: Results, info: SliceInfo, entries: Sequence[Entry]) -> Draft:
    label = Cell(values_of(results, info), say("critical" if info.critical else ""))
    return Draft([label, *entries], columns_of(info))
