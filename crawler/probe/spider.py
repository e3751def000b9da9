"""The spider that probes targets, in a lane for each host so that a slow one holds up no other."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Protocol

from catalogue.base.clock import Clock
from catalogue.model.targets import Job, Outcome
from crawler.net.blocks import Blocks
from crawler.net.engine import GuardedSpider
from crawler.net.messages import Abandoned
from crawler.net.pacer import IN_FLIGHT_PER_HOST, HostPaused, Pacer
from crawler.probe.visit import OriginVisit, visit

_WAITING_JOBS = 10_000
_PATIENCE_SECONDS = 10


class Work(Protocol):
    def batches(self) -> AsyncIterator[list[Job]]: ...

    def origin(self, job: Job) -> OriginVisit: ...

    async def report(self, job: Job, outcome: Outcome) -> None: ...


class ProbeSpider(GuardedSpider):
    name = "probes"

    jobs: Work
    pacer: Pacer
    blocks: Blocks
    clock: Clock
    stop: asyncio.Event

    async def work(self) -> None:
        self._lanes: dict[str, deque[Job]] = {}
        self._workers: Counter[str] = Counter()
        self._waiting = 0
        async with asyncio.TaskGroup() as workers:
            async for batch in self.jobs.batches():
                self._waiting += len(batch)
                for job in batch:
                    host = job.address.host
                    self._lanes.setdefault(host, deque()).append(job)
                    if self._workers[host] < IN_FLIGHT_PER_HOST:
                        self._workers[host] += 1
                        workers.create_task(self._drain(host))
                while self._waiting >= _WAITING_JOBS and not self.stop.is_set():
                    await asyncio.sleep(0.05)
                if self.stop.is_set():
                    break

    async def _drain(self, host: str) -> None:
        lane = self._lanes[host]
        while lane and not self.stop.is_set():
            self._waiting -= 1
            with suppress(Abandoned):
                await self._probe(lane.popleft())
        self._workers[host] -= 1

    async def _probe(self, job: Job) -> None:
        origin = self.jobs.origin(job)
        send = self.pacer.paced(self.send, job.address, self.stop, _PATIENCE_SECONDS)
        try:
            outcome = await visit(job, origin, self.blocks, send, self.clock)
        except HostPaused as pause:
            origin.pause(pause.until)
            raise
        if outcome.retry_after_ms:
            origin.pause(self.clock() + outcome.retry_after_ms)
        await self.jobs.report(job, outcome)
