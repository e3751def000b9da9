"""A reader's place in the store, and whether the store still has the history that led there."""

import secrets
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, select

from catalogue.store.counters import counter, set_counter
from catalogue.store.tables import counters, targets

_MARK = "mark:"
_MARKS_KEPT = 200
_WITNESS = select(*targets.c["id", "url_key", "first_seen", "revision", "probed_at", "digest"])


class Bookmark(NamedTuple):
    """A revision, with the target that had changed last by then. Another history would not have that very row."""

    revision: int = 0
    witness: Any = None


def current_revision(connection: Connection) -> int:
    return int(counter(connection, "revision") or 0)


def bookmark(connection: Connection) -> Bookmark:
    latest = connection.execute(_WITNESS.order_by(targets.c.revision.desc()).limit(1)).first()
    return Bookmark(current_revision(connection), latest)


def continues(connection: Connection, earlier: Bookmark) -> bool:
    """False once the database has been restored from a backup, or filled with another catalogue."""
    if current_revision(connection) < earlier.revision:
        return False
    if (was := earlier.witness) is None:
        return True
    now = connection.execute(_WITNESS.where(targets.c.id == was.id)).first()
    if now is None or (now.url_key, now.first_seen) != (was.url_key, was.first_seen):
        return False
    return bool(now == was or now.revision > earlier.revision)


def leave_mark(connection: Connection, place: Bookmark) -> str | None:
    """A name for a reader that will be long away. Any database that has the mark has all that led to `place`.

    A witness would not do, since after a restore it is soon probed again. None if the store has already moved off.
    """
    if not continues(connection, place):
        return None
    marks = select(counters.c.name).where(counters.c.name.startswith(_MARK))
    oldest = connection.scalars(marks.order_by(counters.c.value.desc()).offset(_MARKS_KEPT)).all()
    connection.execute(delete(counters).where(counters.c.name.in_(oldest)))
    mark = _MARK + secrets.token_hex(16)
    set_counter(connection, mark, place.revision)
    return mark


def has_mark(connection: Connection, mark: str) -> bool:
    return counter(connection, mark) is not None
