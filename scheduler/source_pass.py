"""The first half of a crawl: apply the seed files, and read the sources that they name."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from sqlalchemy import Connection

from catalogue.base.clock import HOUR, moment
from catalogue.model.address import Address, parse_address
from catalogue.model.reasons import Reason
from catalogue.model.reports import SourceReport
from catalogue.model.targets import Nomination, Rule, Trust
from catalogue.store import queue
from catalogue.store import seeds as stored_seeds
from catalogue.store.database import chunks
from catalogue.store.intake import Intake
from catalogue.store.outcomes import Result, record
from catalogue.store.tables import targets
from crawler.net.blocks import Blocks
from crawler.net.engine import run_spider
from crawler.net.fetcher import Fetcher
from crawler.net.pacer import Pacer
from crawler.probe.http import PROBER_VERSION
from crawler.seeds.loader import Seeds
from crawler.sources.spiders import Source, SourceSpider
from crawler.sources.tally import Reading
from scheduler.cadence import Cadence
from scheduler.context import Context


class SourcePass:
    def __init__(self, context: Context, seeds: Seeds) -> None:
        self.context, self.seeds = context, seeds
        self.reports: list[SourceReport] = []
        self._intake = Intake(context.max_provider_targets)
        self._one_writer = asyncio.Lock()

    async def apply_seeds(self) -> Blocks:
        """Blocks and labels take effect here, before any request and whatever the budgets."""
        return await self.context.write(self._apply_seeds)

    def _apply_seeds(self, connection: Connection) -> Blocks:
        context, seeds, now = self.context, self.seeds, self.context.clock()
        blocks = Blocks(
            stored_seeds.replace_rules(connection, [self._upgraded_rule(r) for r in seeds.rules], seeds.supersede)
        )
        resources = {seed_file: self._upgraded(named) for seed_file, named in seeds.resources.items()}
        stored_seeds.unseed(connection, [seed for named in resources.values() for seed in named], seeds.supersede)
        for seed_file, named in resources.items():
            counts = self._intake.nominate(connection, named, seed_file, Trust.SEED, now)
            self.reports.append(
                SourceReport(
                    source=seed_file, kind="seeds", fetched=len(named), new=counts["new"], known=counts["known"]
                )
            )
        stored_seeds.label_origins(connection, stored_seeds.load_rules(connection))
        covered, freed = stored_seeds.out_of_step(connection, blocks.covers)
        outcomes = [(job, blocks.outcome(job.address)) for job in queue.load_jobs(connection, covered, now)]
        record(
            connection,
            [Result(job.target_id, now, outcome) for job, outcome in outcomes if outcome],
            Cadence(),
            PROBER_VERSION,
        )
        for batch in chunks(freed):
            queue.make_due(connection, targets.c.id.in_(batch), now)
        if context.guard.unsafe_allowed:
            queue.make_due(connection, targets.c.reason == Reason.UNSAFE_ADDRESS, now)
        return blocks

    async def read(
        self, fetcher: Fetcher, pacer: Pacer, blocks: Blocks, stop: asyncio.Event, *, due_only: bool
    ) -> None:
        context = self.context
        known = await context.read(stored_seeds.load_sources)
        sources = []
        for place, trust in await asyncio.to_thread(self._places):
            name = str(place) if isinstance(place, Path) else place.url
            state = known.get(name, stored_seeds.SourceState())
            memory = state.memory or {}
            if max(memory.pop("not_before", 0), state.due_at if due_only else 0) > context.clock():
                self.reports += [] if due_only or not state.report else [state.report]
                continue
            report = SourceReport(source=name, kind="origin" if trust is Trust.ORIGIN else "listing")
            sources.append(Source(place, Reading(report, memory, partial(self._nominate, name, trust))))
        if sources:
            await run_spider(
                SourceSpider,
                fetcher=fetcher,
                sources=sources,
                finished=self._save,
                pacer=pacer,
                blocks=blocks,
                clock=context.clock,
                stop=stop,
            )
        self.reports += [source.reading.report for source in sources]
        if sources:
            await context.write(
                lambda connection: stored_seeds.label_origins(connection, stored_seeds.load_rules(connection))
            )

    def _places(self) -> list[tuple[Address | Path, Trust]]:
        named = [(place, Trust.LISTING) for place in self.seeds.listings] + [
            (o, Trust.ORIGIN) for o in self.seeds.origins
        ]
        return [
            (place if isinstance(place, Path) else self.context.guard.upgraded(place), trust) for place, trust in named
        ]

    async def _nominate(self, source: str, trust: Trust, nominations: Sequence[Nomination]) -> Counter[str]:
        def nominate(connection: Connection) -> Counter[str]:
            return self._intake.nominate(connection, self._upgraded(nominations), source, trust, self.context.clock())

        self.context.progress.listed(len(nominations))
        async with self._one_writer:
            return await self.context.write(nominate)

    async def _save(self, reading: Reading) -> None:
        now, report = self.context.clock(), reading.report
        report.read_at = moment(now)
        reading.watch_yield(now)
        await self.context.write(stored_seeds.save_source, report, reading.memory, now, now + HOUR)

    def _upgraded(self, nominations: Sequence[Nomination]) -> list[Nomination]:
        addresses = ((nomination, self.context.guard.upgraded(nomination.address)) for nomination in nominations)
        return [named if address is named.address else replace(named, address=address) for named, address in addresses]

    def _upgraded_rule(self, rule: Rule) -> Rule:
        if rule.kind != "category":
            return rule
        return rule._replace(subject=self.context.guard.upgraded(parse_address(rule.subject)).origin)
