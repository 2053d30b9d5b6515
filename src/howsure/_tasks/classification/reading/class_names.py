"""The option that says which class each of a system's answers, columns or scores stands for."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from howsure._core.columns.array_column import ArrayColumn, derived
from howsure._core.columns.column import Column, refuse_rows
from howsure._core.columns.vectors import one_hot_decoded
from howsure._core.data.labels import Classes, ClassNames, loose_key, read_classes
from howsure._core.data.roles import Missing, Roles, SystemColumns
from howsure._core.errors import InputError
from howsure._core.wording import current_audience, listed, option, option_name, quoted
from howsure._tasks.classification.reading.cells import unpacked

_IGNORED = "-100"


def classes_option(names: ClassNames) -> str:
    """As its reader would type it."""
    if current_audience() in ("arrays", "tables"):
        return f"{option('classes')}{json.dumps(names, ensure_ascii=False)}"
    words = [f"{k}={v}" for k, v in names.items()] if isinstance(names, Mapping) else list(names)
    if current_audience() == "plan":
        return option("classes", words)
    words = words if any("," in each for each in words) else [",".join(words)]
    return " ".join(option("classes", each) for each in words)


def with_classes_named(roles: Roles, given: ClassNames, stored: Sequence[str] = ()) -> Roles:
    """With the cells of classifiers unpacked, and all that they say in the words of the labels.

    `stored` are the names that the labels' file gives to their numbers.
    """
    if roles.label is None:
        return roles
    label = one_hot_decoded(roles.label, () if isinstance(given, Mapping) else given)
    label = _without_ignored(label, roles.missing)
    systems = [unpacked(each, label) for each in roles.systems]
    declared: Sequence[str] = ()
    if given := given or _stored_meanings(stored, systems):
        naming = _Naming.of(given, read_classes(label)[0], systems)
        systems = [naming.applied(each, is_model=not at) for at, each in enumerate(systems)]
        declared = naming.declared
    systems = [
        replace(each, class_names=[*map(str, range(len(each.columns)))])
        if each.in_cells and each.class_names is None
        else each
        for each in systems
    ]
    return replace(roles, label=label, systems=systems, classes=declared)


def _stored_meanings(names: Sequence[str], systems: Sequence[SystemColumns]) -> dict[str, str]:
    """Nothing, unless a system answers with those names."""
    meanings = {name: str(number) for number, name in enumerate(names) if not name.isdigit()}
    keys = set(map(loose_key, meanings))
    for each in systems if meanings else ():
        if each.is_matrix or each.columns[0].is_typed_number:
            said = each.class_names or ()
        else:
            said = each.columns[0].texts().levels
        if not keys.isdisjoint(map(loose_key, said)):
            return meanings
    return {}


def order_and_meanings(
    given: ClassNames, classes: Classes, said: Sequence[str], role: str
) -> tuple[Sequence[str], Mapping[str, str], str | None]:
    """For a system that is called, whose answers so far are `said`, and with or without labels.

    The order of a list of scores, what its answers mean, and the class of a single score.
    """
    if not len(classes):
        order, pairs = ([], given) if isinstance(given, Mapping) else _parsed(given, set())
        classes = classes.with_more([*order, *pairs.values()])
    names = ("model", "baseline")
    naming = _Naming.of(given, classes, [SystemColumns(e, [ArrayColumn([0], e)]) for e in names])
    said = said or naming.order or ["1"]  # The places of a list are named, or else numbered.
    return (
        naming.order,
        naming.meanings_of(said, is_model=role == names[0]),
        naming.scored.get(role),
    )


def _without_ignored(label: Column, missing: Missing) -> Column:
    """PyTorch marks a row that has no label with -100."""
    levels = [*map(loose_key, label.texts().levels[:2])]
    if len(levels) < 2 or levels[0] != _IGNORED or not levels[1].isdecimal():
        return label
    texts = label.texts()
    if missing == "refuse":
        remedy = f"Leave those rows out with {option('missing', 'drop')}."
        refuse_rows(label, texts.codes == 0, f"{_IGNORED}, which stands for no label,", remedy)
    return derived(label, np.array([None, *texts.levels[1:], None], object)[texts.codes])


@dataclass(frozen=True)
class _Naming:
    """`meanings` are by what a system says, and `scored` by the name of a system of one score."""

    classes: Classes
    order: Sequence[str]
    declared: Sequence[str]
    meanings: Mapping[str, str]
    scored: Mapping[str, str]

    @classmethod
    def of(cls, given: ClassNames, classes: Classes, systems: Sequence[SystemColumns]) -> Self:
        keys = set(map(loose_key, classes.names))

        def known(names: Any) -> int:
            return sum(loose_key(each) in keys for each in names)

        order, pairs = ([], dict(given)) if isinstance(given, Mapping) else _parsed(given, keys)
        scored = {
            each.name: pairs[name]
            for each in systems
            for name in (each.columns[0].name, each.name)
            if name in pairs and not each.is_matrix
        }
        names = {name for e in systems if e.name in scored for name in (e.name, e.columns[0].name)}
        pairs = {said: meant for said, meant in pairs.items() if said not in names}
        if len(order) == 1 and not systems[0].is_matrix:
            scored = {systems[0].name: order[0], **scored}
        # The labels may be the numbers and the answers the names, as with a model's id2label.
        if known(pairs) > known(pairs.values()):
            pairs = {meant: said for said, meant in pairs.items()}
        numbers = [*map(str, range(len(order)))]
        if not known(order) and len(order) > 1 and known(numbers) == len(keys):
            return cls(classes, order, (), dict(zip(order, numbers, strict=True)) | pairs, scored)
        if not known(pairs.values()) and any(said != meant for said, meant in pairs.items()):
            raise InputError(
                f"{option_name('classes')} names none of the labels' classes, which are "
                f"{listed(map(quoted, classes.names), 8)}."
            )
        return cls(classes, order, order, pairs, scored)

    def applied(self, system: SystemColumns, *, is_model: bool) -> SystemColumns:
        if system.is_matrix:
            names = self._of_columns(system)
            if names and (is_model or not self._are_classes(names)):
                names = _renamed(names, self.meanings)
            return replace(system, class_names=names, is_named=bool(self.order or self.meanings))
        if system.name in self.scored:
            return replace(system, scored_class=self.scored[system.name])
        (column,) = system.columns
        if _has_fractions(column):
            return system
        texts = column.texts()
        if not (meanings := self.meanings_of(texts.levels, is_model=is_model)):
            return system
        answers = np.array([*_renamed(texts.levels, meanings), None], object)[texts.codes]
        return replace(system, columns=[derived(column, answers)], is_named=True)

    def meanings_of(self, said: Sequence[str], *, is_model: bool) -> Mapping[str, str]:
        if not is_model and self._are_classes(said):
            return {}
        numbers = Classes(tuple(map(str, range(len(self.declared)))))
        if all(self.classes.find(e) is None and numbers.find(e) is not None for e in said):
            return dict(zip(numbers.names, self.declared, strict=True))
        return self.meanings

    def _of_columns(self, system: SystemColumns) -> Sequence[str] | None:
        names, order = system.class_names, self.order
        if not order or (names and set(map(loose_key, names)) == set(map(loose_key, order))):
            return names
        if len(order) == len(system.columns):
            return order
        if names and self._are_classes(names):
            return names
        raise InputError(
            f"{system.name} has {len(system.columns)} columns, but {option_name('classes')} names "
            f"{len(order)}."
        )

    def _are_classes(self, names: Sequence[str]) -> bool:
        return all(self.classes.find(each) is not None for each in names)


def _parsed(words: Sequence[str], keys: set[str]) -> tuple[list[str], dict[str, str]]:
    """The classes in order, and the pairs. A class's name may hold a comma or an equals sign."""
    if current_audience() == "arrays":
        return list(words), {}
    order, pairs = [], {}
    for word in (e for w in words for e in ([w] if loose_key(w) in keys else w.split(","))):
        cuts = [at for at, sign in enumerate(word) if sign == "=" and loose_key(word) not in keys]
        if cuts:
            at = next((at for at in cuts if loose_key(word[at + 1 :]) in keys), cuts[-1])
            pairs[word[:at].strip()] = word[at + 1 :].strip()
        else:
            order.append(word.strip())
    return order, pairs


def _renamed(names: Sequence[str], meanings: Mapping[str, str]) -> list[str]:
    said, meant = Classes(tuple(meanings)), list(meanings.values())
    return [name if (at := said.find(name)) is None else meant[at] for name in names]


def _has_fractions(column: Column) -> bool:
    return column.numeric_share() == 1 and bool((column.numbers() % 1 > 0).any())
