"""What a crawler tells its operator: a heartbeat, a hint about proxies, and the lines of its log."""

import logging
import os

from catalogue.base.clock import MINUTE, SECOND
from catalogue.model.target.reports import CrawlReport, SourceReport
from catalogue.store.crawl.clock import latest_time_written, note_any_return, note_going_back
from catalogue.store.crawl.status import is_scheduled, note_crawler
from catalogue.store.db import counters
from catalogue.store.db.counters import SEEN_AT
from catalogue.store.db.database import Connection
from crawler.net.guard import Guard
from scheduler.context import Context

log = logging.getLogger(__name__)

_EVERY_MS = 30 * SECOND
# Workers' clocks may differ by this much.
_SKEW_MS = 5 * MINUTE


async def beat(context: Context) -> None:
    now = context.clock()
    seen_at = await context.read(counters.counter, SEEN_AT)
    is_new = (await context.read(is_scheduled)) != context.is_scheduled
    if seen_at is None or is_new or not -_SKEW_MS < now - seen_at < _EVERY_MS:
        await context.write(_beat, context, now, seen_at or 0)


def _beat(connection: Connection, context: Context, now: int, seen_at: int) -> None:
    ran_to = max(seen_at, latest_time_written(connection))
    if ran_to > now + _SKEW_MS:
        log.warning("The catalogue holds times in the future, so a clock was or is wrong. All of those are due now.")
        note_going_back(connection, now, ran_to)
    else:
        note_any_return(connection, now, ran_to)
    note_crawler(connection, now, context.daily_budget, is_scheduled=context.is_scheduled)


def proxy_notice(guard: Guard) -> str | None:
    if guard.proxy or not (os.environ.get("HTTPS_PROXY") or os.environ.get("https_proxy")):
        return None
    return "HTTPS_PROXY is set, but probes do not use it. If this machine needs a proxy, pass it as --proxy."


def log_probes(report: CrawlReport, prefix: str = "") -> None:
    if report.probed:
        counts = ", ".join(f"{count:,} {reason}" for reason, count in report.outcomes.items())
        log.info("%sProbed %s (%s); %s still due", prefix, f"{report.probed:,}", counts, f"{report.left_for_later:,}")
    for notice in report.notices:
        log.warning("%s", notice)


def log_source(report: SourceReport) -> None:
    log.log(logging.INFO if report.status == "complete" else logging.WARNING, "%s", report.summary)
    if report.alarm:
        log.error("%s", report.alarm)
