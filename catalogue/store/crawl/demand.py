"""What plans ask of the scheduler: to probe a route more often, or at once."""

from collections.abc import Mapping, Sequence

from sqlalchemy import Connection, select, update

from catalogue.base.clock import MINUTE
from catalogue.model.target.pace import Activity, Wanted
from catalogue.model.target.reasons import State
from catalogue.store.crawl.queue import may_be_probed
from catalogue.store.crawl.status import daily_budget
from catalogue.store.db.statements import chunks, update_all
from catalogue.store.db.tables import targets

# However many plans ask, a route is probed on demand no more often than this.
LEAST_GAP_ON_DEMAND_MS = MINUTE
_IS_LISTED = targets.c.state == State.ADMITTED


def note_plans(connection: Connection, plans: Mapping[str, int], now: int) -> None:
    """`plans` is how many more have returned each tool id. The scheduler decides what follows from that."""
    for batch in chunks(list(plans)):
        query = select(*targets.c["id", "tool_id", "activity", "wanted"]).where(
            targets.c.tool_id.in_(batch), _IS_LISTED
        )
        changes = [
            {
                "row_id": row.id,
                "activity": Activity(*row.activity or ()).then(now, plans=plans[row.tool_id]).stored,
                "wanted": int(max(row.wanted, Wanted.SOONER)),
            }
            for row in connection.execute(query)
        ]
        update_all(connection, targets, changes)


def askable(connection: Connection, tool_ids: Sequence[str], now: int) -> dict[str, tuple[int, int]]:
    """Those that may be probed on demand, each with its id and last probe. That has half of a provider's budget."""
    is_rested = targets.c.probed_at <= now - LEAST_GAP_ON_DEMAND_MS
    has_room = may_be_probed(now, daily_budget(connection) // 2)
    query = select(*targets.c["tool_id", "id", "probed_at"]).where(targets.c.tool_id.in_(tool_ids))
    return {
        row.tool_id: (row.id, row.probed_at) for row in connection.execute(query.where(_IS_LISTED, is_rested, has_room))
    }


def ask_now(connection: Connection, target_ids: Sequence[int]) -> None:
    connection.execute(update(targets).where(targets.c.id.in_(target_ids)).values(wanted=int(Wanted.NOW)))


def probed_at(connection: Connection, target_id: int) -> int | None:
    at: int | None = connection.scalar(select(targets.c.probed_at).filter_by(id=target_id))
    return at


def wanted_targets(connection: Connection, how: Wanted, shard: int | None = None) -> list[int]:
    query = select(targets.c.id).filter_by(wanted=int(how))
    return list(connection.scalars(query if shard is None else query.filter_by(shard=shard)))


def forget_wanted(connection: Connection, target_ids: Sequence[int], how: Wanted) -> None:
    for batch in chunks(target_ids):
        which = targets.c.id.in_(batch) & (targets.c.wanted == int(how))
        connection.execute(update(targets).where(which).values(wanted=int(Wanted.NOTHING)))
