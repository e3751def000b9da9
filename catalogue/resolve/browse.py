"""Listing and searching capabilities, under the same gates and ranking as a plan."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from catalogue.base import limits
from catalogue.base.errors import InputError
from catalogue.base.wire import cursor_of, place_of
from catalogue.gates.gates import Gates
from catalogue.intent.intent import parse_intent
from catalogue.model.browsing import Listing, Sort
from catalogue.model.capability import Capability
from catalogue.model.health import SAMPLES_FOR_RATE
from catalogue.resolve.resolver import Resolver
from catalogue.search.arrays import Mask
from catalogue.search.embedding import Embedder
from catalogue.search.judge import Judge
from catalogue.search.topics import BY_CODE
from catalogue.snapshot.follower import Follower
from catalogue.snapshot.snapshot import Snapshot, wording

Numbers = NDArray[np.int64]


class CapabilityPage(NamedTuple):
    """`copies` says, by tool id, how many others a capability stands for."""

    capabilities: list[Capability]
    next_cursor: str | None
    total: int
    copies: dict[str, int]


def browse(
    follower: Follower, gates: Gates, now: int, listing: Listing, limit: int, cursor: str | None, offset: int
) -> CapabilityPage:
    """The cursor holds a place in the order, so that a change in the catalogue shifts no later page."""
    if len(after := place_of(cursor, [0, 0])) != 2:
        raise InputError("cursor: is not one that this query gave")
    snapshot = follower.snapshot
    with follower.lock:
        rows = np.flatnonzero(snapshot.passing(gates, now)[0] & _asked_for(snapshot, listing))
        keys, ids = _sort_keys(snapshot, listing.sort, gates), snapshot.target_ids.values
        wordings = snapshot.facets[wording].codes.values
    rows = rows[np.lexsort((ids[rows], keys[rows]))]
    alike = np.bincount(wordings[rows])
    if listing.fold:
        rows = rows[_firsts(wordings[rows])]
    later = rows[(keys[rows] > after[0]) | ((keys[rows] == after[0]) & (ids[rows] > after[1]))][offset:]
    found = {row: snapshot.rows[row] for row in later[:limit].tolist()}
    copies = {one.tool_id: int(alike[wordings[row]]) - 1 for row, one in found.items() if listing.fold}
    last = [int(column[later[limit - 1]]) for column in (keys, ids)] if len(later) > limit else None
    return CapabilityPage(
        capabilities=list(found.values()),
        next_cursor=cursor_of(last) if last else None,
        total=len(rows),
        copies={tool_id: count for tool_id, count in copies.items() if count},
    )


def search(
    follower: Follower,
    embedder: Embedder,
    judge: Judge | None,
    need: str,
    gates: Gates,
    now: int,
    listing: Listing,
    limit: int,
    cursor: str | None,
) -> CapabilityPage:
    """Sure matches come before possible ones in any order. The cursor holds the rest of the first ranking, so that
    later pages neither repeat nor skip."""
    snapshot = follower.snapshot
    if cursor is None:
        intent = parse_intent({"need": need, "limit": limits.CANDIDATES, "constraints": {"includeExternal": True}})
        resolver = Resolver(intent, embedder, judge, now, more=gates)
        sure = len(resolver.plan(snapshot, follower.lock).candidates)
        matches = [hit.target_id for hit in resolver.chosen[: limits.CANDIDATES]]
        with follower.lock:
            ranked = _as_listed(snapshot, matches[:sure], listing, gates)
            ranked += _as_listed(snapshot, matches[sure:], listing, gates)
    else:
        ranked = place_of(cursor, [])
    with follower.lock:
        still = list(filter(None, map(snapshot.capability, ranked[:limit])))
    found = [capability for capability in still if gates.check(capability, now).route is not None]
    return CapabilityPage(found, cursor_of(ranked[limit:]) if ranked[limit:] else None, len(ranked), {})


def _as_listed(snapshot: Snapshot, target_ids: list[int], listing: Listing, gates: Gates) -> list[int]:
    """Those of the listing's topic, in its order. Ties keep theirs."""
    asked_for, keys = _asked_for(snapshot, listing), _sort_keys(snapshot, listing.sort, gates)
    rows = [row for row in map(snapshot.row_of, target_ids) if row is not None and asked_for[row]]
    return [snapshot.target_ids.values.item(row) for row in sorted(rows, key=keys.item)]


def _asked_for(snapshot: Snapshot, listing: Listing) -> Mask:
    rows = snapshot.live.values.copy()
    if listing.topic:
        rows &= snapshot.index.topic_of_row == BY_CODE.index(listing.topic)
    if listing.copies_of is not None:
        wordings, own = snapshot.facets[wording].codes.values, snapshot.row_of(listing.copies_of)
        rows &= own is not None and wordings == wordings[own]
    return rows


def _sort_keys(snapshot: Snapshot, sort: Sort | None, gates: Gates) -> Numbers:
    """By row, with the least first. The bits of a float that is not negative are in the order of its value."""
    measures, ids = snapshot.measures, snapshot.target_ids.values
    match sort:
        case Sort.PRICE:
            keys = snapshot.dearness(gates)
        case Sort.LATENCY:
            keys = np.nan_to_num(measures["latency_ms"], nan=np.inf)
        case Sort.UPTIME:
            failed_share = 1 - measures["probes_passed"] / np.maximum(measures["probes"], 1)
            keys = failed_share + 2 * (measures["probes"] < SAMPLES_FOR_RATE)
        case Sort.NEWEST:
            keys = 1 / ids
        case None:
            keys = np.zeros(len(ids))
    return keys.view(np.int64)


def _firsts(groups: NDArray[np.int32]) -> Mask:
    """Whether each is the first of its group."""
    places = np.arange(len(groups))
    first = np.full(groups.max(initial=0) + 1, len(groups))
    np.minimum.at(first, groups, places)
    return np.asarray(first[groups] == places)
