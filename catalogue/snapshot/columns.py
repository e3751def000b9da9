"""Facets by column, so that a rule is asked once for each distinct value and not once for each row."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np

from catalogue.gates.rules import Listed, Test
from catalogue.search.arrays import Growing, Mask

_REMEMBERED_TESTS = 64


class Column:
    def __init__(self) -> None:
        self.codes = Growing(np.int32)
        self.code_of: dict[Hashable, int] = {}
        self._answers: OrderedDict[Test, Mask] = OrderedDict()

    def extend(self, values: Iterable[Hashable]) -> None:
        code_of = self.code_of
        self.codes.extend([code_of.setdefault(value, len(code_of)) for value in values])

    def where(self, test: Test) -> Mask:
        """Values are only ever added, so earlier answers stay true and only new values are tested."""
        known = self._answers.pop(test, np.zeros(0, np.bool_))
        if len(known) < len(self.code_of):
            known = np.append(known, np.fromiter(map(test, islice(self.code_of, len(known), None)), np.bool_))
        self._answers[test] = known
        if len(self._answers) > _REMEMBERED_TESTS:
            self._answers.popitem(last=False)
        return np.asarray(known.take(self.codes.values))


class NameColumn(Column):
    """For a facet that is one name, different in every row: a list with no wildcard is looked up, not tested."""

    def where(self, test: Test) -> Mask:
        if not isinstance(test, Listed) or test.prefixes:
            return super().where(test)
        passes = np.full(len(self.code_of), not test.allow)
        passes[[self.code_of[name,] for name in test.names if (name,) in self.code_of]] = test.allow
        return np.asarray(passes.take(self.codes.values))


class Table:
    def __init__(
        self, facets: Iterable[Callable[[Any], Hashable]], names: Iterable[Callable[[Any], Hashable]] = ()
    ) -> None:
        self._columns = {facet: Column() for facet in facets} | {facet: NameColumn() for facet in names}

    def __getitem__(self, facet: Callable[[Any], Hashable]) -> Column:
        return self._columns[facet]

    def extend(self, subjects: Sequence[Any]) -> None:
        for facet, column in self._columns.items():
            column.extend(map(facet, subjects))
