"""The statements that every part of the store writes with, alike on both databases."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

from sqlalchemy import Connection, Table, bindparam, update
from sqlalchemy.dialects import postgresql, sqlite

from catalogue.store.db.tables import counters

_CHUNK = 500
# A reader that is further behind than this many revisions starts afresh.
_TRAIL_LENGTH = 10_000

T = TypeVar("T")


def chunks(items: Sequence[T], size: int = _CHUNK) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def dialect_insert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that can say what to do on a conflict."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def upsert(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        statement = dialect_insert(connection, table)
        keys = table.primary_key.columns.keys()
        changes = {name: statement.excluded[name] for name in rows[0] if name not in keys}
        connection.execute(statement.on_conflict_do_update(index_elements=keys, set_=changes), rows)


def insert_all(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        connection.execute(table.insert(), rows)


def update_all(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Each row has the same keys: the columns to set, and `row_id`."""
    if rows:
        connection.execute(update(table).where(table.c.id == bindparam("row_id")), rows)


def next_revision(connection: Connection) -> int:
    """Readers follow the store by this number. Writers take turns, so revisions commit in order.

    A restored database uses the same numbers again, so each also leaves a random token that no other history has.
    """
    bump = update(counters).where(counters.c.name == "revision").values(value=counters.c.value + 1)
    revision = int(connection.execute(bump.returning(counters.c.value)).scalar_one())
    upsert(connection, counters, [{"name": token_counter(revision), "value": secrets.randbits(62)}])
    return revision


def token_counter(revision: int) -> str:
    return f"trail:{revision % _TRAIL_LENGTH}"
