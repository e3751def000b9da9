"""Undoing what a clock that ran ahead left in the store. A time in the future is never trusted."""

from sqlalchemy import ColumnElement, Connection, Table, case, delete, func, select, update

from catalogue.base.clock import DAY, SKEW
from catalogue.model.health import pack, unpack
from catalogue.store.database import next_revision, update_all
from catalogue.store.tables import (
    budgets,
    events,
    observations,
    origin_health,
    origins,
    rollups,
    schema_versions,
    sources,
    targets,
    terms,
)


def forget_the_future(connection: Connection, now: int, ran_to: int) -> None:
    """Whatever was probed, read or put off between now and `ran_to`, the latest time that the clock showed, is due."""
    revision = next_revision(connection)
    ahead = select(*targets.c["id", "due_at", "recent_probe", "failing_since"]).where(targets.c.probed_at > now)
    mended = [
        {
            "row_id": row.id,
            "probed_at": now,
            "due_at": None if row.due_at is None else now,
            "failing_since": row.failing_since and min(row.failing_since, now),
            "watched_until": 0,
            "recent_probe": pack(sample for sample in unpack(row.recent_probe) if sample.at <= now),
            "revision": revision,
        }
        for row in connection.execute(ahead).all()
    ]
    update_all(connection, targets, mended)
    changed = select(*terms.c["target_id", "earlier_offers"]).where(terms.c.earlier_offers.is_not(None))
    for target_id, offers in connection.execute(changed).all():
        if any(until > now for until, _ in offers):  # a changed payee is still held, for a day from now
            offers = [[min(until, now), accepts] for until, accepts in offers]
            connection.execute(update(terms).filter_by(target_id=target_id).values(earlier_offers=offers))
    was_put_off = targets.c.due_at.between(now, ran_to + SKEW) | (targets.c.due_at > now + 40 * DAY)
    connection.execute(update(targets).where(was_put_off).values(due_at=now))
    connection.execute(delete(budgets).where(budgets.c.day > now // DAY))
    _bring_back(connection, sources, sources.c.read_at > now, now, "read_at", "due_at")
    _bring_back(connection, origins, origins.c.robots_due_at > now + DAY, now, "robots_due_at", "paused_until")
    times = ("probed_at", "answered_at", "failing_since", "check_at")
    is_ahead = (origin_health.c.probed_at > now) | (origin_health.c.check_at > now)
    _bring_back(connection, origin_health, is_ahead, now, *times)
    if not _is_before_the_catalogue_began(connection, now):
        _mend_history(connection, now)


def _is_before_the_catalogue_began(connection: Connection, now: int) -> bool:
    """Then the clock is more likely wrong now, as after a reset, and all of history would be lost to it."""
    began = connection.scalar(select(targets.c.first_seen).order_by(targets.c.id).limit(1))
    return began is not None and now < began


def _mend_history(connection: Connection, now: int) -> None:
    """Events from the future are kept, and samples are not."""
    connection.execute(delete(observations).where(observations.c.at > now))
    connection.execute(delete(rollups).where(rollups.c.day > now // DAY))
    for table, column in ((events, "at"), (schema_versions, "since"), (terms, "schema_since"), (targets, "first_seen")):
        _bring_back(connection, table, table.c[column] > now, now, column)


def latest_time_written(connection: Connection) -> int:
    probed = connection.scalar(select(func.max(origin_health.c.probed_at))) or 0
    return max(probed, connection.scalar(select(func.max(sources.c.read_at))) or 0)


def _bring_back(connection: Connection, table: Table, which: ColumnElement[bool], now: int, *columns: str) -> None:
    changes = {name: case((table.c[name] > now, now), else_=table.c[name]) for name in columns}
    connection.execute(update(table).where(which).values(changes))
