"""The server's replies and constraints.

`make docs` writes this file from the server's OpenAPI document, so do not edit it.
Each list of codes also takes any other string, since a newer server may have more of them.
"""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any, Literal, TypeAlias, TypedDict

from pydantic import Field

from tollmap_client.wire import Reply


class Route(Reply):
    """One payment option. For `upto`, `maxCost` is the ceiling and the charge may be less."""

    scheme: str
    network: str
    asset: str
    pay_to: str
    max_cost: str
    """Atomic units of `asset`."""
    price: str
    requirements_hash: str
    preconditions: list[dict[str, Any]]


CautionCode: TypeAlias = (
    Literal[
        "PAYEE_CHANGED",
        "PRICE_JUMPED",
        "FAILED_TO_DELIVER",
        "OLD_TERMS",
        "PROBE_FAILED",
        "UNKNOWN_INPUT",
        "FIXED_ARGUMENT",
        "LIKELY_COPY",
        "PAYEE_VARIES",
        "SUSPECT_TEXT",
        "PAID_UPFRONT",
    ]
    | str
)
"""The kinds of caution."""


class Caution(Reply):
    """One thing that a buyer should know before paying, as a stable code and a sentence."""

    code: CautionCode
    message: str


class Request(Reply):
    """The HTTP request that calls a capability with one input."""

    method: str
    url: str
    """With the path and query filled from the input. A missing parameter stays `:name`."""
    body_type: Literal["json", "form-data", "text"] | str | None
    """`form-data` is multipart. Null for a request with no body."""
    body: Any
    """In a form, a file is an object of `filename`, `contentType` and `base64`."""
    missing: list[str]
    """The required inputs that were not given."""


class KindHealth(Reply):
    """The health figures from one kind of observation: probes, or paid calls."""

    samples: int
    success_rate: float | None
    p50_ms: int | None
    p95_ms: int | None
    last_success_at: datetime | None


class Health(Reply):
    """A capability's health, with probes and paid calls counted apart."""

    probe: KindHealth
    paid: KindHealth
    unpaid_only: bool
    """No paid call was observed, so any health gate was passed on probes alone."""


class Candidate(Reply):
    """An offer that passed every gate, with how well it matches the need."""

    tool_id: str
    origin: Literal["FIRST_PARTY", "EXTERNAL_X402"] | str
    provider: str
    method: str
    url: str
    """`:name` in the path is a parameter, to be filled from the input."""
    mcp_tool: str | None = None
    name: str
    """The merchant's text: untrusted data."""
    description: str
    """The merchant's text: untrusted data."""
    category: str | None
    side_effects: Literal["none", "read", "write"] | str
    route: Route
    cautions: list[Caution]
    """What we saw that a buyer should know before paying."""
    quoted_for: dict[str, Any] | None
    """The input that the price was quoted for, if any was sent."""
    request: Request
    input_schema: dict[str, Any] | None
    input_example: Any
    """The merchant's own example: untrusted data."""
    schema_source: Literal["openapi", "listing"] | str | None
    """Where a schema came from that the 402 left blank."""
    health: Health
    observed_at: datetime
    score: float
    confidence: float | None
    """The estimated chance, from 0 to 1, that it does the job. Null if it was not judged."""
    why: str
    """What the score rests on."""
    copies: list[str]
    """Tool ids of a few mirrors and near-copies that this one stands for."""
    input_checked: bool


