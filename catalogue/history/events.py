"""Change events: what differs between two sightings of a target."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from pydantic import Field

from catalogue.base.jsontext import Json
from catalogue.base.wire import Reply
from catalogue.model.cautions import LARGE_PRICE_JUMP
from catalogue.model.money import network_name
from catalogue.model.terms import Option, Terms, without_dynamic_keys
from catalogue.schemas.changes import Change, Side, compare
from catalogue.schemas.shapes import canonical_json


class EventKind(StrEnum):
    """What a change event is about."""

    LISTED = "listed"
    PRICE = "price"
    PAYEE = "payee"
    OPTIONS = "options"
    STATE = "state"
    TEXT = "text"
    SCHEMA = "schema"


class Difference(NamedTuple):
    """A change that has been found, before it is stored as an event."""

    kind: EventKind
    summary: str
    before: Any
    after: Any
    alert: bool = False


class Event(Reply):
    """A stored change to one target, with the values before and after."""

    id: int
    at: datetime
    kind: EventKind
    tool_id: str
    method: str
    url: str
    summary: str
    before: Any
    after: Any
    alert: bool = Field(description="A changed payee, a price ten times higher or more, or a breaking schema change.")


class EventFilter(NamedTuple):
    """Which events are wanted. With no `kinds`, every kind. A provider may be named by label, domain or host."""

    since: int = 0
    kinds: Collection[EventKind] = ()
    providers: Collection[str] = ()
    alerts_only: bool = False


ALL_EVENTS = EventFilter()


class Schemas(NamedTuple):
    """The input and output schemas that a target declared at one time."""

    input: Json | None = None
    output: Json | None = None


def listing_of(terms: Terms) -> Difference:
    """A capability's first admission, with its best price."""
    best = min(terms.accepts, key=lambda stated: Option.of(stated).preference)
    summary = ": ".join(filter(None, (Option.of(best).price, terms.description)))
    return Difference(EventKind.LISTED, summary, None, _priced([best]) | {"description": terms.description})


def term_differences(old: Terms, new: Terms) -> Iterator[Difference]:
    """The order of options, and the keys that SDKs renew in every answer, make no difference."""
    before, after = _by_route(old), _by_route(new)
    for route in sorted(before.keys() & after.keys()):
        was, now = _cheapest_first(before[route]), _cheapest_first(after[route])
        if {option.amount for option in was} != {option.amount for option in now}:
            summary = f"{', '.join(option.price for option in was)} → {', '.join(option.price for option in now)}"
            jump = now[0].amount >= LARGE_PRICE_JUMP * was[0].amount and now[0].amount > 0
            yield Difference(EventKind.PRICE, summary, _priced(before[route]), _priced(after[route]), jump)
    if _payee_changed(before, after):
        paid = sorted({option["payTo"] for option in old.accepts})
        to_pay = sorted({option["payTo"] for option in new.accepts})
        yield Difference(EventKind.PAYEE, f"{', '.join(paid)} → {', '.join(to_pay)}", paid, to_pay, alert=True)
    if notes := list(_option_notes(before, after)):
        yield Difference(EventKind.OPTIONS, "; ".join(notes), old.accepts, new.accepts)
    old_text, new_text = _text_of(old), _text_of(new)
    if changed := [key for key in old_text if old_text[key] != new_text[key]]:
        said = {key: old_text[key] for key in changed}
        says = {key: new_text[key] for key in changed}
        yield Difference(EventKind.TEXT, f"new {' and '.join(changed)}", said, says)


def schema_changes(old: Schemas, new: Schemas, last_declared: Schemas) -> list[Change]:
    """A schema that comes back is compared with the last one declared, so that a gap cannot hide a break."""
    changes = []
    sides: tuple[Side, Side] = ("input", "output")
    for side, was, now, earlier in zip(sides, old, new, last_declared, strict=True):
        if was and now:
            changes += compare(side, was, now)
        elif was:
            changes.append(Change(f"{side} is no longer declared", True))
        elif now:
            changes.append(Change(f"{side} is now declared", False))
            if earlier:
                changes += compare(side, earlier, now)
    return sorted(changes, key=lambda change: not change.breaking)


# The stated options, by network, asset and scheme.
_Routes = dict[tuple[str, str, str], list[Json]]


def _by_route(terms: Terms) -> _Routes:
    routes: _Routes = defaultdict(list)
    for stated in terms.accepts:
        option = Option.of(stated)
        routes[option.network, option.asset, option.scheme].append(stated)
    return dict(routes)


def _cheapest_first(options: list[Json]) -> list[Option]:
    return sorted(map(Option.of, options), key=lambda option: option.amount)


def _text_of(terms: Terms) -> Json:
    return {"description": terms.description, "name": terms.name, "tags": sorted(terms.tags)}


def _priced(options: list[Json]) -> Json:
    cheapest = min(options, key=lambda option: Option.of(option).amount)
    folded = Option.of(cheapest)
    return {
        "scheme": folded.scheme,
        "network": folded.network,
        "asset": cheapest["asset"],
        "amount": str(folded.amount),
    }


def _payee_changed(before: _Routes, after: _Routes) -> bool:
    """A first option on another kind of chain needs a new address, so that alone is not a change of payee."""
    old, new = _payees(before), _payees(after)
    known = set().union(*old.values())
    if known.isdisjoint(set().union(*new.values())):
        return True
    kinds_of_chain = {network.partition(":")[0] for network, _, _ in old}
    for route, payees in new.items():
        if route in old:
            if payees != old[route]:
                return True
        elif route[0].partition(":")[0] in kinds_of_chain and not payees <= known:
            return True
    return False


def _payees(routes: _Routes) -> dict[tuple[str, str, str], set[str]]:
    return {route: {Option.of(option).pay_to for option in options} for route, options in routes.items()}


def _option_notes(before: _Routes, after: _Routes) -> Iterator[str]:
    def rest(options: list[Json]) -> set[str]:
        own_events = {"amount": None, "payTo": None, "asset": None}
        return {canonical_json({"extra": {}} | without_dynamic_keys(option) | own_events) for option in options}

    for route in sorted(before.keys() | after.keys()):
        if route not in before:
            yield f"added {Option.of(after[route][0]).price} ({route[2]})"
        elif route not in after:
            yield f"removed {Option.of(before[route][0]).price} ({route[2]})"
        elif rest(before[route]) != rest(after[route]):
            yield f"new timeout or extra for {route[2]} on {network_name(route[0])}"
