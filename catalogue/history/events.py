"""Change events: what differs between two sightings of a target."""

from collections.abc import Collection, Iterator
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from pydantic import Field

from catalogue.base.jsontext import Json
from catalogue.base.wire import Reply
from catalogue.model.payment.terms import Terms
from catalogue.model.target.reasons import ProbeReason, State
from catalogue.schemas.changes import Change, Side, compare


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


def state_change(before: State, after: State, reason: ProbeReason) -> Difference:
    return Difference(EventKind.STATE, f"{before} → {after} ({reason})", before, after)


def text_changes(old: Terms, new: Terms) -> Iterator[Difference]:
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


def _text_of(terms: Terms) -> Json:
    return {"description": terms.description, "name": terms.name, "tags": sorted(terms.tags)}
