"""Each gate's name in a profile, and what an operator can do when it stops capabilities for want of data."""

from typing import NamedTuple

from catalogue.gates import facets
from catalogue.gates.gates import CapabilityGate, OptionGate
from catalogue.gates.rules import Bound, Match
from catalogue.model.health import SAMPLES_FOR_RATE
from catalogue.model.plan import GateCode


class NamedRule(NamedTuple):
    """The `remedy` supplies the data that a capability lacks. One that is `for_all` may help whatever was stopped."""

    name: str
    remedy: str | None = None
    for_all: bool = False


_CATEGORIES = "Only the operator gives categories. `tollmap suggest-labels` writes a sheet of them to review and load."
_FACILITATORS = "Label each merchant's `facilitator` in a [[label]], and crawl so that its /supported is read."
_SCHEMAS = "Only a merchant can supply this, by declaring a schema."
_OPERATIONAL = NamedRule("requireOperationalFacilitator", _FACILITATORS, for_all=True)
_PRICE = NamedRule("maxCost or maxPerRequest")

_BY_CODE = {
    GateCode.EXTERNAL_NOT_INCLUDED: NamedRule(
        "includeExternal", "Set it to true, or label your own APIs with `first_party = true`.", for_all=True
    ),
    GateCode.PROVIDER_BLOCKED: NamedRule("blockedProviders"),
    GateCode.PROVIDER_NOT_ALLOWED: NamedRule("allowedProviders"),
    GateCode.TOOL_BLOCKED: NamedRule("blockedTools"),
    GateCode.TOOL_NOT_ALLOWED: NamedRule("allowedTools"),
    GateCode.CATEGORY_NOT_ALLOWED: NamedRule("categories", _CATEGORIES),
    GateCode.SIDE_EFFECTS_EXCEEDED: NamedRule(
        "maxSideEffects",
        "A POST counts as write, and nothing counts as none, until a [[label]] gives its `side_effects`.",
        for_all=True,
    ),
    GateCode.RECEIPT_UNAVAILABLE: NamedRule(
        "receiptRequired",
        "A merchant supplies it by offering receipts in its 402. Label your own APIs `first_party = true`.",
    ),
    GateCode.EVIDENCE_UNAVAILABLE: NamedRule(
        "evidenceRequired", "Name any kind that tollmap does not supply in a [[label]]'s `evidence`."
    ),
    GateCode.STALE: NamedRule(
        "requiredFreshnessMs",
        "Keep `tollmap run` going, which probes a stale match when a plan wants it.",
        for_all=True,
    ),
    GateCode.LATENCY_EXCEEDED: NamedRule("maxLatencyMs", "A crawl measures it."),
    GateCode.SUCCESS_RATE_TOO_LOW: NamedRule(
        "minSuccessRate", f"A rate takes {SAMPLES_FOR_RATE} probes, so let `tollmap run` or further crawls make them."
    ),
    GateCode.NO_RECENT_DELIVERY: NamedRule("deliveredWithinMs", "It takes a paid call, which `tollmap audit` makes."),
    GateCode.SCHEMA_UNSTABLE: NamedRule("requireStableSchemaForMs", _SCHEMAS),
    GateCode.TOO_MANY_BREAKING_CHANGES: NamedRule("maxBreakingChanges30d", _SCHEMAS),
    GateCode.MERCHANT_NOT_ALLOWED: NamedRule("merchants"),
    GateCode.RESOURCE_NOT_ALLOWED: NamedRule("resources"),
    GateCode.FACILITATOR_NOT_ALLOWED: NamedRule("facilitators", _FACILITATORS),
    GateCode.NETWORK_INCOMPATIBLE: NamedRule("networks"),
    GateCode.SCHEME_INCOMPATIBLE: NamedRule("schemes"),
    GateCode.ASSET_INCOMPATIBLE: NamedRule("assets"),
    GateCode.COST_NOT_COMPARABLE: _PRICE,
    GateCode.COST_EXCEEDED: _PRICE,
    GateCode.PAYEE_NOT_ALLOWED: NamedRule("allowedPayTo"),
    GateCode.AUTHORIZATION_TOO_LONG: NamedRule("maxAuthorizationLifetimeSeconds or maxPaymentTimeoutSeconds"),
    GateCode.PERMIT2_NOT_ALLOWED: NamedRule("allowPermit2Approval or maxPermit2Approval"),
}
# These share a code with another rule, and are told apart by what they read.
_BY_FACET: dict[tuple[GateCode, object], NamedRule] = {
    (GateCode.POLICY_UNVERIFIABLE, facets.category_names): NamedRule("budgets.perCategory", _CATEGORIES),
    (GateCode.POLICY_UNVERIFIABLE, facets.facilitator_age_ms): _OPERATIONAL,
    (GateCode.FACILITATOR_NOT_ALLOWED, facets.is_facilitated): _OPERATIONAL,
    (GateCode.POLICY_UNVERIFIABLE, facets.is_evm): NamedRule("requiredAssurance"),
}


def named(gate: CapabilityGate | OptionGate) -> NamedRule:
    """For a gate that a profile or a request sets."""
    reads = gate.facet if isinstance(gate, Match) else gate.measure if isinstance(gate, Bound) else None
    return _BY_FACET.get((gate.code, reads)) or _BY_CODE[gate.code]
