"""Fresh on demand: having the crawler probe a good match that fails only on freshness, and waiting a moment for it."""

import time
from collections.abc import Sequence

from catalogue.base.clock import Clock
from catalogue.model.plan import GateCode, Plan
from catalogue.model.target.pace import LONGEST_GAP_MS
from catalogue.model.units import time_span
from catalogue.store.crawl import demand
from catalogue.store.crawl.status import own_health
from catalogue.store.db.database import Database

# The plan that follows the wait must fit into two seconds too.
_WAIT_SECONDS = 1.8
_POLL_SECONDS = 0.02

NOT_PROBED_IN_TIME = (
    "The best match was left out, since it could not be verified afresh. It is slow to answer, was probed in the last"
    " minute or has had its requests for today, or the crawler has just stopped."
)


def stale_matches(plan: Plan) -> list[str]:
    """The tool ids of the near misses that nothing else stops."""
    return [miss.tool_id for miss in plan.rejected if all(reason.code is GateCode.STALE for reason in miss.reasons)]


def has_crawler(database: Database, now: int) -> bool:
    """Whether one is running that probes on demand."""
    with database.read() as connection:
        crawler = own_health(connection)
    return crawler.is_scheduled and crawler.is_alive(now)


def notices_without_a_crawler(plan: Plan) -> list[str]:
    wanted = plan.constraints.get("requiredFreshnessMs")
    if wanted is None or wanted >= LONGEST_GAP_MS:
        return []
    return [
        f"A good match was left out, since it was not verified in the last {time_span(wanted)}. That is more than the"
        " schedule gives, and no crawler is running to probe on demand. Keep `tollmap run` going, or loosen the limit."
    ]


def probe_now(database: Database, clock: Clock, tool_ids: Sequence[str]) -> None:
    """It waits for the first alone. The others serve a purchase's fallback, and the next plan."""
    deadline = time.monotonic() + _WAIT_SECONDS
    with database.read() as connection:
        found = demand.askable(connection, tool_ids, clock())
    if not found:
        return
    with database.write() as connection:
        demand.ask_now(connection, [target_id for target_id, _ in found.values()])
    target_id, before = found.get(tool_ids[0], (0, 0))
    while target_id and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
        with database.read() as connection:
            if demand.probed_at(connection, target_id) != before:
                return
