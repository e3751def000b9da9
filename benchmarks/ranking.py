"""Choice and ranking through the real resolve path, and what each part of the ranker adds."""

import argparse
import gzip
import json
import math
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import mean
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from rapidfuzz import fuzz, process, utils

from benchmarks.common import USDC_ON_BASE, crawl_listing, intent, read_needs, report, stock
from catalogue.base.clock import system_clock
from catalogue.query.catalogue import Catalogue
from catalogue.resolve.resolver import Resolver
from catalogue.search import lexicon, names
from catalogue.search.encoder import SENTENCE_SIZE
from catalogue.search.language_model import LanguageModel
from catalogue.search.words import content_words
from catalogue.snapshot.follower import embed_new_texts
from catalogue.store.db.database import Database

HERE = Path(__file__).parent
SURE = 0.9


class Case(NamedTuple):
    """`is_right` tells by its URL whether a capability does the job. Only a served case should get a selection.

    A selection that `is_arguable` is counted as neither right nor wrong.
    """

    kind: str
    need: str
    is_right: Callable[[str], object]
    constraints: dict
    is_arguable: Callable[[str], object] = lambda url: False

    @property
    def is_served(self):
        return self.kind in ("served", "sentence", "casual")


def read_cases(path):
    return [
        Case(
            row["kind"],
            row["need"],
            re.compile(row["serves"] or "(?!)").search,
            {"maxCost": row["max_cost"]} if row["max_cost"] else {},
            re.compile(row.get("arguable") or "(?!)").search,
        )
        for row in read_needs(path)
    ]


def labelled_set(path, folder):
    """A catalogue and its cases from `{tools: {name: description}, queries: [{query, tool}]}`, as gzipped JSON."""
    data = json.loads(gzip.decompress(Path(path).read_bytes()))
    urls = {name: f"https://tool{number}.example/" for number, name in enumerate(data["tools"])}
    option = USDC_ON_BASE | {"amount": "1000", "payTo": "0x" + "11" * 20, "maxTimeoutSeconds": 60}
    challenges = [
        {"resource": {"url": url, "serviceName": name, "description": data["tools"][name]}, "accepts": [option]}
        for name, url in urls.items()
    ]
    cases = [Case("served", case["query"], urls[case["tool"]].__eq__, {}) for case in data["queries"]]
    return Catalogue(stock(folder / "set.db", challenges, system_clock())), cases


def share(flags):
    flags = [bool(flag) for flag in flags]
    return f"{sum(flags)}/{len(flags)} = {mean(flags):.1%}" if flags else None


def measure_choice(catalogue, cases, verbose):
    """What a caller gets with default settings."""
    plans = [(case, catalogue.resolve(intent(case.need, **case.constraints))) for case in cases]
    served = [(case, plan) for case, plan in plans if case.is_served]
    unserved = [(case, plan) for case, plan in plans if not case.is_served and case.kind != "unclear"]
    selections = [(case, plan.selected) for case, plan in plans if plan.selected]
    report(
        right_selected=share(plan.selected and case.is_right(plan.selected.url) for case, plan in served),
        unserved_but_selected=share(
            plan.selected and not case.is_arguable(plan.selected.url) for case, plan in unserved
        ),
        right_in_first_five=share(
            any(case.is_right(match.url) for match in (plan.candidates + plan.possible)[:5]) for case, plan in served
        ),
        right_first=share(
            any(case.is_right(match.url) for match in (plan.candidates + plan.possible)[:1]) for case, plan in served
        ),
        read_by_llm=share(any(one.judged_by == "llm" for one in plan.candidates + plan.possible) for _, plan in plans),
        with_llm_failure=share(any("language model" in notice for notice in plan.notices) for _, plan in plans),
        selections_right=share(case.is_right(selected.url) for case, selected in selections),
        selections_wrong=share(not (case.is_right(one.url) or case.is_arguable(one.url)) for case, one in selections),
        sure_selections_right=share(case.is_right(one.url) for case, one in selections if one.confidence >= SURE),
        selected_by_kind={
            kind: share(plan.selected for case, plan in plans if case.kind == kind)
            for kind in dict.fromkeys(case.kind for case in cases)
        },
    )
    for case, plan in plans if verbose else ():
        first = next(iter(plan.candidates + plan.possible), None)
        if not (plan.selected and case.is_right(first.url)) if case.is_served else plan.selected:
            print(f"  {case.kind} {case.need!r}: {first and (first.url, first.confidence, first.description[:80])}")


