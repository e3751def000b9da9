"""Adding change events, and bounding how many one target can make."""

from collections.abc import Sequence

from sqlalchemy import Connection, func, select

from catalogue.base.clock import DAY, system_clock
from catalogue.base.jsontext import Json, dump
from catalogue.history.events import Difference, EventKind
from catalogue.store.database import insert_all
from catalogue.store.tables import events

# For one target in 24 hours, of alerts and of other changes of terms, each. Changes of state are always kept.
EVENTS_A_DAY = 50
_MOST_DETAIL_CHARS = 16_384
_SUMMARY_CHARS = 1_000
_IDS_A_MILLISECOND = 1_000


def event_row(target_id: int, at: int, difference: Difference) -> Json:
    """Large terms are left out of it, and its summary stays."""
    row = difference._asdict() | {"kind": difference.kind.value, "target_id": target_id, "at": at}
    if len(dump([difference.before, difference.after])) > _MOST_DETAIL_CHARS:
        row |= {"before": None, "after": None}
    return row | {"summary": difference.summary[:_SUMMARY_CHARS]}


def within_allowance(connection: Connection, target_id: int, at: int, found: list[Difference]) -> list[Difference]:
    lately = (
        (events.c.target_id == target_id) & events.c.at.between(at - DAY + 1, at) & (events.c.kind != EventKind.STATE)
    )
    counts = dict(connection.execute(select(events.c.alert, func.count()).where(lately).group_by(events.c.alert)).all())
    return [difference for difference in found if counts.get(difference.alert, 0) < EVENTS_A_DAY]


def add_events(connection: Connection, rows: Sequence[Json]) -> None:
    """Ids follow the real time, so that a database restored from a backup never gives out an id again."""
    if rows:
        first = latest_possible_id(connection) + 1
        insert_all(connection, events, [row | {"id": first + place} for place, row in enumerate(rows)])


def latest_possible_id(connection: Connection) -> int:
    """Every event from now on gets a higher id."""
    return max(connection.scalar(select(func.max(events.c.id))) or 0, system_clock() * _IDS_A_MILLISECOND)
