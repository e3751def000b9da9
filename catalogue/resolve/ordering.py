"""From scored matches to a page: copies are grouped, near-equals are put in order, and providers share the places."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from rapidfuzz import fuzz, process

from catalogue.gates import facets
from catalogue.intent.intent import Prefer
from catalogue.model.capability import Capability
from catalogue.model.health import has_just_failed, summarise
from catalogue.model.payment.terms import Option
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
# A match whose confidence is further than this below another's is clearly the less sure.
CLEARLY_LOWER = 0.04
# And this far below, it may well do another job, so neither its price nor its input is a reason to pick it.
_FAR_LOWER = 0.1
BARGAIN_RATIO = 10

_HEALTHY = 0.9
# One crawl finds its targets over some hours, in an order that says nothing about who was there first.
_CLEARLY_LONGER_MS = 86_400_000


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
    credit = max(_LEAST_CREDIT, 1 - _FLOOD_PENALTY * doublings)
    return best._replace(score=best.score * credit, copies=tuple(copies))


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
    mirrors: dict[object, list[Hit]] = {}
    for offer in offers:
        mirrors.setdefault(mirror_key(offer.capability), []).append(offer)
    return [_standing_for(first, others) if others else first for first, *others in mirrors.values()]


def _standing_for(first: Hit, mirrors: list[Hit]) -> Hit:
    copies = [copy for mirror in mirrors for copy in (mirror, *mirror.copies)]
    return first._replace(copies=(*first.copies, *copies))


def mirror_key(capability: Capability) -> object:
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
        waiting = [hit for hit in waiting if hit is not chosen]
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


class Drawbacks(NamedTuple):
    """What counts against a match, most important first. Less is better."""

    has_changed: bool
    is_unchecked: bool
    is_on_test_network: bool
    needs_gateway: bool
    is_failing: bool
    is_likely_copy: bool
    has_not_delivered: bool
    came_later: bool
    unknown_asset: object
    amount: int
    lack_of_score: float
    tool_id: str


# What can be said for the match that has less of each drawback.
_ADVANTAGES = {
    "has_changed": "has not changed its payee or raised its price tenfold in the last day",
    "is_unchecked": "has a schema that the input could be checked against",
    "is_on_test_network": "is paid on a real network",
    "needs_gateway": "needs no deposit",
    "is_failing": "fails less often",
    "is_likely_copy": "does not give another provider's URL as its own",
    "has_not_delivered": "has delivered a paid call",
    "came_later": "has been listed longer",
    "unknown_asset": "is paid in dollars",
    "amount": "is cheaper",
    "lack_of_score": "matches a little better",
    "tool_id": "comes first by its tool id",
}


def the_pick(sure: list[Hit], takes_input: Callable[[Hit], bool], option_of: Callable[[Hit], Option], now: int) -> Hit:
    """The job comes first. Among matches that are about as sure as the best, the input counts, and then a bargain."""
    least = (sure[0].confidence or 0) - CLEARLY_LOWER
    peers = [hit for hit in sure if (hit.confidence or 0) >= least or near_equal(sure[0], hit)]
    peers = [hit for hit in peers if takes_input(hit)] or peers
    equals = [hit for hit in peers if near_equal(peers[0], hit)]
    chosen = preferred(equals, option_of, now)
    weigh = _weigher(peers, option_of, now)
    others = (hit for hit in peers if not near_equal(peers[0], hit) and len(hit.copies) <= _VARIANTS)
    return next((hit for hit in others if _is_bargain(weigh(hit), weigh(chosen))), chosen)


def _is_bargain(other: Drawbacks, chosen: Drawbacks) -> bool:
    """It costs a tenth as much in the same unit, and nothing else speaks against it but being newer."""
    risks = Drawbacks._fields.index("has_not_delivered")
    is_as_safe = all(
        ours <= theirs for ours, theirs in zip(map(bool, other[:risks]), map(bool, chosen[:risks]), strict=True)
    )
    is_comparable = other.unknown_asset == chosen.unknown_asset
    return is_as_safe and is_comparable and 0 < other.amount * BARGAIN_RATIO <= chosen.amount


def is_outclassed(hit: Hit, others: Iterable[Hit]) -> bool:
    return any((other.confidence or 0) - (hit.confidence or 0) > _FAR_LOWER for other in others)


def as_preferred(hits: list[Hit], prefer: Prefer, option_of: Callable[[Hit], Option], now: int) -> list[Hit]:
    """Ties keep their order. A test network's price is no real one, and an unknown latency comes last."""

    def cost(hit: Hit) -> object:
        option = option_of(hit)
        return option.needs_gateway, option.preference

    def slowness(hit: Hit) -> float:
        latency = facets.latency_ms(hit.capability, now)
        return math.inf if latency is None else latency

    keys: dict[Prefer, Callable[[Hit], Any]] = {"price": cost, "latency": slowness}
    if prefer not in keys:
        return hits
    return sorted(hits, key=lambda hit: (is_outclassed(hit, hits[:1]), keys[prefer](hit)))


def preferred(equals: list[Hit], option_of: Callable[[Hit], Option], now: int) -> Hit:
    return min(equals, key=_weigher(equals, option_of, now))


def advantage(winner: Hit, loser: Hit, option_of: Callable[[Hit], Option], now: int) -> str:
    """The first thing in the winner's favour."""
    weigh = _weigher([winner, loser], option_of, now)
    compared: Iterable[tuple[str, Any, Any]] = zip(Drawbacks._fields, weigh(winner), weigh(loser), strict=True)
    return next((_ADVANTAGES[name] for name, better, worse in compared if better < worse), "won among others")


def _weigher(equals: list[Hit], option_of: Callable[[Hit], Option], now: int) -> Callable[[Hit], Drawbacks]:
    """Delivery and age are a provider's, so among one provider's own routes the cheaper still wins."""
    first_seen = min(hit.capability.first_seen for hit in equals)
    early = {hit.capability.provider for hit in equals if hit.capability.first_seen < first_seen + _CLEARLY_LONGER_MS}
    delivering = {hit.capability.provider for hit in equals if summarise(hit.capability.recent_paid, now).passed}

    def drawbacks(hit: Hit) -> Drawbacks:
        capability = hit.capability
        option = option_of(hit)
        is_test, unknown_asset, amount = option.preference
        success_rate = facets.success_rate(capability, now)
        is_unreliable = success_rate is not None and success_rate < _HEALTHY
        return Drawbacks(
            has_changed=bool(capability.changes(option, now)),
            is_unchecked=not hit.input_checked,
            is_on_test_network=is_test,
            needs_gateway=option.needs_gateway,
            is_failing=is_unreliable or has_just_failed(capability.recent_probe, now),
            is_likely_copy=capability.copied_provider is not None,
            has_not_delivered=capability.provider not in delivering,
            came_later=capability.provider not in early,
            unknown_asset=unknown_asset,
            amount=amount,
            lack_of_score=-hit.score,
            tool_id=capability.tool_id,
        )

    return drawbacks
