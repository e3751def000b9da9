"""Which sources to read now."""

from collections import Counter
from pathlib import Path
from typing import Literal, NamedTuple

from catalogue.base.clock import DAY
from catalogue.model.address import Address
from catalogue.model.target.reasons import ProbeReason
from catalogue.store.crawl import sources as stored_sources
from catalogue.store.db.database import Connection
from crawler.net.guard import Guard
from crawler.seeds.loader import Seeds

# `scheduled` is a look every few seconds, `once` is a crawl from cron or by hand, and `all` takes every seeded source.
Occasion = Literal["scheduled", "once", "all"]

_SELLERS_A_PASS, _ORIGINS_OF_A_DOMAIN = 200, 50
_RETRIES_BY_HAND = 2


class Place(NamedTuple):
    """Where a source is, and which kind it is."""

    where: Address | Path
    kind: Literal["listing", "origin"]
    is_seeded: bool = True

    @property
    def name(self) -> str:
        return str(self.where) if isinstance(self.where, Path) else self.where.url


def seeded_places(seeds: Seeds, guard: Guard) -> list[Place]:
    """It may look hosts up, so keep it off the event loop."""

    def dialled(place: Address) -> Address:
        return place if place.url in seeds.internal.names else guard.upgraded(place)

    listings = [place if isinstance(place, Path) else dialled(place) for place in seeds.listings]
    origins = [Place(dialled(origin), "origin") for origin in seeds.origins]
    return [Place(listing, "listing") for listing in listings] + origins


def is_due(place: Place, state: stored_sources.SourceState, occasion: Occasion, now: int) -> bool:
    """A source's own Retry-After always holds. A crawl by hand also takes what its operator may just have mended."""
    memory = state.memory or {}
    if now < memory.get("not_before", 0) <= now + DAY:
        return False
    if state.due_at <= now or occasion == "all":
        return True
    if occasion == "scheduled" or state.report is None:
        return False
    if isinstance(place.where, Path):
        return place.where.exists() and place.where.stat().st_mtime_ns != memory.get("saved_at")
    is_settings = state.report.reason in (
        ProbeReason.UNSAFE_ADDRESS,
        ProbeReason.OPERATOR_BLOCK,
        ProbeReason.OUR_NETWORK,
    )
    return is_settings or (state.report.status != "complete" and memory.get("failures", 0) <= _RETRIES_BY_HAND)


def due_submissions(connection: Connection, seeded: list[Place], now: int) -> list[Place]:
    named = {place.name for place in seeded}
    origins = stored_sources.submitted_origins(connection, now, _SELLERS_A_PASS)
    return [Place(origin, "origin", is_seeded=False) for origin in origins if origin.url not in named]


def due_sellers(connection: Connection, seeded: list[Place], now: int) -> list[Place]:
    """Origins that a listing has shown to sell, whose own manifests may name more routes."""
    due_times, named = stored_sources.source_due_times(connection), {place.name for place in seeded}
    origins_of: Counter[str] = Counter()
    due = []
    for origin in stored_sources.listed_sellers(connection):
        origins_of[origin.domain] += 1
        is_wanted = origin.url not in named and origins_of[origin.domain] <= _ORIGINS_OF_A_DOMAIN
        if is_wanted and due_times.get(origin.url, 0) <= now:
            due.append(Place(origin, "origin", is_seeded=False))
    return sorted(due, key=lambda place: due_times.get(place.name, 0))[:_SELLERS_A_PASS]
