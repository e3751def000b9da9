"""What one webhook has still to be sent, kept in counters so that it outlasts the process."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection, delete, or_, select, true

from catalogue.history.events import Event, EventKind
from catalogue.store.db.counters import counter, set_counter
from catalogue.store.db.tables import counters, events
from catalogue.store.read.dossiers import events_where, last_event_id
from catalogue.store.read.filters import Filter

ALERT = "alert"
KINDS = (ALERT, *(kind.value for kind in EventKind))
_AT_ONCE = 100


class Receiver(NamedTuple):
    """How the endpoint is doing. `failures` counts those in a row, and `tries` those of the next event in line."""

    failures: int = 0
    tries: int = 0
    not_before: int = 0
    is_gone: int = 0


class SetAside(NamedTuple):
    """An event that was refused, and waits on a schedule of its own so that later ones can pass it."""

    event_id: int
    tries: int
    due_at: int


def of_kinds(kinds: Collection[str]) -> Filter:
    if not kinds:
        return true()
    return or_(events.c.kind.in_(kinds), events.c.alert) if ALERT in kinds else events.c.kind.in_(kinds)


@dataclass(frozen=True)
class Outbox:
    """The counter `name` holds the id of the last event that was delivered, set aside or not wanted."""

    name: str
    wanted: Filter

    def open(self, connection: Connection) -> None:
        """A new one holds only what happens from now on."""
        if counter(connection, self.name) is None:
            self.move_past(connection, last_event_id(connection))

    def place(self, connection: Connection) -> int | None:
        return counter(connection, self.name)

    def move_past(self, connection: Connection, event_id: int) -> None:
        set_counter(connection, self.name, event_id)

    def after(self, connection: Connection, event_id: int) -> list[Event]:
        return events_where(connection, events.c.id > event_id, self.wanted, limit=_AT_ONCE)

    def event(self, connection: Connection, event_id: int) -> Event | None:
        return next(iter(events_where(connection, events.c.id == event_id, self.wanted, limit=1)), None)

    def receiver(self, connection: Connection) -> Receiver:
        return Receiver(*(counter(connection, f"{self.name}:{field}") or 0 for field in Receiver._fields))

    def save_receiver(self, connection: Connection, receiver: Receiver) -> None:
        for field, value in receiver._asdict().items():
            set_counter(connection, f"{self.name}:{field}", value)

    def due_again(self, connection: Connection, now: int, longest_wait_ms: int) -> list[SetAside]:
        """Oldest first. A longer wait than any that we give was left by a wrong clock."""
        prefix = f"{self.name}:aside:"
        is_due = ~counters.c.value.between(now + 1, now + longest_wait_ms)
        found = []
        for name, due_at in connection.execute(select(counters).where(counters.c.name.startswith(prefix), is_due)):
            event_id, tries = name.removeprefix(prefix).split(":")
            found.append(SetAside(int(event_id), int(tries), due_at))
        return sorted(found)

    def set_aside(self, connection: Connection, aside: SetAside) -> None:
        set_counter(connection, self._name_of(aside), aside.due_at)

    def remove(self, connection: Connection, aside: SetAside) -> None:
        connection.execute(delete(counters).filter_by(name=self._name_of(aside)))

    def _name_of(self, aside: SetAside) -> str:
        return f"{self.name}:aside:{aside.event_id}:{aside.tries}"
