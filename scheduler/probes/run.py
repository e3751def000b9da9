"""The second half of a crawl: probing what is due, in rounds."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator

from catalogue.base import limits
from catalogue.base.clock import MINUTE
from catalogue.model.target.pace import Wanted
from catalogue.model.target.reports import CrawlReport
from catalogue.model.target.targets import Probe, ProbeJob
from catalogue.store.crawl import demand, queue
from catalogue.store.crawl.status import end_first_crawl, first_crawl_is_done
from catalogue.store.db.statements import chunks
from crawler.net.engine import NetworkAccess, run_spider
from crawler.net.guard import is_on_the_internet
from crawler.probe.spider import ProbeSpider
from scheduler.context import Context
from scheduler.probes.budgets import Budgets, most_requests
from scheduler.probes.due import bring_planned_forward, due_targets, origin_checks, politeness_notice
from scheduler.probes.outage import OutageWatch, outage_notice
from scheduler.probes.recorder import Claims, Recorder, Unwritten
from scheduler.status import beat

# On a schedule, a long backlog is planned afresh this often, so that a route in demand never waits behind it.
SLICE_SECONDS = 60

_POLL_SECONDS, _IDLE_POLLS = 0.05, 60
_JOBS_PER_READ = 2_000
_MOST_ROUNDS = limits.REDIRECT_HOPS + 3


class ProbePass:
    """Connects the parts: what is due goes to the spider, and its probes go past the outage watch to the recorder."""

    def __init__(
        self,
        context: Context,
        network: NetworkAccess,
        crawl_started: int,
        shard: int | None = None,
        unwritten: Unwritten | None = None,
    ) -> None:
        """`unwritten` holds what an earlier pass could not record. Nothing is sent until that is written."""
        self._context, self._network, self._shard = context, network, shard
        self._started = context.clock()
        self._watches = {internet: OutageWatch(context, network, internet=internet) for internet in (True, False)}
        cadence = context.cadence(crawl_started)
        self._recorder = Recorder(context, network, cadence, self._started, unwritten or Unwritten())
        self._budgets = Budgets(None, {})
        self._untried: set[int] = set()
        self._outcomes: Counter[str] = Counter()
        self._excused: list[Probe] = []

    async def run(self, *, everything: bool = False) -> CrawlReport:
        """Later rounds take what earlier ones turned up: new places, and examples that may now be sent."""
        context = self._context
        budget = None if everything else context.daily_budget
        due_by = None if everything else self._started
        await self._recorder.record([])
        await beat(context)
        await bring_planned_forward(context)
        checks = await origin_checks(context, self._started, self._shard)
        first = await context.read(due_targets, due_by, self._started, budget, self._shard)
        target_ids = list(dict.fromkeys(checks + first.target_ids))
        if target_ids:
            self._recorder.cadence.loads = await context.read(queue.domain_loads, self._shard)
            self._budgets = Budgets(budget, await context.read(queue.requests_today, self._started), checks)
        if bound := politeness_notice(first, context.host_rate):
            context.progress.bounded(bound)
        for _ in range(_MOST_ROUNDS):
            if not target_ids or self._network.stop.is_set():
                break
            await self._run_round(target_ids, due_by)
            due = await context.read(due_targets, self._started, context.clock(), budget, self._shard)
            target_ids = [target_id for target_id in due.target_ids if target_id not in self._untried]
        if await context.read(first_crawl_is_done, context.clock(), context.daily_budget):
            await context.write(end_first_crawl)
        return CrawlReport(
            probed=self._outcomes.total(),
            outcomes=dict(self._outcomes.most_common()),
            left_for_later=len(self._untried) + len(self._excused),
            over_budget=first.over_budget,
            notices=[notice for notice in (outage_notice(self._excused, context.guard), bound) if notice],
        )

    async def _run_round(self, target_ids: list[int], due_by: int | None) -> None:
        self._untried.update(target_ids)
        self._context.progress.planned(len(target_ids))
        await self._probe(self._jobs(target_ids, due_by))

    async def run_on_demand(self) -> None:
        """Probes what plans are waiting for, as they ask, until they have not asked for a while."""
        context, taken = self._context, set[int]()
        spent = await context.read(queue.requests_today, self._started)
        self._budgets = Budgets(most_requests(context.daily_budget, is_live=False), spent)
        self._recorder.cadence.pass_started = None

        async def asked_for() -> AsyncIterator[list[ProbeJob]]:
            idle_polls = 0
            while idle_polls < _IDLE_POLLS and not self._network.stop.is_set():
                wanted = await context.read(demand.wanted_targets, Wanted.NOW, self._shard)
                if new := [target_id for target_id in wanted if target_id not in taken]:
                    taken.update(new)
                    yield await context.read(queue.jobs_still_due, new, None)
                idle_polls = 0 if new else idle_polls + 1
                await asyncio.sleep(_POLL_SECONDS)

        await self._probe(asked_for(), save_seconds=_POLL_SECONDS)
        await context.write(demand.forget_wanted, list(taken), Wanted.NOW)

    async def _probe(self, jobs: AsyncIterator[list[ProbeJob]], **settings: float) -> None:
        context = self._context
        try:
            await run_spider(
                ProbeSpider,
                network=self._network,
                jobs=jobs,
                save=self._save,
                claims=Claims(context).claim,
                budgets=self._budgets,
                **settings,
            )
        finally:
            self._recorder.keep_origins()  # a pause may have come after the write that failed
        for watch in self._watches.values():
            await self._record(await watch.settle())
            excused, watch.excused = watch.excused, []
            if excused:
                self._excused += excused
                await context.write(queue.postpone, [probe.target_id for probe in excused], context.clock() + MINUTE)

    async def _jobs(self, target_ids: list[int], due_by: int | None) -> AsyncIterator[list[ProbeJob]]:
        for batch in chunks(target_ids, _JOBS_PER_READ):
            jobs = await self._context.read(queue.jobs_still_due, batch, due_by)
            self._untried -= set(batch) - {job.target_id for job in jobs}
            yield jobs

    async def _save(self, probes: list[Probe]) -> None:
        released = []
        for probe in probes:
            self._context.progress.probed()
            self._untried.discard(probe.target_id)
            released += self._watches[is_on_the_internet(probe.job.address)].see(probe)
        await self._record(released)

    async def _record(self, probes: list[Probe]) -> None:
        await self._recorder.record(probes)
        self._outcomes.update(probe.outcome.reason.value for probe in probes)
