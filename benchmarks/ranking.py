"""Ranking quality through the real resolve path, beside rapidfuzz alone."""

import argparse
import gzip
import json
import math
import re
import tempfile
from pathlib import Path
from statistics import mean

from rapidfuzz import fuzz, process, utils

from benchmarks.common import USDC_ON_BASE, crawl_listing, intent, read_needs, report, stock
from catalogue.base.clock import system_clock
from catalogue.service import Catalogue


def fuzzy_top(need, texts, count):
    found = process.extract(need, texts, scorer=fuzz.token_set_ratio, processor=utils.default_process, limit=count)
    return [key for _, _, key in found]


def ndcg(ranked, right):
    return 1 / math.log2(ranked.index(right) + 2) if right in ranked else 0


def labelled_set(path, folder):
    """`{tools: {name: description}, queries: [{query, tool}]}`, as gzipped JSON."""
    data = json.loads(gzip.decompress(Path(path).read_bytes()))
    names = {f"https://tool{number}.example/": name for number, name in enumerate(data["tools"])}
    option = USDC_ON_BASE | {"amount": "1000", "payTo": "0x" + "11" * 20, "maxTimeoutSeconds": 60}
    challenges = [
        {"resource": {"url": url, "serviceName": name, "description": data["tools"][name]}, "accepts": [option]}
        for url, name in names.items()
    ]
    catalogue = Catalogue(stock(folder / "set.db", challenges, system_clock()))
    texts = {name: f"{name} {description}" for name, description in data["tools"].items()}

    def resolved(floor):
        plans = ((catalogue.resolve(intent(case["query"]), floor=floor), case["tool"]) for case in data["queries"])
        return [([names[candidate.url] for candidate in plan.candidates], right) for plan, right in plans]

    floored = resolved(None)
    report(
        queries=len(data["queries"]),
        ndcg5_floor_off=mean(ndcg(*case) for case in resolved(-math.inf)),
        ndcg5_floor_on=mean(ndcg(*case) for case in floored),
        answered_floor_on=mean(bool(ranked) for ranked, _ in floored),
        ndcg5_rapidfuzz=mean(ndcg(fuzzy_top(case["query"], texts, 5), case["tool"]) for case in data["queries"]),
    )


def labelled_needs(catalogue, path, verbose):
    texts = {verdict.url: f"{verdict.url} {verdict.description}" for verdict in catalogue.export("admitted")}
    served, unserved, fuzzy = [], [], []
    for need, pattern in read_needs(path):
        selected = catalogue.resolve(intent(need)).selected
        right = bool(selected and re.search(pattern, selected.url)) if pattern else selected is None
        (served if pattern else unserved).append(right)
        if pattern:
            fuzzy.append(bool(re.search(pattern, fuzzy_top(need, texts, 1)[0])))
        if verbose and not right:
            print(f"  {need!r}: {selected and (selected.url, selected.why)}")
    report(
        needs=Path(path).name,
        right_first=f"{sum(served)}/{len(served)}",
        nothing_selected=f"{sum(unserved)}/{len(unserved)}",
        right_first_rapidfuzz=f"{sum(fuzzy)}/{len(fuzzy)}",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", help="a labelled set of tools and queries, such as ToolE")
    parser.add_argument("--listing", help="the URL of a listing on loopback, for the needs")
    parser.add_argument("--needs", nargs="*", default=sorted(Path(__file__).parent.glob("needs-*.tsv")))
    parser.add_argument("--verbose", action="store_true", help="print each miss")
    options = parser.parse_args()
    if not options.set and not options.listing:
        parser.error("give --set or --listing")
    with tempfile.TemporaryDirectory() as folder:
        if options.set:
            labelled_set(options.set, Path(folder))
        if options.listing:
            catalogue = Catalogue(crawl_listing(options.listing, Path(folder, "listing.db")))
            for path in options.needs:
                labelled_needs(catalogue, path, options.verbose)


if __name__ == "__main__":
    main()