def rankings(catalogue, need):
    """The first five URLs, as each further part of the ranker joins. No match is left out for being unsure."""
    snapshot, embedder = catalogue.follower.snapshot, catalogue.embedder
    rows = [snapshot.rows[row] for row in range(len(snapshot.rows))]
    urls = [capability.url for capability in rows]
    words, live = content_words(need), snapshot.live.values

    def best(scores):
        return [urls[row] for row in np.argsort(-scores, kind="stable")[:5]]

    texts = [f"{capability.name} {capability.url} {capability.description}" for capability in rows]
    fuzzy = process.extract(need, texts, scorer=fuzz.token_set_ratio, processor=utils.default_process, limit=5)
    vector = embedder.need_vector(need)
    sentence_half = np.where(np.arange(len(vector)) < SENTENCE_SIZE, vector, 0).astype(np.int8)
    scores = snapshot.index.scores(vector, words, live)
    resolver = Resolver(intent(need), embedder, catalogue.judge, catalogue.clock())
    ranked = resolver.rank(snapshot, catalogue.follower.lock)
    shortlist = resolver.shortlists(ranked).passing
    return {
        "rapidfuzz alone": [urls[row] for _, _, row in fuzzy],
        "BM25 alone": best(snapshot.index.lexicon.bm25(words, live)),
        "the sentence model alone": best(snapshot.index.scores(sentence_half, words, live).meaning),
        "+ WordLlama": best(scores.meaning),
        "+ BM25 and credit": best(scores.total),
        "+ spelling and grouping": [hit.capability.url for hit in shortlist[:5]],
        "+ the judge": [hit.capability.url for hit in ranked.judging.judged(shortlist)[:5]],
    }


def measure_parts(catalogue, cases):
    """nDCG counts the first right answer alone, since one is all that a buyer needs."""
    places = {}
    for case in cases:
        for part, urls in rankings(catalogue, case.need).items() if case.is_served else ():
            places.setdefault(part, []).append(next((at for at, url in enumerate(urls) if case.is_right(url)), None))
    for part, found in places.items():
        gains = [0 if place is None else 1 / math.log2(place + 2) for place in found]
        report(part=part, right_first=mean(place == 0 for place in found), ndcg5=mean(gains))


def with_a_slip(case):
    """Two letters in the middle of its longest word change places."""
    word = max(re.findall("[A-Za-z]+", case.need), key=len)
    middle = len(word) // 2
    slipped = word[: middle - 1] + word[middle] + word[middle - 1] + word[middle + 1 :]
    return case._replace(need=case.need.replace(word, slipped, 1))


def measure_typos(catalogue, cases):
    """With rapidfuzz, and then with it finding no close spelling or name."""
    slipped = list(map(with_a_slip, cases))
    measure_choice(catalogue, slipped, verbose=False)
    names._names_in.cache_clear()
    finding_nothing = SimpleNamespace(extract=lambda *_, **__: [], extractOne=lambda *_, **__: None)
    with patch.object(lexicon, "process", finding_nothing), patch.object(names, "process", finding_nothing):
        measure_choice(catalogue, slipped, verbose=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--set", help="a labelled set of tools and queries, such as ToolE")
    source.add_argument("--listing", help="the URL of a listing on loopback, for the needs")
    source.add_argument("--db", help="that listing, already crawled")
    parser.add_argument("--needs", default=HERE / "needs-march.tsv")
    parser.add_argument("--llm", nargs=2, metavar=("URL", "NAME"), help="a language model, as the last reader")
    parser.add_argument("--parts", action="store_true", help="also measure what each part of the ranker adds")
    parser.add_argument("--typos", action="store_true", help="also measure what rapidfuzz adds, on misspelt needs")
    parser.add_argument("--verbose", action="store_true", help="print each miss")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.set:
            catalogue, cases = labelled_set(options.set, Path(folder))
        else:
            database = Database(options.db) if options.db else crawl_listing(options.listing, Path(folder, "a.db"))
            model = LanguageModel(*options.llm) if options.llm else None
            catalogue, cases = Catalogue(database, language_model=model), read_cases(options.needs)
        embed_new_texts(catalogue.database, catalogue.embedder, lambda: False, lambda done, count: None)
        measure_choice(catalogue, cases, options.verbose)
        if options.typos:
            measure_typos(catalogue, cases)
        if options.parts:
            measure_parts(catalogue, cases)


if __name__ == "__main__":
    main()
