"""The dossier: everything that is known about one target."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime

from pydantic import Field

from catalogue.base.clock import DAY, HOUR, moment
from catalogue.base.jsontext import Json
from catalogue.base.wire import Reply
from catalogue.history.events import Event
from catalogue.model.health import WINDOW_MS, Health, HealthSample, percentile, share_passed, time_up
from catalogue.model.payment.terms import SideEffects
from catalogue.model.target.verdicts import Verdict
from catalogue.model.topics import ABOUT_TOPIC, Topic

WINDOWS = {"24h": DAY, "7d": 7 * DAY, "30d": 30 * DAY}
# How many of a target's latest events and schema versions its dossier has.
EVENTS_KEPT = 100


class SchemaChange(Reply):
    """One difference from the previous schema version, in words."""

    text: str
    breaking: bool


class SchemaVersion(Reply):
    """A target's input and output schemas from one time on, and how they differ from the version before."""

    version: int
    since: datetime
    input_schema: Json | None
    output_schema: Json | None
    breaking: bool
    changes: list[SchemaChange]


class Day(Reply):
    """One UTC day of a target's probes."""

    day: date
    samples: int
    uptime: float | None
    p50_ms: int | None = Field(alias="p50Ms")
    p95_ms: int | None = Field(alias="p95Ms")


class Dossier(Verdict):
    """A target's verdict together with its health, schema versions and change events."""

    topic: Topic | None = Field(None, description=ABOUT_TOPIC)
    category: str | None = None
    side_effects: SideEffects = "write"
    health: Health
    uptime: dict[str, dict[str, float | None]] = Field(
        description="By kind and window: the share of time for `probe`, and the share of calls for `paid`."
    )
    watched_ms: int | None = Field(None, description="How much of the last 30 days its probes cover.")
    days: list[Day] = Field(description="Probes on each of the last 30 UTC days.")
    schema_stable_since: datetime | None
    breaking_changes_30d: int | None = Field(alias="breakingChanges30d")
    schema_versions: list[SchemaVersion] = Field(description="The latest 100, oldest first.")
    events: list[Event] = Field(description="The latest 100, oldest first.")


def uptimes(
    probes: Sequence[HealthSample], paid: Sequence[HealthSample], now: int
) -> dict[str, dict[str, float | None]]:
    return {
        "probe": {name: time_up(probes, now - span, now) for name, span in WINDOWS.items()},
        "paid": {name: share_passed(paid, now - span, now) for name, span in WINDOWS.items()},
    }


def time_watched(probes: Sequence[HealthSample], now: int) -> int | None:
    """From the first probe in the longest window to the last, or to now while the next is not overdue."""
    times = [sample.at for sample in probes if sample.at <= now]
    if not times or times[-1] < now - WINDOW_MS:
        return None
    return min(now, times[-1] + HOUR) - max(times[0], now - WINDOW_MS)


def days_of(probes: Sequence[HealthSample], now: int) -> list[Day]:
    by_day: dict[int, list[HealthSample]] = defaultdict(list)
    for sample in probes:
        by_day[sample.at // DAY].append(sample)
    days = []
    for day in range(now // DAY - 29, now // DAY + 1):
        latencies = sorted(sample.latency_ms for sample in by_day[day] if sample.latency_ms is not None)
        around = by_day[day - 2][-1:] + by_day[day - 1][-1:] + by_day[day]
        days.append(
            Day(
                day=moment(day * DAY).date(),
                samples=len(by_day[day]),
                uptime=time_up(around, day * DAY - 1, min(now, (day + 1) * DAY - 1)),
                p50_ms=percentile(latencies, 50),
                p95_ms=percentile(latencies, 95),
            )
        )
    return days
