"""Pages of results, and the opaque cursors that continue them."""

import base64
from typing import Any

from pydantic import Field

from catalogue.base.errors import InputError
from catalogue.base.jsontext import dump, parse_strict
from catalogue.base.wire import Reply
from catalogue.history.events import Event
from catalogue.history.status import Condition
from catalogue.model.plan import Offer
from catalogue.model.target.reports import Backlog, OwnHealth, Provider, SourceReport
from catalogue.model.target.verdicts import Verdict


class Page(Reply):
    next_cursor: str | None = Field(None, description="Pass as `cursor` for the next page. Null on the last.")


class Capabilities(Page):
    capabilities: list[Offer]
    total: int = Field(description="How many there are on all pages. A search counts those from this page on.")


class Providers(Page):
    providers: list[Provider]


class Verdicts(Page):
    verdicts: list[Verdict]


class Changes(Reply):
    changes: list[Event]
    next_cursor: str = Field(description="Keep this, and pass it as `cursor` to get exactly what came after.")


class Stats(Reply):
    condition: Condition
    capabilities: int
    targets: dict[str, dict[str, int]] = Field(description="By state, then by reason.")
    outcomes: dict[str, int] = Field(description="Every probe so far, by reason.")
    backlog: Backlog
    crawler: OwnHealth
    sources: list[SourceReport]
    simulated: bool = Field(description="Whether this is the demo, whose history is invented.")


def cursor_of(place: int | str | list[int]) -> str:
    return base64.urlsafe_b64encode(dump(place).encode()).decode().rstrip("=")


def place_of(cursor: str | None, start: Any) -> Any:
    """What a cursor holds, which must be of the same type as `start`."""
    if cursor is None:
        return start
    try:
        place = parse_strict(base64.urlsafe_b64decode(cursor + "==").decode())
    except ValueError:
        place = None
    numbers = place if isinstance(place, list) else [] if isinstance(place, str) and place.isprintable() else [place]
    if type(place) is not type(start) or not all(type(number) is int and 0 <= number < 2**63 for number in numbers):
        raise InputError("cursor: is not one that this query gave")
    return place
