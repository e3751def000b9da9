"""The health of origins: taking all of one's routes out when it is down, and bringing them back."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select, update

from catalogue.history.events import state_change
from catalogue.model.address import Address
from catalogue.model.target.lifecycle import OriginStanding
from catalogue.model.target.reasons import ProbeReason, State
from catalogue.store.crawl.intake import shard_of
from catalogue.store.crawl.terms import add_events, event_row
from catalogue.store.db.statements import chunks, next_revision, upsert
from catalogue.store.db.tables import origin_health, origins, targets
from catalogue.store.read.filters import targets_on

# An origin's other routes change state with no event of their own.
_EVENTS_FOR_AN_ORIGIN = 100
_FAILED_ALONE = (targets.c.state == State.UNREACHABLE) | (targets.c.reason == ProbeReason.NOT_FOUND)
# Not those that moved or said that they are gone.
_RETIRED = (targets.c.state == State.RETIRED) & (targets.c.failures > 0)


class Sentinel(NamedTuple):
    """An origin that is due for a check, and the route to try. `target_id` is None if it has none left."""

    origin: str
    domain: str
    target_id: int | None


def load_standings(connection: Connection, names: Sequence[str]) -> dict[str, OriginStanding]:
    standings = dict.fromkeys(names, OriginStanding())
    query = select(*origin_health.c[("origin", *OriginStanding._fields)])
    for batch in chunks(names):
        for name, *values in connection.execute(query.where(origin_health.c.origin.in_(batch))):
            standings[name] = OriginStanding(*values)
    return standings


def listed_routes(connection: Connection, addresses: Sequence[Address]) -> Counter[str]:
    """How many each of these origins has."""
    query = select(targets.c.origin, func.count()).filter_by(state=State.ADMITTED).group_by(targets.c.origin)
    counts: Counter[str] = Counter()
    for hosts in chunks(list({address.host for address in addresses})):
        counts.update(dict(connection.execute(query.where(targets.c.host.in_(hosts))).all()))
    return counts


def save_standings(connection: Connection, standings: Mapping[Address, tuple[OriginStanding, int | None]]) -> None:
    """Each address stands for its origin, and each standing comes with the time of the next check."""
    rows = [
        standing._asdict()
        | {"origin": address.origin, "host": address.host, "provider": address.domain}
        | {"shard": shard_of(address.domain), "check_at": check_at}
        for address, (standing, check_at) in standings.items()
    ]
    upsert(connection, origin_health, rows)


def take_routes_out(connection: Connection, address: Address, at: int, due_at: int) -> None:
    detail = {"message": "several probes of this origin in a row have failed, so all of its routes are out"}
    changes = {"detail": detail, "due_at": due_at}
    _change_state(
        connection, targets_on(address), State.ADMITTED, State.UNREACHABLE, ProbeReason.ORIGIN_DOWN, changes, at
    )


def bring_routes_back(connection: Connection, address: Address, at: int) -> None:
    """Those that went out with their origin are admitted again, and they and any that failed alone are due now."""
    taken_out = targets_on(address) & (targets.c.reason == ProbeReason.ORIGIN_DOWN)
    changes = {"detail": {}, "due_at": at, "failures": 0, "failing_since": None}
    _change_state(connection, taken_out, State.UNREACHABLE, State.ADMITTED, ProbeReason.VALID, changes, at)
    failed = targets_on(address) & (_FAILED_ALONE | _RETIRED) & targets.c.observed_at.is_not(None)
    connection.execute(update(targets).where(failed, targets.c.due_at > at).values(due_at=at))


def due_sentinels(connection: Connection, now: int, shard: int | None) -> list[Sentinel]:
    """For each origin that is due for a check, the route that is likeliest to answer.

    A retired route serves only while its origin is failing, so that a live origin is not asked for what it has removed.
    """
    query = select(*origin_health.c["origin", "host", "provider", "failing_since"]).where(is_due_for_check(now))
    if shard is not None:
        query = query.where(origin_health.c.shard == shard)
    return [
        Sentinel(origin, domain, _likeliest_route(connection, origin, host, now, is_failing=since is not None))
        for origin, host, domain, since in connection.execute(query.order_by(origin_health.c.check_at)).all()
    ]


def _likeliest_route(connection: Connection, origin: str, host: str, now: int, *, is_failing: bool) -> int | None:
    """One that is due anyway costs no further request."""
    is_in_question = (targets.c.state == State.ADMITTED) | _FAILED_ALONE
    is_in_question = is_in_question | _RETIRED if is_failing else is_in_question & ~_RETIRED
    routes = select(targets.c.id).filter_by(host=host, origin=origin)
    routes = routes.where(is_in_question, targets.c.observed_at.is_not(None), targets.c.due_at.is_not(None))
    in_order = routes.order_by(targets.c.failures, targets.c.due_at > now, targets.c.probed_at)
    best: int | None = connection.scalar(in_order.limit(1))
    return best


def is_due_for_check(now: int) -> ColumnElement[bool]:
    paused = select(origins.c.origin).where(origins.c.paused_until > now)
    return (origin_health.c.check_at <= now) & origin_health.c.origin.not_in(paused)


def set_next_check(connection: Connection, names: Sequence[str], at: int | None) -> None:
    for batch in chunks(names):
        connection.execute(update(origin_health).where(origin_health.c.origin.in_(batch)).values(check_at=at))


def domains_last_probed(connection: Connection) -> dict[str, int]:
    query = select(origin_health.c.provider, func.max(origin_health.c.probed_at)).group_by(origin_health.c.provider)
    return dict(connection.execute(query).all())


def last_to_answer(connection: Connection, limit: int) -> list[Address]:
    """Origins whose latest probe got an answer, the most recent first."""
    query = select(*origin_health.c["origin", "host"]).where(origin_health.c.answered_at == origin_health.c.probed_at)
    found = connection.execute(query.order_by(origin_health.c.answered_at.desc()).limit(limit))
    return [Address(origin, host, "/", "") for origin, host in found]


def last_probe_at(connection: Connection) -> int | None:
    latest: int | None = connection.scalar(select(func.max(origin_health.c.probed_at)))
    return latest


def last_answer_at(connection: Connection) -> int | None:
    latest: int | None = connection.scalar(select(func.max(origin_health.c.answered_at)))
    return latest


def _change_state(
    connection: Connection,
    which: ColumnElement[bool],
    before: State,
    after: State,
    reason: ProbeReason,
    changes: Mapping[str, object],
    at: int,
) -> None:
    which &= targets.c.state == before
    first = connection.scalars(select(targets.c.id).where(which).order_by("id").limit(_EVENTS_FOR_AN_ORIGIN)).all()
    if first:
        difference = state_change(before, after, reason)
        add_events(connection, [event_row(target_id, at, difference) for target_id in first])
        values = {**changes, "state": after.value, "reason": reason.value, "revision": next_revision(connection)}
        connection.execute(update(targets).where(which).values(values))
