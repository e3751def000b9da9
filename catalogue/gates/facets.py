"""The facts that gates may read. Merchant text is not among them, except where it tightens side effects."""

from collections.abc import Callable, Hashable
from typing import Literal

from catalogue.base.clock import is_future
from catalogue.model.capability import Capability
from catalogue.model.health import (
    WINDOW_MS,
    last_success_at,
    summarise,
    summarise_paid,
    worst_latency_ms,
    worst_success_rate,
)
from catalogue.model.payment.money import stablecoin
from catalogue.model.payment.proof import OWN_KINDS, RECEIPT, RECEIPT_EXTENSION
from catalogue.model.payment.terms import Option

Names = Callable[[Capability], tuple[str, ...]]

# A merchant needs time to do the work and settle.
_SHORTEST_LIFETIME_SECONDS = 30


def origin(capability: Capability) -> Literal["FIRST_PARTY", "EXTERNAL_X402"]:
    return "FIRST_PARTY" if capability.first_party else "EXTERNAL_X402"


def provider_names(capability: Capability) -> tuple[str, ...]:
    return capability.provider, capability.domain, capability.host


def provider(capability: Capability) -> str:
    return capability.provider


def domain(capability: Capability) -> str:
    return capability.domain


def tool_names(capability: Capability) -> tuple[str, ...]:
    return (capability.tool_id.lower(),)


def category_names(capability: Capability) -> tuple[str, ...]:
    return (capability.category,) if capability.category else ()


def transport(capability: Capability) -> str:
    return "mcp" if capability.mcp_tool else "http"


def side_effects(capability: Capability) -> str:
    return capability.side_effects


def evidence(capability: Capability) -> frozenset[str]:
    """The operator's labels, and what tollmap supplies for an API that it can buy."""
    kinds = capability.evidence - OWN_KINDS
    if capability.mcp_tool or not any(option.is_evm for option in capability.options):
        return kinds
    has_receipt = capability.first_party or RECEIPT_EXTENSION in capability.extensions
    return kinds | (OWN_KINDS if has_receipt else OWN_KINDS - {RECEIPT})


def gives_receipt(capability: Capability) -> bool:
    return RECEIPT in evidence(capability)


def age_ms(capability: Capability, now: int) -> int | None:
    return None if is_future(capability.observed_at, now) else now - capability.observed_at


def ms_since_set_aside(capability: Capability, now: int) -> int:
    """Negative while it is still set aside."""
    return now - capability.deliveries.set_aside_until


def merchant_names(capability: Capability) -> tuple[str, ...]:
    return capability.host, capability.domain


def resource_names(capability: Capability) -> tuple[str, ...]:
    return capability.url.lower(), capability.url.lower().partition("?")[0]


def facilitator_names(capability: Capability) -> tuple[str, ...]:
    return (capability.facilitator.rstrip("/"),) if capability.facilitator else ()


def extensions(capability: Capability) -> frozenset[str]:
    return capability.extensions


def facilitator_age_ms(capability: Capability, now: int) -> int | None:
    read_at = capability.facilitator_read_at
    return None if read_at is None or is_future(read_at, now) else now - read_at


def ms_since_delivery(capability: Capability, now: int) -> int | None:
    delivered_at = last_success_at(capability.recent_paid, now)
    return None if delivered_at is None else now - delivered_at


def latency_ms(capability: Capability, now: int) -> int | None:
    return worst_latency_ms(summarise(capability.recent_probe, now), summarise_paid(capability.recent_paid, now))


def success_rate(capability: Capability, now: int) -> float | None:
    return worst_success_rate(summarise(capability.recent_probe, now), summarise_paid(capability.recent_paid, now))


def schema_age_ms(capability: Capability, now: int) -> int | None:
    return None if capability.schema_since is None else now - capability.schema_since


def breaking_changes(capability: Capability, now: int) -> int | None:
    return None if capability.schema_since is None else sum(at >= now - WINDOW_MS for at in capability.breaking_at)


def network(option: Option) -> str:
    return option.network


def scheme(option: Option) -> str:
    return option.scheme


def asset(option: Option) -> str:
    return option.asset


def unit(option: Option) -> str:
    return "dollars" if stablecoin(option.network, option.asset) else "an unknown asset"


def token(option: Option) -> str:
    return f"{option.network}/{option.asset}"


def payee(option: Option) -> str:
    return option.pay_to


def timeout_seconds(option: Option) -> int:
    return option.timeout_seconds


def least_lifetime_seconds(option: Option) -> int:
    """Only on an EVM network does the payer choose when its authorization expires."""
    return min(option.timeout_seconds, _SHORTEST_LIFETIME_SECONDS) if option.is_evm else option.timeout_seconds


def is_metered(option: Option) -> bool:
    return option.scheme == "upto"


def uses_permit2(option: Option) -> bool:
    return option.uses_permit2


def is_signable(option: Option) -> bool:
    return option.is_signable


def is_evm(option: Option) -> bool:
    return option.is_evm


def is_facilitated(option: Option) -> bool:
    return option.is_facilitated


# The facets that a snapshot keeps by column. Each of NAMES always has that many names.
NAMES: dict[Callable[[Capability], Hashable], int] = {
    provider_names: 3,
    merchant_names: 2,
    resource_names: 2,
    tool_names: 1,
}
OF_CAPABILITIES = (
    *(origin, provider, domain, category_names, facilitator_names),
    *(transport, side_effects, evidence, gives_receipt, extensions),
)
# These are empty until the operator gives a label, or the merchant declares more.
MAY_BE_LACKING = (category_names, facilitator_names, evidence, gives_receipt)
OF_OPTIONS = (
    *(network, scheme, asset, unit, token, payee, timeout_seconds),
    *(least_lifetime_seconds, uses_permit2, is_signable, is_evm, is_facilitated),
)
