"""The second half of a crawl: probe what is due, and write the outcomes in batches."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace

from sqlalchemy import Connection

from catalogue.base import limits
from catalogue.base.clock import MINUTE
from catalogue.model.address import parse_address
from catalogue.model.reports import CrawlReport
from catalogue.model.targets import Job, OriginState, Outcome
from catalogue.store import queue
from catalogue.store.database import StoreError, chunks
from catalogue.store.intake import Intake
from catalogue.store.outcomes import Result, record, unrecorded
from catalogue.store.tables import targets
from crawler.net import robots
from crawler.net.blocks import Blocks
from crawler.net.engine import run_spider
from crawler.net.fetcher import Fetcher
from crawler.net.messages import Abandoned, Answer, FetchRequest
from crawler.net.pacer import Pacer
from crawler.probe.http import PROBER_VERSION
from crawler.probe.spider import ProbeSpider
from crawler.probe.visit import OriginVisit
from scheduler.cadence import Cadence
from scheduler.context import Context
from scheduler.outage import OutageWatch, Probe

log = logging.getLogger(__name__)

# On a schedule, a long backlog is planned afresh this often, so that a watched target never waits behind it.
SLICE_SECONDS = 60

_WRITE_TRIES = 30
_JOBS_PER_READ = 2_000
_FLUSH_SECONDS = 0.25
_UNWRITTEN_RESULTS = 4_000


class ProbePass:
    def __init__(
        self,
        context: Context,
        fetcher: Fetcher,
        pacer: Pacer,
        blocks: Blocks,
        stop: asyncio.Event,
        crawl_started: int,
        shard: int | None = None,
    ) -> None:
        self.context, self.fetcher, self.pacer, self.blocks, self.stop = context, fetcher, pacer, blocks, stop
        self.outcomes: Counter[str] = Counter()
        self.over_budget = self.excused = 0
        self._started = context.clock()
        self._cadence = Cadence(context.daily_budget, pass_started=crawl_started)
        self._shard = shard
        self._intake = Intake(context.max_provider_targets)
        self._origins: dict[str, OriginVisit] = {}
        self._watch = OutageWatch()
        self._round: list[int] = []
        self._due_by: int | None = None
        self._rereads_robots = False
        self._unwritten: list[Probe] = []
        self._untried: set[int] = set()

    async def run(self, *, everything: bool) -> None:
        """Later rounds take what earlier ones turned up: new places, and examples that may now be sent."""
        self._rereads_robots = everything
        budget = None if everything else self.context.daily_budget
        self._due_by = None if everything else self._started
        due = await self.context.read(queue.due_targets, self._due_by, self._started, budget, self._shard)
        self.over_budget = due.over_budget
        self._round = due.target_ids
        if self._round:
            self._cadence = replace(
                self._cadence, loads=await self.context.read(queue.provider_loads, self._started, self._shard)
            )
        for _ in range(limits.REDIRECT_HOPS + 3):
            if not self._round or self.stop.is_set():
                break
            self._untried.update(self._round)
            self.context.progress.planned(len(self._round))
            await self._run_round()
            due = await self.context.read(queue.due_targets, self._started, self.context.clock(), budget, self._shard)
            self._round = [target for target in due.target_ids if target not in self._untried]

    def summary(self) -> CrawlReport:
        outage = f"Our own network seems to be down: {self.excused:,} failed probes are held against nobody."
        return CrawlReport(
            probed=self.outcomes.total(),
            outcomes=dict(self.outcomes.most_common()),
            left_for_later=len(self._untried) + self.excused,
            over_budget=self.over_budget,
            notices=[outage] if self.excused else [],
        )

    def log_summary(self, prefix: str = "") -> None:
        report = self.summary()
        if report.probed:
            counts = ", ".join(f"{count:,} {reason}" for reason, count in report.outcomes.items())
            log.info(
                "%sProbed %s (%s); %s still due", prefix, f"{report.probed:,}", counts, f"{report.left_for_later:,}"
            )
        for notice in report.notices:
            log.warning("%s", notice)

    async def batches(self) -> AsyncIterator[list[Job]]:
        for target_ids in chunks(self._round, _JOBS_PER_READ):
            jobs = await self.context.read(queue.jobs_still_due, target_ids, self._due_by, self.context.clock())
            self._untried -= set(target_ids) - {job.target_id for job in jobs}
            names = list({job.address.origin for job in jobs})
            for name, stored in (await self.context.read(queue.load_origins, names)).items():
                fresh = OriginVisit(replace(stored, robots_due_at=0) if self._rereads_robots else stored)
                self._origins.setdefault(name, fresh).state.sells |= stored.sells
            yield jobs

    def origin(self, job: Job) -> OriginVisit:
        return self._origins[job.address.origin]

    async def report(self, job: Job, outcome: Outcome) -> None:
        self.context.progress.probed()
        self._untried.discard(job.target_id)
        self._unwritten += self._watch.see(job, Result(job.target_id, self.context.clock(), outcome))
        while len(self._unwritten) > _UNWRITTEN_RESULTS and not self.stop.is_set():
            await asyncio.sleep(0.02)

    async def _run_round(self) -> None:
        done = asyncio.Event()
        writer = asyncio.create_task(self._write_until(done))
        try:
            parts = {"fetcher": self.fetcher, "pacer": self.pacer, "blocks": self.blocks, "stop": self.stop}
            await run_spider(ProbeSpider, jobs=self, clock=self.context.clock, **parts)
            up = self._watch.suspects_outage and await self._network_is_up()
            self._unwritten += self._watch.settle(network_is_up=up)
        finally:
            done.set()
            await writer
        await self.context.write(self._close_round)

    async def _write_until(self, done: asyncio.Event) -> None:
        try:
            last = False
            while not last:
                with suppress(TimeoutError):
                    await asyncio.wait_for(done.wait(), _FLUSH_SECONDS)
                last = done.is_set()
                results, self._unwritten = self._unwritten, []
                changed = {name: replace(origin.state) for name, origin in self._origins.items() if origin.changed}
                for name in changed:
                    self._origins[name].changed = False
                if results or changed:
                    await self._write_patiently(results, changed)
                    self.outcomes.update(result.outcome.reason.value for _, result in results)
        except Exception:
            self.stop.set()
            raise

    async def _write_patiently(self, probes: list[Probe], origins: dict[str, OriginState]) -> None:
        """A server that is restarting is waited for, so that what was learnt is not asked again."""
        for _ in range(0 if self.context.database.path else _WRITE_TRIES):
            with suppress(StoreError):
                return await self.context.write(self._write, probes, origins)
            await asyncio.sleep(0.1 if self.stop.is_set() else 1)
        return await self.context.write(self._write, probes, origins)

    def _write(self, connection: Connection, probes: list[Probe], origins: dict[str, OriginState]) -> None:
        results = unrecorded(connection, probes)
        record(connection, results, self._cadence, PROBER_VERSION)
        # A listed example may be sent once its origin sells, whichever of the two we learn first.
        for name in queue.save_origins(connection, origins):
            here = (targets.c.host == parse_address(name).host) & (targets.c.origin == name)
            queue.release_examples(connection, here, self._started)
        for batch in chunks([result.target_id for result in results if result.outcome.example_withheld]):
            queue.release_examples(connection, targets.c.id.in_(batch), self._started)
        for _, _, outcome in results:
            if successor := outcome.successor:
                nomination = replace(successor, address=self.context.guard.upgraded(successor.address))
                source = outcome.steps[-1]["url"]
                self._intake.nominate(connection, [nomination], source, outcome.successor_trust, self._started)

    def _close_round(self, connection: Connection) -> None:
        excused, self._watch.excused = [result.target_id for result in self._watch.excused], []
        self.excused += len(excused)
        for batch in chunks(excused):
            queue.recheck(connection, targets.c.id.in_(batch), self.context.clock() + MINUTE)

    async def _network_is_up(self) -> bool:
        """Ask again of the hosts that answered last, since a pass often ends with the slowest to fail."""
        for job in list(self._watch.witnesses.values())[:-4:-1]:
            send = self.pacer.paced(self.fetcher.send, job.address, self.stop, patience_seconds=0)
            with suppress(Abandoned):
                if isinstance(
                    await send(FetchRequest("GET", f"{job.address.origin}/robots.txt", patience=robots.PATIENCE)),
                    Answer,
                ):
                    return True
        return False
