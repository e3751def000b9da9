"""Named counters."""

from collections.abc import Mapping

from sqlalchemy import Connection, bindparam, select

from catalogue.store.db.statements import dialect_insert, upsert
from catalogue.store.db.tables import counters

OUTCOMES = "outcome:"
SIMULATED = "simulated"
SEEN_AT = "crawler_seen_at"
CLOCK_WENT_BACK_AT = "clock_went_back_at"

_VALUE = select(counters.c.value).where(counters.c.name == bindparam("name"))


def counter(connection: Connection, name: str) -> int | None:
    value: int | None = connection.scalar(_VALUE, {"name": name})
    return value


def set_counter(connection: Connection, name: str, value: int) -> None:
    upsert(connection, counters, [{"name": name, "value": value}])


def count_outcomes(connection: Connection, outcomes: Mapping[str, int]) -> None:
    if outcomes:
        statement = dialect_insert(connection, counters)
        added = statement.on_conflict_do_update(
            index_elements=["name"], set_={"value": counters.c.value + statement.excluded.value}
        )
        connection.execute(added, [{"name": OUTCOMES + reason, "value": count} for reason, count in outcomes.items()])


def outcome_counts(connection: Connection) -> dict[str, int]:
    found = connection.execute(select(counters).where(counters.c.name.startswith(OUTCOMES)).order_by(counters.c.name))
    return {name.removeprefix(OUTCOMES): value for name, value in found}
