"""Fuzzing from a real crawl to every read route, under a memory cap: python -m tests.fuzz_whole_path --seconds 600"""

import argparse
import itertools
import random
import resource
import sys
import time
import traceback
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from catalogue.base.limits import MIB
from tests.support.hosts import Hosts
from tests.support.whole_path import records
from tests.support.whole_path.trial import Trial
from tests.support.world import World

_RECORDS_A_CRAWL = 40


def run_trial(seed):
    """Gives the number of cases, and whether all went well."""
    rng = random.Random(seed)
    with TemporaryDirectory() as folder, closing((world := World(Path(folder))).database), closing(Hosts()) as hosts:
        trial = Trial(world, hosts)
        trial.add_near_limit(rng.choice([*records.DOCUMENTS, *records.ROUTES]), rng.randint(-3, 3))
        try:
            trial.run_at_random(rng, _RECORDS_A_CRAWL)
        except Exception:
            print(f"Seed {seed} failed.\n{traceback.format_exc()[-3_000:]}", flush=True)
            return trial.cases, False
        return trial.cases, True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600, help="0 runs one trial, to repeat a failure")
    parser.add_argument("--seed", type=int, default=1_000, help="of the first trial; each later one adds 1")
    parser.add_argument("--megabytes", type=int, default=2_048, help="the cap on the process's data")
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_DATA, (arguments.megabytes * MIB,) * 2)
    ends, cases, failed = time.monotonic() + arguments.seconds, 0, []
    for seed in itertools.count(arguments.seed):
        count, went_well = run_trial(seed)
        cases += count
        if not went_well:
            failed.append(seed)
        if time.monotonic() >= ends:
            break
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{cases:,} cases in {seed - arguments.seed + 1} trials, {peak} MB at the peak. Failed seeds: {failed}")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
