"""From scored matches to a page: copies are grouped, near-equals are ordered, and providers share the places."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from rapidfuzz import fuzz, process

from catalogue.model.capability import Capability
from catalogue.resolve.stream import Hit

# How alike two texts must be, out of 100, to be near-copies.
_NEAR_COPY_RATIO = 88
# A provider's few similar routes are often real variants. More than this are one offer, listed many times.
_VARIANTS = 3
# A crowd larger than this needs less likeness, so that a farm cannot slip through by varying a word.
_FLOOD = 20
_FLOOD_RATIO = 75
# The share of its score that an offer loses for each doubling of its copies, and the least that it keeps.
_FLOOD_PENALTY = 0.08
_LEAST_CREDIT = 0.6
# The gaps in score within which two matches count as equally good.
_NEAR_EQUAL = 0.01
_NEAR_EQUAL_IF_SAME_WORDS = 0.1
_SLOTS_PER_PROVIDER = 2


def best_first(hits: Iterable[Hit]) -> list[Hit]:
    """Equal scores keep their order."""
    return sorted(hits, key=lambda hit: -hit.score)


def grouped(hits: list[Hit]) -> list[Hit]:
    """One hit for each offer, which holds its near-copies and its mirrors as `copies`. Best first, in and out."""
    by_provider: dict[str, list[Hit]] = {}
    for hit in hits:
        by_provider.setdefault(hit.capability.provider, []).append(hit)
    offers: list[Hit] = []
    for own_hits in by_provider.values():
        for group in _near_copies(own_hits):
            if len(group) > _VARIANTS:
                offers.append(_as_one_offer(group))
            else:
                offers += group
    return best_first(_without_mirrors(offers))


def _as_one_offer(group: list[Hit]) -> Hit:
    """The best of a flood stands for the rest, and loses score for their number."""
    best, *copies = group
    doublings = math.log2(len(group) / _VARIANTS)
    best.score *= max(_LEAST_CREDIT, 1 - _FLOOD_PENALTY * doublings)
    best.copies = copies
    return best


def _near_copies(hits: list[Hit]) -> Iterator[list[Hit]]:
    """One provider's hits, in groups that say nearly the same."""
    crowds = _alike(hits, _FLOOD_RATIO) if len(hits) > _FLOOD else [hits]
    for crowd in crowds:
        if len(crowd) > _FLOOD:
            yield crowd
        else:
            yield from _alike(crowd, _NEAR_COPY_RATIO)


def _alike(hits: list[Hit], ratio: int) -> list[list[Hit]]:
    """Each hit joins the group whose first text is most like its own, or else starts a group."""
    groups: dict[str, list[Hit]] = {}
    for hit in hits:
        text = hit.capability.document.text
        if text not in groups:
            closest = process.extractOne(text, list(groups), scorer=fuzz.ratio, score_cutoff=ratio)
            if closest:
                text = closest[0]
        groups.setdefault(text, []).append(hit)
    return list(groups.values())


def _without_mirrors(offers: list[Hit]) -> list[Hit]:
    """The first of each set of mirrors, with the others among its copies."""
    firsts: dict[object, Hit] = {}
    for offer in offers:
        first = firsts.setdefault(_mirror_key(offer.capability), offer)
        if first is not offer:
            first.copies += [offer, *offer.copies]
    return list(firsts.values())


def _mirror_key(capability: Capability) -> object:
    """What mirrors share: the same route, words, schema and terms, on another host."""
    path = capability.url.split("/", 3)[3]
    route = capability.method, path, capability.mcp_tool
    return route, capability.document.text, capability.input_schema_json, capability.options, capability.first_party


def in_order(hits: list[Hit], prefer: Callable[[list[Hit]], Hit]) -> Iterator[Hit]:
    """The hits, which come best first, with `prefer` choosing among those as good as the best one left."""
    waiting = list(hits)
    while waiting:
        equals = [other for other in waiting if near_equal(waiting[0], other)]
        chosen = prefer(equals) if len(equals) > 1 else waiting[0]
        waiting.remove(chosen)
        yield chosen


def near_equal(best: Hit, other: Hit) -> bool:
    if len(other.copies) > max(len(best.copies), _VARIANTS):
        return False  # a flood cannot win its place back by price
    description = best.capability.description
    has_same_words = bool(description) and description == other.capability.description
    widest_gap = _NEAR_EQUAL_IF_SAME_WORDS if has_same_words else _NEAR_EQUAL
    return best.score - other.score <= widest_gap


def page(hits: Iterator[Hit], limit: int) -> list[Hit]:
    """The first `limit` hits. A provider gets more than its two slots only when no other has a match to fill them."""
    seen: Counter[str] = Counter()
    within_slots: list[tuple[int, Hit]] = []
    spares: list[tuple[int, Hit]] = []
    for place, hit in enumerate(hits):
        provider = hit.capability.provider
        seen[provider] += 1
        if seen[provider] <= _SLOTS_PER_PROVIDER:
            within_slots.append((place, hit))
        else:
            spares.append((place, hit))
        if len(within_slots) == limit:
            break
    kept = dict((within_slots + spares)[:limit])
    return [kept[place] for place in sorted(kept)]
