"""What someone who explores the catalogue asks for and gets: lists, topics and rivals."""

from enum import StrEnum
from typing import NamedTuple, TypeVar

from pydantic import Field

from catalogue.base.errors import InputError
from catalogue.base.wire import Reply
from catalogue.model.plan import Offer
from catalogue.model.topics import Topic


class Sort(StrEnum):
    """The orders of a list, each with the best first."""

    PRICE = "price"
    LATENCY = "latency"
    UPTIME = "uptime"
    NEWEST = "newest"


class Listing(NamedTuple):
    """Which of the capabilities that pass the gates are listed, and how. With no `sort`, the oldest come first.

    A provider's routes that say the same are copies. With `fold` the first stands for the rest, and `copies_of` asks
    for those of one target.
    """

    topic: Topic | None = None
    sort: Sort | None = None
    fold: bool = False
    copies_of: int | None = None


AS_FOUND = Listing()

Choice = TypeVar("Choice", Topic, Sort)


def listing_named(topic: str | None, sort: str | None, fold: bool) -> Listing:
    """From what a person typed."""
    is_all = str(topic).strip().lower() == "all"
    return Listing(None if is_all else _named("topic", topic, Topic), _named("sort", sort, Sort), fold)


def _named(what: str, typed: str | None, choices: type[Choice]) -> Choice | None:
    if typed is None:
        return None
    try:
        return choices(str(typed).strip().lower().replace(" ", "-").replace("_", "-"))
    except ValueError:
        raise InputError(f"There is no {what} {str(typed)[:40]!r}. Use one of {', '.join(choices)}.") from None


def require_size(limit: int, most: int) -> None:
    if type(limit) is not int or not 1 <= limit <= most:
        raise InputError(f"The limit must be a whole number from 1 to {most:,}.")


class TopicCount(Reply):
    """One topic, with what the catalogue has in it."""

    topic: Topic
    title: str
    capabilities: int
    providers: int
    median_cost: str | None = Field(description="Millionths of a dollar, among those that are paid in real dollars.")


class Topics(Reply):
    """The topics that have a capability, the largest first."""

    topics: list[TopicCount]
    without_topic: int = Field(description="How many capabilities say too little to be given one.")


class Rival(Offer):
    """Another provider's capability, beside the one that was asked about."""

    confidence: float = Field(description="The estimated chance, from 0 to 1, that the two do the same job.")


class Rivals(Reply):
    """What other providers offer for the same job."""

    tool_id: str
    capability: Offer | None = Field(description="The one that was asked about. Null if a limit stops it.")
    rivals: list[Rival] = Field(description="What is judged to do the same job, the cheapest first.")
    possible: list[Rival] = Field(description="What might do it, the likeliest first. Read them before you switch.")
    notices: list[str]


class ProviderHealth(NamedTuple):
    """The recent samples of a provider's listed capabilities, added up. `latency_ms` is the median of their p95s."""

    probes: int
    probes_passed: int
    paid: int
    paid_passed: int
    latency_ms: int | None
