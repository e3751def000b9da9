"""What a server may show: all but what the operator has blocked, and what its profile rules out by name."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, func, or_

from catalogue.gates import facets
from catalogue.gates.gates import Gates
from catalogue.gates.rules import Listed, Match
from catalogue.history.events import EventKind
from catalogue.model.reasons import Reason
from catalogue.store.json_column import as_text
from catalogue.store.lookup import EVERYTHING, PROVIDER_NAME, Condition, target_ids
from catalogue.store.tables import events, targets

_IS_BLOCKED = targets.c.reason == Reason.OPERATOR_BLOCK


def _matching(test: Listed, *columns: ColumnElement[str]) -> Condition:
    """Prefixes are grouped by length, since a database limits how many alternatives a condition may have."""
    prefixes = defaultdict(list)
    for prefix in test.prefixes:
        prefixes[len(prefix)].append(prefix)
    matches: list[Condition] = [column.in_(sorted(test.names)) for column in columns]
    matches += [func.substr(column, 1, size).in_(some) for column in columns for size, some in prefixes.items()]
    return or_(*matches) if test.allow else ~or_(*matches)


def _resources(test: Listed) -> Condition:
    under_any_query = tuple(f"{name}?" for name in test.names if "?" not in name)
    return _matching(Listed(test.names, test.prefixes + under_any_query, test.allow), func.lower(targets.c.url))


# Each facet that names a target or its labels, and the condition that a gate's test on it comes to.
_CONDITIONS: dict[object, Callable[[Any], Condition]] = {
    facets.provider_names: lambda test: _matching(test, PROVIDER_NAME, targets.c.provider, targets.c.host),
    facets.merchant_names: lambda test: _matching(test, targets.c.provider, targets.c.host),
    facets.tool_names: lambda test: _matching(test, func.lower(targets.c.tool_id)),
    facets.resource_names: _resources,
    facets.category_names: lambda test: targets.c.category.is_not(None) & _matching(test, targets.c.category),
    facets.origin: lambda _: as_text(targets.c.labels).contains('"first_party":true', autoescape=True),
}


def on_names(gates: Gates) -> Gates:
    """Those of the gates that hold whatever a target's terms and health are."""
    return Gates(tuple(gate for gate in gates.capability if isinstance(gate, Match) and gate.facet in _CONDITIONS))


def targets_offered(gates: Gates) -> Condition:
    return ~_IS_BLOCKED & targets_passing(gates)


def events_offered(gates: Gates) -> Condition:
    """A blocked target keeps its changes of state, so that a follower hears that it has gone."""
    return (~_IS_BLOCKED | (events.c.kind == EventKind.STATE)) & targets_passing(gates)


def targets_passing(gates: Gates) -> Condition:
    named = (gate for gate in on_names(gates).capability if isinstance(gate, Match))
    return and_(EVERYTHING, *(_CONDITIONS[gate.facet](gate.test) for gate in named))


def is_wholly_stopped(connection: Connection, name: str, gates: Gates) -> bool:
    """Whether a host or a registrable domain has targets, and none of them passes."""
    own = (targets.c.host == name) | (targets.c.provider == name)
    return bool(target_ids(connection, own, limit=1)) and not target_ids(connection, own & targets_passing(gates), 1)
