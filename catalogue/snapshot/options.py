"""The rows' payment options, by column. Facets and amounts are kept once for each distinct option."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from catalogue.gates import facets
from catalogue.gates.gates import OptionGate
from catalogue.gates.rules import Ceiling
from catalogue.model.capability import Capability
from catalogue.model.payment.terms import Option
from catalogue.search.arrays import EMPTY, Frozen, GrowableArray, Mask, among, renumbering
from catalogue.snapshot.columns import Column, Table

# Amounts are held up to here in a machine word. The few above it are compared as Python integers.
_LARGE = 2**64 - 1


def _kind(option: Option) -> tuple[Any, ...]:
    """All that a ceiling's limit depends on, as the fields of an option."""
    return option.scheme, option.network, option.asset, "", 0, 0, option.uses_permit2


class OptionColumns:
    """`_offers` has each option that any row offers, and `_owners` that row."""

    def __init__(self, frozen: Frozen = EMPTY) -> None:
        self._offers = Column(frozen.get("offers", EMPTY))
        self._owners = GrowableArray(np.int32, frozen.get("owners"))
        self._facets = Table([*facets.OF_OPTIONS, _kind], {}, frozen.get("facets", EMPTY))
        self._amounts = GrowableArray(np.uint64, frozen.get("amounts"))

    def __len__(self) -> int:
        return len(self._amounts)

    def extend(self, capabilities: Sequence[Capability], first_row: int) -> None:
        self._offers.extend(tuple(option) for capability in capabilities for option in capability.options)
        self._owners.extend([row for row, one in enumerate(capabilities, first_row) for _ in one.options])
        fresh = list(map(Option._make, self._offers.values.since(len(self))))
        self._facets.extend(fresh)
        self._amounts.extend([min(option.amount, _LARGE) for option in fresh])

    def where(self, gate: OptionGate) -> Mask:
        """Which of the distinct options pass."""
        if not isinstance(gate, Ceiling):
            return self._facets[gate.facet].where(gate.test)
        kinds = self._facets[_kind]
        limits = [gate.limit_for(Option(*kind)) for kind in kinds.values.since(0)]
        ceilings = np.array([_LARGE if limit is None else min(limit, _LARGE) for limit in limits], np.uint64)
        passing = self._amounts.values <= ceilings.take(kinds.codes.values)
        for number in np.flatnonzero(passing & (self._amounts.values == _LARGE)).tolist():
            limit = limits[kinds.codes.values[number]]
            passing[number] = limit is None or Option._make(self._offers.values[number]).amount <= limit
        return passing

    def rows_offering(self, options: Mask, row_count: int) -> Mask:
        return among(self._owners.values[options.take(self._offers.codes.values)], row_count)

    def freeze(self, live: Mask) -> Frozen:
        offers = live[self._owners.values]
        used = self._offers.used_by(offers)
        return {
            "offers": self._offers.freeze(offers),
            "owners": renumbering(live)[self._owners.values[offers]],
            "facets": self._facets.freeze(used),
            "amounts": self._amounts.values[used],
        }
