"""What holds back a target's next probe, and the figures that say how the whole crawl is doing."""

from sqlalchemy import ColumnElement, Connection, case, func, select

from catalogue.base.clock import DAY
from catalogue.history.condition import Vitals
from catalogue.history.prospects import Wait
from catalogue.model.reasons import Reason, State
from catalogue.store.lookup import Condition, targets_due
from catalogue.store.own_health import daily_budget
from catalogue.store.queue import may_be_probed
from catalogue.store.tables import budgets, origin_health, origins, targets

_REFUSALS = (Reason.REFUSED, Reason.RATE_LIMITED)
# A firewall's own page can come with any status. One seller that answers so has more likely changed its route.
_OTHER_PAGES = (
    *(Reason.FREE, Reason.RAN, Reason.ODD_STATUS, Reason.WRONG_METHOD, Reason.NEEDS_INPUT),
    *(Reason.BAD_REDIRECT, Reason.ROBOTS),
)


def waits(connection: Connection, which: Condition, now: int) -> dict[str, Wait]:
    """By tool id. A route that went out with its origin is as good as due when that origin is checked."""
    spent = select(budgets.c.spent).where(budgets.c.provider == targets.c.provider, budgets.c.day == now // DAY)
    paused = select(origins.c.paused_until).where(origins.c.origin == targets.c.origin)
    check = select(origin_health.c.check_at).where(origin_health.c.origin == targets.c.origin)
    others = (query.scalar_subquery() for query in (spent, paused, check))
    budget, found = daily_budget(connection), {}
    for row in connection.execute(select(*targets.c["tool_id", "reason", "due_at"], *others).where(which)):
        tool_id, reason, due_at, probes, paused_until, check_at = row
        if reason == Reason.ORIGIN_DOWN and due_at and check_at:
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
    is_valid = targets.c.reason == Reason.VALID
    is_refused: Condition = targets.c.reason.in_(_REFUSALS)
    counts: Condition = targets.c.state.not_in([State.PENDING, State.BLOCKED])
    if last_valid_at is not None:
        is_refused |= targets.c.reason.in_(_OTHER_PAGES) & (targets.c.observed_at > last_valid_at - DAY)
        counts = targets.c.observed_at.is_not(None) & (is_valid | is_refused)
    refused_at, valid_at = (func.max(case((which, targets.c.probed_at), else_=0)) for which in (is_refused, is_valid))
    by_origin = select((refused_at > valid_at).label("refuses")).where(counts).group_by(targets.c.origin).subquery()
    refusing, asked = connection.execute(select(_count(by_origin.c.refuses), func.count()).select_from(by_origin)).one()
    return refusing, asked


def _count(which: Condition) -> ColumnElement[int]:
    return func.count(case((which, 1)))
