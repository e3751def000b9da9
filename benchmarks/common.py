"""What the benchmarks share."""

import asyncio
import csv
import json
import resource
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from ipaddress import ip_network
from pathlib import Path

import httpx

from catalogue.intent.intent import parse_intent
from catalogue.model.address import parse_address
from catalogue.model.target.reasons import ProbeReason
from catalogue.model.target.targets import Nomination, Outcome, Probe, Trust
from catalogue.store.crawl.intake import Intake
from catalogue.store.crawl.queue import load_jobs
from catalogue.store.db.database import Database
from catalogue.store.db.tables import targets
from crawler.admission.admit import admit
from crawler.net.guard import Guard
from crawler.seeds.loader import Seeds
from scheduler.cadence import Cadence
from scheduler.context import Context
from scheduler.crawl import crawl
from scheduler.probes.verdicts import record

USDC_ON_BASE = {
    "scheme": "exact",
    "network": "eip155:8453",
    "asset": "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913",
    "extra": {"name": "USD Coin", "version": "2"},
}


def loopback_context(database, **settings):
    """The host rate is lifted, and only loopback may be dialled over plain HTTP."""
    return Context(database, Guard([ip_network("127.0.0.0/8")]), host_rate=1e6, **settings)


def crawl_listing(url, db):
    database = Database(str(db), create=True)
    asyncio.run(crawl(loopback_context(database), Seeds(listings=[parse_address(url)]), everything=True))
    return database


def stock(db, challenges, now):
    """A catalogue of these 402s, through the real admission and store, with no server behind them."""
    database = Database(str(db), create=True)
    addresses = [parse_address(challenge["resource"]["url"]) for challenge in challenges]
    with database.write() as connection:
        Intake().nominate(connection, [Nomination(a, "GET") for a in addresses], "benchmark", Trust.LISTING, now)
        ids = connection.scalars(targets.select().order_by(targets.c.id)).all()
        probes = []
        for job, address, challenge in zip(load_jobs(connection, ids), addresses, challenges, strict=True):
            terms, _ = admit(challenge, "GET", address, {})
            steps = [{"method": "GET", "url": address.url, "status": 402}]
            probes.append(Probe(job, now, Outcome(ProbeReason.VALID, terms=terms, steps=steps, latency_ms=80)))
        record(connection, probes, Cadence())
    return database


@contextmanager
def server(*arguments, python=sys.executable):
    """A tollmap command that serves. Yields the process and its URL once it is ready."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen(
        [python, "-P", "-m", "tollmap", *arguments, "--port", str(port)], stderr=subprocess.DEVNULL
    ) as process:
        try:
            while process.poll() is None:
                with suppress(httpx.TransportError):
                    if httpx.get(f"http://127.0.0.1:{port}/ready", timeout=120).is_success:
                        break
                time.sleep(0.1)
            yield process, f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def intent(need, limit=5, **constraints):
    return parse_intent({"need": need, "limit": limit, "constraints": {"includeExternal": True} | constraints})


def read_needs(path):
    """The rows of a needs file, each with its `kind`, `need`, `serves` and `max_cost`."""
    lines = [line for line in Path(path).read_text(encoding="utf-8").splitlines() if not line.startswith("#")]
    return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def report(**figures):
    print(json.dumps({name: round(value, 3) if isinstance(value, float) else value for name, value in figures.items()}))
