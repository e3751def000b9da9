"""What the crawler and the store hand each other: nominations, jobs and probes."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

from catalogue.base.jsontext import Json
from catalogue.model.address import Address
from catalogue.model.call.request import BodyType
from catalogue.model.payment.terms import SchemaSource, SideEffects, Terms
from catalogue.model.target.reasons import ProbeReason


class Trust(IntEnum):
    """Who nominated a target. The hints of a more trusted source replace those of a less trusted one."""

    UNCLAIMED = 0
    LISTING = 1
    ORIGIN = 2
    SEED = 3


class Sample(TypedDict, total=False):
    """Input to send with a probe."""

    path: dict[str, str]
    query: dict[str, str]
    body: Any
    headers: dict[str, str]


class ListedPrice(TypedDict):
    """In atomic units of an asset or, with no asset, in millionths of a dollar."""

    amount: str
    asset: str


class SourceSchemas(TypedDict):
    """The schemas that a source gave for a target. `parts` has them by `pathParams`, `queryParams` and `body`.

    A seed gives one, as `input`, which is for the body where the method has one, and otherwise for the query.
    """

    source: SchemaSource
    parts: Json
    output: NotRequired[Json]


class Hints(TypedDict, total=False):
    """What a source said about a target. It helps us ask, and may fill a blank. It never sets a price or a payee.

    `takes_body` is set where a body is declared for a route that is not said to be a POST. `lent` has what a second
    source said of its input, and `lender` identifies that source.
    """

    description: str
    sample: Sample
    built_sample: Sample
    prices: list[ListedPrice]
    opted_out: bool
    body_type: BodyType
    files: list[str]
    schemas: SourceSchemas
    takes_body: bool
    lent: "Hints"
    lender: str


def joined_hints(first: Hints, second: Hints) -> Hints:
    """The second fills the blanks of the first, down to each parameter of a path."""
    hints = second | first
    for kind in ("sample", "built_sample"):
        if kind in first and kind in second:
            hints[kind] = second[kind] | first[kind]
            if path := second[kind].get("path", {}) | first[kind].get("path", {}):
                hints[kind]["path"] = path
    return hints


class Labels(TypedDict, total=False):
    """What only the operator may say about a target. `internal` comes only from the seed that named it."""

    first_party: bool
    internal: bool
    id: str
    provider: str
    category: str
    side_effects: SideEffects
    evidence: list[str]
    facilitator: str


def side_effects_of(labels: Labels, method: str, says_it_acts: bool) -> SideEffects:
    """The operator's label decides. Without one, a merchant's text can only tighten what the method implies."""
    return labels.get("side_effects", "read" if method == "GET" and not says_it_acts else "write")


class StoredWarning(TypedDict):
    code: str
    message: str
    field: NotRequired[str]


class StoredExchange(TypedDict):
    """One request of a probe, and what came back."""

    method: str
    url: str
    body: NotRequired[Any]
    status: NotRequired[int]
    error: NotRequired[str]
    excerpt: NotRequired[str]


SampleKind = Literal["probe", "paid"]


@dataclass(frozen=True, slots=True)
class Nomination:
    """`method` is None where the source declared none. One that `only_lends` its hints makes no target.

    `claim` is a digest of the terms that the source states. It only ever prompts a probe.
    """

    address: Address
    method: str | None = None
    mcp_tool: str = ""
    hints: Hints = field(default_factory=Hints)
    labels: Labels = field(default_factory=Labels)
    hops: int = 0
    only_lends: bool = False
    claim: str = ""


@dataclass(frozen=True, slots=True)
class ProbeJob:
    """A target as the prober needs it.

    `worked` and `digest` are from its last valid answer. `successors` has the keys of the URLs that it has led to.
    `first_accepts` has the options of its first valid answer, while that is the only one. `post_reason` is the last
    verdict on the POST at its URL, if that is another target.
    """

    address: Address
    method: str | None = None
    mcp_tool: str = ""
    hints: Hints = field(default_factory=Hints)
    trust: Trust = Trust.SEED
    worked: Sample | None = None
    digest: str = ""
    hops: int = 0
    target_id: int = 0
    probed_at: int | None = None
    labelled: bool = False
    internal: bool = False
    recently_healthy: bool = False
    is_admitted: bool = False
    has_sold: bool = False
    successors: tuple[str, ...] = ()
    first_accepts: list[Json] | None = None
    post_reason: ProbeReason | None = None


@dataclass(slots=True)
class Outcome:
    """How one probe ended. A valid answer with no `terms` is the same as the last one.

    `next_accepts` has the options of one more answer, if the prober asked again to find what is per-request.
    """

    reason: ProbeReason
    message: str = ""
    field_at_fault: str = ""
    warnings: list[StoredWarning] = field(default_factory=list)
    terms: Terms | None = None
    digest: str = ""
    steps: list[StoredExchange] = field(default_factory=list)
    method: str | None = None
    worked: Sample | None = None
    latency_ms: int | None = None
    retry_after_ms: int | None = None
    successor: Nomination | None = None
    successor_trust: Trust = Trust.LISTING
    example_withheld: bool = False
    next_accepts: list[Json] | None = None
    further_requests: int = 0

    @property
    def requests(self) -> int:
        return len(self.steps) + self.further_requests

    @property
    def detail(self) -> Json:
        moved_to = self.successor.address.url if self.successor else None
        parts = {"message": self.message, "field": self.field_at_fault, "steps": self.steps, "moved_to": moved_to}
        return {key: value for key, value in parts.items() if value}


class Probe(NamedTuple):
    """A job, and when and how it ended. It goes as it is from the spider to the store."""

    job: ProbeJob
    at: int
    outcome: Outcome

    @property
    def target_id(self) -> int:
        return self.job.target_id


@dataclass(slots=True)
class OriginState:
    """`sells` is whether the origin has shown a valid 402. `robots` holds only the rules that name us."""

    sells: bool = False
    paused_until: int = 0
    robots: str = ""
    robots_due_at: int = 0
