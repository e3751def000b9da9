"""The conditions that the store's queries are given: which targets and events, and which of them a server may show."""

from collections import defaultdict
from collections.abc import Callable, Collection
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, false, func, or_, select, true

from catalogue.base.errors import InputError
from catalogue.gates import facets
from catalogue.gates.gates import Gates
from catalogue.gates.rules import Listed, Match
from catalogue.history.events import EventFilter, EventKind
from catalogue.model.address import Address, UrlError, ip_literal, parse_address, url_key
from catalogue.model.target.reasons import ProbeReason, State
from catalogue.store.db.tables import as_text, events, origins, targets

Filter = ColumnElement[bool]
EVERYTHING: Filter = true()
NOT_LISTED: Filter = targets.c.state.not_in([State.ADMITTED, State.RETIRED])
PROVIDER_NAME = func.coalesce(targets.c.provider_label, targets.c.provider)

_IS_BLOCKED = targets.c.reason == ProbeReason.OPERATOR_BLOCK


def targets_at(subject: str) -> ColumnElement[bool]:
    """A URL finds its target under either scheme, since a listed http:// URL is tried as https://."""
    subject = subject.strip()
    bracketed = f"[{subject}]" if ":" in subject and ip_literal(subject) else subject
    try:
        address = parse_address(subject if "://" in subject else f"https://{bracketed}")
    except UrlError as error:
        raise InputError(f"The URL {error}, so it cannot be a target.") from None
    if address.path == "/" and not address.query:
        return targets_of_providers([address.host])
    rest = address.url.partition(":")[2]
    return targets.c.url_key.in_([url_key(f"{scheme}:{rest}") for scheme in ("http", "https")])


def targets_of_providers(names: Collection[str]) -> ColumnElement[bool]:
    """Each name is a host, a registrable domain or the operator's label."""
    folded = [name.strip().lower() for name in names if name.isprintable()]
    return or_(*(column.in_(folded) for column in targets.c["host", "provider", "provider_label"]))


def targets_under(host: str) -> ColumnElement[bool]:
    """On that host or any of its subdomains."""
    subdomains = select(targets.c.host).where(targets.c.host.endswith(f".{host}", autoescape=True)).correlate(None)
    return (targets.c.host == host) | targets.c.host.in_(subdomains)


def targets_named(tool: str) -> ColumnElement[bool]:
    """By tool id or URL. No id holds NUL or a lone surrogate, and databases refuse to compare with them."""
    if "://" in tool:
        return targets_at(tool)
    return targets.c.tool_id == tool.strip() if tool.isprintable() else false()


def admitted_named(tool: str) -> ColumnElement[bool]:
    return targets_named(tool) & targets_in_state(State.ADMITTED)


def targets_in_state(state: State | None) -> ColumnElement[bool]:
    """None is every state."""
    return targets.c.state == state if state else true()


def targets_with_ids(ids: Collection[int]) -> ColumnElement[bool]:
    return targets.c.id.in_(ids)


def targets_on_host(host: str) -> ColumnElement[bool]:
    return targets.c.host == host


def targets_on(origin: Address) -> ColumnElement[bool]:
    return targets_on_host(origin.host) & (targets.c.origin == origin.origin)


def targets_with_method(method: str | None) -> ColumnElement[bool]:
    """None is every method."""
    return targets.c.method == method if method else true()


def targets_with_reason(reason: ProbeReason) -> ColumnElement[bool]:
    return targets.c.reason == reason


def targets_due(now: int) -> ColumnElement[bool]:
    """Not those whose host has asked us to wait, since that is no lateness of ours."""
    paused = select(origins.c.origin).where(origins.c.paused_until > now)
    return (targets.c.due_at <= now) & targets.c.origin.not_in(paused)


