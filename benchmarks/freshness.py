"""Requests and freshness over 30 simulated days, beside the hourly schedule, under `tollmap run` and under cron."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import report
from catalogue.base.clock import DAY, HOUR, MINUTE
from catalogue.store.db.database import Database
from scheduler.cadence import Cadence
from tests.support.simulation.freshness import Freshness, Hourly

SCHEDULES = {"hourly": Hourly, "own": Cadence}
# `tollmap run` really looks every two seconds, so its delays here are a few minutes too long.
STEPS = {"run": 5 * MINUTE, "cron": HOUR}


def simulate(schedule, way, options):
    with TemporaryDirectory() as folder, closing(Database(str(Path(folder, "market.db")), create=True)) as database:
        market = Freshness(database, SCHEDULES[schedule](), options.seed, 20_000 * DAY, options.scale)
        market.run(options.days, STEPS[way])
        report(schedule=schedule, way=way, routes=len(market.price), **market.figures(options.days))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1, help="the share of the wide market's origins to keep")
    options = parser.parse_args()
    with ProcessPoolExecutor() as processes:
        for job in [processes.submit(simulate, *case, options) for case in product(SCHEDULES, STEPS)]:
            job.result()


if __name__ == "__main__":
    main()
