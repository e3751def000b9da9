"""A Bazaar listing that holds only what is verified live. Our own facts ride in `extensions`, which clients keep."""

from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query

from catalogue.base import limits
from catalogue.base.jsontext import Json, as_list, as_object
from catalogue.base.wire import Reply
from catalogue.gates import facets
from catalogue.gates.gates import Gates
from catalogue.gates.rules import Holds, Match, OneOf
from catalogue.model.call.request import WHOLE_BODY, Endpoint
from catalogue.model.capability import Capability
from catalogue.model.health import health_of
from catalogue.model.payment.money import canonical_network, fold_address
from catalogue.model.payment.terms import requirements_hash
from catalogue.model.plan import GateCode
from catalogue.model.target.verdicts import Verdict
from catalogue.query.storefront import Storefront
from catalogue.schemas.safety import DEFINITIONS
from tollmap.serve.api.errors import known_parameters, problems
from tollmap.serve.api.queries import Cursor
from tollmap.serve.api.site import Here

router = APIRouter(
    prefix="/discovery", dependencies=[Depends(known_parameters)], responses=problems(400, 401, 429, 503)
)

ResourceType = Annotated[str | None, Query(alias="type", examples=["http"])]
PayTo = Annotated[str | None, Query(alias="payTo")]
Size = Annotated[int, Query(ge=1, description="More than 1,000 is taken as 1,000.")]


class Resource(Reply):
    resource: str
    type: Literal["http", "mcp"]
    x402_version: Literal[2] = 2
    accepts: list[Json]
    last_updated: datetime | None
    description: str
    mime_type: str
    service_name: str
    tags: list[str]
    extensions: Json


class Listing(Reply):
    x402_version: Literal[2] = 2
    items: list[Resource]
    pagination: dict[str, int]


class Matches(Reply):
    x402_version: Literal[2] = 2
    resources: list[Resource]
    partial_results: bool
    pagination: dict[str, int | str | None]


@router.get("/resources")
def list_resources(
    site: Here,
    kind: ResourceType = None,
    pay_to: PayTo = None,
    scheme: str | None = None,
    network: str | None = None,
    extensions: str | None = None,
    limit: Size = 20,
    offset: Annotated[int, Query(ge=0, le=2**31)] = 0,
) -> Listing:
    """The admitted resources, as an x402 facilitator lists them."""
    limit = min(limit, limits.PAGE_ITEMS)
    filters = _filters(kind, pay_to, scheme, network, extensions)
    found = site.catalogue.find(None, site.storefront.gates() + filters, limit, offset=offset)
    pagination = {"limit": limit, "offset": offset, "total": found.total}
    return Listing(items=_resources(site.storefront, found.capabilities), pagination=pagination)


@router.get("/search")
def search_resources(
    site: Here,
    query: Annotated[str, Query(pattern=r"\S", max_length=limits.NEED_CHARS, examples=["weather forecast"])],
    kind: ResourceType = None,
    pay_to: PayTo = None,
    scheme: str | None = None,
    network: str | None = None,
    extensions: str | None = None,
    limit: Size = 20,
    cursor: Cursor = None,
) -> Matches:
    """The admitted resources that match a query, best first."""
    limit = min(limit, limits.PAGE_ITEMS)
    filters = _filters(kind, pay_to, scheme, network, extensions)
    found = site.catalogue.find(query, site.storefront.gates() + filters, limit, cursor)
    return Matches(
        resources=_resources(site.storefront, found.capabilities),
        partial_results=found.next_cursor is not None,
        pagination={"limit": limit, "cursor": found.next_cursor},
    )


def _filters(
    kind: str | None, pay_to: str | None, scheme: str | None, network: str | None, extension: str | None
) -> Gates:
    kinds = {"http", "mcp"} & {kind or "http", kind or "mcp"}
    declared = Match(GateCode.TRANSPORT_INCOMPATIBLE, facets.extensions, Holds(frozenset({extension or ""})), extension)
    is_on_every_item = extension in (None, "bazaar", "tollmap")
    options = (
        (GateCode.PAYEE_NOT_ALLOWED, facets.payee, pay_to and fold_address(pay_to)),
        (GateCode.SCHEME_INCOMPATIBLE, facets.scheme, scheme),
        (GateCode.NETWORK_INCOMPATIBLE, facets.network, network and canonical_network(network)),
    )
    return Gates(
        (
            Match(GateCode.TRANSPORT_INCOMPATIBLE, facets.transport, OneOf(frozenset(kinds)), kind),
            *(() if is_on_every_item else (declared,)),
        ),
        tuple(Match(code, facet, OneOf(frozenset({value})), value) for code, facet, value in options if value),
    )


