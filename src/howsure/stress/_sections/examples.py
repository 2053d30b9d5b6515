"""Inputs before and after a change, with the model's answers."""

from collections.abc import Sequence

from howsure._core.document.blocks import Block, Cell
from howsure._core.document.tables import Draft, Entry, column, table
from howsure._core.document.text import Text, name, quote, say
from howsure.stress._results import Example, Seen


def examples_table(caption: str, groups: Sequence[tuple[Text, Sequence[Example]]]) -> list[Block]:
    every = [each for _, examples in groups for each in examples]
    has_before = any(each.before for each in every)
    has_expected = any(each.expected for each in every)

    def cells(each: Example) -> list[Entry]:
        expected = [name(each.expected) if each.expected else ()] * has_expected
        return [*[_cell(each.before)] * has_before, _cell(each.after), *expected]

    lines = [Draft(cells(each), group) for group, examples in groups for each in examples]
    titles = ["Before", "After"] if has_before else ["Input"]
    columns = [column(title, "and the answer", numeric=False) for title in titles]
    columns += [column("Should be", numeric=False)] * has_expected
    return [table(caption, columns, lines)] if lines else []


def _cell(seen: Seen | None) -> Cell:
    if seen is None:
        return Cell(())
    words = quote(" ".join(seen.input.splitlines())) if seen.input else ()
    answer = quote(" ".join(seen.answer.splitlines()))
    return Cell(words, say("Answer: ", answer), picture=seen.picture or "")
