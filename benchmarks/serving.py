"""Resolves a second over HTTP from `tollmap run` while it crawls, beside the same server with nothing to crawl."""

import argparse
import asyncio
import tempfile
import time
from itertools import cycle
from pathlib import Path

import aiohttp
from sqlalchemy import true

from benchmarks import market
from benchmarks.common import crawl_listing, read_needs, report, server
from benchmarks.resolve import intents
from catalogue.model.health import percentile
from catalogue.store.crawl import queue
from catalogue.store.db import counters

CLIENTS = 8


async def load(url, bodies, seconds):
    times, errors, deadline = [], 0, time.perf_counter() + seconds

    async def client(session):
        nonlocal errors
        while (started := time.perf_counter()) < deadline:
            async with session.post(f"{url}/v1/resolve", data=next(bodies)) as response:
                await response.read()
                errors += response.status != 200
            times.append(round((time.perf_counter() - started) * 1000))

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(client(session) for _ in range(CLIENTS)))
    return {"per_second": round(len(times) / seconds), "p95_ms": percentile(sorted(times), 95), "errors": errors}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listing", help="the URL of a listing on loopback; with none, a market is generated")
    parser.add_argument("--size", type=int, default=10_000)
    parser.add_argument("--needs", help="a needs file; the default suits the generated market")
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    needs = [row["need"] for row in read_needs(options.needs)] * 4 if options.needs else market.needs(1_000)
    bodies = cycle([case.model_dump_json(exclude_none=True) for case in intents(needs)])
    with tempfile.TemporaryDirectory() as folder, market.listing(options.listing, options.size) as listing:
        database, seeds = crawl_listing(listing, Path(folder, "serve.db")), Path(folder, "seeds.txt")
        seeds.write_text(listing)

        def probes():
            with database.read() as connection:
                return sum(counters.outcome_counts(connection).values())

        async def keep_all_due():
            while True:
                with database.write() as connection:
                    queue.recheck(connection, true(), 1)
                await asyncio.sleep(10)

        async def while_crawling(url):
            feeding, before = asyncio.create_task(keep_all_due()), probes()
            figures = await load(url, bodies, options.seconds)
            feeding.cancel()
            return figures | {"probes_per_second": (probes() - before) // options.seconds}

        call = ("run", "--db", database.name, "--seeds", seeds, "--unsafe-allow-network", "127.0.0.0/8")
        with server(*call) as (_, url):
            time.sleep(5)
            report(server="idle", **asyncio.run(load(url, bodies, 10)))
            report(server="crawling", **asyncio.run(while_crawling(url)))


if __name__ == "__main__":
    main()