def _resources(storefront: Storefront, capabilities: list[Capability]) -> list[Resource]:
    """Each has only the options that the server's profile allows, since a client may pay any that it is shown."""
    catalogue, gates, now = storefront.catalogue, storefront.gates(), storefront.catalogue.clock()
    allowed = [_allowed_options(capability, gates, now) for capability in capabilities]
    return [
        Resource(
            resource=verdict.url,
            type="mcp" if verdict.mcp_tool else "http",
            accepts=accepts,
            last_updated=verdict.observed_at,
            description=verdict.description,
            mime_type=verdict.mime_type,
            service_name=verdict.name,
            tags=verdict.tags,
            extensions={name: {} for name in verdict.extensions}
            | {"bazaar": declaration_of(verdict), "tollmap": _facts(capability, verdict, accepts, now)},
        )
        for capability, verdict, accepts in zip(capabilities, catalogue.verdicts_of(capabilities), allowed, strict=True)
    ]


def _allowed_options(capability: Capability, gates: Gates, now: int) -> list[Json]:
    pairs = zip(capability.accepts, capability.options, strict=True)
    return [stated for stated, option in pairs if not any(gate.objection(option, now) for gate in gates.option)]


def _facts(capability: Capability, verdict: Verdict, accepts: list[Json], now: int) -> Json:
    health = health_of(capability.recent_probe, capability.recent_paid, now).model_dump(mode="json")
    hashes = [requirements_hash(option) for option in accepts]
    return {
        "info": {
            "toolId": verdict.tool_id,
            "provider": verdict.provider,
            "health": health,
            "schemaSource": verdict.schema_source,
            "requirementsHashes": hashes,
        }
    }


def declaration_of(verdict: Verdict) -> Json:
    """The input that got the 402 is its example, or else the merchant's own."""
    if verdict.mcp_tool:
        example = (verdict.quoted_for or {}).get("body", {})
        schema = verdict.input_schema or {}
        stated = {"type": "mcp", "toolName": verdict.mcp_tool, "inputSchema": schema, "example": example}
    else:
        stated = _http_example(verdict)
    schemas = {} if verdict.mcp_tool else _http_schemas(verdict.endpoint)
    info, parts = {"input": stated}, {"input": {"type": "object", "properties": schemas}}
    if verdict.output_schema or verdict.output_example:
        info["output"] = {"type": "json"} | ({"example": verdict.output_example} if verdict.output_example else {})
        parts["output"] = {"type": "object", "properties": {"example": verdict.output_schema or {"type": "object"}}}
    return {"info": info, "schema": {"type": "object", "properties": parts, "required": ["input"]}}


def _http_example(verdict: Verdict) -> Json:
    endpoint, quoted, example = verdict.endpoint, verdict.quoted_for or {}, as_object(verdict.input_example)
    query = endpoint.query_in(example)
    stated = {"type": "http", "method": verdict.method, "queryParams": quoted.get("query", query)}
    if endpoint.has_body:
        body: Any = {name: value for name, value in example.items() if name not in query}
        if endpoint.layout.is_whole_body:
            body = example.get(WHOLE_BODY, {})
        stated |= {"bodyType": endpoint.layout.body_type, "body": quoted.get("body", body)}
    if "path" in quoted:
        stated["pathParams"] = quoted["path"]
    return stated


def _http_schemas(endpoint: Endpoint) -> Json:
    """The one flat schema, taken apart again."""
    rest, schemas = endpoint.schema or {}, {}
    for place, names in (("pathParams", endpoint.address.parameters), ("queryParams", list(endpoint.layout.in_query))):
        part, rest = _split(rest, names)
        if part:
            schemas[place] = part
    if endpoint.layout.is_whole_body:
        rest = as_object(as_object(rest.get("properties")).get(WHOLE_BODY)) | _definitions(rest)
    schemas["body" if endpoint.has_body else "queryParams"] = rest or {"properties": {}}
    return schemas


def _split(schema: Json, names: list[str]) -> tuple[Json | None, Json]:
    """A schema of the named properties, and one of all the others."""
    properties, required = as_object(schema.get("properties")), as_list(schema.get("required"))
    taken = {name: properties[name] for name in names if name in properties}
    if not taken:
        return None, schema
    part = {"type": "object", "properties": taken, "required": [name for name in required if name in names]}
    others = {name: member for name, member in properties.items() if name not in taken}
    rest = schema | {"properties": others, "required": [name for name in required if name not in names]}
    return part | _definitions(schema), rest


def _definitions(schema: Json) -> Json:
    return {key: value for key, value in schema.items() if key in DEFINITIONS}
