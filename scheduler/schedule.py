"""The schedule under `tollmap run`. Due times live in the database, so these jobs only look for what is due."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from catalogue.base.clock import MINUTE, back_off
from catalogue.base.errors import TollmapError
from catalogue.model.target.pace import Wanted
from catalogue.store.crawl import demand
from catalogue.store.crawl.observations import roll_up
from catalogue.store.db.database import Connection, StoreError
from catalogue.store.db.locks import Lock
from catalogue.store.db.statements import next_revision
from catalogue.store.read.bookmarks import Bookmark, bookmark, continues
from crawler.net.pacer import Pacer
from crawler.seeds.loader import Seeds
from scheduler.context import Context
from scheduler.crawl import CRAWL_LOCK
from scheduler.network import network_access
from scheduler.probes.recorder import Unwritten
from scheduler.probes.run import SLICE_SECONDS, ProbePass
from scheduler.sources.facilitators import read_facilitators
from scheduler.sources.run import SourcePass
from scheduler.sources.seeding import apply_seeds, load_or_report
from scheduler.status import log_probes, log_source, proxy_notice
from scheduler.webhooks import Webhook

log = logging.getLogger(__name__)

_FIND_SELLERS_EVERY_MS = 5 * MINUTE
_LONGEST_REST_SECONDS = 60


class Schedule:
    """Runs async jobs at intervals, each from the start and never twice at once, while we hold the lock."""

    def __init__(self, stop: asyncio.Event, lock: Lock) -> None:
        self._stop, self._lock = stop, lock
        self._last_error = ""
        self._running = 0
        self._scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True})
        logging.getLogger("apscheduler").setLevel(logging.ERROR)  # it warns whenever a job outlasts its interval

    def every(self, seconds: float, job: Callable[[], Awaitable[None]]) -> None:
        """A job whose store fails rests for twice as long each time, and a failure is logged once."""
        failures, rests_until = 0, 0.0

        async def guarded() -> None:
            nonlocal failures, rests_until
            if self._stop.is_set() or time.monotonic() < rests_until:
                return
            self._running += 1
            try:
                if await asyncio.to_thread(self._lock.take):
                    await job()
                if failures:
                    log.info("The catalogue can be written again.")
                    failures, self._last_error = 0, ""
            except TollmapError as error:
                if isinstance(error, StoreError):
                    failures += 1
                    rests_until = time.monotonic() + back_off(failures, 1, _LONGEST_REST_SECONDS)
                if str(error) != self._last_error:
                    log.error("%s%s", error, " Nothing is probed meanwhile." if failures else "")
                self._last_error = str(error)
            finally:
                self._running -= 1

        self._scheduler.add_job(guarded, "interval", seconds=seconds, next_run_time=datetime.now(UTC))

    async def run(self) -> None:
        self._scheduler.start()
        await self._stop.wait()
        # Shutting down cancels jobs, so they first get to write what they have.
        self._scheduler.pause()
        while self._running:
            await asyncio.sleep(0.02)
        self._scheduler.shutdown(wait=False)


class Jobs:
    """The jobs that the schedule repeats."""

    def __init__(self, context: Context, seeds: Path, stop: asyncio.Event) -> None:
        self.context, self.stop = replace(context, is_scheduled=True), stop
        self.pacer = Pacer(context.host_rate, context.concurrency, context.clock)
        self._place = seeds
        self._edited: list[tuple[Path, int]] | None = None
        self._seeds: Seeds | None = None
        self._sellers_found_at = 0
        self._unwritten = Unwritten()
        self._seeded: Bookmark | None = None

    async def apply_seeds(self) -> None:
        """An edit takes effect without a restart. While a file is wrong, the last good seeds stay in force."""
        files = [self._place, *self._place.glob("*"), *(self._seeds.label_files if self._seeds else ())]
        edited = [(file, file.stat().st_mtime_ns) for file in files if file.exists()]
        if edited != self._edited or not await self.context.read(self._still_has_the_seeds):
            self._edited = None  # so that a file which is put back as it was is applied again
            seeds = await asyncio.to_thread(load_or_report, self._place, self.context.database, self.context.clock())
            self._seeded = await self.context.write(self._apply, seeds)
            self._seeds, self._edited = seeds, edited

    def _apply(self, connection: Connection, seeds: Seeds) -> Bookmark:
        apply_seeds(connection, self.context, seeds)
        next_revision(connection)  # which no earlier backup has, even if only a rule was added
        return bookmark(connection)

    def _still_has_the_seeds(self, connection: Connection) -> bool:
        """A database that was restored may lack the seeds' blocks."""
        if self._seeded is None or not continues(connection, self._seeded):
            return False
        self._seeded = bookmark(connection)
        return True

    async def read_sources(self, *, beside_workers: bool = False) -> None:
        if self._seeds is None:
            return
        # Finding the sellers reads every target, so it is done less often.
        with_sellers = abs(self.context.clock() - self._sellers_found_at) >= _FIND_SELLERS_EVERY_MS
        if with_sellers:
            self._sellers_found_at = self.context.clock()
        async with network_access(self.context, self.pacer, self.stop) as network:
            sources = SourcePass(self.context, network, self._seeds)
            for report in await sources.run("scheduled", with_sellers=with_sellers, beside_workers=beside_workers):
                log_source(report)

    async def read_facilitators(self) -> None:
        if self._seeds is None:
            return
        async with network_access(self.context, self.pacer, self.stop) as network:
            await read_facilitators(self.context, network)

    async def probe_due(self) -> None:
        if self._seeds is None:
            return
        async with network_access(self.context, self.pacer, self.stop, SLICE_SECONDS) as network:
            log_probes(await ProbePass(self.context, network, self.context.clock(), unwritten=self._unwritten).run())

    async def probe_on_demand(self) -> None:
        """Beside the long passes, and through the same pacer."""
        if self._seeds is None or not await self.context.read(demand.wanted_targets, Wanted.NOW):
            return
        async with network_access(self.context, self.pacer, self.stop, SLICE_SECONDS) as network:
            await ProbePass(self.context, network, self.context.clock()).run_on_demand()

    async def keep_house(self) -> None:
        await asyncio.to_thread(roll_up, self.context.database, self.context.clock(), self.stop.is_set)


async def crawl_on_schedule(
    context: Context, seeds: Path, webhooks: Sequence[Webhook], stop: asyncio.Event, *, use_workers: bool = False
) -> None:
    """While another process is crawling the same catalogue, this one stands by to take over."""
    with Lock(context.database, CRAWL_LOCK) as lock:
        jobs, schedule = Jobs(context, seeds, stop), Schedule(stop, lock)
        for webhook in webhooks:
            await context.write(webhook.register)
            schedule.every(1, partial(webhook.deliver, context, stop.is_set))
        if not lock.take():
            log.warning("Another crawl is running on this catalogue. This one takes over if it ends.")
        if hint := proxy_notice(context.guard):
            log.warning("%s", hint)
        schedule.every(2, jobs.apply_seeds)
        schedule.every(2, partial(jobs.read_sources, beside_workers=use_workers))
        schedule.every(30, jobs.read_facilitators)
        schedule.every(3_600, jobs.keep_house)
        if use_workers:
            from scheduler.workers import Dispatcher  # only a PostgreSQL installation needs Procrastinate loaded

            schedule.every(0.5, Dispatcher(context).dispatch)
        else:
            schedule.every(2, jobs.probe_due)
            schedule.every(0.2, jobs.probe_on_demand)
        await schedule.run()
