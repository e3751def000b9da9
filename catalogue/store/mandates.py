"""The rows of stored mandates. Each holds its mandate as JSON text."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, select, update

from catalogue.store.buying_tables import mandates


def add_mandate(connection: Connection, row: Mapping[str, Any]) -> None:
    connection.execute(mandates.insert(), row)


def find_mandates(connection: Connection, owner: str, **matching: str) -> list[str]:
    """Their records, newest first."""
    query = select(mandates.c.record).filter_by(owner=owner, **matching)
    return list(connection.scalars(query.order_by(mandates.c.created_at.desc(), mandates.c.generation.desc())))


def load_mandate(connection: Connection, mandate_id: str) -> str:
    record: str = connection.execute(select(mandates.c.record).filter_by(id=mandate_id)).scalar_one()
    return record


def save_mandate(connection: Connection, mandate_id: str, record: str) -> None:
    connection.execute(update(mandates).filter_by(id=mandate_id).values(record=record))
