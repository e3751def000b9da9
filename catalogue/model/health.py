"""Health from samples. A sample is a time and a latency, or a failure, packed into eight bytes."""

import struct
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from pydantic import Field

from catalogue.base.clock import DAY, HOUR, SKEW, is_future, moment_or_none
from catalogue.base.wire import Reply

WINDOW_MS = 30 * DAY
LATEST = 100
SAMPLES_FOR_RATE = 5
# Just over the longest back-off. A longer gap means that we were not looking, and counts neither way.
SAMPLE_HOLDS_MS = 30 * HOUR

# A packed sample has its time in the high bits and its latency in the low ones, which are all set for a failure.
_LATENCY_BITS = 20
_FAILED = (1 << _LATENCY_BITS) - 1


class HealthSample(NamedTuple):
    """One observation of a target. `latency_ms` is None for a failure."""

    at: int
    latency_ms: int | None


class HealthSummary(NamedTuple):
    """Counts and latencies of the latest samples. They hold until `expires_at`, when the window's samples change."""

    samples: int = 0
    passed: int = 0
    p50_ms: int | None = None
    p95_ms: int | None = None
    expires_at: int | None = None


_UNOBSERVED = HealthSummary()


class KindHealth(Reply):
    """The health figures from one kind of observation: probes, or paid calls."""

    samples: int
    success_rate: float | None
    p50_ms: int | None = Field(alias="p50Ms")
    p95_ms: int | None = Field(alias="p95Ms")
    last_success_at: datetime | None

    @property
    def passed(self) -> int:
        return round((self.success_rate or 0) * self.samples)


class Health(Reply):
    """A capability's health, with probes and paid calls counted apart."""

    probe: KindHealth
    paid: KindHealth
    unpaid_only: bool = Field(description="No paid call was observed, so any health gate was passed on probes alone.")

    @property
    def worst_p95_ms(self) -> int | None:
        return worst_latency_ms(self.probe, self.paid)


def health_sample(at: int, ok: bool, latency_ms: int | None) -> HealthSample:
    return HealthSample(at, (latency_ms or 0) if ok else None)


def pack(samples: Iterable[HealthSample]) -> bytes:
    numbers = []
    for at, latency_ms in samples:
        low_bits = _FAILED if latency_ms is None else min(latency_ms, _FAILED - 1)
        numbers.append((at << _LATENCY_BITS) | low_bits)
    return struct.pack(f"<{len(numbers)}q", *numbers)


def unpack(packed: bytes) -> list[HealthSample]:
    samples = []
    for number in _numbers(packed):
        low_bits = number & _FAILED
        samples.append(HealthSample(number >> _LATENCY_BITS, None if low_bits == _FAILED else low_bits))
    return samples


def with_sample(recent: bytes, sample: HealthSample) -> bytes:
    added = pack([sample])
    is_out_of_order = bool(recent) and (_numbers(recent[-8:])[0] >> _LATENCY_BITS) > sample.at
    if is_out_of_order:
        # Those in the future are counted apart, so that neither side of a jump of the clock crowds out the other.
        samples = sorted(unpack(recent + added), key=lambda kept: kept.at)
        past = [kept for kept in samples if not is_future(kept.at, sample.at)]
        return pack(past[-LATEST:] + samples[len(past) :][-LATEST:])
    return (recent + added)[-8 * LATEST :]


def summarise(recent: bytes, now: int) -> HealthSummary:
    if not recent:
        return _UNOBSERVED
    past, future = _split_at(recent, now)
    numbers = past[bisect_left(past, (now - WINDOW_MS) << _LATENCY_BITS) :]
    ends = [(number >> _LATENCY_BITS) + WINDOW_MS + 1 for number in numbers[:1]]
    ends += [(number >> _LATENCY_BITS) - SKEW for number in future[:1]]
    latencies = sorted([number & _FAILED for number in numbers])
    passed = bisect_left(latencies, _FAILED)
    expires_at = min(ends, default=None)
    del latencies[passed:]
    return HealthSummary(len(numbers), passed, percentile(latencies, 50), percentile(latencies, 95), expires_at)


def summarise_paid(recent: bytes, now: int) -> HealthSummary:
    """A failure in the future counts, since no later probe can make up for the loss of a paid call's record."""
    summary = summarise(recent, now)
    if not recent:
        return summary
    _, future = _split_at(recent, now)
    return summary._replace(samples=summary.samples + sum(number & _FAILED == _FAILED for number in future))


def last_success_at(recent: bytes, now: int) -> int | None:
    if not recent:
        return None
    past, _ = _split_at(recent, now)
    return max((number >> _LATENCY_BITS for number in past if number & _FAILED != _FAILED), default=None)


def has_just_failed(recent: bytes, now: int) -> bool:
    past, _ = _split_at(recent, now)
    return bool(past) and past[-1] & _FAILED == _FAILED


def percentile(ascending: Sequence[int], rank: int) -> int | None:
    """By nearest rank, so that it is always a value that was observed."""
    if not ascending:
        return None
    position = (len(ascending) * rank + 99) // 100  # rounded up
    return ascending[position - 1]


def worst_latency_ms(*kinds: HealthSummary | KindHealth) -> int | None:
    return max((kind.p95_ms for kind in kinds if kind.p95_ms is not None), default=None)


def worst_success_rate(*kinds: HealthSummary) -> float | None:
    """One kind must have enough samples. Every kind that has any then counts, so one paid failure tells at once."""
    if all(kind.samples < SAMPLES_FOR_RATE for kind in kinds):
        return None
    return min(kind.passed / kind.samples for kind in kinds if kind.samples)


def health_of(recent_probe: bytes, recent_paid: bytes, now: int) -> Health:
    probe = _kind_health(summarise(recent_probe, now), last_success_at(recent_probe, now))
    paid = _kind_health(summarise_paid(recent_paid, now), last_success_at(recent_paid, now))
    return Health(probe=probe, paid=paid, unpaid_only=not paid.samples)


def time_up(samples: Sequence[HealthSample], since: int, now: int) -> float | None:
    """Each probe stands until the next. Counting probes instead would flatter a failing target, as we back off."""
    up = known = 0
    next_times = [sample.at for sample in samples[1:]] + [now + 1]
    for sample, next_at in zip(samples, next_times, strict=False):
        start = max(sample.at, since + 1)
        end = min(next_at, sample.at + SAMPLE_HOLDS_MS, now + 1)
        span = max(0, end - start)
        known += span
        if sample.latency_ms is not None:
            up += span
    return up / known if known else None


def share_passed(samples: Sequence[HealthSample], since: int, now: int) -> float | None:
    within = [sample.latency_ms is not None for sample in samples if since <= sample.at <= now]
    return sum(within) / len(within) if within else None


def _kind_health(summary: HealthSummary, succeeded_at: int | None) -> KindHealth:
    return KindHealth(
        samples=summary.samples,
        success_rate=summary.passed / summary.samples if summary.samples else None,
        p50_ms=summary.p50_ms,
        p95_ms=summary.p95_ms,
        last_success_at=moment_or_none(succeeded_at),
    )


def _split_at(recent: bytes, now: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The packed samples that count, and those in the future."""
    numbers = _numbers(recent)
    place = bisect_left(numbers, (now + SKEW + 1) << _LATENCY_BITS)
    return numbers[max(place - LATEST, 0) : place], numbers[place:]


def _numbers(packed: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(packed) // 8}q", packed)
