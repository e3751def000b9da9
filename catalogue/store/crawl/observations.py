"""Rolling old observations up, so that the database stops growing."""

from collections import defaultdict
from collections.abc import Callable

from sqlalchemy import Column, ColumnElement, Connection, delete, func, select

from catalogue.base.clock import DAY
from catalogue.model.health import HealthSample, health_sample, pack
from catalogue.store.db.counters import counter, set_counter
from catalogue.store.db.database import Database
from catalogue.store.db.search import forget_unused_vectors
from catalogue.store.db.statements import upsert
from catalogue.store.db.tables import budgets, events, observations, rollups, schema_versions, targets

# 30 days, and the probe before them that was still standing when they began.
_ROLLUP_DAYS = 32
_HISTORY_KEPT = 100
_SCATTERED_DAYS_KEPT = 30
ROLLED_UP_TO = "rolled_up_to_day"
_TARGETS_AT_ONCE = 500


def roll_up(database: Database, now: int, should_stop: Callable[[], bool]) -> None:
    """Observations from before yesterday keep only their time and latency. Does its work once a day, in short steps."""
    yesterday = now // DAY - 1
    with database.read() as connection:
        if counter(connection, ROLLED_UP_TO) == yesterday:
            return
        keep_from = _first_day_kept_whole(connection, now // DAY)
        is_old = _written_before(connection, keep_from)
        forget_before = _oldest_day_kept(connection, keep_from + 1)
        last_id = connection.scalar(select(func.max(targets.c.id))) or 0
    for first_id in range(0, last_id + 1, _TARGETS_AT_ONCE):
        if should_stop():
            return
        with database.write() as connection:
            _roll_up(connection, first_id, first_id + _TARGETS_AT_ONCE - 1, is_old, forget_before)
            for order, time in ((events.c.id, events.c.at), (schema_versions.c.version, schema_versions.c.since)):
                _forget_history(connection, order, time, first_id, forget_before)
    with database.write() as connection:
        connection.execute(delete(budgets).where(budgets.c.day < keep_from))
        forget_unused_vectors(connection)
        set_counter(connection, ROLLED_UP_TO, yesterday)


def _first_day_kept_whole(connection: Connection, today: int) -> int:
    """A date is believed once the two days before it have observations, which a clock that jumps ahead does not give.

    A catalogue that is not crawled on three days in a row still keeps only so many days whole.
    """
    found = connection.scalars(select(observations.c.at // DAY).distinct())
    days = {today, *(day for day in found if day < today)}
    if {today - 1, today - 2} <= days:
        return today - 1
    return sorted(days)[-_SCATTERED_DAYS_KEPT] if len(days) > _SCATTERED_DAYS_KEPT else 0


def _written_before(connection: Connection, day: int) -> ColumnElement[bool]:
    """By their order as well as their dates, since that day's own may be left from an earlier jump of the clock."""
    on_that_day = observations.c.at.between(day * DAY, (day + 1) * DAY - 1)
    last = connection.scalar(select(func.max(observations.c.id)).where(on_that_day)) or 0
    return (observations.c.at < day * DAY) & (observations.c.id < last)


def _oldest_day_kept(connection: Connection, today: int) -> int:
    """Days are counted only if they have samples, so that a clock which jumps ahead makes nothing old."""
    days = select(rollups.c.day).distinct().order_by(rollups.c.day.desc()).offset(_ROLLUP_DAYS - 3).limit(1)
    return min(today - _ROLLUP_DAYS, connection.scalar(days) or 0)


def _forget_history(
    connection: Connection, order: Column[int], time: Column[int], first_id: int, before_day: int
) -> None:
    """A target keeps every event and schema version of the last month, and its latest hundred however old."""
    table = order.table
    here = table.c.target_id.between(first_id, first_id + _TARGETS_AT_ONCE - 1)
    crowded = select(table.c.target_id).where(here).group_by(table.c.target_id).having(func.count() > _HISTORY_KEPT)
    for target_id in connection.scalars(crowded).all():
        own = table.c.target_id == target_id
        oldest_kept = connection.scalar(
            select(order).where(own).order_by(order.desc()).offset(_HISTORY_KEPT - 1).limit(1)
        )
        connection.execute(delete(table).where(own, order < oldest_kept, time < before_day * DAY))


def _roll_up(
    connection: Connection, first_id: int, last_id: int, is_old: ColumnElement[bool], forget_before: int
) -> None:
    old = observations.c.target_id.between(first_id, last_id) & is_old
    days: dict[tuple[int, str, int], list[HealthSample]] = defaultdict(list)
    for row in connection.execute(select(observations).where(old, observations.c.ok.is_not(None)).order_by("id")):
        days[row.target_id, row.kind, row.at // DAY].append(health_sample(row.at, row.ok, row.latency_ms))
    here = rollups.c.target_id.between(first_id, last_id)
    earlier = connection.execute(select(rollups).where(here, rollups.c.day.in_({day for _, _, day in days})))
    packed = {(row.target_id, row.kind, row.day): row.samples for row in earlier}
    rows = [
        {"target_id": key[0], "kind": key[1], "day": key[2], "samples": packed.get(key, b"") + pack(samples)}
        for key, samples in days.items()
    ]
    upsert(connection, rollups, rows)
    connection.execute(delete(observations).where(old))
    connection.execute(delete(rollups).where(here, rollups.c.day < forget_before))
