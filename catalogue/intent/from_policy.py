"""Every policy rule that needs no ledger. Planning and buying both go by these, so the two cannot disagree."""

from collections.abc import Iterator

from catalogue.base.clock import HOUR
from catalogue.gates import facets
from catalogue.gates.gates import CapabilityGate, OptionGate, on_evm
from catalogue.gates.rules import Bound, Ceiling, Listed, Match, OneOf, UpTo
from catalogue.intent.constraints import DECLARED, Constraints
from catalogue.intent.policy import Policy, PolicyAsset
from catalogue.model.plan import GateCode

_NOT_SIGNABLE = "it needs a channel, a Gateway deposit or an unknown transfer method, or it is upto with no facilitator"
_SUPPORT_HOLDS_MS = 2 * HOUR


def as_constraints(policy: Policy) -> Constraints:
    """The rules that an intent could also state."""
    implied = {name: declared.of_policy(policy) for name, declared in DECLARED.items() if declared.of_policy}
    return Constraints.model_construct(**implied)


def capability_rules(policy: Policy) -> Iterator[CapabilityGate]:
    lists = (
        (GateCode.MERCHANT_NOT_ALLOWED, facets.merchant_names, policy.merchants.allow, policy.merchants.block),
        (GateCode.RESOURCE_NOT_ALLOWED, facets.resource_names, policy.resources.allow, policy.resources.block),
        (
            GateCode.FACILITATOR_NOT_ALLOWED,
            facets.facilitator_names,
            policy.facilitators.allow,
            policy.facilitators.block,
        ),
        (GateCode.CATEGORY_NOT_ALLOWED, facets.category_names, None, policy.categories.block),
    )
    for code, facet, allowed, blocked in lists:
        if allowed is not None:
            yield Match(code, facet, Listed.of(allowed, allow=True), allowed)
        if blocked:
            yield Match(code, facet, Listed.of(blocked, allow=False), {"block": blocked})
    if policy.budgets.per_category.amounts:
        note = "budgets.perCategory needs the capability to have a category"
        yield Match(GateCode.POLICY_UNVERIFIABLE, facets.category_names, Listed.of("*", allow=True), None, note)
    if policy.require_operational_facilitator:
        unread = "requireOperationalFacilitator: no labelled facilitator has answered at /supported"
        yield Bound(GateCode.POLICY_UNVERIFIABLE, facets.facilitator_age_ms, _SUPPORT_HOLDS_MS, if_unknown=unread)
    if policy.require_receipt_version not in (None, 1, "1"):
        note = "requireReceiptVersion: a first-party API's execution receipt is of version 1"
        yield Match(GateCode.RECEIPT_UNAVAILABLE, facets.origin, OneOf(frozenset({"EXTERNAL_X402"})), None, note)


def asset_rule(assets: list[PolicyAsset]) -> OptionGate:
    """This fixes the unit, so it comes before every ceiling."""
    tokens = [f"{asset.network}/{asset.address}" for asset in assets]
    return Match(GateCode.ASSET_INCOMPATIBLE, facets.token, OneOf(frozenset(tokens)), tokens)


def option_rules(policy: Policy) -> Iterator[OptionGate]:
    yield Match(GateCode.SCHEME_INCOMPATIBLE, facets.is_signable, OneOf(frozenset({True})), None, _NOT_SIGNABLE)
    if policy.required_assurance is not None:
        yield on_evm(GateCode.POLICY_UNVERIFIABLE, "requiredAssurance")
    if policy.max_authorized_amount is not None:
        yield Ceiling(GateCode.COST_EXCEEDED, policy.max_authorized_amount, applies=facets.is_metered)
    if policy.allowed_pay_to is not None:
        yield Match(
            GateCode.PAYEE_NOT_ALLOWED, facets.payee, OneOf(frozenset(policy.allowed_pay_to)), policy.allowed_pay_to
        )
    if policy.require_operational_facilitator:
        note = "requireOperationalFacilitator: no labelled facilitator is known to support this scheme and network"
        yield Match(GateCode.FACILITATOR_NOT_ALLOWED, facets.is_facilitated, OneOf(frozenset({True})), None, note)
    if policy.allow_permit2_approval is False:
        yield Match(GateCode.PERMIT2_NOT_ALLOWED, facets.uses_permit2, OneOf(frozenset({False})), False)
    if policy.max_permit2_approval is not None:
        yield Ceiling(GateCode.PERMIT2_NOT_ALLOWED, policy.max_permit2_approval, applies=facets.uses_permit2)
    ceilings = (
        (facets.least_lifetime_seconds, policy.max_authorization_lifetime_seconds),
        (facets.timeout_seconds, policy.max_payment_timeout_seconds),
    )
    for facet, ceiling in ceilings:
        if ceiling is not None:
            yield Match(GateCode.AUTHORIZATION_TOO_LONG, facet, UpTo(ceiling), str(ceiling))