def targets_from(source: str) -> ColumnElement[bool]:
    """By the source's public name."""
    if not source.isprintable():
        return false()
    return or_(
        targets.c.source == source,
        targets.c.source.startswith(f"{source}?", autoescape=True),
        targets.c.source.endswith(f"/{source}", autoescape=True),
    )


def targets_with_tool_ids(tool_ids: Collection[str]) -> ColumnElement[bool]:
    return targets.c.tool_id.in_(tool_ids)


def targets_with_url(url: str) -> ColumnElement[bool]:
    """Exactly this URL, under any method."""
    return targets.c.url_key == url_key(url)


def later_than(which: ColumnElement[bool], target_id: int) -> ColumnElement[bool]:
    """Those of `which` that were first seen after this target."""
    return which & (targets.c.id > target_id)


def last_probed_by(which: ColumnElement[bool], at: int) -> ColumnElement[bool]:
    """Those of `which` whose latest probe was no later than this."""
    return which & (targets.c.probed_at <= at)


def target_ids(connection: Connection, which: ColumnElement[bool], limit: int | None, offset: int = 0) -> list[int]:
    """In order of first sighting."""
    return list(connection.scalars(select(targets.c.id).where(which).order_by("id").limit(limit).offset(offset)))


def count(connection: Connection, which: ColumnElement[bool]) -> int:
    return connection.scalar(select(func.count()).select_from(targets).where(which)) or 0


def hosts_of(connection: Connection, which: ColumnElement[bool], limit: int = 20) -> list[str]:
    return list(connection.scalars(select(targets.c.host).where(which).distinct().order_by("host").limit(limit)))


def tool_ids(connection: Connection, which: ColumnElement[bool]) -> set[str]:
    return set(connection.scalars(select(targets.c.tool_id).where(which)))


def events_matching(wanted: EventFilter, after_id: int = 0) -> ColumnElement[bool]:
    return and_(
        events.c.at >= wanted.since,
        events.c.id > after_id,
        events.c.kind.in_(wanted.kinds) if wanted.kinds else true(),
        targets_of_providers(wanted.providers) if wanted.providers else true(),
        events.c.alert if wanted.alerts_only else true(),
    )


def _matching(test: Listed, *columns: ColumnElement[str]) -> Filter:
    """Prefixes are grouped by length, since a database limits how many alternatives a condition may have."""
    prefixes = defaultdict(list)
    for prefix in test.prefixes:
        prefixes[len(prefix)].append(prefix)
    matches: list[Filter] = [column.in_(sorted(test.names)) for column in columns]
    matches += [func.substr(column, 1, size).in_(some) for column in columns for size, some in prefixes.items()]
    return or_(*matches) if test.allow else ~or_(*matches)


def _resources(test: Listed) -> Filter:
    under_any_query = tuple(f"{name}?" for name in test.names if "?" not in name)
    return _matching(Listed(test.names, test.prefixes + under_any_query, test.allow), func.lower(targets.c.url))


# Each facet that names a target or its labels, and the condition that a gate's test on it comes to.
_CONDITIONS: dict[object, Callable[[Any], Filter]] = {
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


def targets_offered(gates: Gates) -> Filter:
    return ~_IS_BLOCKED & targets_passing(gates)


def events_offered(gates: Gates) -> Filter:
    """A blocked target keeps its changes of state, so that a follower hears that it has gone."""
    return (~_IS_BLOCKED | (events.c.kind == EventKind.STATE)) & targets_passing(gates)


def targets_passing(gates: Gates) -> Filter:
    named = (gate for gate in on_names(gates).capability if isinstance(gate, Match))
    return and_(EVERYTHING, *(_CONDITIONS[gate.facet](gate.test) for gate in named))


def is_wholly_stopped(connection: Connection, name: str, gates: Gates) -> bool:
    """Whether a host or a registrable domain has targets, and none of them passes."""
    own = (targets.c.host == name) | (targets.c.provider == name)
    return bool(target_ids(connection, own, limit=1)) and not target_ids(connection, own & targets_passing(gates), 1)