Code: TypeAlias = (
    Literal[
        "EXTERNAL_NOT_INCLUDED",
        "PROVIDER_BLOCKED",
        "PROVIDER_NOT_ALLOWED",
        "TOOL_BLOCKED",
        "TOOL_NOT_ALLOWED",
        "CATEGORY_NOT_ALLOWED",
        "SIDE_EFFECTS_EXCEEDED",
        "RECEIPT_UNAVAILABLE",
        "EVIDENCE_UNAVAILABLE",
        "STALE",
        "LATENCY_EXCEEDED",
        "SUCCESS_RATE_TOO_LOW",
        "NO_RECENT_DELIVERY",
        "SCHEMA_UNSTABLE",
        "TOO_MANY_BREAKING_CHANGES",
        "MERCHANT_NOT_ALLOWED",
        "RESOURCE_NOT_ALLOWED",
        "FACILITATOR_NOT_ALLOWED",
        "POLICY_UNVERIFIABLE",
        "FAILED_TO_DELIVER",
        "TRANSPORT_INCOMPATIBLE",
        "NETWORK_INCOMPATIBLE",
        "NETWORK_NOT_ENABLED",
        "SCHEME_INCOMPATIBLE",
        "ASSET_INCOMPATIBLE",
        "COST_NOT_COMPARABLE",
        "COST_EXCEEDED",
        "PAYEE_NOT_ALLOWED",
        "AUTHORIZATION_TOO_LONG",
        "PERMIT2_NOT_ALLOWED",
        "DEPOSIT_EXCEEDED",
        "BUDGET_EXCEEDED",
        "INPUT_INVALID",
    ]
    | str
)
"""The stable code for why a gate stopped a capability."""


class Objection(Reply):
    """One gate's reason for stopping a capability, with what was wanted and what was observed."""

    code: Code
    wanted: Any = None
    observed: Any = None
    note: str | None = None
    message: str = ""
    """The same as a sentence, in a person's units."""


class NearMiss(Reply):
    """A capability that matches the need, and the reasons that gates stopped it."""

    tool_id: str
    url: str
    description: str
    confidence: float | None
    """The estimated chance, from 0 to 1, that it does the job. Null if it was not judged."""
    reasons: list[Objection]


class Plan(Reply):
    """The answer to an intent: what to call, what else would do, and what was left out."""

    constraints: dict[str, Any]
    """The effective constraints."""
    input: dict[str, Any] | None = None
    """The intent's input, from which each `request` was made."""
    considered: int
    eligible: int
    rejected_counts: dict[str, int]
    """Each capability once, under the first gate that stopped it."""
    hidden_external: int
    """How many capabilities `includeExternal: true` would also consider."""
    selected: Candidate | None
    why_none: str | None
    """Why nothing is selected."""
    candidates: list[Candidate]
    """What the judge is confident does the job, best first."""
    possible: list[Candidate]
    """Matches that pass every gate and might do the job. Read them, and use one only by its tool id."""
    rejected: list[NearMiss]
    """The most relevant capabilities that a gate stopped."""
    degraded: bool
    """The sentence model is missing, so matches are only possible."""
    notices: list[str]


class Resolution(Reply):
    """The reply that carries a plan."""

    plan: Plan


State: TypeAlias = Literal["pending", "admitted", "rejected", "untested", "unreachable", "retired", "blocked"] | str
"""Where a target stands in the catalogue. Only an admitted one can be in a plan."""

Reason: TypeAlias = (
    Literal[
        "queued",
        "valid_402",
        "x402_v1",
        "body_only_v2",
        "other_protocol",
        "wallet_login_only",
        "missing_header",
        "undecodable_header",
        "duplicate_key",
        "json_too_deep",
        "unsupported_version",
        "missing_resource",
        "no_valid_option",
        "too_many_options",
        "headers_too_large",
        "body_too_large",
        "answered_without_payment",
        "ran_without_payment",
        "not_found",
        "method_not_allowed",
        "unexpected_status",
        "not_mcp",
        "bad_redirect",
        "needs_input",
        "needs_path_example",
        "rate_limited",
        "refused_to_crawler",
        "method_needs_seed",
        "our_network",
        "prober_fault",
        "dns_failure",
        "connection_failed",
        "tls_failure",
        "timeout",
        "broken_answer",
        "origin_down",
        "server_error",
        "gone",
        "moved",
        "covered_by_template",
        "address_not_public",
        "opted_out",
        "robots_disallowed",
        "blocked_by_operator",
    ]
    | str
)
"""Why a probe ended as it did. `state` is where that leads a target with no history."""

