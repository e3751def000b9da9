"""The first half of a crawl: reading the sources that the seeds name."""

import asyncio
from collections import Counter, deque
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from catalogue.base.clock import DAY, moment
from catalogue.model.target.reports import SourceReport
from catalogue.model.target.targets import Nomination
from catalogue.store.crawl import queue
from catalogue.store.crawl import sources as stored_sources
from catalogue.store.crawl.intake import Intake, shard_lock_name, shard_of
from catalogue.store.crawl.status import note_sources_read, sources_were_read
from catalogue.store.db.database import Connection, Database
from catalogue.store.db.locks import Lock
from crawler.net.engine import NetworkAccess, run_spider
from crawler.seeds.loader import Seeds
from crawler.sources import saved_listings
from crawler.sources.reading import Nominations, Source, SourceFailed, SourceReading
from crawler.sources.spiders import SOURCE_KINDS
from scheduler.cadence import next_source_read
from scheduler.context import Context
from scheduler.probes.recorder import store_what_can_be
from scheduler.sources.due import Occasion, due_sellers, due_submissions, is_due, seeded_sources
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
        seeded = await asyncio.to_thread(seeded_sources, self._seeds, context.guard)
        self._seeded = {source.name for source in seeded}
        sellers = await context.read(due_submissions, seeded, now)
        if with_sellers:
            sellers = list(dict.fromkeys(sellers + await context.read(due_sellers, seeded, now)))
        with ExitStack() as locks:
            if beside_workers:
                sellers = await asyncio.to_thread(_under_shard_locks, context.database, sellers, locks)
            return await self._read_due(seeded, sellers, occasion)

    async def _read_due(self, seeded: list[Source], sellers: list[Source], occasion: Occasion) -> list[SourceReport]:
        context, now = self._context, self._started
        known = await context.read(stored_sources.load_sources, unseeded_too=bool(sellers))
        reports: list[SourceReport] = []
        due: list[SourceReading] = []
        for source in seeded + sellers:
            stored = known.get(source.name, stored_sources.StoredSource())
            if is_due(source, stored, occasion, now):
                due.append(SourceReading(source, stored.memory or {}))
                reports.append(due[-1].report)
            elif stored.report and occasion != "scheduled":
                waiting = {"waits_until": moment(stored.due_at), "new": 0, "alarm": None}
                reports.append(stored.report.model_copy(update=waiting))
        if due:
            await self._read(due)
        were_all_read = all(report.reason != "stopped" for report in reports)
        if were_all_read and not await context.read(sources_were_read):
            await context.write(note_sources_read, now)
        return [report for report in reports if report.source in self._seeded]

    async def _read(self, due: list[SourceReading]) -> None:
        online: dict[str, deque[SourceReading]] = {}
        for reading in due:
            if isinstance(reading.source.where, Path):
                await self._read_saved(reading.source.where, reading)
            else:
                online.setdefault(reading.source.kind, deque()).append(reading)
        run = partial(run_spider, network=self._network, nominate=self._nominate, finish=self._finish)
        await asyncio.gather(
            *(run(spider, readings=online[kind]) for kind, (spider, _) in SOURCE_KINDS.items() if kind in online)
        )

    async def _read_saved(self, path: Path, reading: SourceReading) -> None:
        """A file needs no request, and so no spider."""
        reading.memory["saved_at"] = path.stat().st_mtime_ns if path.exists() else None
        try:
            text = await asyncio.to_thread(saved_listings.saved_text, path)
            for batch in saved_listings.nominations_in(text, reading):
                reading.count_stored(await self._nominate(batch))
        except SourceFailed as failure:
            reading.fail(failure.reason, failure.message)
        await self._finish(reading)

    async def _nominate(self, batch: Nominations) -> Counter[str]:
        context, report = self._context, batch.reading.report
        _, trust = SOURCE_KINDS[report.kind]
        context.progress.listed(len(batch.nominations))
        counts: Counter[str] = Counter()

        def store(nominations: list[Nomination]) -> None:
            dialled = upgraded(context.guard, nominations, partial(self._seeds.internal.vouch_for, report.source))
            with context.database.write() as connection:
                counted = self._intake.nominate(connection, dialled, report.source, trust, context.clock())
            counts.update(counted)

        counts["unstorable"] = len(await asyncio.to_thread(store_what_can_be, batch.nominations, store))
        return counts

    async def _finish(self, reading: SourceReading) -> None:
        now, origins = self._context.clock(), self._network.origins.take_changes()
        report, memory, is_seeded = reading.report, reading.memory, reading.report.source in self._seeded
        report.read_at = moment(now)
        reading.watch_yield(now)
        memory["failures"] = 0 if report.status == "complete" else memory.get("failures", 0) + 1
        due_at = next_source_read(report, memory["failures"], self._started, now, is_seeded=is_seeded)
        stored = stored_sources.StoredSource(report, memory, max(due_at, min(memory.get("not_before", 0), now + DAY)))

        def save(connection: Connection) -> None:
            queue.save_origins(connection, origins)
            stored_sources.save_source(connection, stored, now, is_seeded=is_seeded)

        await self._context.write(save)


def _under_shard_locks(database: Database, sellers: list[Source], held: ExitStack) -> list[Source]:
    """The sellers whose shards could be locked, until `held` closes. The others stay due."""
    by_shard: dict[int, list[Source]] = {}
    for seller in sellers:
        by_shard.setdefault(shard_of(seller.address.domain), []).append(seller)
    taken: list[list[Source]] = []
    for shard, its_sellers in by_shard.items():
        if len(taken) < _MOST_SHARDS_HELD and held.enter_context(Lock(database, shard_lock_name(shard))).take():
            taken.append(its_sellers)
    return [seller for its_sellers in taken for seller in its_sellers]
