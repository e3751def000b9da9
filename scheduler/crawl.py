"""One crawl: the sources, the probes, then embedding, housekeeping and the index."""

import asyncio
import time
from collections.abc import Sequence

from catalogue.model.target.reports import CrawlReport
from catalogue.search.embedding import shared_embedder
from catalogue.snapshot.follower import embed_new_texts, refresh_cache
from catalogue.store.crawl.observations import roll_up
from catalogue.store.db.locks import Lock
from catalogue.store.read import verdicts
from crawler.net.pacer import Pacer
from crawler.seeds.loader import Seeds
from scheduler.context import Context
from scheduler.network import network_access
from scheduler.probes.run import ProbePass
from scheduler.sources.facilitators import read_facilitators
from scheduler.sources.run import SourcePass
from scheduler.sources.seeding import apply_seeds
from scheduler.status import proxy_notice
from scheduler.webhooks import Webhook

CRAWL_LOCK = "crawl"


async def crawl(
    context: Context,
    seeds: Seeds,
    *,
    everything: bool = False,
    max_seconds: float | None = None,
    stop: asyncio.Event | None = None,
    webhooks: Sequence[Webhook] = (),
) -> CrawlReport:
    """Under `max_seconds` the sources get half the time at most, so that no listing can starve the probes."""
    with Lock(context.database, CRAWL_LOCK) as lock:
        if lock.take():
            stop = stop or asyncio.Event()
            for webhook in webhooks:
                await context.write(webhook.register)
            report = await _crawl(context, seeds, everything, max_seconds, stop)
            await asyncio.gather(*(webhook.deliver(context, stop.is_set) for webhook in webhooks))
            return report
    return CrawlReport(notices=["Another crawl is already running on this catalogue, so this one probed nothing."])


async def _crawl(
    context: Context, seeds: Seeds, everything: bool, max_seconds: float | None, stop: asyncio.Event
) -> CrawlReport:
    started, started_at = time.monotonic(), context.clock()

    def out_of_time() -> bool:
        return stop.is_set() or (max_seconds is not None and time.monotonic() - started > max_seconds * 1.1)

    pacer = Pacer(context.host_rate, context.concurrency, context.clock)
    reports = await context.write(apply_seeds, context, seeds)
    async with network_access(context, pacer, stop, max_seconds and max_seconds / 2) as network:
        await read_facilitators(context, network)
        reports += await SourcePass(context, network, seeds).run("all" if everything else "once")
    seconds_left = max_seconds and max_seconds - (time.monotonic() - started)
    async with network_access(context, pacer, stop, seconds_left, reread_robots=everything) as network:
        report = await ProbePass(context, network, started_at).run(everything=everything)
    embedder = shared_embedder(context.model_folder)
    await asyncio.to_thread(embed_new_texts, context.database, embedder, out_of_time, context.progress.embedded)
    await asyncio.to_thread(roll_up, context.database, context.clock(), out_of_time)
    if not out_of_time():
        await asyncio.to_thread(refresh_cache, context.database, embedder, context.clock)
    report.sources = [source.without_keys() for source in reports]
    if report.every_source_failed and (hint := proxy_notice(context.guard)):
        report.notices.append(hint)
    report.catalogue = await context.read(verdicts.state_counts)
    report.backlog = await context.read(verdicts.backlog, context.clock())
    report.seconds = round(time.monotonic() - started, 2)
    return report
