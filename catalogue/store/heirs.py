"""Targets that took a seed's samples from it, by a redirect or a template."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, Row, select

from catalogue.model.address import url_key
from catalogue.model.reasons import State
from catalogue.model.targets import Trust
from catalogue.store.queue import make_targets_due
from catalogue.store.seeds import disown
from catalogue.store.tables import targets

_LINEAGE = select(*targets.c["id", "origin", "hops", "hints", "detail", "successors"])


@contextmanager
def keeping_heirs_in_step(connection: Connection, now: int) -> Iterator[None]:
    """When the block changes a seed's samples, its heirs lose the old ones, and it is probed to hand on the new."""
    has_led_on = targets.c.successors.is_not(None) | (targets.c.state == State.RETIRED)
    seeds = connection.execute(_LINEAGE.where(targets.c.trust == Trust.SEED, has_led_on)).all()
    yield
    for seed in seeds:
        if connection.scalar(select(targets.c.hints).filter_by(id=seed.id)) != seed.hints:
            _disinherit(connection, seed, now)


def _disinherit(connection: Connection, parent: Row[Any], now: int) -> None:
    keys = set(parent.successors or ())
    if moved_to := parent.detail.get("moved_to"):
        keys.add(url_key(moved_to))
    inherited = (targets.c.trust == Trust.ORIGIN) & (targets.c.origin == parent.origin) & (targets.c.hops > parent.hops)
    for heir in connection.execute(_LINEAGE.where(targets.c.url_key.in_(keys), inherited)).all():
        disown(connection, heir.id)
        _disinherit(connection, heir, now)
    if keys:
        make_targets_due(connection, [parent.id], now)
