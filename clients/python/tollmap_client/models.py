"""The server's replies.

`make docs` writes this file from the server's models, so do not edit it.
Each list of codes also takes any other string, since a newer server may have more of them.
"""

from datetime import date, datetime
from typing import Annotated, Any, Literal

from pydantic import Field
from typing_extensions import TypeAliasType

from tollmap_client.wire import Reply

CautionCode = TypeAliasType(
    "CautionCode",
    Annotated[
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
        | str,
        Field(..., title="CautionCode"),
    ],
)
"""The kinds of caution."""


class Day(Reply):
    """One UTC day of a target's probes."""

    day: date
    samples: int
    uptime: float | None
    p50_ms: int | None
    p95_ms: int | None


EventKind = TypeAliasType(
    "EventKind",
    Annotated[
        Literal["listed", "price", "payee", "options", "state", "text", "schema"] | str, Field(..., title="EventKind")
    ],
)
"""What a change event is about."""


class Exchange(Reply):
    """One request that we sent, and what came back."""

    method: str
    url: str
    body: Any = None
    status: int | None = None
    error: str | None = None
    excerpt: str | None = None


class Fault(Reply):
    """One mistake in a request or a file: the field, what is wrong, and the key that was probably meant."""

    field: str
    message: str
    suggestion: str | None = None


GateCode = TypeAliasType(
    "GateCode",
    Annotated[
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
            "BUDGET_EXCEEDED",
            "INPUT_INVALID",
        ]
        | str,
        Field(..., title="GateCode"),
    ],
)
"""The stable code for why a gate stopped a capability."""


class KindHealth(Reply):
    """The health figures from one kind of observation: probes, or paid calls."""

    samples: int
    success_rate: float | None
    p50_ms: int | None
    p95_ms: int | None
    last_success_at: datetime | None


class Objection(Reply):
    """One gate's reason for stopping a capability, with what was wanted and what was observed."""

    code: GateCode
    wanted: Any = None
    observed: Any = None
    note: str | None = None
    message: str = ""
    """The same as a sentence, in a person's units."""


ProbeReason = TypeAliasType(
    "ProbeReason",
    Annotated[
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
        | str,
        Field(..., title="ProbeReason"),
    ],
)
"""Why a probe ended as it did. `state` is where that leads a target with no history."""


class Problem(Reply):
    error: str = Field(..., examples=["invalid_intent"])
    message: str
    fields: list[Fault] = Field([], validate_default=True)


class ReceiptCheck(Reply):
    """A purchase's receipt, and what we found of it."""

    state: Literal["valid", "invalid", "unchecked", "absent"] | str
    note: str | None = None
    """Why it is not valid."""
    signer: str | None = None
    version: int | None = None
    format: Literal["eip712", "jws", "execution"] | str | None = None
    """`execution` is the service's own."""
    key: dict[str, Any] | None = None
    """The public key of a JWS, as a JWK."""
    document: dict[str, Any] | None = None
    """The signed receipt itself."""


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


class Route(Reply):
    """One payment option. For `upto`, `maxCost` is the ceiling and the charge may be less."""

    scheme: str
    network: str
    asset: str
    pay_to: str
    max_cost: str
    """Atomic units of `asset`."""
    price: str = Field(..., examples=["0.005 USDC on Base"])
    requirements_hash: str
    preconditions: list[dict[str, Any]]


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


class Settlement(Reply):
    state: Literal["pending", "paid", "void", "expired", "unproven"] | str = "pending"
    """`unproven` is a used nonce whose transfer is not clear, and is counted as fully spent."""
    charged: str = "0"
    transaction: str | None = None
    block: int | None = None
    block_hash: str | None = None
    settled_by: str | None = None


State = TypeAliasType(
    "State",
    Annotated[
        Literal["pending", "admitted", "rejected", "untested", "unreachable", "retired", "blocked"] | str,
        Field(..., title="State"),
    ],
)
"""Where a target stands in the catalogue. Only an admitted one can be in a plan."""


Topic = TypeAliasType(
    "Topic",
    Annotated[
        Literal[
            "ai",
            "audio-video",
            "business",
            "crypto-markets",
            "crypto-risk",
            "defi",
            "developer",
            "entertainment",
            "finance",
            "health",
            "images",
            "knowledge",
            "law",
            "messaging",
            "news",
            "onchain-data",
            "payments",
            "predictions",
            "security",
            "shopping",
            "social",
            "text",
            "travel",
            "weather",
            "web",
        ]
        | str,
        Field(..., title="Topic"),
    ],
)
"""What a capability is about."""


class TopicCount(Reply):
    """One topic, with what the catalogue has in it."""

    topic: Topic
    title: str
    capabilities: int
    providers: int
    median_cost: str | None
    """Millionths of a dollar, among those that are paid in real dollars."""


