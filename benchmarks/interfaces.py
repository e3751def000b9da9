"""A first crawl, and plans through Python, HTTP and MCP, beside another installation of tollmap.

Only the manual's commands and calls are used, so the other may be an older release. No need comes twice to a process.
"""

import argparse
import asyncio
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

import httpx
from mcp import Client, StdioServerParameters

from benchmarks import market
from benchmarks.common import read_needs, report, server
from benchmarks.serving import load
from catalogue.model.browsing import Sort
from catalogue.model.health import percentile
from catalogue.model.topics import Topic

NEEDS = Path(__file__).parents[1] / "training/sellers/needs.tsv"
TIMED = 300
IN_PYTHON = """
import json, sys, time, tollmap
client, times = tollmap.connect(sys.argv[1]), []
for need in json.load(sys.stdin):
    started = time.perf_counter()
    client.resolve(need, include_external=True)
    times.append(time.perf_counter() - started)
print(json.dumps(times))
"""


def intent_of(need):
    return {"need": need, "constraints": {"includeExternal": True}}


def crawl_seconds(python, db, listing):
    seeds = db.with_suffix(".txt")
    seeds.write_text(listing)
    call = "crawl", "--db", db, "--seeds", seeds, "--unsafe-allow-network", "127.0.0.0/8", "--host-rate", "1000000"
    started = time.perf_counter()
    subprocess.run([python, "-P", "-m", "tollmap", *call], check=True, capture_output=True)
    return time.perf_counter() - started


def in_python(python, db, needs):
    done = subprocess.run([python, "-P", "-c", IN_PYTHON, db], input=json.dumps(needs).encode(), stdout=subprocess.PIPE)
    return json.loads(done.stdout)


def over_http(url, needs):
    with httpx.Client() as client:
        for need in needs:
            started = time.perf_counter()
            client.post(f"{url}/v1/resolve", json=intent_of(need)).raise_for_status()
            yield time.perf_counter() - started


def exploring(url):
    """The times of each kind of question that someone who explores asks over HTTP."""
    with httpx.Client(base_url=f"{url}/v1") as client:
        tools = [one["toolId"] for one in client.get("/capabilities?limit=100&sort=price").json()["capabilities"]]
        paths = {
            "topics": ["/topics"] * 100,
            "sorted lists": [f"/capabilities?sort={sort}&fold=true" for sort in Sort] * 25,
            "a sorted topic": [f"/capabilities?sort={sort}&topic={topic}" for sort in Sort for topic in Topic],
            "rivals": [f"/capabilities/{tool}/rivals" for tool in tools],
        }
        return {
            name: [client.get(path).raise_for_status().elapsed.total_seconds() for path in asked]
            for name, asked in paths.items()
        }


async def over_mcp(python, db, needs):
    times = []
    call = StdioServerParameters(command=python, args=["-P", "-m", "tollmap", "mcp", "--db", str(db)])
    async with Client(call) as client:
        for need in needs:
            started = time.perf_counter()
            assert not (await client.call_tool("tollmap_resolve", {"need": need})).is_error
            times.append(time.perf_counter() - started)
    return times


def peak_megabytes_of(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) // 1024


def measure(python, db, needs):
    timed, others = needs[:TIMED], needs[TIMED:]
    times = {"Python": in_python(python, db, timed), "MCP": asyncio.run(over_mcp(python, db, timed))}
    with server("serve", "--db", db, python=python) as (process, url):
        times["HTTP"] = list(over_http(url, timed))
        if python == sys.executable:
            times |= exploring(url)
        bodies = (json.dumps(intent_of(need)) for need in others)
        report(python=python, **asyncio.run(load(url, bodies, 10)), peak_megabytes=peak_megabytes_of(process))
    for name, seconds in times.items():
        ordered = sorted(1000 * one for one in seconds)
        report(python=python, through=name, p50_ms=percentile(ordered, 50), p95_ms=percentile(ordered, 95))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", help="the Python of another installation")
    parser.add_argument("--listing", help="the URL of a listing on loopback; with none, a market is generated")
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="a folder for the catalogues; one that is there is not crawled again")
    options = parser.parse_args()
    needs = list(dict.fromkeys(row["need"] for row in read_needs(NEEDS)))
    Random(0).shuffle(needs)
    with tempfile.TemporaryDirectory() as scratch, market.listing(options.listing, options.size) as listing:
        for name, python in {"beside": options.beside, "own": sys.executable}.items():
            db = Path(options.keep or scratch, f"{name}.db")
            if python and not db.exists():
                report(python=python, first_crawl_seconds=crawl_seconds(python, db, listing))
            if python:
                measure(python, db, needs)


if __name__ == "__main__":
    main()
