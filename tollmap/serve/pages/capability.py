"""A capability's page."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from catalogue.base.clock import moment
from catalogue.history.dossier import WINDOWS, Dossier
from catalogue.model.call.request import build_request
from catalogue.model.plan import Offer
from catalogue.model.units import time_span
from tollmap.serve.api.errors import Refusal
from tollmap.serve.api.site import Here
from tollmap.serve.pages import charts
from tollmap.serve.pages.curl import curl_line
from tollmap.serve.pages.rendering import render

router = APIRouter()


@router.get("/capabilities/{tool_id}")
def capability(request: Request, site: Here, tool_id: str) -> HTMLResponse:
    if not (dossier := site.storefront.dossier(tool_id)):
        raise Refusal(404, "unknown_tool", "No capability has that tool id.")
    planned = site.storefront.planned([dossier.tool_id]).get(dossier.tool_id)
    offer = planned if isinstance(planned, Offer) else None
    example = build_request(dossier.endpoint, dossier.sample_input)
    return render(
        request,
        "capability",
        api=dossier,
        offer=offer,
        objections=planned if isinstance(planned, list) else [],
        curl=curl_line(example),
        missing=example.missing,
        uptimes=_uptimes(dossier),
        latency=charts.latency_bars(dossier.days),
        uptime=charts.uptime_bars(dossier.days),
        prices=charts.price_steps(dossier, offer.route if offer else None, moment(site.catalogue.clock())),
        revisions=charts.revisions(dossier.schema_versions),
    )


def _uptimes(dossier: Dossier) -> dict[str, float | None]:
    """By the time that each covers, which is never more than we have watched."""
    if dossier.watched_ms is None:
        return {}
    windows = ("24h", "30d")
    return {time_span(min(WINDOWS[name], dossier.watched_ms)): dossier.uptime["probe"][name] for name in windows}
