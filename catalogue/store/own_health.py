"""The crawler's own health, kept apart from any merchant's, where every pass and worker can see it."""

from sqlalchemy import Connection

from catalogue.base import limits
from catalogue.base.clock import moment_or_none
from catalogue.model.reports import OwnHealth
from catalogue.store.counters import counter, set_counter
from catalogue.store.origin_health import last_answer_at, last_probe_at

SEEN_AT = "crawler_seen_at"
CLOCK_WENT_BACK_AT = "clock_went_back_at"
_IS_SCHEDULED = "crawler_is_scheduled"
_DAILY_BUDGET = "crawler_daily_budget"
_DOWN_SINCE = {True: "internet_down_since", False: "private_network_down_since"}


def down_since(connection: Connection, *, internet: bool) -> int | None:
    return counter(connection, _DOWN_SINCE[internet]) or None


def set_down_since(connection: Connection, since: int | None, *, internet: bool) -> None:
    set_counter(connection, _DOWN_SINCE[internet], since or 0)


def note_crawler(connection: Connection, now: int, daily_budget: int, *, is_scheduled: bool) -> None:
    """A server that only reads needs these to tell a merchant what to expect."""
    for name, value in ((SEEN_AT, now), (_DAILY_BUDGET, daily_budget), (_IS_SCHEDULED, int(is_scheduled))):
        set_counter(connection, name, value)


def is_scheduled(connection: Connection) -> bool:
    return bool(counter(connection, _IS_SCHEDULED))


def daily_budget(connection: Connection) -> int:
    return counter(connection, _DAILY_BUDGET) or limits.DAILY_PROBES


def own_health(connection: Connection) -> OwnHealth:
    outage = down_since(connection, internet=True) or down_since(connection, internet=False)
    return OwnHealth(
        seen_at=moment_or_none(counter(connection, SEEN_AT)),
        last_probe_at=moment_or_none(last_probe_at(connection)),
        is_scheduled=is_scheduled(connection),
        last_answer_at=moment_or_none(last_answer_at(connection)),
        network_down_since=moment_or_none(outage),
        clock_went_back_at=moment_or_none(counter(connection, CLOCK_WENT_BACK_AT)),
    )
