"""Listing and searching capabilities, under the same gates and ranking as a plan."""

from typing import NamedTuple

import numpy as np

from catalogue.base import limits
from catalogue.base.wire import cursor_of, place_of
from catalogue.gates import facets
from catalogue.gates.gates import Gates
from catalogue.intent.intent import parse_intent
from catalogue.model.capability import Capability
from catalogue.resolve.resolver import Resolver
from catalogue.search.embedding import Embedder
from catalogue.search.judge import Judge
from catalogue.snapshot.follower import Follower


class CapabilityPage(NamedTuple):
    capabilities: list[Capability]
    next_cursor: str | None
    total: int


def browse(
    follower: Follower, gates: Gates, now: int, limit: int, cursor: str | None = None, offset: int = 0
) -> CapabilityPage:
    """In order of first sighting, so that a change in the catalogue shifts no later page."""
    after, snapshot = place_of(cursor, 0), follower.snapshot
    with follower.lock:
        ids = snapshot.target_ids.values[snapshot.passing(gates, now)[0]]
        later = np.sort(ids[ids > after])[offset:]
        found = list(filter(None, map(snapshot.capability, later[:limit].tolist())))
    return CapabilityPage(found, cursor_of(found[-1].target_id) if len(later) > limit else None, len(ids))


def search(
    follower: Follower,
    embedder: Embedder,
    judge: Judge | None,
    need: str,
    gates: Gates,
    now: int,
    limit: int,
    cursor: str | None,
) -> CapabilityPage:
    """The cursor holds the rest of the first ranking, so that later pages neither repeat nor skip."""
    snapshot = follower.snapshot
    if cursor is None:
        resolver = Resolver(
            parse_intent({"need": need, "limit": limits.CANDIDATES, "constraints": {"includeExternal": True}}),
            embedder,
            judge,
            now,
            more=gates,
        )
        resolver.plan(snapshot, follower.lock)
        ranked = [hit.target_id for hit in resolver.chosen[: limits.CANDIDATES]]
    else:
        ranked = place_of(cursor, [])
    with follower.lock:
        still = list(filter(None, map(snapshot.capability, ranked[:limit])))
    found = [capability for capability in still if gates.check(capability, now).route is not None]
    return CapabilityPage(found, cursor_of(ranked[limit:]) if ranked[limit:] else None, len(ranked))


def count_by_provider(follower: Follower, gates: Gates, now: int) -> dict[str, int]:
    """How many capabilities pass, for each provider that has any."""
    snapshot = follower.snapshot
    with follower.lock:
        names = snapshot.facets[facets.provider]
        counts = np.bincount(names.codes.values[snapshot.passing(gates, now)[0]])
    return {names.values[number]: int(counts[number]) for number in np.flatnonzero(counts).tolist()}
