"""The first half of a crawl: reading the sources that the seeds name."""

import asyncio
from collections import Counter, deque
from pathlib import Path
from typing import Literal

from catalogue.base.clock import HOUR, moment
from catalogue.model.address import Address
from catalogue.model.reports import SourceReport
from catalogue.model.targets import Trust
from catalogue.store import queue
from catalogue.store import seeds as stored_seeds
from catalogue.store.database import Connection
from catalogue.store.intake import Intake
from crawler.net.engine import Access, run_spider
from crawler.seeds.loader import Seeds
from crawler.sources import saved_listings
from crawler.sources.spiders import ListingSpider, ManifestSpider, Source, SourceSpider
from crawler.sources.tally import Nominations, SourceFailed, Tally
from scheduler.context import Context
from scheduler.seeding import upgraded


class SourcePass:
    """Hands each due source to its spider, and stores what the spider's pipeline gives back."""

    def __init__(self, context: Context, access: Access, seeds: Seeds) -> None:
        self._context, self._access, self._seeds = context, access, seeds
        self._intake = Intake(context.max_provider_targets)

    async def run(self, *, due_only: bool) -> list[SourceReport]:
        context = self._context
        known = await context.read(stored_seeds.load_sources)
        waiting: list[SourceReport] = []
        due: list[tuple[Address | Path, Tally]] = []
        for place, kind in await asyncio.to_thread(self._places):
            name = str(place) if isinstance(place, Path) else place.url
            state = known.get(name, stored_seeds.SourceState())
            memory = state.memory or {}
            if max(memory.pop("not_before", 0), state.due_at if due_only else 0) <= context.clock():
                due.append((place, Tally(SourceReport(source=name, kind=kind), memory)))
            elif state.report and not due_only:
                waiting.append(state.report)
        if due:
            await self._read(due)
            await context.write(stored_seeds.label_origins)
        return waiting + [tally.report for _, tally in due]

    def _places(self) -> list[tuple[Address | Path, Literal["listing", "origin"]]]:
        guard, seeds = self._context.guard, self._seeds
        listings = [place if isinstance(place, Path) else guard.upgraded(place) for place in seeds.listings]
        return [(place, "listing") for place in listings] + [(guard.upgraded(o), "origin") for o in seeds.origins]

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
                spider, access=self._access, sources=deque(sources), nominate=self._nominate, finish=self._finish
            )

    async def _read_saved(self, path: Path, tally: Tally) -> None:
        """A file needs no request, and so no spider."""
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
        nominations = await asyncio.to_thread(upgraded, context.guard, batch.nominations)
        return await context.write(self._intake.nominate, nominations, report.source, trust, context.clock())

    async def _finish(self, tally: Tally) -> None:
        now, origins = self._context.clock(), self._access.origins.take_changes()
        tally.report.read_at = moment(now)
        tally.watch_yield(now)

        def save(connection: Connection) -> None:
            queue.save_origins(connection, origins)
            stored_seeds.save_source(connection, tally.report, tally.memory, now, now + HOUR)

        await self._context.write(save)
