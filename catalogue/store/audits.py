"""What an audit chooses by: how often plans have returned each target, and when it was last tried."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Connection, select

from catalogue.store.database import chunks, dialect_insert
from catalogue.store.tables import audits, targets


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
