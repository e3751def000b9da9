"""The second half of a crawl: probing what is due, in rounds."""

from collections import Counter
from collections.abc import AsyncIterator

from catalogue.base import limits
from catalogue.base.clock import MINUTE
from catalogue.model.reports import CrawlReport
from catalogue.model.targets import Job
from catalogue.store import queue
from catalogue.store.database import chunks
from crawler.net.engine import Access, run_spider
from crawler.probe.spider import Probe, ProbeSpider
from scheduler.cadence import Cadence
from scheduler.context import Context
from scheduler.due import bring_watched_forward, due_targets
from scheduler.outage import OutageWatch
from scheduler.recorder import Recorder

# On a schedule, a long backlog is planned afresh this often, so that a watched target never waits behind it.
SLICE_SECONDS = 60

_JOBS_PER_READ = 2_000
_MOST_ROUNDS = limits.REDIRECT_HOPS + 3


class ProbePass:
    """Connects the parts: what is due goes to the spider, and its probes go past the outage watch to the recorder."""

    def __init__(self, context: Context, access: Access, crawl_started: int, shard: int | None = None) -> None:
        self._context, self._access, self._shard = context, access, shard
        self._started = context.clock()
        self._watch = OutageWatch(access)
        cadence = Cadence(context.daily_budget, pass_started=crawl_started)
        self._recorder = Recorder(context, access, cadence, self._started)
        self._untried: set[int] = set()
        self._outcomes: Counter[str] = Counter()
        self._excused = 0

    async def run(self, *, everything: bool = False) -> CrawlReport:
        """Later rounds take what earlier ones turned up: new places, and examples that may now be sent."""
        context = self._context
        budget = None if everything else context.daily_budget
        due_by = None if everything else self._started
        await bring_watched_forward(context)
        target_ids, over_budget = await context.read(due_targets, due_by, self._started, budget, self._shard)
        if target_ids:
            self._recorder.cadence.loads = await context.read(queue.provider_loads, self._started, self._shard)
        for _ in range(_MOST_ROUNDS):
            if not target_ids or self._access.stop.is_set():
                break
            await self._run_round(target_ids, due_by)
            due = await context.read(due_targets, self._started, context.clock(), budget, self._shard)
            target_ids = [target_id for target_id in due.target_ids if target_id not in self._untried]
        outage = f"Our own network seems to be down: {self._excused:,} failed probes are held against nobody."
        return CrawlReport(
            probed=self._outcomes.total(),
            outcomes=dict(self._outcomes.most_common()),
            left_for_later=len(self._untried) + self._excused,
            over_budget=over_budget,
            notices=[outage] if self._excused else [],
        )

    async def _run_round(self, target_ids: list[int], due_by: int | None) -> None:
        self._untried.update(target_ids)
        self._context.progress.planned(len(target_ids))
        await run_spider(ProbeSpider, access=self._access, jobs=self._jobs(target_ids, due_by), save=self._save)
        await self._record(await self._watch.settle())
        excused, self._watch.excused = [probe.job.target_id for probe in self._watch.excused], []
        if excused:
            self._excused += len(excused)
            await self._context.write(queue.postpone, excused, self._context.clock() + MINUTE)

    async def _jobs(self, target_ids: list[int], due_by: int | None) -> AsyncIterator[list[Job]]:
        for batch in chunks(target_ids, _JOBS_PER_READ):
            jobs = await self._context.read(queue.jobs_still_due, batch, due_by, self._context.clock())
            self._untried -= set(batch) - {job.target_id for job in jobs}
            yield jobs

    async def _save(self, probes: list[Probe]) -> None:
        for probe in probes:
            self._context.progress.probed()
            self._untried.discard(probe.job.target_id)
        await self._record([released for probe in probes for released in self._watch.see(probe)])

    async def _record(self, probes: list[Probe]) -> None:
        await self._recorder.record(probes)
        self._outcomes.update(probe.outcome.reason.value for probe in probes)
