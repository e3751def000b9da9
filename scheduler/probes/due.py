"""Which targets to probe now, and in what order."""

from collections import Counter
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from catalogue.base.clock import MINUTE
from catalogue.model.target.pace import Wanted
from catalogue.model.target.reasons import State
from catalogue.store.crawl import demand, queue
from catalogue.store.crawl.origins import domains_last_probed, due_sentinels, set_next_check
from catalogue.store.crawl.outcomes import load_targets
from catalogue.store.db.database import Connection
from catalogue.store.db.statements import chunks
from scheduler.cadence import Cadence
from scheduler.context import Context
from scheduler.probes.budgets import most_requests
from scheduler.probes.kinds import kinds_in_turn

# Checks on whether origins are answering may take a domain this far past its budget for the day.
_OVERDRAFT, _LEAST_OVERDRAFT = 0.1, 100
_CHECK_AGAIN_MS = 5 * MINUTE

_NOTICEABLE_SECONDS = 10
# No machine probes much faster than this, so a host that takes less time than all the targets would is no bound.
_TARGETS_A_SECOND = 500


class Due(NamedTuple):
    """`over_budget` counts due targets whose domain has had its requests for the day, and `by_host` all the rest."""

    target_ids: list[int]
    over_budget: int
    by_host: Counter[str]


def due_targets(
    connection: Connection, due_by: int | None, now: int, daily_budget: int | None, shard: int | None = None
) -> Due:
    """Each domain's first, then each domain's second, and so on. `due_by` None takes every target.

    A domain's listed routes and its new ones take turns, and the rest follow. The domain that has waited longest for
    any probe leads each round, so that short crawls reach them all.
    """
    spent = queue.requests_today(connection, now)
    waiting: dict[str, list[Any]] = {}
    for row in queue.waiting_targets(connection, due_by, now, shard):
        waiting.setdefault(row.provider, []).append(row)
    lanes = {domain: _lane(rows, daily_budget, spent.get(domain, 0)) for domain, rows in waiting.items()}
    taken = set(chain.from_iterable(lanes.values()))
    by_host = Counter(row.host for rows in waiting.values() for row in rows if row.id in taken)
    over_budget = sum(map(len, waiting.values())) - len(taken)
    last_probed = domains_last_probed(connection) if by_host else {}
    in_order = sorted(lanes, key=lambda domain: last_probed.get(domain, 0))
    rounds: list[list[int]] = []
    for domain in in_order:
        for position, target_id in enumerate(lanes[domain]):
            if position == len(rounds):
                rounds.append([])
            rounds[position].append(target_id)
    return Due(list(chain.from_iterable(rounds)), over_budget, by_host)


def _lane(rows: list[Any], daily_budget: int | None, spent: int) -> list[int]:
    listed = [row.id for row in rows if row.state == State.ADMITTED]
    new = kinds_in_turn([(row.id, row.url) for row in rows if row.state == State.PENDING])
    live = [target_id for pair in zip_longest(listed, new) for target_id in pair if target_id is not None]
    others = [row.id for row in rows if row.state not in (State.ADMITTED, State.PENDING)]
    if daily_budget is None:
        return live + others
    room_for_others = most_requests(daily_budget, is_live=False) - spent - len(live)
    return live[: max(0, daily_budget - spent)] + others[: max(0, room_for_others)]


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
    spent = Counter(await context.read(queue.requests_today, now))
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


async def bring_planned_forward(context: Context) -> None:
    """A route that plans have returned since its last probe may now call for a shorter gap."""
    if await context.read(demand.wanted_targets, Wanted.SOONER):
        await context.write(shorten_gaps, context.cadence(), context.clock())


def shorten_gaps(connection: Connection, cadence: Cadence, now: int) -> None:
    planned = demand.wanted_targets(connection, Wanted.SOONER)
    for batch in chunks(planned):
        routes = [one for one in load_targets(connection, batch).values() if not one.standing.misses]
        cadence.loads = queue.domain_loads(connection, domains={one.domain for one in routes})
        soonest = {one.id: (one.probed_at or now) + cadence.healthy_gap(one, now) for one in routes}
        queue.bring_forward(
            connection, {one.id: soonest[one.id] for one in routes if soonest[one.id] < (one.due_at or 0)}
        )
    demand.forget_wanted(connection, planned, Wanted.SOONER)
