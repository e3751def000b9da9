"""The scheduled jobs left alone for 60 simulated days, checked against the known truth."""

import argparse
import logging
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import report
from tests.support.hosts import Hosts
from tests.support.simulation.engine import Simulation
from tests.support.world import World

# Samples are kept for 32 days, so the database may grow until then.
_FULL_AFTER_DAYS = 35
_MOST_GROWTH = 0.1


def late_growth(rows):
    """From the most rows in the first half of the days after it is full to the most in the second half."""
    late = rows[_FULL_AFTER_DAYS:]
    half = len(late) // 2
    return max(late[half:]) / max(late[:half]) - 1 if half else 0.0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--db", help="an empty database; by default a temporary SQLite file")
    parser.add_argument("--days", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--pace", type=int, default=6, help="1 packs the troubles as closely as the test does")
    arguments = parser.parse_args()
    logging.disable(logging.ERROR)  # the troubles are ours, so their alarms are no news
    with TemporaryDirectory() as folder, closing(Hosts()) as hosts:
        world = World(Path(folder), arguments.db)
        simulation = Simulation(world, hosts, arguments.seed, arguments.pace)
        if any(count for table, count in simulation.machine.rows().items() if table != "counters"):
            return "The simulation erases its database, so give it an empty one."
        with closing(world.database):
            simulation.run(arguments.days)
    # Two tables have a ceiling that 60 days of this small market do not reach. The counters hold a token for each of
    # the last 10,000 revisions, and a target keeps its latest hundred events however old.
    rows = [sum(tables.values()) - tables["counters"] - tables["events"] for tables in simulation.rows_by_day]
    growth = late_growth(rows)
    report(steps=simulation.steps, cpu_seconds=time.process_time(), **simulation.happened)
    report(**simulation.figures())
    report(
        rows_every_5_days=rows[4::5], late_growth=growth, **{k: n for k, n in simulation.rows_by_day[-1].items() if n}
    )
    broken = simulation.broken_promises() | ({"late_growth": growth} if growth > _MOST_GROWTH else {})
    return f"Broken: {broken}" if broken else None


if __name__ == "__main__":
    sys.exit(main())
