"""Two workers against one, on 100 ms merchants, each capped so that the CPU is not the limit."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sqlalchemy import func, select

from benchmarks.common import report, server
from benchmarks.market import listing
from catalogue.store.db.database import Database
from catalogue.store.db.tables import observations, sources, targets
from tests.support.postgres import Postgres

LOCAL = ("--unsafe-allow-network", "127.0.0.0/8", "--host-rate", "1000")


def rate(db, seeds, workers, concurrency):
    """From the first observation to the last, so that starting up is left out."""
    database = Database(db, create=True)

    def scalar(query):
        with database.read() as connection:
            return connection.scalar(query)

    call = [sys.executable, "-m", "tollmap", "worker", "--db", db, "--concurrency", str(concurrency), *LOCAL]
    with server("run", "--use-workers", "--db", db, "--seeds", seeds, *LOCAL):
        while not scalar(select(func.count()).select_from(sources)):
            time.sleep(0.5)
        processes = [subprocess.Popen(call, stderr=subprocess.DEVNULL) for _ in range(workers)]
        try:
            while scalar(select(func.count()).where(targets.c.state == "pending")):
                time.sleep(1)
        finally:
            for process in processes:
                process.terminate()
                process.wait()
    seconds = scalar(select(func.max(observations.c.at) - func.min(observations.c.at))) / 1000
    return scalar(select(func.count()).select_from(observations)) / seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listing", help="the URL of a listing on loopback; with none, a market is generated")
    parser.add_argument("--size", type=int, default=4_000)
    parser.add_argument("--concurrency", type=int, default=8)
    options = parser.parse_args()
    with (
        Postgres() as postgres,
        tempfile.TemporaryDirectory() as folder,
        listing(options.listing, options.size, 100) as url,
    ):
        (seeds := Path(folder, "seeds.txt")).write_text(url)
        one, two = (rate(postgres.new_database(), seeds, workers, options.concurrency) for workers in (1, 2))
    report(one_worker_per_second=one, two_workers_per_second=two, ratio=two / one)


if __name__ == "__main__":
    main()
