"""When a catalogue's first crawl ended. What that one admits is no news, however many passes it takes."""

from sqlalchemy import Connection, func, select

from catalogue.model.reasons import State
from catalogue.store.counters import counter, set_counter
from catalogue.store.queue import may_be_probed
from catalogue.store.tables import targets

_SOURCES_READ_AT = "first_sources_read_at"
_LAST_TARGET = "first_crawl_last_target"


def last_target(connection: Connection) -> int | None:
    """The id of the last target that it found. None while it goes on."""
    return counter(connection, _LAST_TARGET)


def sources_were_read(connection: Connection) -> bool:
    return counter(connection, _SOURCES_READ_AT) is not None


def note_sources_read(connection: Connection, now: int) -> None:
    set_counter(connection, _SOURCES_READ_AT, now)


def is_ending(connection: Connection, now: int, daily_budget: int) -> bool:
    """Whether all that the sources named has now had a probe, but for what a budget or a pause holds back."""
    if last_target(connection) is not None or not sources_were_read(connection):
        return False
    waiting = select(targets.c.id).where(targets.c.state == State.PENDING, may_be_probed(now, daily_budget))
    return bool(connection.scalar(select(select(targets.c.id).exists() & ~waiting.exists())))


def end(connection: Connection) -> None:
    set_counter(connection, _LAST_TARGET, connection.scalar(select(func.max(targets.c.id))) or 0)
