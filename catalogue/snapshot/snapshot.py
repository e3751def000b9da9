"""The admitted capabilities in memory, with the gates run over columns."""

import math
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from catalogue.base.clock import SKEW, is_future
from catalogue.gates import facets
from catalogue.gates.gates import CapabilityGate, Gates, OptionGate
from catalogue.gates.rules import Bound, Ceiling
from catalogue.model.capability import Capability, Document
from catalogue.model.health import WINDOW_MS, last_success_at, summarise, worst_latency_ms, worst_success_rate
from catalogue.model.plan import Code
from catalogue.model.terms import Option
from catalogue.search.arrays import Growing, Mask
from catalogue.search.index import Index
from catalogue.search.words import short_name
from catalogue.snapshot.columns import Column, Table

# Amounts are held up to here in a machine word. The few above it are compared as Python integers.
_LARGE = 2**64 - 1
_OBSERVED_AT, _LATENCY, _SUCCESS, _SCHEMA_SINCE, _BREAKS, _SET_ASIDE_UNTIL, _EXPIRES_AT, _MEASURED_AT = range(8)
_DELIVERED_AT, _FACILITATOR_READ_AT = range(8, 10)
# No column of facets is made from these, so a change to them needs no new row.
_REWRITTEN_IN_PLACE = (
    *("observed_at", "recent_probe", "recent_paid", "deliveries"),
    *("accepts_json", "valid_answers", "facilitator_read_at"),
)


def _kind(option: Option) -> Option:
    """All that a ceiling's limit depends on."""
    return Option(option.scheme, option.network, option.asset, "", 0, 0, option.uses_permit2)


class Snapshot:
    """The admitted capabilities, one to a row, with what gates and ranking read kept by column.

    A change of health rewrites a row's measures. Any other change adds a row, and the old one is no longer live.
    """

    def __init__(self) -> None:
        self.rows: list[Capability] = []
        self.row_of: dict[int, int] = {}
        self.index = Index()
        self.names: set[str] = set()
        self.live = Growing(np.bool_)
        self.target_ids = Growing(np.int64)
        self.tie_break = Growing(np.float64)
        self.facets = Table(facets.OF_CAPABILITIES, names=[facets.tool_names])
        self._measures = Growing(np.float64, 10)
        # Facets and amounts are kept for each distinct option. `_offers` and `_owners` say which row offers which.
        self._options: list[Option] = []
        self._offers = Column()
        self._option_facets = Table([*facets.OF_OPTIONS, _kind])
        self._owners = Growing(np.int32)
        self._amounts = Growing(np.uint64)

    def apply(self, changes: Iterable[tuple[int, Capability | None]], now: int) -> None:
        """Each target at most once. The index must have the vectors of any new text."""
        added = []
        for target_id, capability in changes:
            row = self.row_of.get(target_id)
            if row is not None and capability and _same_but_for_health(self.rows[row], capability):
                self.rows[row], self._measures.values[row] = capability, _measures(capability, now)
                continue
            if row is not None:
                self.live.values[self.row_of.pop(target_id)] = False
            if capability:
                added.append(capability)
        self._append(added, now)

    def capabilities(self) -> list[Capability]:
        return [self.rows[row] for row in self.row_of.values()]

    def passing(self, gates: Gates, now: int) -> tuple[Mask, Counter[Code]]:
        """Which rows pass every gate, and how many each gate was the first to stop."""
        expired = self._measures.values[:, _EXPIRES_AT] <= now
        clock_went_back = self._measures.values[:, _MEASURED_AT] > now + SKEW
        for row in np.flatnonzero(expired | clock_went_back):
            self._measures.values[row] = _measures(self.rows[row], now)
        passing, stopped = self.live.values.copy(), Counter[Code]()
        options = np.ones(len(self._options), np.bool_)

        def narrow(code: Code, mask: Mask) -> None:
            before = np.count_nonzero(passing)
            np.logical_and(passing, mask, out=passing)
            stopped[code] += int(before - np.count_nonzero(passing))

        for gate in gates.capability:
            narrow(gate.code, self._capability_mask(gate, now))
        for option_gate in gates.option:
            allowed = self._option_mask(option_gate)
            if not allowed.all():
                options &= allowed
                has_option = np.zeros_like(passing)
                has_option[self._owners.values[options.take(self._offers.codes.values)]] = True
                narrow(option_gate.code, has_option)
        return passing, +stopped

    def _append(self, added: Sequence[Capability], now: int) -> None:
        numbered = list(enumerate(added, len(self.rows)))
        offered = [option for capability in added for option in capability.options]
        options = [option for option in dict.fromkeys(offered) if option not in self._offers.code_of]
        self.rows += added
        self.row_of.update((capability.target_id, row) for row, capability in numbered)
        self.index.extend([_indexed(capability) for capability in added])
        providers = {name for capability in added for name in (capability.provider, capability.domain)}
        self.names.update(providers, map(short_name, providers))
        self.live.extend([True] * len(added))
        self.target_ids.extend([capability.target_id for capability in added])
        self.tie_break.extend([_tie_break(capability) for capability in added])
        self.facets.extend(added)
        self._measures.extend([_measures(capability, now) for capability in added])
        self._offers.extend(offered)
        self._options += options
        self._option_facets.extend(options)
        self._owners.extend([row for row, capability in numbered for _ in capability.options])
        self._amounts.extend([min(option.amount, _LARGE) for option in options])

    def _capability_mask(self, gate: CapabilityGate, now: int) -> Mask:
        if not isinstance(gate, Bound):
            return self.facets[gate.facet].where(gate.test)
        column, is_age = _MEASURES[gate.measure]
        values: NDArray[Any] = now - self._measures.values[:, column] if is_age else self._measures.values[:, column]
        return values >= gate.limit if gate.at_least else values <= gate.limit  # an unknown is NaN, and fails both

    def _option_mask(self, gate: OptionGate) -> Mask:
        if not isinstance(gate, Ceiling):
            return self._option_facets[gate.facet].where(gate.test)
        kinds = self._option_facets[_kind]
        limits = [gate.limit_for(kind) if isinstance(kind, Option) else None for kind in kinds.code_of]
        ceilings = np.array([_LARGE if limit is None else min(limit, _LARGE) for limit in limits], np.uint64)
        passing = self._amounts.values <= ceilings.take(kinds.codes.values)
        for row in np.flatnonzero(passing & (self._amounts.values == _LARGE)):
            limit = limits[kinds.codes.values[row]]
            passing[row] = limit is None or self._options[row].amount <= limit
        return passing


