"""When a target, an origin or a source is next due."""

import random
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field

from catalogue.base import limits
from catalogue.base.clock import DAY, HOUR, MINUTE, SECOND, back_off
from catalogue.history.probes import TargetUpdate
from catalogue.model.health import SAMPLES_FOR_RATE, summarise
from catalogue.model.target.lifecycle import OriginStanding, StoredTarget
from catalogue.model.target.pace import LONGEST_GAP_MS, SHORTEST_GAP_MS
from catalogue.model.target.reasons import ProbeReason, State
from catalogue.model.target.reports import SourceReport
from catalogue.model.target.targets import Probe
from catalogue.store.crawl.queue import Load

# The routes of an origin that is down wait this long before each is tried, and retired, by itself.
ORIGIN_DOWN_MS = 14 * DAY
# Reading such a source again at once would only end the same way.
_LASTING_FAULTS = (
    "ended_early",
    "repeated_pages",
    "listing_too_long",
    "manifest_too_long",
    "no_manifest",
    "manifest_paywalled",
)
_JITTER = 0.2
# No route is asked more than hourly for this, so a smaller origin is sampled less.
_SAMPLES_AN_HOUR = 3
# A little under the interval, so that a cron job on the same interval finds the target due.
_EARLY = 0.98
# A route that changes again within this long does so by itself, and says nothing of its siblings.
_RESTLESS_MS = 6 * HOUR


@dataclass
class Cadence:
    """Gives each probed target and each origin its next due time.

    Short gaps count from `pass_started`, so what is probed late in one hourly pass is due at the next.
    """

    daily_budget: int = limits.DAILY_REQUESTS
    longest_gap_ms: int = LONGEST_GAP_MS
    loads: Mapping[str, Load] = field(default_factory=dict)
    pass_started: int | None = None

    def next_due(self, probe: Probe, target: StoredTarget) -> int | None:
        """`target` is as the probe has left it."""
        reason, standing = probe.outcome.reason, target.standing
        if reason is ProbeReason.RAN:
            return None
        if reason is ProbeReason.VALID:
            gap = self.healthy_gap(target, probe.at)
            return self._within(gap, probe.at) if gap <= HOUR else _next_turn(target.id, probe.at, gap)
        first, longest = _retry_range(standing.state, reason, was_selling=standing.observed_at is not None)
        interval = back_off(standing.misses, first, longest)
        jittered = int(interval * random.uniform(1 - _JITTER, 1 + _JITTER))
        return probe.at + max(jittered, probe.outcome.retry_after_ms or 0)

    def healthy_gap(self, target: StoredTarget, now: int) -> int:
        """A provider with too many routes has them slowed evenly, so that its budget lasts the day."""
        load, is_own = self.loads.get(target.domain, Load()), bool(target.labels.get("first_party"))
        wanted = min(self.longest_gap_ms, SHORTEST_GAP_MS if is_own else target.activity.gap_ms)
        if wanted > HOUR and _lacks_samples(target, now):
            return max(HOUR, (load.plain + load.active) * DAY // max(1, self.daily_budget))
        plain_wants = load.plain * DAY // self.longest_gap_ms
        for_active = max(self.daily_budget - plain_wants, self.daily_budget // 2, 1)
        if is_own or target.activity.stored:
            return max(wanted, load.active * DAY // for_active)
        for_plain = self.daily_budget - min(for_active, load.active * DAY // SHORTEST_GAP_MS)
        return max(wanted, load.plain * DAY // max(1, for_plain))

    def next_origin_check(self, standing: OriginStanding, routes: int) -> int | None:
        """When to try an origin's stalest route, if no other probe has shown by then how the origin is doing."""
        now = standing.probed_at
        if standing.failing_since is None:
            gap = HOUR // max(1, min(routes, _SAMPLES_AN_HOUR))
            return None if standing.answered_at is None else self._within(gap, now)
        failing_for = now - standing.failing_since
        intervals = ((HOUR, 7 * MINUTE), (DAY, 30 * MINUTE), (ORIGIN_DOWN_MS, 2 * HOUR))
        return now + next((interval for up_to, interval in intervals if failing_for < up_to), 4 * HOUR)

    def calls_for_sweep(self, update: TargetUpdate) -> bool:
        """Whether a listed route has changed or stopped selling, so that its origin's other routes may have too."""
        was_listed = update.before.standing.state is State.ADMITTED and not update.before.standing.failures
        is_restless = update.probe.at - update.before.activity.changed_at < _RESTLESS_MS
        return was_listed and update.has_changed and not is_restless

    def calls_for_a_look_around(self, update: TargetUpdate) -> bool:
        """Whether a healthy route gave no answer. That is often a passing fault, so only a few siblings are tried."""
        return update.before.standing.state is State.ADMITTED and update.after.standing.failures == 1

    def _within(self, gap: int, at: int) -> int:
        return max((self.pass_started or at) + int(gap * _EARLY), at + gap // 2)


def _lacks_samples(target: StoredTarget, now: int) -> bool:
    return summarise(target.recent_probe, now).samples < SAMPLES_FOR_RATE


def _next_turn(target_id: int, at: int, gap: int) -> int:
    """Each route has its own moment in the gap, so that an origin's routes take turns to sample it."""
    moment = zlib.crc32(str(target_id).encode())
    return at + gap - (at - moment) % gap


def _retry_range(state: State, reason: ProbeReason, was_selling: bool) -> tuple[int, int]:
    """The first and the longest wait."""
    if reason is ProbeReason.COLLAPSED:
        return 30 * DAY, 30 * DAY
    if state in (State.RETIRED, State.BLOCKED):
        return DAY, 7 * DAY
    if reason is ProbeReason.FREE:  # each probe may be using up a free trial
        return (HOUR if was_selling else DAY), 7 * DAY
    if was_selling or reason.state is State.UNREACHABLE or reason is ProbeReason.RATE_LIMITED:
        return 5 * MINUTE, DAY
    return HOUR, DAY


def next_source_read(report: SourceReport, failures: int, started: int, now: int, *, is_seeded: bool) -> int:
    """`failures` counts the passes in a row that have failed, this one included."""
    if report.reason == "stopped":
        return now
    if not is_seeded:
        return now + (7 * DAY if report.reason in ("no_manifest", "manifest_paywalled") else DAY)
    if report.status == "complete" or report.reason in _LASTING_FAULTS:
        return started + int(HOUR * _EARLY)
    return now + back_off(failures, 30 * SECOND, HOUR)
