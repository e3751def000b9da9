"""Change events: what differs between two sightings of a target."""

from collections import defaultdict
from collections.abc import Iterator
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
    PRICE = "price"
    PAYEE = "payee"
    OPTIONS = "options"
    STATE = "state"
    TEXT = "text"
    SCHEMA = "schema"


class Difference(NamedTuple):
    kind: EventKind
    summary: str
    before: Any
    after: Any
    alert: bool = False


class Event(Reply):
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


class Schemas(NamedTuple):
    input: Json | None = None
    output: Json | None = None


def term_differences(old: Terms, new: Terms) -> Iterator[Difference]:
    """The order of options, and the keys that SDKs renew in every answer, make no difference."""
    before, after = _by_route(old), _by_route(new)
    for route in sorted(before.keys() & after.keys()):
        was, now = (sorted(map(Option.of, side[route]), key=lambda option: option.amount) for side in (before, after))
        if {option.amount for option in was} != {option.amount for option in now}:
            summary = f"{', '.join(option.price for option in was)} → {', '.join(option.price for option in now)}"
            jump = now[0].amount >= LARGE_PRICE_JUMP * was[0].amount and now[0].amount > 0
            yield Difference(EventKind.PRICE, summary, _priced(before[route]), _priced(after[route]), jump)
    if _payee_changed(before, after):
        paid, to_pay = (sorted({option["payTo"] for option in terms.accepts}) for terms in (old, new))
        yield Difference(EventKind.PAYEE, f"{', '.join(paid)} → {', '.join(to_pay)}", paid, to_pay, alert=True)
    if notes := list(_option_notes(before, after)):
        yield Difference(EventKind.OPTIONS, "; ".join(notes), old.accepts, new.accepts)
    texts = [{"description": terms.description, "name": terms.name, "tags": sorted(terms.tags)} for terms in (old, new)]
    if changed := [key for key in texts[0] if texts[0][key] != texts[1][key]]:
        said, says = ({key: text[key] for key in changed} for text in texts)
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
            changes += [Change(f"{side} is now declared", False), *(compare(side, earlier, now) if earlier else ())]
    return sorted(changes, key=lambda change: not change.breaking)


_Routes = dict[tuple[str, str, str], list[Json]]


def _by_route(terms: Terms) -> _Routes:
    routes: _Routes = defaultdict(list)
    for stated in terms.accepts:
        option = Option.of(stated)
        routes[option.network, option.asset, option.scheme].append(stated)
    return dict(routes)


def _priced(options: list[Json]) -> Json:
    cheapest = min(options, key=lambda option: int(option["amount"]))
    return {key: cheapest[key] for key in ("scheme", "network", "asset", "amount")}


def _payee_changed(before: _Routes, after: _Routes) -> bool:
    """A first option on another kind of chain needs a new address, so that alone is not a change of payee."""
    old, new = (
        {route: {Option.of(o).pay_to for o in options} for route, options in side.items()} for side in (before, after)
    )
    known = set().union(*old.values())
    families = {route[0].partition(":")[0] for route in old}
    return not known & set().union(*new.values()) or any(
        payees != old[route] if route in old else route[0].partition(":")[0] in families and not payees <= known
        for route, payees in new.items()
    )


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
