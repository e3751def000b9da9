"""An API as a model is shown it: enough to choose it and to call it, and no more."""

from pydantic import Field

from catalogue.base.jsontext import Json
from catalogue.model.plan import Candidate, NearMiss, Offer
from tollmap.mcp.tools import Told

_DESCRIPTION_CHARS = 160


class Match(Told):
    tool_id: str
    price: str | None = None
    method: str | None = None
    url: str | None = None
    mcp_tool: str | None = None
    confidence: float | None = None
    judged_by: str | None = None
    side_effects: str | None = Field(None, description="Given only for write.")
    preconditions: list[str] | None = None
    cautions: list[Json] | None = None
    health: str | None = None
    stopped_by: list[str] | None = None
    untrusted: Json


def match_of(offer: Offer, confidence: float | None = None) -> Match:
    is_by_model = isinstance(offer, Candidate) and offer.judged_by == "llm"
    return Match(
        tool_id=offer.tool_id,
        price=offer.route.price,
        method=offer.method,
        url=offer.url,
        mcp_tool=offer.mcp_tool,
        confidence=confidence and round(confidence, 2),
        judged_by="llm" if is_by_model else None,
        side_effects="write" if offer.side_effects == "write" else None,
        preconditions=[needed["type"] for needed in offer.route.preconditions] or None,
        cautions=[caution.model_dump(mode="json") for caution in offer.cautions] or None,
        untrusted={"description": _short(offer.description), "inputs": offer.inputs},
    )


def with_request(offer: Candidate) -> Match:
    """The request is the one that the input makes. The example shows the form of the values, while some are lacking."""
    match, request = match_of(offer, offer.confidence), offer.request
    stated = request.model_dump(exclude_none=True, exclude=set() if request.missing else {"missing"})
    match.untrusted["request"] = stated
    if request.missing and offer.input_example:
        match.untrusted["inputExample"] = offer.input_example
    return match


def with_health(offer: Offer, confidence: float | None = None) -> Match:
    match, probe, paid = match_of(offer, confidence), offer.health.probe, offer.health.paid
    parts = [f"{probe.passed}/{probe.samples} probes"]
    parts += [f"{paid.passed}/{paid.samples} delivered"] if paid.samples else []
    parts += [] if offer.health.worst_p95_ms is None else [f"p95 {offer.health.worst_p95_ms} ms"]
    match.health = ", ".join(parts)
    return match


def near_miss(miss: NearMiss) -> Match:
    """One that only wants another input is shown whole. What to fix can quote a merchant, so it is set apart."""
    if miss.offer:
        match = match_of(miss.offer, miss.confidence)
        match.cautions = [caution for caution in match.cautions or () if caution["code"] != "UNKNOWN_INPUT"] or None
    else:
        match = Match(tool_id=miss.tool_id, untrusted={"description": _short(miss.description)})
    match.stopped_by = [reason.code for reason in miss.reasons]
    match.untrusted["fix"] = [reason.message for reason in miss.reasons]
    return match


def _short(description: str) -> str:
    return description if len(description) <= _DESCRIPTION_CHARS else description[:_DESCRIPTION_CHARS] + "..."
