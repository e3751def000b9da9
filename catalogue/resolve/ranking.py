"""From scores to a page of matches: a shortlist that no flood can fill, then groups, order and variety."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from catalogue.gates import facets
from catalogue.model.capability import Capability
from catalogue.search.arrays import Mask
from catalogue.snapshot.snapshot import Snapshot

_NEAR_COPY_RATIO = 88
# A provider's few similar routes are often real variants. More than this are one offer, listed many times.
_VARIANTS = 3
_FLOOD, _FLOOD_RATIO = 20, 75
_FLOOD_PENALTY, _LEAST_CREDIT = 0.08, 0.6
_NEAR_EQUAL, _NEAR_EQUAL_IF_SAME_WORDS = 0.01, 0.1
_SLOTS_PER_PROVIDER = 2


@dataclass(slots=True)
class Hit:
    capability: Capability
    meaning: float
    score: float
    input_checked: bool = False
    copies: list["Hit"] = field(default_factory=list)


def shortlist(snapshot: Snapshot, total: NDArray[np.float32], among: Mask, size: int) -> list[int]:
    """The best rows, with the best of each leading provider and of each leading text. Best first."""
    rows = np.flatnonzero(among)
    keys = total[rows] + snapshot.tie_break.values[rows]
    chosen = [_largest(keys, size * 2)]
    if len(rows) > size * 2:
        for codes in (snapshot.facets[facets.domain].codes.values[rows], snapshot.index.text_of_row.values[rows]):
            best = np.full(codes.max() + 1, -np.inf)
            np.maximum.at(best, codes, keys)
            leaders = np.flatnonzero(keys == best[codes])
            chosen.append(leaders[_largest(keys[leaders], size)])
    places = np.unique(np.concatenate(chosen))
    return [int(row) for row in rows[places[np.argsort(-keys[places], kind="stable")]]]


def _largest(keys: NDArray[Any], count: int) -> NDArray[np.intp]:
    return np.argpartition(keys, -count)[-count:] if len(keys) > count else np.arange(len(keys))


def grouped(hits: list[Hit]) -> list[Hit]:
    """One hit for each offer, holding its mirrors and near-copies. A flood of copies loses score. Best first."""
    by_provider: dict[str, list[Hit]] = {}
    for hit in hits:
        by_provider.setdefault(hit.capability.provider, []).append(hit)
    offers: dict[object, Hit] = {}
    for group in (group for own in by_provider.values() for group in _copies(own)):
        if len(group) > _VARIANTS:
            group[0].score *= max(_LEAST_CREDIT, 1 - _FLOOD_PENALTY * math.log2(len(group) / _VARIANTS))
            group[0].copies = group[1:]
        for hit in group[:1] if len(group) > _VARIANTS else group:
            first = offers.setdefault(_mirror_key(hit.capability), hit)
            if first is not hit:
                first.copies += [hit, *hit.copies]
    return sorted(offers.values(), key=lambda hit: -hit.score)


def _copies(hits: list[Hit]) -> Iterator[list[Hit]]:
    """A large crowd needs less likeness, so that a farm cannot slip through by varying a word."""
    for crowd in _alike(hits, _FLOOD_RATIO) if len(hits) > _FLOOD else [hits]:
        yield from [crowd] if len(crowd) > _FLOOD else _alike(crowd, _NEAR_COPY_RATIO)


def _alike(hits: list[Hit], ratio: int) -> Iterable[list[Hit]]:
    groups: dict[str, list[Hit]] = {}
    for hit in hits:
        text = hit.capability.document.text
        found = (
            None if text in groups else process.extractOne(text, list(groups), scorer=fuzz.ratio, score_cutoff=ratio)
        )
        groups.setdefault(found[0] if found else text, []).append(hit)
    return groups.values()


def _mirror_key(capability: Capability) -> object:
    """The same route, words, schema and terms on another host."""
    route = capability.method, capability.url.split("/", 3)[3], capability.mcp_tool
    return route, capability.document.text, capability.input_schema_json, capability.options, capability.first_party


def in_order(hits: Iterator[Hit], preference: Callable[[Hit], Any]) -> Iterator[Hit]:
    """`hits` come best first. Health and price choose only among those that match as well as the best one left."""
    waiting: list[Hit] = []
    while waiting or (hit := next(hits, None)):
        waiting = waiting or ([hit] if hit else [])
        best = waiting[0]
        while best.score - waiting[-1].score <= _NEAR_EQUAL_IF_SAME_WORDS and (hit := next(hits, None)):
            waiting.append(hit)
        equals = [other for other in waiting if _near_equal(best, other)]
        chosen = min(equals, key=preference) if len(equals) > 1 else best
        waiting = [other for other in waiting if other is not chosen]
        yield chosen


def _near_equal(best: Hit, other: Hit) -> bool:
    same_words = best.capability.description and best.capability.description == other.capability.description
    same_standing = len(other.copies) <= max(len(best.copies), _VARIANTS)
    return same_standing and best.score - other.score <= (_NEAR_EQUAL_IF_SAME_WORDS if same_words else _NEAR_EQUAL)


def page(hits: Iterator[Hit], limit: int) -> list[Hit]:
    """A provider gets more than its two slots only when no other has a match to fill them."""
    taken: Counter[str] = Counter()
    firsts: list[tuple[int, Hit]] = []
    spares: list[tuple[int, Hit]] = []
    for place, hit in enumerate(hits):
        taken[hit.capability.provider] += 1
        (firsts if taken[hit.capability.provider] <= _SLOTS_PER_PROVIDER else spares).append((place, hit))
        if len(firsts) == limit:
            break
    return [hit for _, hit in sorted((firsts + spares)[:limit], key=lambda entry: entry[0])]
