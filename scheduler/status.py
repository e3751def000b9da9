"""What a crawler tells its operator: a heartbeat, notices of what held a pass back, and the lines of its log."""

import logging
import os

from catalogue.base.clock import MINUTE, SECOND
from catalogue.model.target.reasons import ProbeReason
from catalogue.model.target.reports import CrawlReport, SourceReport
from catalogue.store.crawl.clock import latest_time_written, note_any_return, note_going_back
from catalogue.store.crawl.status import SEEN_AT, is_scheduled, note_crawler
from catalogue.store.db import counters
from catalogue.store.db.database import Connection
from crawler.net.guard import Guard
from crawler.probe.spider import Probe
from scheduler.context import Context
from scheduler.probes.due import Due

log = logging.getLogger(__name__)

_EVERY_MS = 30 * SECOND
# Workers' clocks may differ by this much.
_SKEW_MS = 5 * MINUTE

_NOTICEABLE_SECONDS = 10
# No machine probes much faster than this, so a host that takes less time than all the targets would is no bound.
_TARGETS_A_SECOND = 500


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


def outage_notice(excused: list[Probe], guard: Guard) -> str | None:
    if not excused:
        return None
    causes = (probe.outcome.message for probe in excused if probe.outcome.reason is ProbeReason.OUR_NETWORK)
    cause = next(causes, "no host answers")
    said = f"Our own network seems to be down ({cause}): {len(excused):,} failed probes are held against nobody."
    return " ".join(filter(None, (said, proxy_notice(guard))))


def proxy_notice(guard: Guard) -> str | None:
    if guard.proxy or not (os.environ.get("HTTPS_PROXY") or os.environ.get("https_proxy")):
        return None
    return "HTTPS_PROXY is set, but probes do not use it. If this machine needs a proxy, pass it as --proxy."


def politeness_notice(due: Due, host_rate: float) -> str | None:
    """Names the host whose rate limit decides how long the pass takes, if one does."""
    for host, count in due.by_host.most_common(1):
        seconds = count / host_rate
        if seconds >= max(_NOTICEABLE_SECONDS, len(due.target_ids) / _TARGETS_A_SECOND):
            length = f"{seconds / 60:,.0f} minutes" if seconds >= 120 else f"{seconds:.0f} seconds"
            return f"{host} has {count:,} targets due, which take {length} at {host_rate:g} a second (--host-rate)."
    return None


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