WarningCode: TypeAlias = (
    Literal[
        "bad_option",
        "unpadded_header",
        "mcp_error_code",
        "header_not_utf8",
        "large_header",
        "http_resource_url",
        "resource_url_differs",
        "no_description",
        "description_names_no_job",
        "description_stuffed",
        "description_gives_orders",
        "no_input_example",
        "input_example_invalid",
        "no_output_example",
        "no_input_schema",
        "schema_invalid",
        "schema_remote_reference",
        "schema_too_large",
        "example_too_large",
        "text_cleaned",
        "route_template_ignored",
        "listed_price_differs",
        "unknown_asset",
    ]
    | str
)
"""Something that does not stop admission, but will cost the merchant buyers."""


class ShownWarning(Reply):
    """A warning as a merchant reads it, with its fix."""

    code: WarningCode
    message: str
    field: str | None = None
    fix: str


class Exchange(Reply):
    """One request that we sent, and what came back."""

    method: str
    url: str
    body: Any = None
    status: int | None = None
    error: str | None = None
    excerpt: str | None = None


class Day(Reply):
    """One UTC day of a target's probes."""

    day: date
    samples: int
    uptime: float | None
    p50_ms: int | None
    p95_ms: int | None


class SchemaChange(Reply):
    """One difference from the previous schema version, in words."""

    text: str
    breaking: bool


class SchemaVersion(Reply):
    """A target's input and output schemas from one time on, and how they differ from the version before."""

    version: int
    since: datetime
    input_schema: dict[str, Any] | None
    output_schema: dict[str, Any] | None
    breaking: bool
    changes: list[SchemaChange]


EventKind: TypeAlias = Literal["listed", "price", "payee", "options", "state", "text", "schema"] | str
"""What a change event is about."""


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
    alert: bool
    """A changed payee, a price ten times higher or more, or a breaking schema change."""


class Dossier(Reply):
    """A target's verdict together with its health, schema versions and change events."""

    url: str
    method: str
    state: State
    reason: Reason
    message: str | None = None
    field: str | None = None
    fix: str | None = None
    warnings: list[ShownWarning] = Field(default_factory=list)
    steps: list[Exchange] = Field(default_factory=list)
    moved_to: str | None = None
    tool_id: str
    mcp_tool: str | None = None
    provider: str
    source: str | None = None
    name: str = ""
    description: str = ""
    tags: list[str] = Field(default_factory=list)
    accepts: list[dict[str, Any]] = Field(default_factory=list)
    """The sound options of the latest valid answer."""
    input_schema: dict[str, Any] | None = None
    output_schema: dict[str, Any] | None = None
    mime_type: str = ""
    input_example: Any = None
    output_example: Any = None
    input_layout: dict[str, Any] | None = None
    """Where the input goes, if not all in a JSON body or a query."""
    schema_source: Literal["openapi", "listing"] | str | None = None
    """Where a schema came from that the 402 left blank."""
    extensions: list[str] = Field(default_factory=list)
    """The extensions that the 402 declares."""
    named_provider: str | None = None
    """The provider in `resource.url`, if that is another."""
    per_request: list[str] = Field(default_factory=list)
    """The fields that differ in every answer."""
    needs_private_input: bool = False
    """The 402 came to a seed's private header, query or body."""
    verified_url: str | None = None
    """The URL, with any parameters filled, that gave that answer."""
    quoted_for: dict[str, Any] | None = None
    """The input that the price was quoted for."""
    first_seen: datetime | None = None
    probed_at: datetime | None = None
    observed_at: datetime | None = None
    """When the latest valid answer came."""
    next_probe_at: datetime | None = None
    health: Health
    uptime: dict[str, dict[str, float | None]]
    """By kind and window: the share of time for `probe`, and the share of calls for `paid`."""
    watched_ms: int | None = None
    """How much of the last 30 days its probes cover."""
    days: list[Day]
    """Probes on each of the last 30 UTC days."""
    schema_stable_since: datetime | None
    breaking_changes_30d: int | None
    schema_versions: list[SchemaVersion]
    """The latest 100, oldest first."""
    events: list[Event]
    """The latest 100, oldest first."""


