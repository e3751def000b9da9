"""A reader's place in the store, and whether the store still has the history that led there."""

import secrets
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, select

from catalogue.store.db.counters import counter, set_counter
from catalogue.store.db.statements import token_counter
from catalogue.store.db.tables import counters, targets

_MARK = "mark:"
_MARKS_KEPT = 200
_WITNESS = select(*targets.c["id", "url_key", "first_seen", "revision", "probed_at", "digest"])


class Bookmark(NamedTuple):
    """A revision and its token. One that an earlier release wrote has no token, and its last changed row stands in."""

    revision: int
    token: int | None
    witness: Any = None


def current_revision(connection: Connection) -> int:
    return int(counter(connection, "revision") or 0)


def bookmark(connection: Connection) -> Bookmark:
    revision = current_revision(connection)
    if (token := counter(connection, token_counter(revision))) is not None:
        return Bookmark(revision, token)
    return Bookmark(revision, None, connection.execute(_WITNESS.order_by(targets.c.revision.desc()).limit(1)).first())


def continues(connection: Connection, earlier: Bookmark) -> bool:
    """True only on proof that the store passed through that very place, whatever has been written to it since."""
    if earlier.token is None:
        return bookmark(connection) == earlier
    return counter(connection, token_counter(earlier.revision)) == earlier.token


def leave_mark(connection: Connection, place: Bookmark) -> str | None:
    """A name for a reader that will be long away. Any database that has the mark has all that led to `place`.

    A token would not do, since later ones soon take its place. None if the store has already moved off.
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
