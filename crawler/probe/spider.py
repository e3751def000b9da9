"""The spider that probes targets, in a lane for each host, and the pipeline that saves its results in batches."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, cast

from scrapy.crawler import Crawler

from catalogue.model.target.targets import Outcome, ProbeJob
from catalogue.store.db.database import StoreError
from crawler.net.messages import Abandoned
from crawler.net.pacer import IN_FLIGHT_PER_HOST
from crawler.probe.visit import VisitingSpider

_WAITING_JOBS = 10_000
_VISITS_PER_REQUEST = 4
_GATHERING_SECONDS = 0.05


_FLUSH_SECONDS = 0.25
_MOST_UNSAVED = 4_000


class Probe(NamedTuple):
    """A job, and how and when it ended."""

    job: ProbeJob
    at: int
    outcome: Outcome


@dataclass
class Probes:
    """The spider's item: the probes that ended since the last one."""

    probes: list[Probe]


class ProbeSpider(VisitingSpider):
    """Probes `jobs`, which come in batches. The pipeline hands the results to `save`, and may clear `may_go_on`."""

    name = "probes"
    custom_settings: dict[Any, Any] = VisitingSpider.custom_settings | {
        "ITEM_PIPELINES": {"crawler.probe.spider.ProbePipeline": 100}
    }

    jobs: AsyncIterator[list[ProbeJob]]
    save: Callable[[list[Probe]], Awaitable[None]]
    claims: Callable[[int], Awaitable[None]]

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.may_go_on = asyncio.Event()
        self.may_go_on.set()
        self._lanes: dict[str, deque[ProbeJob]] = {}
        self._workers: Counter[str] = Counter()
        self._waiting = 0
        self._ended: list[Probe] = []
        # With every host's visit begun at once, none would finish before a short crawl ends.
        self._visits = asyncio.Semaphore(_VISITS_PER_REQUEST * self.network.pacer.concurrency)

    async def start(self) -> AsyncIterator[Probes]:
        probing = asyncio.create_task(self._probe_all())
        while not probing.done():
            await asyncio.wait([probing], timeout=_GATHERING_SECONDS)
            if self._ended:
                yield self._take_ended()
        yield self._take_ended()
        if error := probing.exception():
            self.fail(error)
        await self.items_handled()

    async def claim(self, job: ProbeJob) -> None:
        await self.claims(job.target_id)

    def _take_ended(self) -> Probes:
        ended, self._ended = self._ended, []
        return Probes(ended)

    async def _probe_all(self) -> None:
        stop = self.network.stop
        async with asyncio.TaskGroup() as workers:
            async for batch in self.jobs:
                await self.network.origins.refresh(job.address.origin for job in batch)
                self._waiting += len(batch)
                for job in batch:
                    host = job.address.host
                    self._lanes.setdefault(host, deque()).append(job)
                    if self._workers[host] < IN_FLIGHT_PER_HOST:
                        self._workers[host] += 1
                        workers.create_task(self._drain(host))
                while self._waiting >= _WAITING_JOBS and not stop.is_set():
                    await asyncio.sleep(0.05)
                if stop.is_set():
                    break

    async def _drain(self, host: str) -> None:
        lane = self._lanes[host]
        while lane and not self.network.stop.is_set():
            job = lane.popleft()
            self._waiting -= 1
            await self.may_go_on.wait()
            async with self._visits:
                await self._probe(job)
        self._workers[host] -= 1

    async def _probe(self, job: ProbeJob) -> None:
        """A store that fails ends the pass, but the visits that are under way finish, so that none is forgotten."""
        try:
            if not self.network.stop.is_set():
                outcome = await self.visit(job)
                self._ended.append(Probe(job, self.network.clock(), outcome))
        except Abandoned:
            pass
        except StoreError as error:
            self.fail(error)


class ProbePipeline:
    """Saves probes in batches, and holds the spider back while too many are waiting for the store."""

    def __init__(self, spider: ProbeSpider) -> None:
        self._spider = spider
        self._unsaved: list[Probe] = []
        self._is_closing = asyncio.Event()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(cast(ProbeSpider, crawler.spider))

    async def open_spider(self) -> None:
        self._saving = asyncio.create_task(self._keep_saving())

    def process_item(self, item: Probes) -> Probes:
        self._unsaved += item.probes
        if len(self._unsaved) > _MOST_UNSAVED:
            self._spider.may_go_on.clear()
        return item

    async def close_spider(self) -> None:
        self._is_closing.set()
        await self._saving

    async def _keep_saving(self) -> None:
        """A failure stops the spider. The probes that end after it are still offered to `save`, which may keep them."""
        is_last = False
        while not is_last:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_closing.wait(), _FLUSH_SECONDS)
            is_last = self._is_closing.is_set()
            batch, self._unsaved = self._unsaved, []
            try:
                await self._spider.save(batch)
            except Exception as error:
                self._spider.fail(error)
            self._spider.may_go_on.set()
