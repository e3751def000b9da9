"""Named counters, and totals over the targets."""

from collections.abc import Mapping

from sqlalchemy import Connection, func, select

from catalogue.model.target.reasons import State
from catalogue.model.target.reports import Backlog
from catalogue.store.db.statements import dialect_insert, upsert
from catalogue.store.db.tables import counters, targets
from catalogue.store.read.filters import EVERYTHING, Filter, targets_due

OUTCOMES = "outcome:"
SIMULATED = "simulated"


def counter(connection: Connection, name: str) -> int | None:
    value: int | None = connection.scalar(select(counters.c.value).filter_by(name=name))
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


def backlog(connection: Connection, now: int, which: Filter = EVERYTHING) -> Backlog:
    count, oldest = connection.execute(
        select(func.count(), func.min(targets.c.due_at)).where(targets_due(now), which)
    ).one()
    return Backlog(due=count, age_seconds=0 if oldest is None else (now - oldest) // 1000)


def state_counts(connection: Connection, which: Filter = EVERYTHING) -> dict[str, dict[str, int]]:
    """Targets by state, then by reason, the commonest first."""
    counts: dict[str, dict[str, int]] = {}
    query = select(targets.c.state, targets.c.reason, func.count()).where(which)
    query = query.group_by(targets.c.state, targets.c.reason)
    for state, reason, count in connection.execute(query.order_by(func.count().desc(), targets.c.reason)):
        counts.setdefault(state, {})[reason] = count
    return {state.value: counts[state] for state in State if state in counts}
