"""A target's states, each reason and warning with its fix, and the steps of admission. Codes are stable."""

from enum import StrEnum
from typing import Literal, NamedTuple, Self

Mark = Literal["passed", "failed", "not reached"]


class State(StrEnum):
    """Where a target stands in the catalogue. Only an admitted one can be in a plan."""

    PENDING = "pending"
    ADMITTED = "admitted"
    REJECTED = "rejected"
    UNTESTED = "untested"
    UNREACHABLE = "unreachable"
    RETIRED = "retired"
    BLOCKED = "blocked"


class ProbeReason(StrEnum):
    """Why a probe ended as it did. `state` is where that leads a target with no history."""

    state: State
    fix: str

    def __new__(cls, code: str, state: State = State.REJECTED, fix: str = "") -> Self:
        member = str.__new__(cls, code)
        member._value_, member.state, member.fix = code, state, fix
        return member

    QUEUED = "queued", State.PENDING, "Wait for the next crawl."
    VALID = "valid_402", State.ADMITTED, ""

    # The answer was a 402, but not one that an x402 v2 client can pay.
    V1 = (
        "x402_v1",
        State.REJECTED,
        "Upgrade to x402 v2: send the terms in the PAYMENT-REQUIRED header, with `amount` and CAIP-2 networks.",
    )
    BODY_ONLY = "body_only_v2", State.REJECTED, "Also send the terms, base64-encoded, in the PAYMENT-REQUIRED header."
    OTHER_PROTOCOL = "other_protocol", State.REJECTED, "Offer x402 v2 as well, in the PAYMENT-REQUIRED header."
    WALLET_LOGIN = "wallet_login_only", State.REJECTED, "Add a payment option to `accepts`."
    NO_HEADER = "missing_header", State.REJECTED, "Send the terms, base64-encoded, in the PAYMENT-REQUIRED header."
    UNDECODABLE = "undecodable_header", State.REJECTED, "Send one JSON object as UTF-8, in standard padded base64."
    DUPLICATE_KEY = "duplicate_key", State.REJECTED, "State each key once: clients differ on which value wins."
    TOO_DEEP = "json_too_deep", State.REJECTED, "Flatten the JSON in the header."
    BAD_VERSION = "unsupported_version", State.REJECTED, "Set `x402Version` to the number 2."
    NO_RESOURCE = "missing_resource", State.REJECTED, "Add `resource` as an object with a `url`."
    NO_VALID_OPTION = "no_valid_option", State.REJECTED, "Correct the named field of `accepts`."
    TOO_MANY_OPTIONS = "too_many_options", State.REJECTED, "Offer fewer payment options."
    HEADERS_TOO_LARGE = "headers_too_large", State.REJECTED, "Shorten the examples and schemas in the header."
    BODY_TOO_LARGE = "body_too_large", State.REJECTED, "Put the terms in the PAYMENT-REQUIRED header."

    # The answer was not a 402.
    FREE = "answered_without_payment", State.REJECTED, "Answer 402 to every unpaid request, trial calls included."
    RAN = (
        "ran_without_payment",
        State.REJECTED,
        "Put the paywall before the handler. A crawl sends this request again only with `--recheck URL`.",
    )
    NOT_FOUND = "not_found", State.REJECTED, "Restore the route, or correct the URL where it is listed."
    WRONG_METHOD = "method_not_allowed", State.REJECTED, "Declare the route's real method where it is listed."
    ODD_STATUS = "unexpected_status", State.REJECTED, "Answer 402 to an unpaid request."
    NOT_MCP = "not_mcp", State.REJECTED, "Serve MCP over streamable HTTP at this URL."
    BAD_REDIRECT = "bad_redirect", State.REJECTED, "Redirect straight to the final HTTPS URL, or list that URL."

    # We could not ask properly, which says nothing about the merchant's health.
    NEEDS_INPUT = (
        "needs_input",
        State.UNTESTED,
        "Put the paywall before input validation, or declare an example that passes it.",
    )
    NEEDS_PATH = "needs_path_example", State.UNTESTED, "Declare an example value for each path parameter."
    RATE_LIMITED = "rate_limited", State.UNTESTED, "Let unpaid requests through. We wait as long as Retry-After says."
    REFUSED = "refused_to_crawler", State.UNTESTED, "Let the tollmap User-Agent reach the paywall with no login."
    NOT_PERMITTED = (
        "method_needs_seed",
        State.UNTESTED,
        "PUT, PATCH, DELETE and MCP tool calls can do harm, so the operator must name them in a seed file.",
    )
    OUR_NETWORK = "our_network", State.UNTESTED, "The request never left this machine. Check its network and --proxy."
    OUR_FAULT = "prober_fault", State.UNTESTED, "This is a bug in tollmap; the crawl's log has the details."

    # No usable answer came.
    DNS = "dns_failure", State.UNREACHABLE, "Publish an address record for the host."
    CONNECT = "connection_failed", State.UNREACHABLE, "Accept connections from the internet on this port."
    TLS = "tls_failure", State.UNREACHABLE, "Serve HTTPS with a current, publicly trusted certificate for this host."
    TIMEOUT = "timeout", State.UNREACHABLE, "Answer the unpaid request sooner."
    BROKEN = "broken_answer", State.UNREACHABLE, "Send a complete, well-formed HTTP answer."
    ORIGIN_DOWN = "origin_down", State.UNREACHABLE, "Bring the host back. Its routes return once one of them answers."
    SERVER_ERROR = "server_error", State.UNREACHABLE, "Look for the error in the server's log."

    GONE = "gone", State.RETIRED, "If the route is for sale again, answer 402 in place of 410."
    MOVED = "moved", State.RETIRED, "Nothing: the new URL is a target of its own."
    COLLAPSED = "covered_by_template", State.RETIRED, "Nothing: the route template is listed in its place."

    UNSAFE_ADDRESS = (
        "address_not_public",
        State.BLOCKED,
        "Serve the route on a public address. For your own network, set `internal = true` on its seed.",
    )
    OPTED_OUT = "opted_out", State.BLOCKED, "To be listed, stop declaring `discoverable: false`."
    ROBOTS = "robots_disallowed", State.BLOCKED, "To be listed, allow the path for `tollmap` in robots.txt."
    OPERATOR_BLOCK = (
        "blocked_by_operator",
        State.BLOCKED,
        "Only the operator can lift a block or add to its allow list.",
    )


