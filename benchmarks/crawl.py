"""Crawl speed with admission and storage, beside a bare Scrapy spider that only downloads."""

import argparse
import asyncio
import tempfile
import time
from pathlib import Path

from sqlalchemy import select

from benchmarks.common import loopback_context, peak_megabytes, report
from benchmarks.market import listing
from catalogue.base.clock import system_clock
from catalogue.model.address import parse_address
from catalogue.model.health import percentile
from catalogue.store.db.database import Database
from catalogue.store.db.tables import observations, targets
from crawler.net.engine import GuardedRequest, GuardedSpider, run_spider
from crawler.net.messages import FetchRequest
from crawler.net.pacer import IN_FLIGHT_PER_HOST, Unpaced
from crawler.seeds.loader import Seeds
from scheduler.context import Progress
from scheduler.crawl import crawl
from scheduler.network import network_access
from scheduler.sources.due import due_sellers
from tollmap.settings import set_up_process

BASELINE_REQUESTS = 5_000


class Stopwatch(Progress):
    def __init__(self):
        self.started = self.listed_at = self.probed_at = time.perf_counter()

    def listed(self, count):
        self.listed_at = time.perf_counter()

    def probed(self):
        self.probed_at = time.perf_counter()


class BareSpider(GuardedSpider):
    """Scrapy's usual scheduler and callbacks over the same fetcher, with nothing parsed or stored.

    It has as many requests in flight as a crawl has, in all and to each host.
    """

    name = "bare"
    custom_settings = {  # noqa: RUF012
        "CONCURRENT_REQUESTS": 128,
        "CONCURRENT_REQUESTS_PER_DOMAIN": IN_FLIGHT_PER_HOST,
        "CONCURRENT_ITEMS": 100,
        "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.DownloaderAwarePriorityQueue",
    }

    async def start(self):
        for method, url in self.requests:
            yield GuardedRequest(FetchRequest(method, url), parse_address(url), url=url)

    def parse(self, response):
        pass


async def bare_rate(context, requests):
    async with network_access(context, Unpaced(), asyncio.Event()) as network:
        started = time.perf_counter()
        await run_spider(BareSpider, network=network, requests=requests)
    return len(requests) / (time.perf_counter() - started)


def one_pass(name, database, url):
    watch, cpu = Stopwatch(), time.process_time()
    context = loopback_context(database, progress=watch)
    probed = asyncio.run(crawl(context, Seeds(listings=[parse_address(url)]), everything=True)).probed
    ended = time.perf_counter()
    report(
        crawl=name,
        targets=probed,
        per_second=round(probed / (watch.probed_at - watch.started)),
        per_second_with_embedding=round(probed / (ended - watch.started)),
        listing_seconds=watch.listed_at - watch.started,
        cpu_ms_per_target=(time.process_time() - cpu) * 1000 / probed,
        peak_mb=peak_megabytes(),
        database_bytes_per_target=database.path.stat().st_size // probed,
    )


def has_unread_manifests(database):
    with database.read() as connection:
        return bool(due_sellers(connection, [], system_clock()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listing", help="the URL of a listing on loopback; with none, a market is generated")
    parser.add_argument("--size", type=int, default=10_000)
    parser.add_argument("--delay-ms", type=int, default=0)
    parser.add_argument("--db", help="keep the catalogue in this new file, for the resolve benchmark")
    options = parser.parse_args()
    set_up_process()
    with tempfile.TemporaryDirectory() as folder, listing(options.listing, options.size, options.delay_ms) as url:
        database = Database(options.db or str(Path(folder, "crawl.db")), create=True)
        one_pass("first", database, url)
        while has_unread_manifests(database):
            one_pass("unchanged, reading manifests", database, url)
        one_pass("unchanged", database, url)
        with database.read() as connection:
            latencies = sorted(connection.scalars(select(observations.c.latency_ms).where(observations.c.ok)))
            requests = connection.execute(select(targets.c.method, targets.c.url).limit(BASELINE_REQUESTS)).all()
        report(
            latency_p95_ms=percentile(latencies, 95),
            bare_scrapy_per_second=round(asyncio.run(bare_rate(loopback_context(database), requests))),
        )
        database.close()


if __name__ == "__main__":
    main()
