"""The first half of a crawl: reading the sources that the seeds name."""

import asyncio
from collections import Counter, deque
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from catalogue.base.clock import DAY, moment
from catalogue.model.address import Address
from catalogue.model.target.reports import SourceReport
from catalogue.model.target.targets import Nomination, Trust
from catalogue.store.crawl import queue
from catalogue.store.crawl import sources as stored_sources
from catalogue.store.crawl.intake import Intake, shard_lock_name, shard_of
from catalogue.store.crawl.status import note_sources_read, sources_were_read
from catalogue.store.db.database import Connection, Database
from catalogue.store.db.locks import Lock
from crawler.net.engine import NetworkAccess, run_spider
from crawler.seeds.loader import Seeds
from crawler.sources import saved_listings
from crawler.sources.spiders import ListingSpider, ManifestSpider, Source, SourceSpider
from crawler.sources.tally import Nominations, SourceFailed, Tally
from scheduler.cadence import next_source_read
from scheduler.context import Context
from scheduler.probes.recorder import store_what_can_be
from scheduler.sources.due import Occasion, Place, due_sellers, due_submissions, is_due, seeded_places
from scheduler.sources.seeding import upgraded
from scheduler.status import beat

# On PostgreSQL each lock keeps a connection open.
_MOST_SHARDS_HELD = 8


class SourcePass:
    """Hands each due source to its spider, and stores what the spider's pipeline gives back."""

    def __init__(self, context: Context, network: NetworkAccess, seeds: Seeds) -> None:
        self._context, self._network, self._seeds = context, network, seeds
        self._intake = Intake(context.max_provider_targets)
        self._started = context.clock()
        self._seeded: set[str] = set()

    async def run(
        self, occasion: Occasion, *, with_sellers: bool = True, beside_workers: bool = False
    ) -> list[SourceReport]:
        """Reports on the seeded sources. A scheduled pass leaves out those that were not due."""
        context, now = self._context, self._started
        await beat(context)
        places = await asyncio.to_thread(seeded_places, self._seeds, context.guard)
        self._seeded = {place.name for place in places}
        sellers = await context.read(due_submissions, places, now)
        if with_sellers:
            sellers = list(dict.fromkeys(sellers + await context.read(due_sellers, places, now)))
        with ExitStack() as locks:
            if beside_workers:
                sellers = await asyncio.to_thread(_under_shard_locks, context.database, sellers, locks)
            return await self._read_due(places, sellers, occasion)

    async def _read_due(self, places: list[Place], sellers: list[Place], occasion: Occasion) -> list[SourceReport]:
        context, now = self._context, self._started
        known = await context.read(stored_sources.load_sources, unseeded_too=bool(sellers))
        reports: list[SourceReport] = []
        due: list[tuple[Address | Path, Tally]] = []
        for place in places + sellers:
            state = known.get(place.name, stored_sources.SourceState())
            if is_due(place, state, occasion, now):
                due.append((place.where, Tally(SourceReport(source=place.name, kind=place.kind), state.memory or {})))
                reports.append(due[-1][1].report)
            elif state.report and occasion != "scheduled":
                waiting = {"waits_until": moment(state.due_at), "new": 0, "alarm": None}
                reports.append(state.report.model_copy(update=waiting))
        if due:
            await self._read(due)
        were_all_read = all(report.reason != "stopped" for report in reports)
        if were_all_read and not await context.read(sources_were_read):
            await context.write(note_sources_read, now)
        return [report for report in reports if report.source in self._seeded]

    async def _read(self, due: list[tuple[Address | Path, Tally]]) -> None:
        for place, tally in due:
            if isinstance(place, Path):
                await self._read_saved(place, tally)
        online = [Source(place, tally) for place, tally in due if isinstance(place, Address)]
        await asyncio.gather(
            self._run(ListingSpider, [source for source in online if source.tally.report.kind == "listing"]),
            self._run(ManifestSpider, [source for source in online if source.tally.report.kind == "origin"]),
        )

    async def _run(self, spider: type[SourceSpider], sources: list[Source]) -> None:
        if sources:
            await run_spider(
                spider, network=self._network, sources=deque(sources), nominate=self._nominate, finish=self._finish
            )

    async def _read_saved(self, path: Path, tally: Tally) -> None:
        """A file needs no request, and so no spider."""
        tally.memory["saved_at"] = path.stat().st_mtime_ns if path.exists() else None
        try:
            for batch in saved_listings.nominations_in(await asyncio.to_thread(saved_listings.saved_text, path), tally):
                tally.count_stored(await self._nominate(batch))
        except SourceFailed as failure:
            tally.fail(failure.reason, failure.message)
        await self._finish(tally)

    async def _nominate(self, batch: Nominations) -> Counter[str]:
        context, report = self._context, batch.tally.report
        trust = Trust.ORIGIN if report.kind == "origin" else Trust.LISTING
        context.progress.listed(len(batch.nominations))
        counts: Counter[str] = Counter()

        def store(nominations: list[Nomination]) -> None:
            dialled = upgraded(context.guard, nominations, partial(self._seeds.internal.vouch_for, report.source))
            with context.database.write() as connection:
                stored = self._intake.nominate(connection, dialled, report.source, trust, context.clock())
            counts.update(stored)

        counts["unstorable"] = len(await asyncio.to_thread(store_what_can_be, batch.nominations, store))
        return counts

    async def _finish(self, tally: Tally) -> None:
        now, origins = self._context.clock(), self._network.origins.take_changes()
        report, memory, is_seeded = tally.report, tally.memory, tally.report.source in self._seeded
        report.read_at = moment(now)
        tally.watch_yield(now)
        memory["failures"] = 0 if report.status == "complete" else memory.get("failures", 0) + 1
        due_at = next_source_read(report, memory["failures"], self._started, now, is_seeded=is_seeded)
        state = stored_sources.SourceState(report, memory, max(due_at, min(memory.get("not_before", 0), now + DAY)))

        def save(connection: Connection) -> None:
            queue.save_origins(connection, origins)
            stored_sources.save_source(connection, state, now, is_seeded=is_seeded)

        await self._context.write(save)


def _under_shard_locks(database: Database, sellers: list[Place], held: ExitStack) -> list[Place]:
    """The sellers whose shards could be locked, until `held` closes. The others stay due."""
    by_shard: dict[int, list[Place]] = {}
    for seller in sellers:
        assert isinstance(seller.where, Address)
        by_shard.setdefault(shard_of(seller.where.domain), []).append(seller)
    taken: list[list[Place]] = []
    for shard, its_sellers in by_shard.items():
        if len(taken) < _MOST_SHARDS_HELD and held.enter_context(Lock(database, shard_lock_name(shard))).take():
            taken.append(its_sellers)
    return [seller for its_sellers in taken for seller in its_sellers]
