"""The spells in which the clock was wrong, as crawl/clock.py noted them, and what they mean for a stored date."""

from typing import NamedTuple

from sqlalchemy import Connection, select

from catalogue.base.clock import SKEW
from catalogue.store.db.counters import CLOCK_WENT_BACK_AT, SEEN_AT, counter
from catalogue.store.db.tables import counters

WENT_BACK_FROM = "clock_went_back_from"
WAS_AHEAD_UNTIL = "clock_was_ahead_until"
LAPSE = "clock_lapse:"
IS_LAPSE = counters.c.name.startswith(LAPSE)


class Lapse(NamedTuple):
    """The clock fell back, showed the times from `first` to `last`, and then jumped forward again to `ended_at`."""

    first: int
    last: int
    ended_at: int


def load_lapses(connection: Connection) -> list[Lapse]:
    found = []
    for name, ended_at in connection.execute(select(counters).where(IS_LAPSE)):
        first, last = name.removeprefix(LAPSE).split(":")
        found.append(Lapse(int(first), int(last), ended_at))
    return found


def load_overshoot(connection: Connection) -> Lapse | None:
    """The dates still to come that a clock gave while it was ahead. What bears one happened before it fell back."""
    until, seen_at = counter(connection, WAS_AHEAD_UNTIL), counter(connection, SEEN_AT) or 0
    if not until or until <= seen_at + SKEW or counter(connection, WENT_BACK_FROM):
        return None
    return Lapse(seen_at + SKEW, until, counter(connection, CLOCK_WENT_BACK_AT) or seen_at)


def at_the_latest(at: int, lapses: list[Lapse]) -> int:
    """The latest that something with this date can have happened. Every wait that follows a change counts from it."""
    return max([at, *(lapse.ended_at for lapse in lapses if lapse.first <= at <= lapse.last)])
