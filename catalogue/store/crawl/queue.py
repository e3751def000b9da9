"""Which targets are due, and what the prober needs to know about them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, case, func, select, update

from catalogue.base.clock import DAY
from catalogue.model.address import parse_address, stored_address, url_key
from catalogue.model.target.reasons import ProbeReason, State
from catalogue.model.target.targets import OriginState, ProbeJob, Trust
from catalogue.store.crawl.origins import is_due_for_check
from catalogue.store.db.statements import chunks, update_all, upsert
from catalogue.store.db.tables import as_text, budgets, origin_health, origins, targets, terms

_JOB = ("id", "url", "origin", "host", "method", "method_known", "mcp_tool", "hints", "trust", "worked", "digest")


class Load(NamedTuple):
    """A domain's live targets. The `active` ones are first-party, or have lately been planned or changed."""

    plain: int = 0
    active: int = 0


def _is_due(due_by: int | None) -> ColumnElement[bool]:
    return targets.c.due_at.is_not(None) if due_by is None else targets.c.due_at <= due_by


def waiting_targets(connection: Connection, due_by: int | None, now: int, shard: int | None) -> Sequence[Row[Any]]:
    """Each due target whose origin is not paused, oldest first. `due_by` None takes every target."""
    paused = select(origins.c.origin).where(origins.c.paused_until > now)
    query = select(*targets.c["id", "provider", "host", "state", "url"]).where(
        _is_due(due_by), targets.c.origin.not_in(paused)
    )
    if shard is not None:
        query = query.where(targets.c.shard == shard)
    return connection.execute(query.order_by(targets.c.due_at, targets.c.id)).all()


