"""Facets by column, so that a rule is asked once for each distinct value and not once for each row."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from catalogue.gates.rules import Listed, Test
from catalogue.search.arrays import EMPTY, Frozen, GrowableArray, InternTable, Mask, among, renumbering

Facet = Callable[[Any], Hashable]

_REMEMBERED_TESTS = 64


class Column:
    """One value for each row. `codes` has the value's number among the `values`."""

    def __init__(self, frozen: Frozen = EMPTY) -> None:
        self.codes = GrowableArray(np.int32, frozen.get("codes"))
        self.values = InternTable(frozen.get("values", EMPTY))
        self._answers: OrderedDict[Hashable, Mask] = OrderedDict()

    def __getitem__(self, row: int) -> Any:
        return self.values[self.codes.values.item(row)]

    def extend(self, values: Iterable[Any]) -> None:
        listed = list(values)
        numbers = {value: self.values.add(value) for value in dict.fromkeys(listed)}
        self.codes.extend([numbers[value] for value in listed])

    def where(self, test: Test) -> Mask:
        return np.asarray(self._values_that_pass(test, test).take(self.codes.values))

    def used_by(self, rows: Mask) -> Mask:
        """Which of the values those rows have."""
        return among(self.codes.values[rows], len(self.values))

    def freeze(self, live: Mask) -> Frozen:
        used = self.used_by(live)
        return {"codes": renumbering(used)[self.codes.values[live]], "values": self.values.freeze(used)}

    def _values_that_pass(self, name: Hashable, test: Callable[[Any], bool]) -> Mask:
        """Values are only ever added, so the earlier answers under this `name` stay true."""
        known = self._answers.pop(name, np.zeros(0, np.bool_))
        if len(known) < len(self.values):
            known = np.append(known, np.fromiter(map(test, self.values.since(len(known))), np.bool_))
        self._answers[name] = known
        if len(self._answers) > _REMEMBERED_TESTS:
            self._answers.popitem(last=False)
        return known


class NameColumn(Column):
    """For a facet of `width` names, which differ from row to row. A list's names are looked up, and not tested."""

    def __init__(self, width: int, frozen: Frozen = EMPTY) -> None:
        super().__init__(frozen)
        self._width = width

    def extend(self, values: Iterable[Any]) -> None:
        super().extend(chain.from_iterable(values))

    def where(self, test: Test) -> Mask:
        assert isinstance(test, Listed)
        numbers = [number for name in test.names if (number := self.values.number_of(name)) is not None]
        is_listed = among(np.array(numbers, np.intp), len(self.values))
        if prefixes := test.prefixes:
            is_listed |= self._values_that_pass(prefixes, lambda name: name.startswith(prefixes))
        has_one = np.zeros(len(self.codes) // self._width, np.bool_)
        for place in range(self._width if is_listed.any() else 0):
            has_one |= is_listed.take(self.codes.values[place :: self._width])
        return has_one if test.allow else ~has_one

    def freeze(self, live: Mask) -> Frozen:
        return super().freeze(np.repeat(live, self._width))


class Table:
    """A column for each of the `facets`, and for each facet in `names`, which gives its width."""

    def __init__(self, facets: Iterable[Facet], names: Mapping[Facet, int], frozen: Frozen = EMPTY) -> None:
        self._columns = {facet: Column(frozen.get(facet.__name__, EMPTY)) for facet in facets}
        self._columns |= {facet: NameColumn(width, frozen.get(facet.__name__, EMPTY)) for facet, width in names.items()}

    def __getitem__(self, facet: Facet) -> Column:
        return self._columns[facet]

    def extend(self, subjects: Sequence[Any]) -> None:
        for facet, column in self._columns.items():
            column.extend(map(facet, subjects))

    def freeze(self, live: Mask) -> Frozen:
        return {facet.__name__: column.freeze(live) for facet, column in self._columns.items()}
