"""Resolve speed, beside a Python gate loop with rapidfuzz."""

import argparse
import tempfile
import time
from itertools import cycle
from pathlib import Path
from random import Random

from rapidfuzz import fuzz, process, utils

from benchmarks import market
from benchmarks.common import crawl_listing, intent, read_needs, report
from catalogue.model.health import percentile
from catalogue.query.catalogue import Catalogue
from catalogue.resolve.resolver import Resolver
from catalogue.store.db.database import Database
from tollmap.settings import set_up_process


def intents(needs):
    """Ceilings and lists differ from one intent to the next, so that no earlier answer serves."""
    random = Random(1)
    extras = cycle([{}, {"maxLatencyMs": 500, "requiredFreshnessMs": 10**9}, {"maxSideEffects": "read"}])
    return [
        intent(
            need,
            maxCost=str(random.randrange(5_000, 100_000)),
            networks=["eip155:8453"],
            blockedProviders=[f"spam{number}.*"],
            blockedTools=[f"tool{number}"],
            **next(extras),
        )
        for number, need in enumerate(needs)
    ]


def milliseconds(call, cases):
    times = []
    for case in cases:
        started = time.perf_counter()
        call(case)
        times.append((time.perf_counter() - started) * 1000)
    return sorted(times)


def naive(capabilities, wanted):
    limits = wanted.constraints
    texts = [
        f"{capability.description} {capability.url}"
        for capability in capabilities
        if any(option.amount <= limits.max_cost and option.network in limits.networks for option in capability.options)
    ]
    return process.extract(wanted.need, texts, scorer=fuzz.token_set_ratio, processor=utils.default_process, limit=5)


def shortlists(catalogue, wanted):
    """All of a plan that comes before the judge."""
    resolver = Resolver(wanted, catalogue.embedder, catalogue.judge, catalogue.clock())
    return resolver.shortlists(resolver.rank(catalogue.follower.snapshot, catalogue.follower.lock))


def measure(db, needs):
    """Each need is asked once with the judge, so that nothing which it remembers of a need can help."""
    cases, catalogue = intents(list(dict.fromkeys(needs))), Catalogue(Database(db))
    with catalogue.following():
        whole = milliseconds(catalogue.resolve, cases)
        first = milliseconds(lambda case: shortlists(catalogue, case), cases)
        capabilities = catalogue.follower.snapshot.capabilities()
    plain = percentile(milliseconds(lambda case: naive(capabilities, case), cases[:: len(cases) // 40 or 1]), 95)
    report(
        capabilities=len(capabilities),
        distinct_texts=len({capability.document.judged for capability in capabilities}),
        needs=len(cases),
        plain_p95_ms=plain,
    )
    for stage, times in (("gates and shortlist", first), ("whole plan", whole)):
        p95 = percentile(times, 95)
        report(stage=stage, p50_ms=percentile(times, 50), p95_ms=p95, times_faster=plain / p95)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--db", help="a catalogue that is already crawled")
    parser.add_argument("--listing", help="the URL of a listing on loopback; with neither, a market is generated")
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--needs", help="a needs file; the default suits the generated market")
    options = parser.parse_args()
    set_up_process()
    needs = [row["need"] for row in read_needs(options.needs)] if options.needs else market.needs(200)
    with tempfile.TemporaryDirectory() as folder:
        db = options.db or str(Path(folder, "resolve.db"))
        if not options.db:
            with market.listing(options.listing, options.size) as url:
                crawl_listing(url, db).close()
        measure(db, needs)


if __name__ == "__main__":
    main()
