"""The rows' payment options, by column. Facets and amounts are kept once for each distinct option."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from catalogue.gates import facets
from catalogue.gates.gates import OptionGate
from catalogue.gates.rules import Ceiling
from catalogue.model.capability import Capability
from catalogue.model.payment.money import is_test_network
from catalogue.model.payment.terms import Option
from catalogue.search.arrays import EMPTY, Frozen, GrowableArray, Mask, among, renumbering
from catalogue.snapshot.columns import Column, Table

# Amounts are held up to here in a machine word. The few above it are compared as Python integers.
_LARGE = 2**64 - 1
# This is above the logarithm of any amount, so a dearness from here on is in test coins or in an unknown asset.
NOT_REAL_DOLLARS = 256
_ABOVE_ANY_DEARNESS = 4 * NOT_REAL_DOLLARS


@lru_cache(maxsize=4_096)
def dearness_of(option: Option) -> float:
    """It puts prices in order, and is never an amount."""
    is_test, unknown_asset, amount = option.preference
    return NOT_REAL_DOLLARS * (2 * is_test + bool(unknown_asset)) + math.log1p(amount)


def _rank(option: Option) -> float:
    """In the order of `by_preference`, with the dearness as its remainder."""
    drawbacks = 4 * option.needs_gateway + 2 * is_test_network(option.network) + option.is_paid_upfront
    return _ABOVE_ANY_DEARNESS * drawbacks + dearness_of(option)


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
        self._ranks = GrowableArray(np.float64, frozen.get("ranks"))

    def __len__(self) -> int:
        return len(self._amounts)

    def extend(self, capabilities: Sequence[Capability], first_row: int) -> None:
        self._offers.extend(tuple(option) for capability in capabilities for option in capability.options)
        self._owners.extend([row for row, one in enumerate(capabilities, first_row) for _ in one.options])
        fresh = list(map(Option._make, self._offers.values.since(len(self))))
        self._facets.extend(fresh)
        self._amounts.extend([min(option.amount, _LARGE) for option in fresh])
        self._ranks.extend(list(map(_rank, fresh)))

    def passing(self, gates: Iterable[OptionGate]) -> Mask:
        return reduce(np.logical_and, map(self.where, gates), np.ones(len(self), np.bool_))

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

    def dearness(self, options: Mask, row_count: int) -> NDArray[np.float64]:
        """By row, of the one of those options that a plan would choose. It means nothing for a row that has none."""
        offers = options.take(self._offers.codes.values)
        best = np.full(row_count, self._ranks.values.max(initial=0))
        np.minimum.at(best, self._owners.values[offers], self._ranks.values.take(self._offers.codes.values[offers]))
        return np.asarray(best - np.floor(best / _ABOVE_ANY_DEARNESS) * _ABOVE_ANY_DEARNESS)

    def count_by_network(self, options: Mask, rows: Mask) -> dict[str, int]:
        """How many of the rows have one of those options on each."""
        networks = self._facets[facets.network]
        offers = options.take(self._offers.codes.values) & rows.take(self._owners.values)
        codes = networks.codes.values.take(self._offers.codes.values[offers])
        pairs = np.sort(self._owners.values[offers].astype(np.int64) * len(networks.values) + codes)
        counts = np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] % max(len(networks.values), 1))
        return {networks.values[code]: int(counts[code]) for code in np.flatnonzero(counts).tolist()}

    def freeze(self, live: Mask) -> Frozen:
        offers = live[self._owners.values]
        used = self._offers.used_by(offers)
        return {
            "offers": self._offers.freeze(offers),
            "owners": renumbering(live)[self._owners.values[offers]],
            "facets": self._facets.freeze(used),
            "amounts": self._amounts.values[used],
            "ranks": self._ranks.values[used],
        }