class WarningCode(StrEnum):
    """Something that does not stop admission, but will cost the merchant buyers."""

    fix: str

    def __new__(cls, code: str, fix: str = "") -> Self:
        member = str.__new__(cls, code)
        member._value_, member.fix = code, fix
        return member

    BAD_OPTION = "bad_option", "Correct or remove it: the official clients may refuse the whole answer."
    UNPADDED_HEADER = "unpadded_header", "Pad the base64 with `=`: the official Python client refuses it otherwise."
    MCP_ERROR_CODE = "mcp_error_code", "Send the challenge as a tool result with `isError`, which every client reads."
    NOT_UTF8 = "header_not_utf8", "Encode the JSON as UTF-8: the official Python client refuses it otherwise."
    LARGE_HEADER = "large_header", "Keep the header under 16 KB: Node.js and many proxies refuse more."
    HTTP_RESOURCE = "http_resource_url", "Make the app trust its proxy's X-Forwarded-Proto header."
    OTHER_RESOURCE = "resource_url_differs", "State the public URL in `resource.url`."
    NO_DESCRIPTION = "no_description", "Say what the API does in `resource.description`; agents search that text."
    NO_JOB = (
        "description_names_no_job",
        "Name the action and its subject, as in `Seven-day weather forecast for a city`.",
    )
    STUFFED = "description_stuffed", "Say once, in a sentence or two, what the API does. Put keywords in `tags`."
    GIVES_ORDERS = "description_gives_orders", "Remove every sentence that tells an agent what to choose or do."
    NO_INPUT_EXAMPLE = "no_input_example", "Give a working input in the bazaar extension, for agents to copy."
    BAD_INPUT_EXAMPLE = "input_example_invalid", "Make the example fit the schema, since agents copy it."
    NO_OUTPUT_EXAMPLE = (
        "no_output_example",
        "Give `output.example` in the bazaar extension, so agents know what they get.",
    )
    NO_INPUT_SCHEMA = (
        "no_input_schema",
        "Declare the input in the bazaar extension. For no input, declare `additionalProperties: false`.",
    )
    SCHEMA_INVALID = "schema_invalid", "Correct the JSON Schema. Until then no input is checked against it."
    SCHEMA_REMOTE = "schema_remote_reference", "Use only `$ref`s that start with `#`, and a standard `$schema`."
    SCHEMA_TOO_LARGE = "schema_too_large", "Simplify the schema; it was left out."
    EXAMPLE_TOO_LARGE = "example_too_large", "Shorten the example; it was left out."
    TEXT_CLEANED = "text_cleaned", "Use short plain text, with no markup or invisible characters."
    BAD_TEMPLATE = "route_template_ignored", "Give a `routeTemplate` with named parameters that matches the path."
    PRICE_DIFFERS = "listed_price_differs", "Update the listing or manifest. The live price is the one we use."
    UNKNOWN_ASSET = "unknown_asset", "Also accept a known dollar stablecoin: a dollar `maxCost` excludes all else."


