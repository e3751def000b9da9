"""The spider that probes targets, in a lane for each host, and saves the results in batches."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, Protocol

from catalogue.model.target.targets import Outcome, Probe, ProbeJob
from catalogue.store.db.database import StoreError
from crawler.net.messages import Abandoned
from crawler.net.pacer import IN_FLIGHT_PER_HOST
from crawler.probe.visit import VisitingSpider

_WAITING_JOBS = 10_000
_VISITS_PER_REQUEST = 4
_MOST_UNSAVED = 4_000


class Budgeting(Protocol):
    def take(self, job: ProbeJob) -> bool: ...

    def settle(self, job: ProbeJob, outcome: Outcome) -> None: ...


class ProbeSpider(VisitingSpider):
    """Probes `jobs`, which come in batches. It holds back while too many results are waiting for `save`."""

    name = "probes"

    jobs: AsyncIterator[list[ProbeJob]]
    save: Callable[[list[Probe]], Awaitable[None]]
    claims: Callable[[int], Awaitable[None]]
    budgets: Budgeting | None = None
    save_seconds = 0.25

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._may_go_on = asyncio.Event()
        self._may_go_on.set()
        self._lanes: dict[str, deque[ProbeJob]] = {}
        self._workers: Counter[str] = Counter()
        self._waiting = 0
        self._unsaved: list[Probe] = []
        # With every host's visit begun at once, none would finish before a short crawl ends.
        self._visits = asyncio.Semaphore(_VISITS_PER_REQUEST * self.network.pacer.concurrency)

    async def start(self) -> AsyncIterator[None]:
        """It yields no items, since Scrapy's work for each would slow the crawl, and the store wants batches anyway."""
        probing = asyncio.create_task(self._probe_all())
        is_last = False
        while not is_last:
            await asyncio.wait([probing], timeout=self.save_seconds)
            is_last = probing.done()
            await self._save_ended()
        if error := probing.exception():
            self.fail(error)
        return
        yield  # Scrapy wants a generator

    async def claim(self, job: ProbeJob) -> None:
        await self.claims(job.target_id)

    async def _save_ended(self) -> None:
        """A failure stops the spider. The probes that end after it still go to `save`, which may keep them."""
        batch, self._unsaved = self._unsaved, []
        try:
            await self.save(batch)
        except Exception as error:
            self.fail(error)
        self._may_go_on.set()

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
            await self._may_go_on.wait()
            async with self._visits:
                await self._probe(job)
        self._workers[host] -= 1

    async def _probe(self, job: ProbeJob) -> None:
        """A store that fails ends the pass, but the visits that are under way finish, so that none is forgotten."""
        try:
            if not self.network.stop.is_set() and (self.budgets is None or self.budgets.take(job)):
                outcome = await self.visit(job)
                if self.budgets:
                    self.budgets.settle(job, outcome)
                self._unsaved.append(Probe(job, self.network.clock(), outcome))
                if len(self._unsaved) > _MOST_UNSAVED:
                    self._may_go_on.clear()
        except Abandoned:
            pass
        except StoreError as error:
            self.fail(error)
