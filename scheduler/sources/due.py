"""Which sources to read now."""

from collections import Counter
from pathlib import Path
from typing import Literal

from catalogue.base.clock import DAY
from catalogue.model.address import Address
from catalogue.model.target.reasons import ProbeReason
from catalogue.store.crawl import sources as stored_sources
from catalogue.store.db.database import Connection
from crawler.net.guard import Guard
from crawler.seeds.loader import Seeds
from crawler.sources.reading import Source

# `scheduled` is a look every few seconds, `once` is a crawl from cron or by hand, and `all` takes every seeded source.
Occasion = Literal["scheduled", "once", "all"]

_SELLERS_A_PASS, _ORIGINS_OF_A_DOMAIN = 200, 50
_RETRIES_BY_HAND = 2


def seeded_sources(seeds: Seeds, guard: Guard) -> list[Source]:
    """It may look hosts up, so keep it off the event loop."""

    def dialled(address: Address) -> Address:
        return address if address.url in seeds.internal.names else guard.upgraded(address)

    listings = [where if isinstance(where, Path) else dialled(where) for where in seeds.listings]
    origins = [Source(dialled(origin), "origin") for origin in seeds.origins]
    return [Source(listing, "listing") for listing in listings] + origins


def is_due(source: Source, stored: stored_sources.StoredSource, occasion: Occasion, now: int) -> bool:
    """A source's own Retry-After always holds. A crawl by hand also takes what its operator may just have mended."""
    memory = stored.memory or {}
    if now < memory.get("not_before", 0) <= now + DAY:
        return False
    if stored.due_at <= now or occasion == "all":
        return True
    if stored.report is None:
        return False
    if isinstance(source.where, Path):
        return source.where.exists() and source.where.stat().st_mtime_ns != memory.get("saved_at")
    if occasion == "scheduled":
        return False
    is_settings = stored.report.reason in (
        ProbeReason.UNSAFE_ADDRESS,
        ProbeReason.OPERATOR_BLOCK,
        ProbeReason.OUR_NETWORK,
    )
    return is_settings or (stored.report.status != "complete" and memory.get("failures", 0) <= _RETRIES_BY_HAND)


def due_submissions(connection: Connection, seeded: list[Source], now: int) -> list[Source]:
    named = {source.name for source in seeded}
    origins = stored_sources.submitted_origins(connection, now, _SELLERS_A_PASS)
    return [Source(origin, "origin") for origin in origins if origin.url not in named]


def due_sellers(connection: Connection, seeded: list[Source], now: int) -> list[Source]:
    """Origins that a listing has shown to sell, whose own manifests may name more routes."""
    due_times, named = stored_sources.source_due_times(connection), {source.name for source in seeded}
    origins_of: Counter[str] = Counter()
    due = []
    for origin in stored_sources.listed_sellers(connection):
        origins_of[origin.domain] += 1
        is_wanted = origin.url not in named and origins_of[origin.domain] <= _ORIGINS_OF_A_DOMAIN
        if is_wanted and due_times.get(origin.url, 0) <= now:
            due.append(Source(origin, "origin"))
    return sorted(due, key=lambda source: due_times.get(source.name, 0))[:_SELLERS_A_PASS]
