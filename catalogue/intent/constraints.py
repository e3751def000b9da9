"""The typed limits around a need."""

from typing import Any, Self

from pydantic import ConfigDict, Field, ValidatorFunctionWrapHandler, field_validator

from catalogue.base.wire import Strict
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


class Constraints(Strict):
    model_config = ConfigDict(json_schema_extra={"examples": [{"maxCost": "5000", "includeExternal": True}]})

    max_cost: Omittable[Amount] = Field(
        None, description="Atomic units of `asset`, else of the policy's unit, else millionths of a dollar."
    )
    asset: Omittable[Asset] = Field(None, description="Pay only in the token at this address.")
    networks: Omittable[Several[NetworkId]] = None
    schemes: Omittable[Several[Scheme]] = None
    allowed_providers: Omittable[Several[ProviderPattern]] = None
    blocked_providers: Omittable[Several[ProviderPattern]] = None
    allowed_tools: Omittable[Several[Pattern]] = None
    blocked_tools: Omittable[Several[Pattern]] = None
    categories: Omittable[Several[Name]] = None
    max_side_effects: Omittable[SideEffectClass] = None
    receipt_required: Omittable[bool] = None
    evidence_required: Omittable[bool | Several[Name]] = Field(None, description="Any kind, or every kind listed.")
    required_freshness_ms: Omittable[Count] = None
    max_latency_ms: Omittable[Count] = Field(None, description="The most that the observed p95 may be.")
    min_success_rate: Omittable[Rate] = Field(None, description="Over at least five samples.")
    require_stable_schema_for_ms: Omittable[Count] = None
    max_breaking_changes_30d: Omittable[Count] = Field(None, alias="maxBreakingChanges30d")
    include_external: Omittable[bool] = Field(None, description="Also consider what discovery found.")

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
