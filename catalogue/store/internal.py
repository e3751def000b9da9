"""The targets that a seed with `internal = true` lets us reach at a private address."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, select, update

from catalogue.model.targets import Trust
from catalogue.store.database import chunks
from catalogue.store.json_column import as_text
from catalogue.store.labels import relabel
from catalogue.store.queue import make_targets_due
from catalogue.store.rules import load_internal_sources
from catalogue.store.tables import sources, targets

_IS_INTERNAL = as_text(targets.c.seed_labels).contains('"internal":true', autoescape=True)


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