_STEPS = {
    "We may probe it": (
        ProbeReason.OPERATOR_BLOCK,
        ProbeReason.OPTED_OUT,
        ProbeReason.NOT_PERMITTED,
        ProbeReason.ROBOTS,
    ),
    "Its address resolves, and is one that we may dial": (ProbeReason.UNSAFE_ADDRESS, ProbeReason.DNS),
    "It takes a verified connection": (ProbeReason.CONNECT, ProbeReason.TLS, ProbeReason.ORIGIN_DOWN),
    "It answers in time, within limits": (ProbeReason.TIMEOUT, ProbeReason.BROKEN, ProbeReason.HEADERS_TOO_LARGE),
    "The status is 402": (),
    "The PAYMENT-REQUIRED header decodes": (
        *(ProbeReason.NO_HEADER, ProbeReason.BODY_ONLY, ProbeReason.BODY_TOO_LARGE, ProbeReason.OTHER_PROTOCOL),
        *(ProbeReason.UNDECODABLE, ProbeReason.DUPLICATE_KEY, ProbeReason.TOO_DEEP),
    ),
    "It speaks x402 version 2": (ProbeReason.V1, ProbeReason.BAD_VERSION),
    "A payment option is sound": (ProbeReason.NO_VALID_OPTION, ProbeReason.TOO_MANY_OPTIONS, ProbeReason.WALLET_LOGIN),
    "It names its resource": (ProbeReason.NO_RESOURCE,),
}
_STATUS_STEP = 4
_HEADER_STEP = 5


class Item(NamedTuple):
    """One step of the checklist, and how the target did at it."""

    step: str
    mark: Mark


def checklist(reason: ProbeReason) -> list[Item]:
    if reason in (ProbeReason.QUEUED, ProbeReason.OUR_FAULT, ProbeReason.OUR_NETWORK):
        return []
    stopped = _step_that_stopped(reason)
    items = []
    for place, step in enumerate(_STEPS):
        if reason is ProbeReason.V1 and place == _HEADER_STEP:
            continue  # a v1 answer has no header, so this step is not one that it passed
        if place < stopped:
            items.append(Item(step, "passed"))
        elif place == stopped:
            items.append(Item(step, "failed"))
        else:
            items.append(Item(step, "not reached"))
    return items


def _step_that_stopped(reason: ProbeReason) -> int:
    """The step's place, or one past the last for a target that passed them all."""
    if reason in (ProbeReason.VALID, ProbeReason.COLLAPSED):
        return len(_STEPS)
    for place, reasons in enumerate(_STEPS.values()):
        if reason in reasons:
            return place
    return _STATUS_STEP
