"""When a target, an origin or a source is next due."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, field

from catalogue.base import limits
from catalogue.base.clock import DAY, HOUR, MINUTE, SECOND, back_off
from catalogue.model.target.lifecycle import OriginStanding, Standing
from catalogue.model.target.reasons import ProbeReason, State
from catalogue.model.target.reports import SourceReport
from catalogue.model.target.targets import Probe
from catalogue.store.crawl.queue import Load

HEALTHY_EVERY_MS = HOUR
# A target is watched after a change, while agents are asking about it, and always if it is first-party.
WATCHED_EVERY_MS = 5 * MINUTE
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
# A little under the interval, so that a cron job on the same interval finds the target due.
_EARLY = 0.98


@dataclass
class Cadence:
    """Gives each probed target its next due time.

    Intervals count from `pass_started`, so a target probed late in one hourly pass is due at the next.
    """

    daily_budget: int = limits.DAILY_PROBES
    loads: Mapping[str, Load] = field(default_factory=dict)
    pass_started: int | None = None

    def next_due(self, probe: Probe, standing: Standing, domain: str, *, watched: bool) -> int | None:
        """`standing` is the one that the probe has led to."""
        reason = probe.outcome.reason
        if reason is ProbeReason.RAN:
            return None
        if reason is ProbeReason.VALID:
            interval = self._healthy_interval(self.loads.get(domain, Load()), watched)
            return max((self.pass_started or probe.at) + int(interval * _EARLY), probe.at + interval // 2)
        first, longest = _retry_range(standing.state, reason, was_selling=standing.observed_at is not None)
        interval = back_off(standing.misses, first, longest)
        jittered = int(interval * random.uniform(1 - _JITTER, 1 + _JITTER))
        return probe.at + max(jittered, probe.outcome.retry_after_ms or 0)

    def _healthy_interval(self, load: Load, watched: bool) -> int:
        """A domain with too many targets has them all slowed evenly, so that its budget lasts the day."""
        plain_wants, watched_wants = load.plain * DAY // HEALTHY_EVERY_MS, load.watched * DAY // WATCHED_EVERY_MS
        watched_gets = min(watched_wants, max(self.daily_budget - plain_wants, self.daily_budget // 2))
        plain = max(HEALTHY_EVERY_MS, load.plain * DAY // max(1, self.daily_budget - watched_gets))
        if not watched:
            return plain
        return max(WATCHED_EVERY_MS, load.watched * DAY // max(1, watched_gets))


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


def next_origin_check(standing: OriginStanding) -> int | None:
    """When to try one of an origin's routes, if no other probe has shown by then whether it is answering."""
    now = standing.probed_at
    if standing.failing_since is None:
        return None if standing.answered_at is None else now + 2 * HOUR
    failing_for = now - standing.failing_since
    intervals = ((HOUR, 7 * MINUTE), (DAY, 30 * MINUTE), (ORIGIN_DOWN_MS, 2 * HOUR))
    return now + next((interval for up_to, interval in intervals if failing_for < up_to), 4 * HOUR)


def next_source_read(report: SourceReport, failures: int, started: int, now: int, *, is_seeded: bool) -> int:
    """`failures` counts the passes in a row that have failed, this one included."""
    if report.reason == "stopped":
        return now
    if not is_seeded:
        return now + (7 * DAY if report.reason in ("no_manifest", "manifest_paywalled") else DAY)
    if report.status == "complete" or report.reason in _LASTING_FAULTS:
        return started + int(HOUR * _EARLY)
    return now + back_off(failures, 30 * SECOND, HOUR)
