"""Probing an origin's other routes when one of them has changed or failed."""

from sqlalchemy import Connection, select, update

from catalogue.base.clock import SKEW
from catalogue.model.address import Address
from catalogue.model.target.reasons import State
from catalogue.store.crawl.queue import make_due, make_targets_due
from catalogue.store.db.tables import origin_health, targets
from catalogue.store.read.filters import targets_on

_IS_HEALTHY = (targets.c.state == State.ADMITTED) & (targets.c.failures == 0)


def sweep(connection: Connection, address: Address, unchanged_at: int, at: int, due_at: int) -> None:
    """Makes an origin's listed routes due, because one of them has changed since `unchanged_at`.

    If the origin was swept after that, the change was found by that sweep, and needs no other.
    """
    swept_at = origin_health.c.swept_at
    is_news = swept_at.is_(None) | (swept_at <= unchanged_at) | (swept_at > at + SKEW)
    marking = update(origin_health).filter_by(origin=address.origin).where(is_news).values(swept_at=at)
    if connection.execute(marking).rowcount:
        make_due(connection, targets_on(address) & _IS_HEALTHY & (targets.c.probed_at < due_at), due_at)


def look_around(connection: Connection, address: Address, routes: int, due_at: int) -> None:
    """Makes that many more of an origin's healthy routes due, the stalest first."""
    waiting = targets_on(address) & _IS_HEALTHY & (targets.c.due_at > due_at) & (targets.c.probed_at < due_at)
    stalest = select(targets.c.id).where(waiting).order_by(targets.c.probed_at).limit(routes)
    make_targets_due(connection, connection.scalars(stalest).all(), due_at)
