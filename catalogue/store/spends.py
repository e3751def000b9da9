"""The rows that budgets are summed from: what each operation reserved, and what it was charged."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, Row, or_, select, update

from catalogue.store.buying_tables import spends

Spend = Row[Any]


def add_spend(connection: Connection, row: Mapping[str, Any]) -> None:
    connection.execute(spends.insert(), row)


def settle_spend(connection: Connection, operation_id: str, charged: int, now: int) -> None:
    connection.execute(update(spends).filter_by(operation_id=operation_id).values(charged=str(charged), counted_at=now))


def held_amount(connection: Connection, network: str, asset: str) -> int:
    """What every agent has reserved of one token, and not yet settled."""
    amounts = connection.scalars(select(spends.c.reserved).filter_by(network=network, asset=asset, charged=None))
    return sum(map(int, amounts))


def spends_of(connection: Connection, agent: str, since: int, session: str | None) -> list[Spend]:
    """An agent's spends that are unsettled, or later than `since`, or in `session`."""
    counts = [spends.c.charged.is_(None), spends.c.counted_at > since]
    if session is not None:
        counts.append(spends.c.session == session)
    return list(connection.execute(select(spends).where(spends.c.agent == agent, or_(*counts))))
