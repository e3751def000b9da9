"""The rows of the buyer's journal: purchases, forwards and mandates' runs."""

from collections.abc import Mapping
from typing import Any, TypedDict, Unpack

from sqlalchemy import ColumnElement, Connection, delete, select

from catalogue.store.buying_tables import operations
from catalogue.store.database import upsert


class Matching(TypedDict, total=False):
    """The columns that an operation can be found by."""

    id: str
    owner: str
    key: str
    is_open: bool
    awaited: str


def save_operation(connection: Connection, row: Mapping[str, Any]) -> None:
    upsert(connection, operations, [row])


def find_operations(connection: Connection, kind: str, limit: int | None, **matching: Unpack[Matching]) -> list[str]:
    """Their records, newest first."""
    query = select(operations.c.record).filter_by(kind=kind, **matching)
    return list(connection.scalars(query.order_by(operations.c.created_at.desc(), operations.c.id).limit(limit)))


def awaited_operations(connection: Connection, kind: str, owner: str) -> list[str]:
    """The records of those whose outcome nobody has received."""
    query = select(operations.c.record).filter_by(kind=kind, owner=owner).where(operations.c.awaited.is_not(None))
    return list(connection.scalars(query))


def has_unused_quotes(connection: Connection, kind: str, before: int) -> bool:
    return connection.scalar(select(operations.c.id).where(_is_unused_quote(kind, before)).limit(1)) is not None


def forget_unused_quotes(connection: Connection, kind: str, before: int) -> None:
    connection.execute(delete(operations).where(_is_unused_quote(kind, before)))


def _is_unused_quote(kind: str, before: int) -> ColumnElement[bool]:
    """A quote's key is its own id until a payment arrives for it."""
    is_unpaid = ~operations.c.is_open & (operations.c.key == operations.c.id)
    return (operations.c.kind == kind) & is_unpaid & (operations.c.created_at < before)
