"""Which targets to probe now, and in what order."""

from collections import Counter
from typing import NamedTuple

from catalogue.store import queue
from catalogue.store.database import Connection
from scheduler.cadence import WATCHED_EVERY_MS
from scheduler.context import Context


class Due(NamedTuple):
    """`over_budget` counts due targets whose provider has had its probes for the day."""

    target_ids: list[int]
    over_budget: int


def due_targets(
    connection: Connection, due_by: int | None, now: int, daily_budget: int | None, shard: int | None = None
) -> Due:
    """Each provider's oldest first, then each provider's second, and so on. `due_by` None takes every target."""
    spent = queue.probes_today(connection, now)
    taken: Counter[str] = Counter()
    turns: list[list[int]] = []
    over_budget = 0
    for target_id, provider in queue.waiting_targets(connection, due_by, now, shard):
        turn = taken[provider]
        if daily_budget is not None and spent.get(provider, 0) + turn >= daily_budget:
            over_budget += 1
            continue
        if turn == len(turns):
            turns.append([])
        turns[turn].append(target_id)
        taken[provider] += 1
    return Due([target_id for turn in turns for target_id in turn], over_budget)


async def bring_watched_forward(context: Context) -> None:
    """A target that plans have just returned is due five minutes after its last probe."""
    if watched := await context.read(queue.newly_watched, context.clock(), WATCHED_EVERY_MS):
        await context.write(queue.make_due_after_last_probe, watched, WATCHED_EVERY_MS)
