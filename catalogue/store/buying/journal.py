"""The buyer's records: operations, mandates, the keys that signed evidence, and what audits have tried."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypedDict, Unpack

from sqlalchemy import ColumnElement, Connection, delete, select, update

from catalogue.store.db.statements import chunks, dialect_insert, upsert
from catalogue.store.db.tables import audits, evidence_keys, mandates, operations, targets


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


def publish_key(connection: Connection, address: str) -> None:
    """A key that is already known keeps its status."""
    statement = dialect_insert(connection, evidence_keys).on_conflict_do_nothing()
    connection.execute(statement, {"address": address, "status": "active"})


def key_statuses(connection: Connection) -> dict[str, str]:
    """By address, in order."""
    rows = connection.execute(select(evidence_keys).order_by("address"))
    return {row.address: row.status for row in rows}


class AuditRecord(NamedTuple):
    """`plans` counts those since it was last tried. `open_key` is that of a test purchase that has not ended."""

    plans: int = 0
    tried_at: int | None = None
    bought_at: int | None = None
    open_key: str | None = None


def audit_records(connection: Connection) -> dict[int, AuditRecord]:
    """By target."""
    rows = connection.execute(select(audits.c.target_id, *audits.c[AuditRecord._fields]))
    return {target_id: AuditRecord(*record) for target_id, *record in rows}


def count_plans(connection: Connection, plans: Mapping[str, int]) -> None:
    """`plans` is how many more have returned each tool id."""
    statement = dialect_insert(connection, audits)
    added = statement.on_conflict_do_update(
        index_elements=["target_id"], set_={"plans": audits.c.plans + statement.excluded.plans}
    )
    for batch in chunks(list(plans)):
        found = connection.execute(select(*targets.c["id", "tool_id"]).where(targets.c.tool_id.in_(batch)))
        if rows := [{"target_id": target_id, "plans": plans[tool_id]} for target_id, tool_id in found]:
            connection.execute(added, rows)


def begin_audit(connection: Connection, target_id: int, key: str) -> None:
    _set(connection, target_id, {"open_key": key})


def end_audit(connection: Connection, target_id: int, now: int, *, was_bought: bool) -> None:
    bought = {"bought_at": now} if was_bought else {}
    _set(connection, target_id, {"plans": 0, "tried_at": now, "open_key": None, **bought})


def _set(connection: Connection, target_id: int, values: Mapping[str, object]) -> None:
    statement = dialect_insert(connection, audits).values({"target_id": target_id, "plans": 0, **values})
    connection.execute(statement.on_conflict_do_update(index_elements=["target_id"], set_=values))
