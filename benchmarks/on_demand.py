"""Plans that ask for terms no older than ten minutes, under `tollmap run` with its default politeness."""

import argparse
import asyncio
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
from sqlalchemy import select

from benchmarks.common import loopback_context, read_needs, report, server
from catalogue.base.clock import MINUTE, SECOND, system_clock
from catalogue.model.address import parse_address
from catalogue.model.health import percentile
from catalogue.store.crawl.queue import requests_today
from catalogue.store.db.database import Database
from catalogue.store.db.tables import observations, targets
from crawler.seeds.loader import Seeds
from scheduler.crawl import crawl

FRESH = {"requiredFreshnessMs": 10 * MINUTE}


def crawled_eleven_minutes_ago(url, db):
    database = Database(str(db), create=True)
    context = loopback_context(database, clock=lambda: system_clock() - 11 * MINUTE)
    asyncio.run(crawl(context, Seeds(listings=[parse_address(url)]), everything=True))
    return database


def selection(client, need, constraints):
    """The selected tool id, and the milliseconds that the plan took."""
    began = time.perf_counter()
    answer = client.post("/v1/resolve", json={"need": need, "constraints": {"includeExternal": True} | constraints})
    selected = answer.raise_for_status().json()["plan"]["selected"]
    return selected and selected["toolId"], round((time.perf_counter() - began) * SECOND)


def compare(client, needs):
    at_any_age = {need: tool_id for need in needs if (tool_id := selection(client, need, {})[0])}
    fresh = {need: selection(client, need, FRESH) for need in at_any_age}
    took = sorted(ms for _, ms in fresh.values())
    same = sum(tool_id == at_any_age[need] and ms <= 2 * SECOND for need, (tool_id, ms) in fresh.items())
    report(plans=len(fresh), same_within_two_seconds=same, median_ms=percentile(took, 50), p95_ms=percentile(took, 95))


def flood(client, database, needs):
    """Every need, with terms no older than a second, from 16 clients."""
    began = system_clock()
    with database.read() as connection:
        before = Counter(requests_today(connection, began))
    with ThreadPoolExecutor(16) as threads:
        plans = len(list(threads.map(lambda need: selection(client, need, {"requiredFreshnessMs": SECOND}), needs)))
    with database.read() as connection:
        sent = Counter(requests_today(connection, began)) - before
        probes = select(targets.c.host, observations.c.at).join(targets, targets.c.id == observations.c.target_id)
        by_host = defaultdict(Counter)
        for host, at in connection.execute(probes.where(observations.c.at >= began)):
            by_host[host][at // (10 * SECOND)] += 1
    report(
        flood_plans=plans,
        seconds=(system_clock() - began) // SECOND,
        requests=sent.total(),
        most_to_one_provider=max(sent.values()),
        most_probes_of_one_host_in_ten_seconds=max(max(counts.values()) for counts in by_host.values()),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listing", required=True, help="the URL of a listing on loopback")
    parser.add_argument("--needs", default=Path(__file__).with_name("needs-wide.tsv"))
    options = parser.parse_args()
    needs = [row["need"] for row in read_needs(options.needs)]
    with tempfile.TemporaryDirectory() as folder:
        database = crawled_eleven_minutes_ago(options.listing, db := Path(folder, "market.db"))
        (seeds := Path(folder, "seeds.txt")).write_text(options.listing)
        arguments = ("--db", str(db), "--seeds", str(seeds), "--unsafe-allow-network", "127.0.0.0/8")
        with server("run", *arguments) as (_, url), httpx.Client(base_url=url, timeout=60) as client:
            compare(client, needs)
            flood(client, database, needs * 3)
        database.close()


if __name__ == "__main__":
    main()
