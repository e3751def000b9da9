"""The pages."""

from typing import Annotated, Any
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, RedirectResponse

from catalogue.api.errors import Refusal, read_body
from catalogue.api.site import Here, Site
from catalogue.api.submissions import Submission
from catalogue.base import limits
from catalogue.base.clock import DAY, HOUR, moment
from catalogue.base.errors import InputError
from catalogue.base.jsontext import Json
from catalogue.history.events import EventFilter, EventKind
from catalogue.intent.intent import parse_constraints, parse_intent
from catalogue.model.money import parse_dollars, paying_networks
from catalogue.store.lookup import targets_at, targets_of_providers
from catalogue.web import charts
from catalogue.web.rendering import page

router = APIRouter(include_in_schema=False)

_ROWS = 50
_CANDIDATES = 12
# Each filter that is a choice: its label, and for each choice its text and the constraints that it sets.
_CHOICES: dict[str, tuple[str, dict[str, tuple[str, Json]]]] = {
    "network": ("Network", {network: (name, {"networks": [network]}) for network, name in paying_networks().items()}),
    "scheme": ("Scheme", {scheme: (scheme, {"schemes": [scheme]}) for scheme in ("exact", "upto", "batch-settlement")}),
    "effects": ("Side effects", {"read": ("Read only", {"maxSideEffects": "read"})}),
    "latency": ("Latency (p95)", {str(ms): (f"Within {ms:,} ms", {"maxLatencyMs": ms}) for ms in (200, 500, 2_000)}),
    "success": ("Success rate", {str(rate): (f"{rate}% or more", {"minSuccessRate": rate / 100}) for rate in (90, 99)}),
    "fresh": (
        "Verified",
        {
            "1h": ("In the last hour", {"requiredFreshnessMs": HOUR}),
            "1d": ("In the last day", {"requiredFreshnessMs": DAY}),
        },
    ),
    "delivered": (
        "Paid call delivered",
        {f"{n}d": (f"In the last {n} days", {"deliveredWithinMs": n * DAY}) for n in (7, 30)},
    ),
    "stable": ("Schema", {f"{n}d": (f"Stable for {n} days", {"requireStableSchemaForMs": n * DAY}) for n in (7, 30)}),
}


def _page(request: Request, site: Site, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return page(request, template, status, simulated=site.catalogue.is_simulated, **values)


def _constraints(form: dict[str, str]) -> Json:
    stated: Json = {"includeExternal": True}
    for name, value in form.items():
        if name == "price":
            if (amount := parse_dollars(value)) is None:
                raise InputError("The price must be in dollars, such as 0.01.")
            stated["maxCost"] = str(amount)
        elif name in _CHOICES and value in _CHOICES[name][1]:
            stated |= _CHOICES[name][1][value][1]
        elif name != "q":
            raise InputError(f"The filter {name[:40]!a} is not one that this page has.")
    return stated


@router.get("/")
def search(request: Request, site: Here, cursor: str | None = None) -> HTMLResponse:
    form = {name: value.strip() for name, value in request.query_params.items() if value.strip() and name != "cursor"}
    shown: Json = {"form": form, "choices": _CHOICES, "total": site.catalogue.size, "plan": None, "listed": None}
    try:
        constraints = _constraints(form)
        if "q" in form:
            intent = parse_intent({"need": form["q"], "constraints": constraints, "limit": _CANDIDATES})
            shown["plan"] = site.plan(intent, request)
        else:
            shown["listed"] = site.storefront.capabilities(None, parse_constraints(constraints), _CANDIDATES, cursor)
    except InputError as error:
        return _page(request, site, "search", 400, **shown, problem=str(error))
    return _page(request, site, "search", **shown, problem=None)


@router.get("/capabilities/{tool_id}")
def capability(request: Request, site: Here, tool_id: str) -> HTMLResponse:
    if not (dossier := site.storefront.dossier(tool_id)):
        raise Refusal(404, "unknown_tool", "No capability has that tool id.")
    return _page(
        request,
        site,
        "capability",
        api=dossier,
        latency=charts.latency_bars(dossier.days),
        uptime=charts.uptime_bars(dossier.days),
        prices=charts.price_steps(dossier, moment(site.catalogue.clock())),
        revisions=charts.revisions(dossier.schema_versions),
    )


@router.get("/providers")
def providers(request: Request, site: Here, cursor: str | None = None) -> HTMLResponse:
    return _page(request, site, "providers", listed=site.storefront.providers(_ROWS * 4, cursor))


@router.get("/providers/{name}")
def provider(request: Request, site: Here, name: str, cursor: str | None = None) -> HTMLResponse:
    if not (listed := site.storefront.verdicts(targets_of_providers([name]), _ROWS, cursor)).verdicts:
        raise Refusal(404, "unknown_provider", "No target belongs to that provider.")
    return _page(request, site, "provider", name=name, listed=listed)


@router.get("/why")
def why(request: Request, site: Here, url: str = "", queued: bool = False) -> HTMLResponse:
    shown: Json = {"url": url, "queued": queued, "can_submit": site.takes_submissions(request)}
    try:
        listed = site.storefront.verdicts(targets_at(url), _ROWS) if url.strip() else None
    except InputError as error:
        return _page(request, site, "why", 400, **shown, listed=None, problem=str(error))
    return _page(request, site, "why", **shown, listed=listed, problem=None)


@router.post("/why")
async def ask_for_probe(request: Request, site: Here) -> RedirectResponse:
    url = dict(parse_qsl((await read_body(request, limits.SUBMISSION_BYTES)).decode(errors="replace"))).get("url", "")
    await run_in_threadpool(site.submit, Submission(url=url if "://" in url else f"https://{url}"), request)
    return RedirectResponse(
        request.scope.get("root_path", "") + "/why?" + urlencode({"url": url, "queued": "true"}), 303
    )


@router.get("/changes")
def changes(request: Request, site: Here, kind: Annotated[EventKind | None, Query()] = None) -> HTMLResponse:
    found = site.storefront.changes(EventFilter(kinds=[kind] if kind else ()), limit=_ROWS * 2, latest=True)
    return _page(request, site, "changes", events=found.changes[::-1], kind=kind, kinds=list(EventKind))


@router.get("/overview")
def overview(request: Request, site: Here) -> HTMLResponse:
    return _page(request, site, "overview", stats=site.catalogue.stats())
