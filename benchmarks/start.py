"""How soon a one-shot resolve, an MCP session and a server first answer, on catalogues of several sizes."""

import argparse
import asyncio
import re
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import httpx
from mcp import Client, StdioServerParameters

from benchmarks.common import intent, report, server
from catalogue.search.embedding import shared_embedder
from catalogue.snapshot.cache import IndexCache
from catalogue.store.db.database import Database
from catalogue.store.db.statements import next_revision
from catalogue.store.db.tables import targets

NEED = "weather forecast"


def one_shot(db):
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "tollmap", "resolve", NEED, "--db", db], check=True, capture_output=True)
    return {"one_shot_seconds": time.perf_counter() - started}


def mcp_session(db):
    async def ask():
        started = time.perf_counter()
        command = StdioServerParameters(command=sys.executable, args=["-m", "tollmap", "mcp", "--db", db])
        async with Client(command) as client:
            assert (await client.call_tool("tollmap_resolve", {"need": NEED})).structured_content["selected"]
            return {"mcp_seconds": time.perf_counter() - started}

    return asyncio.run(ask())


def serving(db):
    started = time.perf_counter()
    with server("serve", "--db", db) as (process, url):
        ready = time.perf_counter() - started
        plans = [
            httpx.post(f"{url}/v1/resolve", content=intent(NEED).model_dump_json(exclude_none=True)) for _ in range(9)
        ]
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return {
        "capabilities": plans[0].json()["plan"]["considered"],
        "server_seconds": ready,
        "server_peak_mb": int(peak[1]) // 1024,
        "plan_ms": statistics.median(plan.elapsed.total_seconds() * 1000 for plan in plans),
    }


def touch(db, one_in):
    """Marks some targets as changed, as a probe would."""
    with Database(db).write() as connection:
        connection.execute(
            targets.update().where(targets.c.id % one_in == 0).values(revision=next_revision(connection))
        )


def measure(dbs, runs, case):
    """The catalogues take turns, so that a busy moment falls on all of them. Each figure is the median."""
    figures = {db: [] for db in dbs}
    for _ in range(runs):
        for db in dbs:
            figures[db].append(serving(db) | one_shot(db) | mcp_session(db))
    for rows in figures.values():
        report(case=case, **{name: statistics.median(row[name] for row in rows) for name in rows[0]})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dbs", nargs="+", metavar="DB", help="catalogues that are already crawled")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    for db in options.dbs:
        index = IndexCache(Database(db), shared_embedder().fingerprint).path
        shutil.rmtree(index.parent, ignore_errors=True)
        report(case="no index", **serving(db), index_mb=index.stat().st_size // 2**20)
    measure(options.dbs, options.runs, "just after a crawl")
    for db in options.dbs:
        touch(db, one_in=17)
    measure(options.dbs, options.runs, "just before the index is due to be rewritten")


if __name__ == "__main__":
    main()
