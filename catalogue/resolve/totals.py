"""What passes the gates, added up by topic, network and provider."""

from collections.abc import Iterable

import numpy as np

from catalogue.gates import facets
from catalogue.gates.gates import Gates
from catalogue.gates.rules import OneOf
from catalogue.model.browsing import ProviderHealth, TopicCount, Topics
from catalogue.model.capability import Capability
from catalogue.model.payment.money import DOLLAR_DECIMALS
from catalogue.model.payment.terms import VALUE_DECIMALS
from catalogue.model.topics import Topic
from catalogue.search.topics import BY_CODE
from catalogue.snapshot.follower import Follower
from catalogue.snapshot.options import NOT_REAL_DOLLARS


def by_topic(follower: Follower, gates: Gates, now: int) -> Topics:
    snapshot = follower.snapshot
    with follower.lock:
        rows = np.flatnonzero(snapshot.passing(gates, now)[0])
        codes, dearness = snapshot.index.topic_of_row[rows], snapshot.dearness(gates)[rows]
        providers = snapshot.facets[facets.provider].codes.values[rows]

    def count(topic: Topic, places: np.ndarray) -> TopicCount:
        priced = places[dearness[places] < NOT_REAL_DOLLARS]
        middle = (len(priced) - 1) // 2
        typical = rows[priced[np.argpartition(dearness[priced], middle)[middle]]] if len(priced) else None
        return TopicCount(
            topic=topic,
            title=topic.heading,
            capabilities=len(places),
            providers=int(np.count_nonzero(np.bincount(providers[places]))),
            median_cost=None if typical is None else _cost(snapshot.rows[int(typical)], gates, now),
        )

    members = {topic: np.flatnonzero(codes == code) for code, topic in enumerate(BY_CODE)}
    counts = [count(topic, places) for topic, places in members.items() if topic and len(places)]
    return Topics(topics=sorted(counts, key=lambda one: -one.capabilities), without_topic=len(members[None]))


def _cost(capability: Capability, gates: Gates, now: int) -> str:
    """In millionths of a dollar, rounded up."""
    route = Gates(option=gates.option).check(capability, now).route
    assert route is not None, "it has an option that passed"
    return str(-(-capability.options[route].value // 10 ** (VALUE_DECIMALS - DOLLAR_DECIMALS)))


def by_network(follower: Follower, gates: Gates, now: int) -> dict[str, int]:
    """How many can be paid on each, the commonest first."""
    snapshot = follower.snapshot
    with follower.lock:
        counts = snapshot.count_by_network(gates, snapshot.passing(gates, now)[0])
    return dict(sorted(counts.items(), key=lambda item: -item[1]))


def by_provider(follower: Follower, gates: Gates, now: int) -> dict[str, int]:
    """For each provider that has any."""
    snapshot = follower.snapshot
    with follower.lock:
        names = snapshot.facets[facets.provider]
        counts = np.bincount(names.codes.values[snapshot.passing(gates, now)[0]])
    return {names.values[number]: int(counts[number]) for number in np.flatnonzero(counts).tolist()}


def health_by_provider(follower: Follower, names: Iterable[str], gates: Gates, now: int) -> dict[str, ProviderHealth]:
    """For each of those that has a capability that passes."""
    snapshot, found = follower.snapshot, {}
    with follower.lock:
        passing, _ = snapshot.passing(gates, now)
        for name in names:
            rows = np.flatnonzero(passing & snapshot.facets[facets.provider].where(OneOf(frozenset({name}))))
            if len(rows):
                found[name] = snapshot.measures.added_up(rows)
    return found
