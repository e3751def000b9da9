"""What a period's change events come to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pydantic import Field

from catalogue.base.wire import Reply
from catalogue.history.events import EventKind
from catalogue.model.target.reasons import State
from catalogue.model.units import counted

_PROVIDERS_NAMED = 5


class Counted(NamedTuple):
    """How many events of one kind a target had. Only changes of state have `before` and `after`."""

    target_id: int
    provider: str
    kind: str
    alert: bool
    before: str | None
    after: str | None
    events: int


class ChangeSummary(Reply):
    events: int
    alerts: int
    apis: dict[str, int] = Field(description="How many APIs had each sort of change, however many times.")
    providers: dict[str, int] = Field(description="The providers with the most events.")

    @property
    def sentences(self) -> list[str]:
        if not self.events:
            return ["Nothing changed."]
        said = [f"{counted(self.events, 'change')}, with {counted(self.alerts, 'alert')}."]
        said += [f"{counted(count, 'API')} {_SORTS[sort]}." for sort, count in self.apis.items()]
        busiest = ", ".join(f"{name} ({count:,})" for name, count in self.providers.items())
        return [*said, f"The most were at {busiest}."]


# Each sort of change, gravest first, as it ends a sentence about APIs.
_SORTS = {
    "payee": "changed payee",
    "priceJump": "raised a price tenfold or more",
    "breakingSchema": "made a breaking change to a schema",
    "left": "left the catalogue",
    "listed": "came to be listed for the first time",
    "admitted": "went from another verdict to admitted",
    "price": "changed a price",
    "options": "changed payment options",
    "schema": "changed a schema",
    "text": "changed a description, name or tags",
    "otherState": "went from one failing verdict to another",
}
_ALERTS = {EventKind.PRICE: "priceJump", EventKind.SCHEMA: "breakingSchema"}


def summary_of(counts: Iterable[Counted]) -> ChangeSummary:
    targets: dict[str, set[int]] = defaultdict(set)
    providers: Counter[str] = Counter()
    alerts = 0
    for group in counts:
        providers[group.provider] += group.events
        alerts += group.events if group.alert else 0
        for sort in _sorts(group):
            targets[sort].add(group.target_id)
    targets["admitted"] -= targets["listed"]
    return ChangeSummary(
        events=providers.total(),
        alerts=alerts,
        apis={sort: len(targets[sort]) for sort in _SORTS if targets[sort]},
        providers=dict(sorted(providers.items(), key=lambda pair: (-pair[1], pair[0]))[:_PROVIDERS_NAMED]),
    )


def _sorts(group: Counted) -> Iterator[str]:
    kind = EventKind(group.kind)
    if kind is not EventKind.STATE:
        yield kind.value
    elif group.before == State.ADMITTED:
        yield "left"
    else:
        yield "admitted" if group.after == State.ADMITTED else "otherState"
    if group.alert and kind in _ALERTS:
        yield _ALERTS[kind]
