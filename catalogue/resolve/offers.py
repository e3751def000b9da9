"""A capability and its chosen option, as a plan shows them."""

import json

from catalogue.base.clock import moment
from catalogue.base.jsontext import Json
from catalogue.gates import facets
from catalogue.model.capability import Capability
from catalogue.model.health import health_of
from catalogue.model.plan import Offer, Route
from catalogue.model.terms import Option, requirements_hash

PERMIT2 = "0x000000000022D473030F116dDEE9F6B43aC78BA3"


def route_of(stated: Json) -> Route:
    option = Option.of(stated)
    allowance = {
        "type": "PERMIT2_ALLOWANCE",
        "token": stated["asset"],
        "spender": PERMIT2,
        "amount": str(option.amount),
    }
    return Route(
        scheme=option.scheme,
        network=option.network,
        asset=stated["asset"],
        pay_to=stated["payTo"],
        max_cost=str(option.amount),
        price=option.price,
        requirements_hash=requirements_hash(stated),
        preconditions=[allowance] if option.uses_permit2 else [],
    )


def offer_of(capability: Capability, route: int, now: int) -> Offer:
    return Offer(
        tool_id=capability.tool_id,
        origin=facets.origin(capability),
        provider=capability.provider,
        method=capability.method,
        url=capability.url,
        mcp_tool=capability.mcp_tool or None,
        name=capability.name,
        description=capability.description,
        category=capability.category,
        side_effects=capability.side_effects,
        route=route_of(json.loads(capability.accepts_json)[route]),
        cautions=capability.cautions(capability.options[route], now),
        quoted_for=json.loads(capability.quoted_json or "null"),
        input_schema=json.loads(capability.input_schema_json or "null"),
        health=health_of(capability.recent_probe, capability.recent_paid, now),
        observed_at=moment(capability.observed_at),
    )
