"""The addresses of the keys that have signed route evidence for this catalogue."""

from sqlalchemy import Connection, select

from catalogue.store.buying_tables import evidence_keys
from catalogue.store.database import dialect_insert


def publish_key(connection: Connection, address: str) -> None:
    """A key that is already known keeps its status."""
    statement = dialect_insert(connection, evidence_keys).on_conflict_do_nothing()
    connection.execute(statement, {"address": address, "status": "active"})


def key_statuses(connection: Connection) -> dict[str, str]:
    """By address, in order."""
    rows = connection.execute(select(evidence_keys).order_by("address"))
    return {row.address: row.status for row in rows}