# For each measure: its column, and whether it is the time since that column.
_MEASURES: dict[object, tuple[int, bool]] = {
    facets.age_ms: (_OBSERVED_AT, True),
    facets.latency_ms: (_LATENCY, False),
    facets.success_rate: (_SUCCESS, False),
    facets.schema_age_ms: (_SCHEMA_SINCE, True),
    facets.breaking_changes: (_BREAKS, False),
    facets.ms_since_set_aside: (_SET_ASIDE_UNTIL, True),
    facets.ms_since_delivery: (_DELIVERED_AT, True),
    facets.facilitator_age_ms: (_FACILITATOR_READ_AT, True),
}


def _measures(capability: Capability, now: int) -> list[Any]:
    """None is stored as NaN. They hold until something leaves its 30 days, or a future time arrives."""
    probes, paid = summarise(capability.recent_probe, now), summarise(capability.recent_paid, now)
    ends = [end for at in capability.breaking_at if (end := at + WINDOW_MS + 1) > now]
    read_at = capability.facilitator_read_at
    times = capability.observed_at, capability.deliveries.set_aside_at, read_at or 0
    starts = [at - SKEW for at in times if is_future(at, now)]
    return [
        None if is_future(capability.observed_at, now) else capability.observed_at,
        worst_latency_ms(probes, paid),
        worst_success_rate(probes, paid),
        capability.schema_since,
        None if capability.schema_since is None else len(ends),
        capability.deliveries.held_until(now),
        min(probes.expires_at or math.inf, paid.expires_at or math.inf, *ends, *starts),
        now,
        last_success_at(capability.recent_paid, now),
        None if is_future(read_at or 0, now) else read_at,
    ]


def _indexed(capability: Capability) -> Document:
    """The provider's name counts as one of its words."""
    document = capability.document
    return document._replace(words=f"{document.words} {short_name(capability.domain)}")


def _same_but_for_health(old: Capability, new: Capability) -> bool:
    return replace(new, **{name: getattr(old, name) for name in _REWRITTEN_IN_PLACE}) == old


def _tie_break(capability: Capability) -> float:
    """Far below any difference in score. Equal matches are ranked by price, whatever order they were loaded in."""
    return -1e-9 * min(map(_dearness, capability.options)) - 1e-21 * zlib.crc32(capability.tool_id.encode())


@lru_cache(maxsize=4_096)
def _dearness(option: Option) -> float:
    is_test, unknown_asset, amount = option.preference
    return 400 * is_test + 200 * bool(unknown_asset) + math.log1p(amount)
