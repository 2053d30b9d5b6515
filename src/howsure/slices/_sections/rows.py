"""Which slices there is room for, and how a row is named for one."""

from collections.abc import Sequence

from howsure._core.document.blocks import Cell
from howsure._core.document.tables import Draft, Entry
from howsure._core.document.text import Text, joined, name, say
from howsure._engine.page.phrases import left_to_json, value_name
from howsure._engine.page.results import Results, foremost
from howsure._engine.record.evaluation import SliceInfo
from howsure.slices._sections.weak import is_flagged, slice_losses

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