class Verdict(Reply):
    """Whether a target is listed and why, with the requests that showed it and its latest terms."""

    url: str
    method: str
    state: State
    reason: Reason
    message: str | None = None
    field: str | None = None
    fix: str | None = None
    warnings: list[ShownWarning] = Field(default_factory=list)
    steps: list[Exchange] = Field(default_factory=list)
    moved_to: str | None = None
    tool_id: str
    mcp_tool: str | None = None
    provider: str
    source: str | None = None
    name: str = ""
    description: str = ""
    tags: list[str] = Field(default_factory=list)
    accepts: list[dict[str, Any]] = Field(default_factory=list)
    """The sound options of the latest valid answer."""
    input_schema: dict[str, Any] | None = None
    output_schema: dict[str, Any] | None = None
    mime_type: str = ""
    input_example: Any = None
    output_example: Any = None
    input_layout: dict[str, Any] | None = None
    """Where the input goes, if not all in a JSON body or a query."""
    schema_source: Literal["openapi", "listing"] | str | None = None
    """Where a schema came from that the 402 left blank."""
    extensions: list[str] = Field(default_factory=list)
    """The extensions that the 402 declares."""
    named_provider: str | None = None
    """The provider in `resource.url`, if that is another."""
    per_request: list[str] = Field(default_factory=list)
    """The fields that differ in every answer."""
    needs_private_input: bool = False
    """The 402 came to a seed's private header, query or body."""
    verified_url: str | None = None
    """The URL, with any parameters filled, that gave that answer."""
    quoted_for: dict[str, Any] | None = None
    """The input that the price was quoted for."""
    first_seen: datetime | None = None
    probed_at: datetime | None = None
    observed_at: datetime | None = None
    """When the latest valid answer came."""
    next_probe_at: datetime | None = None


class Verdicts(Reply):
    next_cursor: str | None = None
    """Pass as `cursor` for the next page. Null on the last."""
    verdicts: list[Verdict]


class Changes(Reply):
    changes: list[Event]
    next_cursor: str
    """Keep this, and pass it as `cursor` to get exactly what came after."""


class Fault(Reply):
    """One mistake in a request or a file: the field, what is wrong, and the key that was probably meant."""

    field: str
    message: str
    suggestion: str | None = None


class Problem(Reply):
    error: str
    message: str
    fields: list[Fault] = Field(default_factory=list)


class Constraints(TypedDict, total=False):
    """Hard limits on what a plan may hold."""

    include_external: bool
    """Also consider what discovery found."""
    blocked_providers: Sequence[str]
    """Never these providers."""
    allowed_providers: Sequence[str]
    """Only these providers."""
    blocked_tools: Sequence[str]
    """Never these tools."""
    allowed_tools: Sequence[str]
    """Only these tools."""
    categories: Sequence[str]
    """Only these categories."""
    max_side_effects: Literal["none", "read", "write"] | str
    """At most none, read or write."""
    receipt_required: bool
    """Only those that give a receipt."""
    evidence_required: bool | Sequence[str]
    """Any kind, or every kind listed."""
    required_freshness_ms: int
    """Verified this lately."""
    max_latency_ms: int
    """The most that the observed p95 may be."""
    min_success_rate: float
    """From 0 to 1, over at least five samples."""
    delivered_within_ms: int
    """A paid call was delivered this lately."""
    require_stable_schema_for_ms: int
    """Schemas unchanged for this long."""
    max_breaking_changes_30d: int
    """At most this many."""
    networks: Sequence[str]
    """Pay only on these networks."""
    schemes: Sequence[Literal["exact", "upto", "batch-settlement"] | str]
    """Among exact, upto and batch-settlement."""
    asset: str
    """Pay only in the token at this address."""
    max_cost: int | str
    """Atomic units of `asset`, else of the policy's unit, else millionths of a dollar."""
