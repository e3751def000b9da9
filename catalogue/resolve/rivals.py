"""Other providers' capabilities that do the same job as a given one."""

from catalogue.gates import facets
from catalogue.gates.gates import Gates
from catalogue.gates.rules import OneOf
from catalogue.model.browsing import Rival, Rivals
from catalogue.model.capability import FULL_CREDIT, Capability
from catalogue.resolve.offers import offer_of
from catalogue.resolve.ordering import best_first, grouped, mirror_key, page
from catalogue.resolve.stream import Hit, RankedStream
from catalogue.search.embedding import Embedder, Embedding, as_need
from catalogue.search.rival_judge import POSSIBLY_SAME_JOB, SAME_JOB, Embedded, shipped_rival_judge
from catalogue.snapshot.follower import Follower
from catalogue.snapshot.snapshot import Snapshot

_NEAREST = 24
_MOST_POSSIBLE = 5
# A smaller cosine than this is of another subject, which the judge was never taught about.
_LEAST_MEANING = 0.4
_DEGRADED = "The sentence model could not be loaded, so no rival can be found."


def rivals(follower: Follower, embedder: Embedder, own: Capability, gates: Gates, now: int, limit: int) -> Rivals:
    """Those that pass the gates. A provider gets two places while others have rivals, as in a plan."""
    snapshot = follower.snapshot
    route, objections = gates.check(own, now)
    offer = None if route is None else offer_of(own, route, now, snapshot.topic_of(own))
    found = Rivals(tool_id=own.tool_id, capability=offer, rivals=[], possible=[], notices=[])
    found.notices += [f"A limit stops the API that you asked about. {first.message}" for first in objections[:1]]
    if embedder.sentences is None:
        found.notices.append(_DEGRADED)
        return found

    def embedded(capability: Capability) -> Embedded:
        text = capability.document.judged
        return Embedded(text, snapshot.index.embedding(text) or embedder.embed(text))

    ours = embedded(own)
    with follower.lock:
        stream = _nearest(snapshot, own, ours.embedding, gates, now)
    alike = [hit for hit in stream.best(max(_NEAREST, limit)) if hit.meaning >= _LEAST_MEANING]
    routes = {hit.target_id: gates.check(hit.capability, now).route for hit in alike}
    others = [hit for hit in alike if routes[hit.target_id] is not None and not _mirrors(hit.capability, own)]
    hits = grouped(others)
    chances = shipped_rival_judge(embedder).chances(ours, [embedded(hit.capability) for hit in hits])
    judged = best_first(hit._replace(score=chance) for hit, chance in zip(hits, chances, strict=True))
    sure = [hit for hit in judged if hit.score >= SAME_JOB and hit.capability.document.credit >= FULL_CREDIT]
    sure_ids = {hit.target_id for hit in sure}
    unsure = [hit for hit in judged if hit.score >= POSSIBLY_SAME_JOB and hit.target_id not in sure_ids]

    def shown(hit: Hit) -> Rival:
        offer = offer_of(hit.capability, routes[hit.target_id] or 0, now, snapshot.topic_of(hit.capability))
        return Rival(**dict(offer), confidence=round(hit.score, 3))

    cheapest_first = sorted(sure, key=lambda hit: hit.capability.options[routes[hit.target_id] or 0].preference)
    found.rivals = list(map(shown, page(iter(cheapest_first), limit)))
    found.possible = list(map(shown, page(iter(unsure), min(limit, _MOST_POSSIBLE))))
    return found


def _nearest(snapshot: Snapshot, own: Capability, embedding: Embedding, gates: Gates, now: int) -> RankedStream:
    others, _ = snapshot.passing(gates, now)
    for facet in (facets.provider, facets.domain):
        others &= ~snapshot.facets[facet].where(OneOf(frozenset({facet(own)})))
    return RankedStream(snapshot, snapshot.index.scores(as_need(embedding.vector), [], others), others)


def _mirrors(other: Capability, own: Capability) -> bool:
    return mirror_key(other) == mirror_key(own)
