"""What follows when the clock goes back. Due times are repaired, and evidence stays as it was written.

Times in the future do not say whether the clock was ahead then or is behind now, so neither is assumed.
"""

from sqlalchemy import ColumnElement, Connection, Table, case, delete, func, select, update

from catalogue.base.clock import DAY, SKEW
from catalogue.store.db.counters import CLOCK_WENT_BACK_AT, counter, set_counter
from catalogue.store.db.statements import next_revision
from catalogue.store.db.tables import counters, origin_health, origins, sources, targets
from catalogue.store.read.lapses import IS_LAPSE, LAPSE, WAS_AHEAD_UNTIL, WENT_BACK_FROM, Lapse

_LAPSES_KEPT = 20
# A clock that goes on for longer than this from where it fell back to is taken to be right.
_LONGEST_LAPSE_MS = DAY


def note_going_back(connection: Connection, now: int, ran_to: int) -> None:
    """Whatever was probed, read or put off between now and `ran_to`, the latest time that the clock showed, is due."""
    set_counter(connection, CLOCK_WENT_BACK_AT, now)
    set_counter(connection, WENT_BACK_FROM, ran_to)
    was_put_off = targets.c.due_at.between(now, ran_to + SKEW) | (targets.c.due_at > now + 40 * DAY)
    was_probed_ahead = (targets.c.probed_at > now) & targets.c.due_at.is_not(None)
    connection.execute(update(targets).where(was_put_off | was_probed_ahead).values(due_at=now))
    _bring_back(connection, sources, sources.c.read_at > now, now, "read_at", "due_at")
    _bring_back(connection, origins, origins.c.robots_due_at > now + DAY, now, "robots_due_at", "paused_until")
    times = ("probed_at", "answered_at", "failing_since", "check_at")
    is_ahead = (origin_health.c.probed_at > now) | (origin_health.c.check_at > now)
    _bring_back(connection, origin_health, is_ahead, now, *times)


def note_any_return(connection: Connection, now: int, ran_to: int) -> None:
    """A clock that soon jumps forward as far as it fell was behind, so what it dated is newer than it looks."""
    fell_from, fell_to = counter(connection, WENT_BACK_FROM), counter(connection, CLOCK_WENT_BACK_AT)
    if not fell_from or fell_to is None:
        return
    has_returned = now - ran_to >= fell_from - fell_to - SKEW and now >= fell_from
    if not has_returned and now - fell_to > _LONGEST_LAPSE_MS:
        _note_was_ahead(connection, fell_from)
    if not has_returned or ran_to - fell_to > _LONGEST_LAPSE_MS:
        return
    lapse = Lapse(fell_to - SKEW, ran_to + SKEW, now)
    oldest = select(counters.c.name).where(IS_LAPSE).order_by(counters.c.value.desc()).offset(_LAPSES_KEPT)
    connection.execute(delete(counters).where(counters.c.name.in_(connection.scalars(oldest).all())))
    set_counter(connection, f"{LAPSE}{lapse.first}:{lapse.last}", lapse.ended_at)
    set_counter(connection, WENT_BACK_FROM, 0)
    was_dated = targets.c.probed_at.between(lapse.first, lapse.last) | targets.c.deliveries.is_not(None)
    connection.execute(update(targets).where(was_dated).values(revision=next_revision(connection)))


def _note_was_ahead(connection: Connection, until: int) -> None:
    set_counter(connection, WAS_AHEAD_UNTIL, until + SKEW)
    set_counter(connection, WENT_BACK_FROM, 0)
    connection.execute(update(targets).values(revision=next_revision(connection)))


def latest_time_written(connection: Connection) -> int:
    probed = connection.scalar(select(func.max(origin_health.c.probed_at))) or 0
    return max(probed, connection.scalar(select(func.max(sources.c.read_at))) or 0)


def _bring_back(connection: Connection, table: Table, which: ColumnElement[bool], now: int, *columns: str) -> None:
    changes = {name: case((table.c[name] > now, now), else_=table.c[name]) for name in columns}
    connection.execute(update(table).where(which).values(changes))
