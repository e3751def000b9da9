"""A reader's place in the store, and whether the store still has the history that led there."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from catalogue.store.tables import targets
from catalogue.store.verdicts import current_revision

_WITNESS = select(*targets.c["id", "url_key", "first_seen", "revision", "probed_at", "digest"])


class Bookmark(NamedTuple):
    """A revision, with the target that had changed last by then. Another history would not have that very row."""

    revision: int = 0
    witness: Any = None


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
