"""A Bazaar listing that holds only what is verified live. Our own facts ride in `extensions`, which SDKs keep."""

import json
from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query

from catalogue.api.declarations import declaration_of
from catalogue.api.errors import known_parameters, problems
from catalogue.api.queries import Cursor
from catalogue.api.site import Here
from catalogue.base import limits
from catalogue.base.jsontext import Json
from catalogue.base.wire import Reply
from catalogue.gates import facets
from catalogue.gates.gates import Gates
from catalogue.gates.rules import Holds, Match, OneOf
from catalogue.model.capability import Capability
from catalogue.model.health import health_of
from catalogue.model.payment.money import canonical_network, fold_address
from catalogue.model.payment.terms import requirements_hash
from catalogue.model.plan import Code
from catalogue.model.target.verdicts import Verdict
from catalogue.query.storefront import Storefront

router = APIRouter(
    prefix="/discovery", dependencies=[Depends(known_parameters)], responses=problems(400, 401, 429, 503)
)

Kind = Annotated[str | None, Query(alias="type", examples=["http"])]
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
    kind: Kind = None,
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
    kind: Kind = None,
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
    declared = Match(Code.TRANSPORT_INCOMPATIBLE, facets.extensions, Holds(frozenset({extension or ""})), extension)
    is_on_every_item = extension in (None, "bazaar", "tollmap")
    options = (
        (Code.PAYEE_NOT_ALLOWED, facets.payee, pay_to and fold_address(pay_to)),
        (Code.SCHEME_INCOMPATIBLE, facets.scheme, scheme),
        (Code.NETWORK_INCOMPATIBLE, facets.network, network and canonical_network(network)),
    )
    return Gates(
        (
            Match(Code.TRANSPORT_INCOMPATIBLE, facets.transport, OneOf(frozenset(kinds)), kind),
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
    pairs = zip(json.loads(capability.accepts_json), capability.options, strict=True)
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
