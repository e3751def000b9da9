"""How the crawl itself is doing: the crawler's own health, its first crawl, and what holds back a next probe."""

from sqlalchemy import ColumnElement, Connection, case, func, select

from catalogue.base import limits
from catalogue.base.clock import DAY, moment_or_none
from catalogue.history.status import Vitals, Wait
from catalogue.model.target.reasons import ProbeReason, State
from catalogue.model.target.reports import OwnHealth
from catalogue.store.crawl.origins import last_answer_at, last_probe_at
from catalogue.store.crawl.queue import may_be_probed
from catalogue.store.db.counters import CLOCK_WENT_BACK_AT, SEEN_AT, counter, set_counter
from catalogue.store.db.tables import budgets, origin_health, origins, targets
from catalogue.store.read.filters import Filter, targets_due

_IS_SCHEDULED = "crawler_is_scheduled"
_DAILY_BUDGET = "crawler_daily_budget"
_DOWN_SINCE = {True: "internet_down_since", False: "private_network_down_since"}

_SOURCES_READ_AT = "first_sources_read_at"
_LAST_TARGET = "first_crawl_last_target"

_REFUSALS = (ProbeReason.REFUSED, ProbeReason.RATE_LIMITED)
# A firewall's own page can come with any status. One seller that answers so has more likely changed its route.
_OTHER_PAGES = (
    *(ProbeReason.FREE, ProbeReason.RAN, ProbeReason.ODD_STATUS, ProbeReason.WRONG_METHOD, ProbeReason.NEEDS_INPUT),
    *(ProbeReason.BAD_REDIRECT, ProbeReason.ROBOTS),
)


def down_since(connection: Connection, *, internet: bool) -> int | None:
    return counter(connection, _DOWN_SINCE[internet]) or None


def set_down_since(connection: Connection, since: int | None, *, internet: bool) -> None:
    set_counter(connection, _DOWN_SINCE[internet], since or 0)


def note_crawler(connection: Connection, now: int, daily_budget: int, *, is_scheduled: bool) -> None:
    """A server that only reads needs these to tell a merchant what to expect."""
    for name, value in ((SEEN_AT, now), (_DAILY_BUDGET, daily_budget), (_IS_SCHEDULED, int(is_scheduled))):
        set_counter(connection, name, value)


def is_scheduled(connection: Connection) -> bool:
    return bool(counter(connection, _IS_SCHEDULED))


def daily_budget(connection: Connection) -> int:
    return counter(connection, _DAILY_BUDGET) or limits.DAILY_REQUESTS


def own_health(connection: Connection) -> OwnHealth:
    outage = down_since(connection, internet=True) or down_since(connection, internet=False)
    return OwnHealth(
        seen_at=moment_or_none(counter(connection, SEEN_AT)),
        last_probe_at=moment_or_none(last_probe_at(connection)),
        is_scheduled=is_scheduled(connection),
        last_answer_at=moment_or_none(last_answer_at(connection)),
        network_down_since=moment_or_none(outage),
        clock_went_back_at=moment_or_none(counter(connection, CLOCK_WENT_BACK_AT)),
    )


def last_target_of_first_crawl(connection: Connection) -> int | None:
    """Its id, or None while the first crawl goes on."""
    return counter(connection, _LAST_TARGET)


def sources_were_read(connection: Connection) -> bool:
    return counter(connection, _SOURCES_READ_AT) is not None


def note_sources_read(connection: Connection, now: int) -> None:
    set_counter(connection, _SOURCES_READ_AT, now)


def first_crawl_is_done(connection: Connection, now: int, daily_budget: int) -> bool:
    """Whether all that the sources named has now had a probe, but for what a budget or a pause holds back."""
    if last_target_of_first_crawl(connection) is not None or not sources_were_read(connection):
        return False
    waiting = select(targets.c.id).where(targets.c.state == State.PENDING, may_be_probed(now, daily_budget))
    return bool(connection.scalar(select(select(targets.c.id).exists() & ~waiting.exists())))


def end_first_crawl(connection: Connection) -> None:
    set_counter(connection, _LAST_TARGET, connection.scalar(select(func.max(targets.c.id))) or 0)


def probe_delays(connection: Connection, which: Filter, now: int) -> dict[str, Wait]:
    """By tool id. A route that went out with its origin is as good as due when that origin is checked."""
    spent = select(budgets.c.spent).where(budgets.c.provider == targets.c.provider, budgets.c.day == now // DAY)
    paused = select(origins.c.paused_until).where(origins.c.origin == targets.c.origin)
    check = select(origin_health.c.check_at).where(origin_health.c.origin == targets.c.origin)
    others = (query.scalar_subquery() for query in (spent, paused, check))
    budget, found = daily_budget(connection), {}
    for row in connection.execute(select(*targets.c["tool_id", "reason", "due_at"], *others).where(which)):
        tool_id, reason, due_at, probes, paused_until, check_at = row
        if reason == ProbeReason.ORIGIN_DOWN and due_at and check_at:
            due_at = min(due_at, check_at)
        found[tool_id] = Wait(due_at, paused_until or 0, (probes or 0) >= budget)
    return found


def vitals(connection: Connection, now: int) -> Vitals:
    """An origin that began to fail more than a day before the last valid answer is old news."""
    is_held_back = targets_due(now) & ~may_be_probed(now, daily_budget(connection))
    is_admitted = targets.c.state == State.ADMITTED
    totals = select(_count(is_admitted), _count(is_held_back), func.max(targets.c.observed_at))
    admitted, held_back, last_valid_at = connection.execute(totals).one()
    since = origin_health.c.failing_since
    counts = select(_count(since.is_(None)), _count(since > (last_valid_at or 0) - DAY))
    selling = counts.join_from(origin_health, origins, origins.c.origin == origin_health.c.origin)
    answering, failing = connection.execute(selling.where(origins.c.sells)).one()
    return Vitals(admitted, last_valid_at, answering, failing, held_back, *_refusals(connection, last_valid_at))


def _refusals(connection: Connection, last_valid_at: int | None) -> tuple[int, int]:
    """How many origins refuse us, and of how many. Once anything has sold, only routes that have sold are asked."""
    is_valid = targets.c.reason == ProbeReason.VALID
    is_refused: Filter = targets.c.reason.in_(_REFUSALS)
    counts: Filter = targets.c.state.not_in([State.PENDING, State.BLOCKED])
    if last_valid_at is not None:
        is_refused |= targets.c.reason.in_(_OTHER_PAGES) & (targets.c.observed_at > last_valid_at - DAY)
        counts = targets.c.observed_at.is_not(None) & (is_valid | is_refused)
    refused_at, valid_at = (func.max(case((which, targets.c.probed_at), else_=0)) for which in (is_refused, is_valid))
    by_origin = select((refused_at > valid_at).label("refuses")).where(counts).group_by(targets.c.origin).subquery()
    refusing, asked = connection.execute(select(_count(by_origin.c.refuses), func.count()).select_from(by_origin)).one()
    return refusing, asked


def _count(which: Filter) -> ColumnElement[int]:
    return func.count(case((which, 1)))