class Topics(Reply):
    """The topics that have a capability, the largest first."""

    topics: list[TopicCount]
    without_topic: int
    """How many capabilities say too little to be given one."""


WarningCode = TypeAliasType(
    "WarningCode",
    Annotated[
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
        | str,
        Field(..., title="WarningCode"),
    ],
)
"""Something that does not stop admission, but will cost the merchant buyers."""


class Caution(Reply):
    """One thing that a buyer should know before paying, as a stable code and a sentence."""

    code: CautionCode
    message: str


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


class Health(Reply):
    """A capability's health, with probes and paid calls counted apart."""

    probe: KindHealth
    paid: KindHealth
    unpaid_only: bool
    """No paid call was observed, so any health gate was passed on probes alone."""


class Offer(Reply):
    """A capability as a caller sees it, with the one route to pay it by."""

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
    topic: Topic | None = None
    """Inferred from the merchant's text, for browsing. Null if that is unsure."""
    category: str | None
    side_effects: Literal["none", "read", "write"] | str
    route: Route
    cautions: list[Caution]
    """What we saw that a buyer should know before paying."""
    quoted_for: dict[str, Any] | None
    """The input that the price was quoted for, if any was sent."""
    request: Request
    inputs: str = ""
    """What it takes, in one line of the merchant's words: untrusted data."""
    observed_inputs: list[str] | None = None
    """Where it has no schema, the input names of paid calls that delivered."""
    input_schema: dict[str, Any] | None
    input_example: Any
    """The merchant's own example: untrusted data."""
    schema_source: Literal["openapi", "listing", "seed"] | str | None
    """Where a schema came from that the 402 left blank."""
    health: Health
    observed_at: datetime


class Reservation(Reply):
    """An amount that is held for one call, and what became of it."""

    id: str
    state: Literal["reserved", "signed", "answered", "released", "lapsed"] | str
    tool_id: str
    lifetime_seconds: int
    """Sign for no longer than this."""
    payment: Settlement
    delivery: str
    receipt: ReceiptCheck | None
    why_no_proof: str | None
    """Why an answer lacks the receipt that the profile requires."""


class Rival(Reply):
    """Another provider's capability, beside the one that was asked about."""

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
    topic: Topic | None = None
    """Inferred from the merchant's text, for browsing. Null if that is unsure."""
    category: str | None
    side_effects: Literal["none", "read", "write"] | str
    route: Route
    cautions: list[Caution]
    """What we saw that a buyer should know before paying."""
    quoted_for: dict[str, Any] | None
    """The input that the price was quoted for, if any was sent."""
    request: Request
    inputs: str = ""
    """What it takes, in one line of the merchant's words: untrusted data."""
    observed_inputs: list[str] | None = None
    """Where it has no schema, the input names of paid calls that delivered."""
    input_schema: dict[str, Any] | None
    input_example: Any
    """The merchant's own example: untrusted data."""
    schema_source: Literal["openapi", "listing", "seed"] | str | None
    """Where a schema came from that the 402 left blank."""
    health: Health
    observed_at: datetime
    confidence: float
    """The estimated chance, from 0 to 1, that the two do the same job."""


class Rivals(Reply):
    """What other providers offer for the same job."""

    tool_id: str
    capability: Offer | None
    """The one that was asked about. Null if a limit stops it."""
    rivals: list[Rival]
    """What is judged to do the same job, the cheapest first."""
    possible: list[Rival]
    """What might do it, the likeliest first. Read them before you switch."""
    notices: list[str]


class ShownWarning(Reply):
    """A warning as a merchant reads it, with its fix."""

    code: WarningCode
    message: str
    field: str | None = None
    fix: str


