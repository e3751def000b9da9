"""The numbers that gates bound, by column. They depend on the time, so a row's are made again when they expire."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from catalogue.base.clock import SKEW, is_future
from catalogue.gates import facets
from catalogue.gates.rules import Bound
from catalogue.model.browsing import ProviderHealth
from catalogue.model.capability import Capability
from catalogue.model.health import (
    WINDOW_MS,
    last_success_at,
    percentile,
    summarise,
    summarise_paid,
    worst_latency_ms,
    worst_success_rate,
)
from catalogue.search.arrays import EMPTY, Frozen, GrowableArray, Mask


class _Measured(NamedTuple):
    """One row's numbers. None is stored as NaN. They hold from `measured_at` until `expires_at`."""

    observed_at: int | None
    latency_ms: int | None
    success_rate: float | None
    schema_since: int | None
    breaks: int | None
    set_aside_until: int
    delivered_at: int | None
    facilitator_read_at: int | None
    probes: int
    probes_passed: int
    paid: int
    paid_passed: int
    measured_at: int
    expires_at: float


# For each measure: its column, and whether it is the time since that column.
_COLUMNS: dict[object, tuple[str, bool]] = {
    facets.age_ms: ("observed_at", True),
    facets.latency_ms: ("latency_ms", False),
    facets.success_rate: ("success_rate", False),
    facets.schema_age_ms: ("schema_since", True),
    facets.breaking_changes: ("breaks", False),
    facets.ms_since_set_aside: ("set_aside_until", True),
    facets.ms_since_delivery: ("delivered_at", True),
    facets.facilitator_age_ms: ("facilitator_read_at", True),
}


class Measures:
    def __init__(self, frozen: Frozen = EMPTY) -> None:
        self._columns = {name: GrowableArray(np.float64, frozen.get(name)) for name in _Measured._fields}

    def __getitem__(self, name: str) -> NDArray[np.float64]:
        return self._columns[name].values

    def extend(self, capabilities: Sequence[Capability], now: int) -> None:
        for column, values in zip(self._columns.values(), _by_column(capabilities, now), strict=True):
            column.extend(values)

    def rewrite(self, rows: Sequence[int], capabilities: Sequence[Capability], now: int) -> None:
        for column, values in zip(self._columns.values(), _by_column(capabilities, now), strict=True):
            column.values[list(rows)] = values

    def expired(self, now: int) -> Mask:
        clock_went_back = self._columns["measured_at"].values > now + SKEW
        return np.asarray((self._columns["expires_at"].values <= now) | clock_went_back)

    def where(self, gate: Bound, now: int) -> Mask:
        name, is_age = _COLUMNS[gate.measure]
        values: NDArray[Any] = now - self._columns[name].values if is_age else self._columns[name].values
        return values >= gate.limit if gate.at_least else values <= gate.limit  # an unknown is NaN, and fails both

    def unknown(self, gate: Bound) -> Mask:
        return np.asarray(np.isnan(self[_COLUMNS[gate.measure][0]]))

    def added_up(self, rows: NDArray[np.intp]) -> ProviderHealth:
        latencies = self["latency_ms"][rows]
        median = percentile(np.sort(latencies[~np.isnan(latencies)]).astype(int).tolist(), 50)
        counts = {name: int(self[name][rows].sum()) for name in ("probes", "probes_passed", "paid", "paid_passed")}
        return ProviderHealth(**counts, latency_ms=median)

    def freeze(self, live: Mask) -> Frozen:
        return {name: column.values[live] for name, column in self._columns.items()}


def _by_column(capabilities: Sequence[Capability], now: int) -> NDArray[np.float64]:
    by_row = np.array([_measure(capability, now) for capability in capabilities], np.float64)
    return by_row.reshape(-1, len(_Measured._fields)).T


def _measure(capability: Capability, now: int) -> _Measured:
    """They expire when something leaves its 30 days, or a future time arrives."""
    probes, paid = summarise(capability.recent_probe, now), summarise_paid(capability.recent_paid, now)
    ends = [end for at in capability.breaking_at if (end := at + WINDOW_MS + 1) > now]
    read_at = capability.facilitator_read_at
    times = capability.observed_at, read_at or 0
    starts = [at - SKEW for at in times if is_future(at, now)]
    return _Measured(
        observed_at=None if is_future(capability.observed_at, now) else capability.observed_at,
        latency_ms=worst_latency_ms(probes, paid),
        success_rate=worst_success_rate(probes, paid),
        schema_since=capability.schema_since,
        breaks=None if capability.schema_since is None else len(ends),
        set_aside_until=capability.deliveries.set_aside_until,
        delivered_at=last_success_at(capability.recent_paid, now),
        facilitator_read_at=None if is_future(read_at or 0, now) else read_at,
        probes=probes.samples,
        probes_passed=probes.passed,
        paid=paid.samples,
        paid_passed=paid.passed,
        measured_at=now,
        expires_at=min(probes.expires_at or math.inf, paid.expires_at or math.inf, *ends, *starts),
    )
