"""A capability and its chosen option, as a plan shows them."""

import json

from catalogue.base.clock import moment
from catalogue.base.jsontext import Json
from catalogue.gates import facets
from catalogue.model.call.inputs import inputs_line
from catalogue.model.call.request import build_request
from catalogue.model.capability import Capability
from catalogue.model.health import health_of
from catalogue.model.payment.terms import Option, requirements_hash
from catalogue.model.plan import Offer, Route
from catalogue.model.topics import Topic

PERMIT2 = "0x000000000022D473030F116dDEE9F6B43aC78BA3"


def route_of(stated: Json) -> Route:
    option = Option.of(stated)
    return Route(
        scheme=option.scheme,
        network=stated["network"],
        asset=stated["asset"],
        pay_to=stated["payTo"],
        max_cost=str(option.amount),
        price=option.price,
        requirements_hash=requirements_hash(stated),
        preconditions=_preconditions(stated, option),
    )


def _preconditions(stated: Json, option: Option) -> list[Json]:
    """What the payer must have arranged before this option can be paid."""
    needed = {"token": stated["asset"], "amount": str(option.amount)}
    if option.needs_gateway:
        return [{"type": "GATEWAY_DEPOSIT", "contract": stated["extra"].get("verifyingContract")} | needed]
    if option.uses_permit2:
        return [{"type": "PERMIT2_ALLOWANCE", "spender": PERMIT2} | needed]
    return []


def offer_of(capability: Capability, route: int, now: int, topic: Topic | None, given: Json | None = None) -> Offer:
    endpoint, example = capability.endpoint, json.loads(capability.input_example_json or "null")
    return Offer(
        tool_id=capability.tool_id,
        origin=facets.origin(capability),
        provider=capability.provider,
        method=capability.method,
        url=capability.url,
        mcp_tool=capability.mcp_tool or None,
        name=capability.name,
        description=capability.description,
        topic=topic,
        category=capability.category,
        side_effects=capability.side_effects,
        route=route_of(capability.accepts[route]),
        cautions=capability.cautions(capability.options[route], now, given),
        quoted_for=endpoint.quoted,
        inputs=inputs_line(endpoint, example, capability.learned),
        observed_inputs=None if endpoint.schema else list(capability.learned.observed) or None,
        input_schema=endpoint.schema,
        request=build_request(endpoint, given),
        input_example=example,
        schema_source=capability.schema_source,
        health=health_of(capability.recent_probe, capability.recent_paid, now),
        observed_at=moment(capability.observed_at),
    )
