"""Which targets to probe now, and in what order."""

from collections import Counter
from itertools import chain
from typing import NamedTuple

from catalogue.base.clock import MINUTE
from catalogue.store.crawl import queue
from catalogue.store.crawl.origins import domains_last_probed, due_sentinels, set_next_check
from catalogue.store.db.database import Connection
from scheduler.cadence import WATCHED_EVERY_MS
from scheduler.context import Context

# Checks on whether origins are answering may take a domain this far past its budget for the day.
_OVERDRAFT, _LEAST_OVERDRAFT = 0.1, 100
_CHECK_AGAIN_MS = 5 * MINUTE

_NOTICEABLE_SECONDS = 10
# No machine probes much faster than this, so a host that takes less time than all the targets would is no bound.
_TARGETS_A_SECOND = 500


class Due(NamedTuple):
    """`over_budget` counts due targets whose domain has had its probes for the day, and `by_host` all the rest."""

    target_ids: list[int]
    over_budget: int
    by_host: Counter[str]


def due_targets(
    connection: Connection, due_by: int | None, now: int, daily_budget: int | None, shard: int | None = None
) -> Due:
    """Each domain's oldest first, then each domain's second, and so on. `due_by` None takes every target.

    The domain that has waited longest for any probe leads each round, so that short crawls reach them all.
    """
    spent = queue.probes_today(connection, now)
    lanes: dict[str, list[int]] = {}
    by_host: Counter[str] = Counter()
    over_budget = 0
    for target_id, domain, host in queue.waiting_targets(connection, due_by, now, shard):
        lane = lanes.setdefault(domain, [])
        if daily_budget is not None and spent.get(domain, 0) + len(lane) >= daily_budget:
            over_budget += 1
        else:
            lane.append(target_id)
            by_host[host] += 1
    last_probed = domains_last_probed(connection) if by_host else {}
    in_order = sorted(lanes, key=lambda domain: last_probed.get(domain, 0))
    rounds: list[list[int]] = []
    for domain in in_order:
        for position, target_id in enumerate(lanes[domain]):
            if position == len(rounds):
                rounds.append([])
            rounds[position].append(target_id)
    return Due(list(chain.from_iterable(rounds)), over_budget, by_host)


def politeness_notice(due: Due, host_rate: float) -> str | None:
    """Names the host whose rate limit decides how long the pass takes, if one does."""
    for host, count in due.by_host.most_common(1):
        seconds = count / host_rate
        if seconds >= max(_NOTICEABLE_SECONDS, len(due.target_ids) / _TARGETS_A_SECOND):
            length = f"{seconds / 60:,.0f} minutes" if seconds >= 120 else f"{seconds:.0f} seconds"
            return f"{host} has {count:,} targets due, which take {length} at {host_rate:g} a second (--host-rate)."
    return None


async def origin_checks(context: Context, now: int, shard: int | None) -> list[int]:
    """Makes due one route of each origin that should be checked, and gives their ids."""
    if not (sentinels := await context.read(due_sentinels, now, shard)):
        return []
    spent = Counter(await context.read(queue.probes_today, now))
    most = context.daily_budget + max(_LEAST_OVERDRAFT, int(context.daily_budget * _OVERDRAFT))
    chosen = []
    for sentinel in sentinels:
        if sentinel.target_id is not None and spent[sentinel.domain] < most:
            spent[sentinel.domain] += 1
            chosen.append(sentinel.target_id)

    def schedule(connection: Connection) -> None:
        queue.make_targets_due(connection, chosen, now)
        set_next_check(connection, [sentinel.origin for sentinel in sentinels], now + _CHECK_AGAIN_MS)
        set_next_check(connection, [one.origin for one in sentinels if one.target_id is None], None)

    await context.write(schedule)
    return chosen


async def bring_watched_forward(context: Context) -> None:
    """A target that plans have just returned is due five minutes after its last probe."""
    if watched := await context.read(queue.newly_watched, context.clock(), WATCHED_EVERY_MS):
        await context.write(queue.make_due_after_last_probe, watched, WATCHED_EVERY_MS)