def requests_today(connection: Connection, now: int) -> dict[str, int]:
    """By domain."""
    return dict(
        connection.execute(select(budgets.c.provider, budgets.c.spent).where(budgets.c.day == now // DAY)).all()
    )


def may_be_probed(now: int, daily_budget: int) -> ColumnElement[bool]:
    """The targets that neither their origin's pause nor their domain's budget holds back."""
    paused = select(origins.c.origin).where(origins.c.paused_until > now)
    spent = select(budgets.c.provider).where(budgets.c.day == now // DAY, budgets.c.spent >= daily_budget)
    return targets.c.origin.not_in(paused) & targets.c.provider.not_in(spent)


def due_shards(connection: Connection, now: int, daily_budget: int) -> list[int]:
    """Those with a target that may be probed now, the one that has waited longest first."""
    query = select(targets.c.shard).where(targets.c.due_at <= now, may_be_probed(now, daily_budget))
    with_targets = connection.scalars(query.group_by(targets.c.shard).order_by(func.min(targets.c.due_at))).all()
    with_checks = connection.scalars(select(origin_health.c.shard).where(is_due_for_check(now)).distinct()).all()
    return list(dict.fromkeys([*with_targets, *with_checks]))


def load_jobs(connection: Connection, target_ids: Sequence[int], *only: ColumnElement[bool]) -> list[ProbeJob]:
    only_answer = select(terms.c.accepts).where(terms.c.target_id == targets.c.id, targets.c.valid_answers == 1)
    post = targets.alias("post")
    beside = (post.c.url_key == targets.c.url_key, post.c.method == "POST", post.c.mcp_tool == "")
    post_reason = select(post.c.reason).where(*beside, post.c.id != targets.c.id).limit(1)
    columns: list[ColumnElement[Any]] = [
        *targets.c[(*_JOB, "hops", "seed_labels", "probed_at", "state", "failures", "observed_at", "successors")],
        only_answer.scalar_subquery().label("first_accepts"),
        post_reason.scalar_subquery().label("post_reason"),
    ]
    query = select(*columns).where(*only)
    jobs = {
        row.id: _job(row)
        for batch in chunks(target_ids)
        for row in connection.execute(query.where(targets.c.id.in_(batch)))
    }
    return [jobs[target_id] for target_id in target_ids if target_id in jobs]


def jobs_still_due(connection: Connection, target_ids: Sequence[int], due_by: int | None) -> list[ProbeJob]:
    """A shard's last holder may have recorded some of them since they were found due."""
    return load_jobs(connection, target_ids, _is_due(due_by))


def jobs_at(connection: Connection, url: str) -> list[ProbeJob]:
    found = connection.scalars(select(targets.c.id).filter_by(url_key=url_key(url)).order_by(targets.c.id))
    return load_jobs(connection, found.all())


def _job(row: Row[Any]) -> ProbeJob:
    return ProbeJob(
        address=stored_address(row.url, row.origin, row.host),
        method=row.method if row.method_known else None,
        mcp_tool=row.mcp_tool,
        hints=row.hints,
        trust=Trust(row.trust),
        worked=row.worked,
        digest=row.digest,
        hops=row.hops,
        target_id=row.id,
        probed_at=row.probed_at,
        labelled=bool(row.seed_labels),
        internal=row.seed_labels.get("internal", False),
        recently_healthy=row.state == State.ADMITTED and not row.failures,
        is_admitted=row.state == State.ADMITTED,
        has_sold=row.observed_at is not None,
        successors=tuple(row.successors or ()),
        first_accepts=row.first_accepts,
        post_reason=row.post_reason and ProbeReason(row.post_reason),
    )


def load_origins(connection: Connection, names: Sequence[str]) -> dict[str, OriginState]:
    states = {name: OriginState() for name in names}
    for batch in chunks(names):
        for row in connection.execute(select(origins).where(origins.c.origin.in_(batch))):
            states[row.origin] = OriginState(row.sells, row.paused_until, row.robots, row.robots_due_at)
    return states


def save_origins(connection: Connection, states: Mapping[str, OriginState]) -> list[str]:
    """Returns those not known to sell until now. A write that comes late takes back no sale and no pause."""
    stored = load_origins(connection, list(states))
    rows = [
        {"origin": name, **asdict(state)}
        | {
            "sells": state.sells or stored[name].sells,
            "paused_until": max(state.paused_until, stored[name].paused_until),
        }
        for name, state in states.items()
    ]
    upsert(connection, origins, rows)
    return [name for name, state in states.items() if state.sells and not stored[name].sells]


def release_examples(connection: Connection, new_sellers: Sequence[str], withheld: Sequence[int], at: int) -> None:
    """Makes due the targets that wait for a listing's example, if their origin sells and so may be sent it.

    They are found both by origin and by id, since either fact can be learnt first.
    """
    sells = select(origins).where(origins.c.origin == targets.c.origin, origins.c.sells).exists()
    is_listings = (targets.c.trust < Trust.ORIGIN) | as_text(targets.c.hints).contains('"lender":')
    needs_example = sells & (targets.c.reason == ProbeReason.NEEDS_INPUT) & is_listings
    for names in chunks(new_sellers):
        hosts = [parse_address(name).host for name in names]
        make_due(connection, needs_example & targets.c.host.in_(hosts) & targets.c.origin.in_(names), at)
    for batch in chunks(withheld):
        make_due(connection, needs_example & targets.c.id.in_(batch), at)


def make_due(connection: Connection, which: ColumnElement[bool], at: int) -> int:
    """Bring targets forward, but never one whose unpaid request really ran."""
    return connection.execute(update(targets).where(which, targets.c.due_at > at).values(due_at=at)).rowcount


def recheck(connection: Connection, which: ColumnElement[bool], at: int) -> int:
    """The operator's own request, which is the one thing that repeats a request that ran."""
    for origin in connection.scalars(select(targets.c.origin).where(which).distinct()).all():
        forget_robots(connection, origin)
    return connection.execute(update(targets).where(which).values(due_at=at)).rowcount


def forget_robots(connection: Connection, origin: str) -> None:
    """Its robots.txt is read again before the next request."""
    connection.execute(update(origins).filter_by(origin=origin).values(robots_due_at=0))


def make_targets_due(connection: Connection, target_ids: Sequence[int], at: int) -> None:
    for batch in chunks(target_ids):
        make_due(connection, targets.c.id.in_(batch), at)


def make_due_by_reason(connection: Connection, reason: ProbeReason, at: int) -> None:
    make_due(connection, targets.c.reason == reason, at)


def postpone(connection: Connection, target_ids: Sequence[int], until: int) -> None:
    for batch in chunks(target_ids):
        connection.execute(update(targets).where(targets.c.id.in_(batch), _is_due(None)).values(due_at=until))


def bring_forward(connection: Connection, due_times: Mapping[int, int]) -> None:
    """By target id."""
    update_all(connection, targets, [{"row_id": target_id, "due_at": at} for target_id, at in due_times.items()])


def domain_loads(
    connection: Connection, shard: int | None = None, domains: Collection[str] | None = None
) -> dict[str, Load]:
    is_own = as_text(targets.c.labels).contains('"first_party":true', autoescape=True)
    is_active = as_text(targets.c.activity).is_not(None) | is_own
    query = select(targets.c.provider, func.count(), func.count(case((is_active, 1)))).group_by(targets.c.provider)
    query = query if shard is None else query.where(targets.c.shard == shard)
    query = query if domains is None else query.where(targets.c.provider.in_(domains))
    found = connection.execute(query.where(targets.c.state.in_([State.ADMITTED, State.PENDING])))
    return {domain: Load(count - active, active) for domain, count, active in found}
