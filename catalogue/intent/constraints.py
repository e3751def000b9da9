"""The typed limits around a need. Each is declared here once, with its gate, its narrowing and its flag."""

from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, ValidatorFunctionWrapHandler, field_validator
from pydantic.fields import FieldInfo

from catalogue.base.wire import Strict
from catalogue.gates import facets
from catalogue.gates.gates import (
    NO_GATES,
    SIDE_EFFECT_ORDER,
    allow_list,
    at_least,
    at_most,
    block_list,
    cost_up_to,
    evidence,
    first_party_unless,
    option_among,
    receipt,
    side_effects_up_to,
)
from catalogue.intent.declaration import Declaration, Flag, all_evidence, in_both, in_either, providers_in_both
from catalogue.intent.values import (
    Amount,
    Asset,
    Count,
    Name,
    NetworkId,
    Omittable,
    Pattern,
    ProviderPattern,
    Rate,
    Scheme,
    Several,
    SideEffectClass,
)
from catalogue.model.cautions import STALE_AFTER_MS
from catalogue.model.health import SAMPLES_FOR_RATE
from catalogue.model.plan import GateCode

_NO_HISTORY = "no schema is declared, so there is no history"
_NEVER_DELIVERED = "no paid call through this catalogue has been delivered"
_TOO_FEW_SAMPLES = f"it has fewer than {SAMPLES_FOR_RATE} samples, which are too few for a rate"


