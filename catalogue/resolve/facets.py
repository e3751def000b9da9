"""The facts that gates may read. Merchant text is not among them."""

from typing import Literal

from catalogue.capability import Capability
from catalogue.money import stablecoin
from catalogue.terms import Option


def origin(capability: Capability) -> Literal["FIRST_PARTY", "EXTERNAL_X402"]:
    return "FIRST_PARTY" if capability.first_party else "EXTERNAL_X402"


def provider_names(capability: Capability) -> tuple[str, ...]:
    return capability.provider, capability.domain, capability.host


def tool_names(capability: Capability) -> tuple[str, ...]:
    return (capability.tool_id.lower(),)


def category_names(capability: Capability) -> tuple[str, ...]:
    return (capability.category,) if capability.category else ()


def side_effects(capability: Capability) -> str:
    return capability.side_effects


def evidence(capability: Capability) -> frozenset[str]:
    return capability.evidence


def gives_receipt(capability: Capability) -> bool:
    return capability.first_party and "receipt" in capability.evidence


def age_ms(capability: Capability, now: int) -> int:
    return now - capability.observed_at


def network(option: Option) -> str:
    return option.network


def scheme(option: Option) -> str:
    return option.scheme


def asset(option: Option) -> str:
    return option.asset


def unit(option: Option) -> str:
    return "dollars" if stablecoin(option.network, option.asset) else "an unknown asset"
