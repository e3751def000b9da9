"""The /v1 routes."""

import time
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request
from fastapi.concurrency import run_in_threadpool

from catalogue.base import limits
from catalogue.base.clock import DAY, ms_of
from catalogue.base.wire import Fault
from catalogue.history.dossier import Dossier
from catalogue.history.events import EventFilter, EventKind
from catalogue.history.summary import ChangeSummary
from catalogue.intent.constraints import Constraints
from catalogue.intent.intent import Intent, intent_from_bytes, parse_constraints
from catalogue.model.browsing import Listing, Rivals, Sort, Topics
from catalogue.model.plan import Resolution
from catalogue.model.target.pasted import read_pasted
from catalogue.model.topics import Topic
from catalogue.query.records import Capabilities, Changes, Providers, Stats, Verdicts
from tollmap.serve.api.errors import Refusal, invalid, json_body, known_parameters, problems, read_body, read_model
from tollmap.serve.api.monitoring import RESOLVE_SECONDS
from tollmap.serve.api.site import Here
from tollmap.serve.api.submissions import Submission

router = APIRouter(prefix="/v1", dependencies=[Depends(known_parameters)], responses=problems(400, 401, 429, 503))

PageSize = Annotated[int, Query(ge=1, le=limits.PAGE_ITEMS, description="The most items on the page.")]
Cursor = Annotated[str | None, Query(max_length=4_096, description="The `nextCursor` of the page before.")]
Need = Annotated[str | None, Query(max_length=limits.NEED_CHARS, examples=["weather forecast"])]
Since = Annotated[datetime | None, Query(examples=["2026-01-01T00:00:00Z"])]
ProviderNames = Annotated[list[str] | None, Query(max_length=limits.LIST_ENTRIES, description="A provider or a host.")]
AlertsOnly = Annotated[bool, Query(description="Only a changed payee, a tenfold price or a breaking schema.")]


async def _wanted(
    provider: Annotated[list[str] | None, Query(examples=[["example.com"]])] = None,
    network: Annotated[list[str] | None, Query(examples=[["eip155:8453"]])] = None,
    scheme: Annotated[list[str] | None, Query(examples=[["exact"]])] = None,
    category: Annotated[list[str] | None, Query()] = None,
    asset: str | None = None,
    max_cost: Annotated[str | None, Query(alias="maxCost", examples=["5000"])] = None,
) -> Constraints:
    """Filters, which act as in an intent."""
    stated = {"allowedProviders": provider, "networks": network, "schemes": scheme, "categories": category}
    return parse_constraints(stated | {"asset": asset, "maxCost": max_cost, "includeExternal": True})


Wanted = Annotated[Constraints, Depends(_wanted)]


@router.post("/resolve", openapi_extra=json_body(Intent), responses=problems(413))
async def resolve(request: Request, site: Here) -> Resolution:
    """Plan which API to call for a need, within hard limits."""
    intent = intent_from_bytes(await read_body(request, limits.INTENT_BYTES))
    started = time.perf_counter()
    plan = await run_in_threadpool(site.plan, intent, request)
    RESOLVE_SECONDS.observe(time.perf_counter() - started)
    return Resolution(plan=plan)


@router.get("/capabilities")
def list_capabilities(
    site: Here,
    wanted: Wanted,
    q: Need = None,
    topic: Topic | None = None,
    sort: Sort | None = None,
    fold: Annotated[bool, Query(description="List one of a provider's routes that say the same.")] = False,
    limit: PageSize = 20,
    cursor: Cursor = None,
) -> Capabilities:
    """Admitted capabilities: by `sort`, or else by relevance to `q`, or else the oldest first."""
    return site.storefront.capabilities(q, wanted, limit, cursor, listing=Listing(topic, sort, fold))


@router.get("/topics")
def list_topics(site: Here, wanted: Wanted) -> Topics:
    """What the catalogue has in each topic."""
    return site.storefront.topics(wanted)


@router.get("/capabilities/{toolId}", responses=problems(404))
def get_capability(site: Here, tool_id: Annotated[str, Path(alias="toolId")]) -> Dossier:
    """One capability's terms, health and history."""
    if found := site.storefront.dossier(tool_id):
        return found
    raise Refusal(404, "unknown_tool", "No capability has that tool id.")


@router.get("/capabilities/{toolId}/rivals", responses=problems(404))
def list_rivals(
    site: Here,
    tool_id: Annotated[str, Path(alias="toolId")],
    wanted: Wanted,
    limit: Annotated[int, Query(ge=1, le=limits.CANDIDATES)] = 10,
) -> Rivals:
    """Other providers' APIs that do the same job, with their prices and health."""
    if found := site.storefront.rivals(tool_id, wanted, limit):
        return found
    raise Refusal(404, "unknown_tool", "No admitted capability has that tool id.")


@router.get("/providers")
def list_providers(site: Here, limit: PageSize = 100, cursor: Cursor = None) -> Providers:
    """Providers by name, with how many of their targets are admitted."""
    return site.storefront.providers(limit, cursor)


@router.get("/verdicts")
def list_verdicts(
    site: Here,
    url: Annotated[str | None, Query(examples=["https://api.example.com/weather"])] = None,
    host: Annotated[str | None, Query(description="A host or a provider.")] = None,
    limit: PageSize = 100,
    cursor: Cursor = None,
) -> Verdicts:
    """Why a URL, or everything on a host, is or is not listed."""
    if bool(url) == bool(host):
        raise invalid([Fault(field="url", message="give either url or host")])
    return site.storefront.verdicts(site.catalogue.match_for(read_pasted(url or host or "")).targets, limit, cursor)


@router.get("/changes")
def list_changes(
    site: Here,
    kind: Annotated[list[EventKind] | None, Query()] = None,
    since: Since = None,
    provider: ProviderNames = None,
    alerts: AlertsOnly = False,
    limit: PageSize = 100,
    cursor: Cursor = None,
) -> Changes:
    """Change events, oldest first. Following `nextCursor` misses and repeats nothing."""
    return site.storefront.changes(
        EventFilter(ms_of(since) if since else 0, kind or (), provider or (), alerts), limit, cursor
    )


@router.get("/changes/summary")
def summarise_changes(site: Here, since: Since = None, provider: ProviderNames = None) -> ChangeSummary:
    """What the events since a time come to. By default, those of the last seven days."""
    since_ms = ms_of(since) if since else site.catalogue.clock() - 7 * DAY
    return site.storefront.change_summary(EventFilter(since_ms, providers=provider or ()))


@router.get("/stats")
def get_stats(site: Here) -> Stats:
    """Counts by state and reason, the backlog, and each source's latest pass."""
    return site.storefront.stats()


@router.post("/submissions", status_code=202, openapi_extra=json_body(Submission), responses=problems(403, 409, 413))
async def submit(request: Request, site: Here) -> Verdicts:
    """Queue a route for a probe, or an origin for a reading of its manifests. Then poll `/v1/verdicts?url=`."""
    submission = await read_model(request, Submission, limits.SUBMISSION_BYTES)
    return await run_in_threadpool(site.submit, submission, request)