class Constraints(Strict):
    """Hard limits on what a plan may hold."""

    # The gates run in the order of these fields, and a capability is counted under the first that stops it.
    model_config = ConfigDict(json_schema_extra={"examples": [{"maxCost": "5000", "includeExternal": True}]})

    include_external: Annotated[
        Omittable[bool],
        Declaration(
            gate=first_party_unless,
            narrow=min,
            flags=[
                Flag(
                    bool,
                    names=["--include-external/--no-include-external"],
                    help="Consider what discovery found. On with a NEED.",
                )
            ],
            if_absent=False,
        ),
    ] = Field(None, description="Also consider what discovery found.")

    blocked_providers: Annotated[
        Omittable[Several[ProviderPattern]],
        Declaration(
            gate=block_list(GateCode.PROVIDER_BLOCKED, facets.provider_names),
            narrow=in_either,
            flags=[Flag(list, "NAME,...")],
            of_policy=lambda policy: policy.providers.block,
        ),
    ] = Field(None, description="Never these providers.")

    allowed_providers: Annotated[
        Omittable[Several[ProviderPattern]],
        Declaration(
            gate=allow_list(GateCode.PROVIDER_NOT_ALLOWED, facets.provider_names),
            narrow=providers_in_both,
            flags=[Flag(list, "NAME,...")],
            of_policy=lambda policy: policy.providers.allow,
        ),
    ] = Field(None, description="Only these providers.")

    blocked_tools: Annotated[
        Omittable[Several[Pattern]],
        Declaration(
            gate=block_list(GateCode.TOOL_BLOCKED, facets.tool_names),
            narrow=in_either,
            flags=[Flag(list, "ID,...")],
            of_policy=lambda policy: policy.tools.block,
        ),
    ] = Field(None, description="Never these tools.")

    allowed_tools: Annotated[
        Omittable[Several[Pattern]],
        Declaration(
            gate=allow_list(GateCode.TOOL_NOT_ALLOWED, facets.tool_names),
            narrow=in_both,
            flags=[Flag(list, "ID,...")],
            of_policy=lambda policy: policy.tools.allow,
        ),
    ] = Field(None, description="Only these tools.")

    categories: Annotated[
        Omittable[Several[Name]],
        Declaration(
            gate=allow_list(GateCode.CATEGORY_NOT_ALLOWED, facets.category_names),
            narrow=in_both,
            flags=[Flag(list, "NAME,...", ["--categories", "--category"])],
            of_policy=lambda policy: policy.categories.allow,
        ),
    ] = Field(None, description="Only these categories.")

    max_side_effects: Annotated[
        Omittable[SideEffectClass],
        Declaration(
            gate=side_effects_up_to,
            narrow=lambda first, second: min(first, second, key=SIDE_EFFECT_ORDER.index),
            flags=[Flag(str, "CLASS")],
        ),
    ] = Field(None, description="At most none, read or write.")

    receipt_required: Annotated[
        Omittable[bool],
        Declaration(
            gate=receipt,
            narrow=max,
            flags=[Flag(bool)],
            of_policy=lambda policy: policy.requires_receipt or None,
        ),
    ] = Field(None, description="Only those that give a receipt.")

    evidence_required: Annotated[
        Omittable[bool | Several[Name]],
        Declaration(
            gate=evidence,
            narrow=all_evidence,
            flags=[
                Flag(bool, help="Only those that give evidence."),
                Flag(list, "KIND,...", ["--evidence"], "Only those with each kind of evidence."),
            ],
            of_policy=lambda policy: policy.required_receipt_capabilities or None,
        ),
    ] = Field(None, description="Any kind, or every kind listed.")

    required_freshness_ms: Annotated[
        Omittable[Count],
        Declaration(
            gate=at_most(GateCode.STALE, facets.age_ms, "it was last verified by a clock that was ahead"),
            if_absent=STALE_AFTER_MS,
            narrow=min,
            flags=[Flag(int, "MS")],
            of_policy=lambda policy: policy.freshness_ms,
        ),
    ] = Field(None, description="Verified this lately.")

    max_latency_ms: Annotated[
        Omittable[Count],
        Declaration(
            gate=at_most(GateCode.LATENCY_EXCEEDED, facets.latency_ms),
            narrow=min,
            flags=[Flag(int, "MS")],
            of_policy=lambda policy: policy.min_health.latency_ms,
        ),
    ] = Field(None, description="The most that the observed p95 may be.")

    min_success_rate: Annotated[
        Omittable[Rate],
        Declaration(
            gate=at_least(GateCode.SUCCESS_RATE_TOO_LOW, facets.success_rate, _TOO_FEW_SAMPLES),
            narrow=max,
            flags=[Flag(float, "RATE")],
            of_policy=lambda policy: policy.min_health.least_success_rate,
        ),
    ] = Field(None, description="From 0 to 1, over at least five samples.")

    delivered_within_ms: Annotated[
        Omittable[Count],
        Declaration(
            gate=at_most(GateCode.NO_RECENT_DELIVERY, facets.ms_since_delivery, _NEVER_DELIVERED),
            narrow=min,
            flags=[Flag(int, "MS")],
        ),
    ] = Field(None, description="A paid call was delivered this lately.")

    require_stable_schema_for_ms: Annotated[
        Omittable[Count],
        Declaration(
            gate=at_least(GateCode.SCHEMA_UNSTABLE, facets.schema_age_ms, _NO_HISTORY),
            narrow=max,
            flags=[Flag(int, "MS")],
        ),
    ] = Field(None, description="Schemas unchanged for this long.")

    max_breaking_changes_30d: Annotated[
        Omittable[Count],
        Declaration(
            gate=at_most(GateCode.TOO_MANY_BREAKING_CHANGES, facets.breaking_changes, _NO_HISTORY),
            narrow=min,
            flags=[Flag(int, "N")],
        ),
    ] = Field(None, alias="maxBreakingChanges30d", description="At most this many.")

    networks: Annotated[
        Omittable[Several[NetworkId]],
        Declaration(
            gate=option_among(GateCode.NETWORK_INCOMPATIBLE, facets.network),
            narrow=in_both,
            flags=[
                Flag(list, "NAME,...", ["--networks", "--network"], "Pay only on these: base, solana, or a CAIP-2 id.")
            ],
            of_policy=lambda policy: policy.networks,
        ),
    ] = Field(None, description="Pay only on these networks.")

    schemes: Annotated[
        Omittable[Several[Scheme]],
        Declaration(
            gate=option_among(GateCode.SCHEME_INCOMPATIBLE, facets.scheme),
            narrow=in_both,
            flags=[Flag(list, "NAME,...", ["--schemes", "--scheme"])],
            of_policy=lambda policy: policy.schemes,
        ),
    ] = Field(None, description="Among exact, upto and batch-settlement.")

    asset: Annotated[
        Omittable[Asset],
        Declaration(
            gate=option_among(GateCode.ASSET_INCOMPATIBLE, facets.asset),
            narrow=lambda standing, _: standing,  # if the two differ, composition leaves no asset to pay in
            flags=[Flag(str, "ADDRESS")],
        ),
    ] = Field(None, description="Pay only in the token at this address.")

    max_cost: Annotated[
        Omittable[Amount],
        Declaration(
            gate=cost_up_to,
            narrow=min,
            flags=[Flag(str, "AMOUNT", help="Dollars, as '$0.01', or atomic units, as 10000.")],
            of_policy=lambda policy: policy.most_for_one_call,
        ),
    ] = Field(None, description="Atomic units of `asset`, else of the policy's unit, else millionths of a dollar.")

    min_confidence: Annotated[
        Omittable[Rate],
        # It stops nothing: a match below it is still shown as possible.
        Declaration(gate=lambda _: NO_GATES, narrow=max, flags=[Flag(float, "0..1")]),
    ] = Field(None, description="The least confidence for a match to be selected.")

    @field_validator("evidence_required", mode="wrap")
    @classmethod
    def _one_message(cls, value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(value)
        except ValueError:
            raise ValueError("must be true, false or a list of evidence kinds") from None

    def reaching_external(self) -> Self:
        """For callers that want what discovery found, unless they or their profile say otherwise."""
        return self.model_copy(update={"include_external": self.include_external is not False})


def _declaration(name: str, field: FieldInfo) -> Declaration:
    for note in field.metadata:
        if isinstance(note, Declaration):
            return note
    raise TypeError(f"The constraint {name} has no Declaration(...), so nothing would enforce it.")


DECLARED = {name: _declaration(name, field) for name, field in Constraints.model_fields.items()}
