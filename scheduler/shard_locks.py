"""Keeping a host to one process: workers probe a shard under its lock, and the scheduler reads manifests under it."""

from contextlib import ExitStack

from catalogue.model.address import Address
from catalogue.store.crawl.intake import shard_of
from catalogue.store.db.database import Database
from catalogue.store.db.locks import Lock
from scheduler.due_sources import Place

# On PostgreSQL each lock keeps a connection open.
_MOST_SHARDS_HELD = 8


def shard_lock_name(shard: int) -> str:
    return f"shard-{shard}"


def claimed(database: Database, sellers: list[Place], held: ExitStack) -> list[Place]:
    """The sellers whose shards could be locked, until `held` closes. The others stay due."""
    by_shard: dict[int, list[Place]] = {}
    for seller in sellers:
        assert isinstance(seller.where, Address)
        by_shard.setdefault(shard_of(seller.where.provider), []).append(seller)
    taken: list[list[Place]] = []
    for shard, its_sellers in by_shard.items():
        if len(taken) < _MOST_SHARDS_HELD and held.enter_context(Lock(database, shard_lock_name(shard))).take():
            taken.append(its_sellers)
    return [seller for its_sellers in taken for seller in its_sellers]