class Verdict(Reply):
    """Whether a target is listed and why, with the requests that showed it and its latest terms."""

    url: str
    method: str
    state: State
    reason: ProbeReason
    message: str | None = None
    field: str | None = None
    fix: str | None = None
    warnings: list[ShownWarning] = Field([], validate_default=True)
    steps: list[Exchange] = Field([], validate_default=True)
    moved_to: str | None = None
    tool_id: str
    mcp_tool: str | None = None
    provider: str
    source: str | None = None
    name: str = ""
    description: str = ""
    tags: list[str] = []
    accepts: list[dict[str, Any]] = []
    """The sound options of the latest valid answer."""
    observed_inputs: list[str] | None = None
    """With no schema, the names that delivered calls sent."""
    asked_inputs: list[str] | None = None
    """With no schema, the names that its refusals asked for."""
    input_schema: dict[str, Any] | None = None
    output_schema: dict[str, Any] | None = None
    mime_type: str = ""
    input_example: Any = None
    output_example: Any = None
    input_layout: dict[str, Any] | None = None
    """Where the input goes, if not all in a JSON body or a query."""
    schema_source: Literal["openapi", "listing", "seed"] | str | None = None
    """Where a schema came from that the 402 left blank."""
    extensions: list[str] = []
    """The extensions that the 402 declares."""
    named_provider: str | None = None
    """The provider in `resource.url`, if that is another."""
    per_request: list[str] = []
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
    topic: Topic | None = None
    """Inferred from the merchant's text, for browsing. Null if that is unsure."""
    category: str | None
    side_effects: Literal["none", "read", "write"] | str
    route: Route
    cautions: list[Caution]
    """What we saw that a buyer should know before paying."""
    quoted_for: dict[str, Any] | None
    """The input that the price was quoted for, if any was sent."""
    request: Request
    inputs: str = ""
    """What it takes, in one line of the merchant's words: untrusted data."""
    observed_inputs: list[str] | None = None
    """Where it has no schema, the input names of paid calls that delivered."""
    input_schema: dict[str, Any] | None
    input_example: Any
    """The merchant's own example: untrusted data."""
    schema_source: Literal["openapi", "listing", "seed"] | str | None
    """Where a schema came from that the 402 left blank."""
    health: Health
    observed_at: datetime
    score: float
    confidence: float | None
    """The estimated chance, from 0 to 1, that it does the job. Null if it was not judged."""
    judged_by: Literal["local", "llm"] | str = "local"
    """`llm` if a language model decided whether it does the job."""
    why: str
    """What the score rests on."""
    copies: list[str]
    """Tool ids of a few mirrors and near-copies that this one stands for."""
    input_checked: bool


class Capabilities(Reply):
    next_cursor: str | None = None
    """Pass as `cursor` for the next page. Null on the last."""
    capabilities: list[Offer]
    total: int
    """How many there are on all pages. A search counts those from this page on."""
    copies: dict[str, int] = {}
    """With `fold`, by tool id: how many others it stands for."""


class Changes(Reply):
    changes: list[Event]
    next_cursor: str
    """Keep this, and pass it as `cursor` to get exactly what came after."""


class Dossier(Reply):
    """A target's verdict together with its health, schema versions and change events."""

    url: str
    method: str
    state: State
    reason: ProbeReason
    message: str | None = None
    field: str | None = None
    fix: str | None = None
    warnings: list[ShownWarning] = Field([], validate_default=True)
    steps: list[Exchange] = Field([], validate_default=True)
    moved_to: str | None = None
    tool_id: str
    mcp_tool: str | None = None
    provider: str
    source: str | None = None
    name: str = ""
    description: str = ""
    tags: list[str] = []
    accepts: list[dict[str, Any]] = []
    """The sound options of the latest valid answer."""
    observed_inputs: list[str] | None = None
    """With no schema, the names that delivered calls sent."""
    asked_inputs: list[str] | None = None
    """With no schema, the names that its refusals asked for."""
    input_schema: dict[str, Any] | None = None
    output_schema: dict[str, Any] | None = None
    mime_type: str = ""
    input_example: Any = None
    output_example: Any = None
    input_layout: dict[str, Any] | None = None
    """Where the input goes, if not all in a JSON body or a query."""
    schema_source: Literal["openapi", "listing", "seed"] | str | None = None
    """Where a schema came from that the 402 left blank."""
    extensions: list[str] = []
    """The extensions that the 402 declares."""
    named_provider: str | None = None
    """The provider in `resource.url`, if that is another."""
    per_request: list[str] = []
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
    topic: Topic | None = None
    """Inferred from the merchant's text, for browsing. Null if that is unsure."""
    category: str | None = None
    side_effects: Literal["none", "read", "write"] | str = "write"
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


class NearMiss(Reply):
    """A capability that matches the need, and the reasons that gates stopped it."""

    tool_id: str
    url: str
    description: str
    confidence: float | None
    """The estimated chance, from 0 to 1, that it does the job. Null if it was not judged."""
    reasons: list[Objection]
    offer: Offer | None = None
    """Given if only the input stopped it, so that another input will do."""


class Plan(Reply):
    """The answer to an intent: what to call, what else would do, and what was left out."""

    constraints: dict[str, Any]
    """The effective constraints."""
    input: dict[str, Any] | None = None
    """The intent's input, from which each `request` was made."""
    considered: int
    eligible: int
    rejected_counts: dict[GateCode, int]
    """Each capability once, under the first gate that stopped it."""
    hidden_external: int
    """How many capabilities `includeExternal: true` would also consider."""
    selected: Candidate | None
    why_none: str | None
    """Why nothing is selected."""
    candidates: list[Candidate]
    """What is judged to do the job, best first."""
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
