"""What a seed gives its targets and their successors, and taking it back once the seed is gone."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, Row, select, update

from catalogue.model.address import stored_address, tool_id, url_key
from catalogue.model.target.reasons import State
from catalogue.model.target.targets import Nomination, Trust
from catalogue.store.crawl.queue import make_targets_due
from catalogue.store.crawl.rules import load_internal_sources, relabel
from catalogue.store.db.statements import chunks, next_revision
from catalogue.store.db.tables import as_text, sources, targets

_LINEAGE = select(*targets.c["id", "origin", "hops", "hints", "detail", "successors"])

_IS_INTERNAL = as_text(targets.c.seed_labels).contains('"internal":true', autoescape=True)


@contextmanager
def keeping_successors_in_step(connection: Connection, now: int) -> Iterator[None]:
    """When the block changes a seed's samples, its successors lose them, and it is probed to hand on the new ones."""
    has_led_on = targets.c.successors.is_not(None) | (targets.c.state == State.RETIRED)
    seeds = connection.execute(_LINEAGE.where(targets.c.trust == Trust.SEED, has_led_on)).all()
    yield
    for seed in seeds:
        if connection.scalar(select(targets.c.hints).filter_by(id=seed.id)) != seed.hints:
            _take_back_samples(connection, seed, now)


def _take_back_samples(connection: Connection, parent: Row[Any], now: int) -> None:
    keys = set(parent.successors or ())
    if moved_to := parent.detail.get("moved_to"):
        keys.add(url_key(moved_to))
    inherited = (targets.c.trust == Trust.ORIGIN) & (targets.c.origin == parent.origin) & (targets.c.hops > parent.hops)
    for successor in connection.execute(_LINEAGE.where(targets.c.url_key.in_(keys), inherited)).all():
        disown(connection, successor.id)
        _take_back_samples(connection, successor, now)
    if keys:
        make_targets_due(connection, [parent.id], now)


def unseed(connection: Connection, seeded: Collection[Nomination], superseded: Callable[[str], bool]) -> None:
    """A target that its seed file no longer names keeps its history, and loses its labels, samples and permissions."""
    named = {(seed.address.url, seed.mcp_tool, seed.method) for seed in seeded}
    columns = targets.c["id", "url", "origin", "host", "method", "mcp_tool", "source"]
    for row in connection.execute(select(*columns).where(targets.c.trust == Trust.SEED)).all():
        if superseded(row.source) and not named & {(row.url, row.mcp_tool, method) for method in (row.method, None)}:
            derived = tool_id(row.method, stored_address(row.url, row.origin, row.host), row.mcp_tool)
            disown(connection, row.id, tool_id=derived)


def disown(connection: Connection, target_id: int, **more: str) -> None:
    """Takes away all that a seed gave a target. Its last exchange goes too, since that may show the seed's sample."""
    plain = {"trust": Trust.UNCLAIMED, "seed_labels": {}, "hints": {}, "worked": None, "detail": {}}
    revision = next_revision(connection)
    connection.execute(update(targets).where(targets.c.id == target_id).values(**plain, **more, revision=revision))
    relabel(connection, targets.c.id == target_id)


def internal_origins(connection: Connection) -> set[str]:
    return set(connection.scalars(select(targets.c.origin).where(_IS_INTERNAL).distinct()))


@contextmanager
def keeping_internal_in_step(connection: Connection, now: int) -> Iterator[None]:
    """When the block changes which seeds are internal, what they name is read or probed again at once."""
    sources_before, targets_before = load_internal_sources(connection).names, _internal_ids(connection)
    yield
    sources_after = load_internal_sources(connection).names
    _withdraw(connection, sources_before - sources_after)
    if added := sources_after - sources_before:
        connection.execute(update(sources).where(sources.c.name.in_(added)).values(due_at=now))
    make_targets_due(connection, sorted(targets_before ^ _internal_ids(connection)), now)


def _internal_ids(connection: Connection) -> set[int]:
    return set(connection.scalars(select(targets.c.id).where(_IS_INTERNAL)))


def _withdraw(connection: Connection, names: frozenset[str]) -> None:
    """A listing or an origin gives its routes no other label of their own."""
    named = _IS_INTERNAL & targets.c.source.in_(names) & (targets.c.trust != Trust.SEED)
    for ids in chunks(connection.scalars(select(targets.c.id).where(named)).all()):
        connection.execute(update(targets).where(targets.c.id.in_(ids)).values(seed_labels={}))
        relabel(connection, targets.c.id.in_(ids))
