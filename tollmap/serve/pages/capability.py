"""A capability's page."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from catalogue.base.clock import moment
from catalogue.history.dossier import WINDOWS, Dossier
from catalogue.intent.intent import parse_constraints
from catalogue.model.browsing import Rival
from catalogue.model.call.request import build_request
from catalogue.model.health import SAMPLES_FOR_RATE
from catalogue.model.payment.money import canonical_network
from catalogue.model.payment.terms import VALUE_DECIMALS, Option
from catalogue.model.plan import Offer, Route
from catalogue.model.units import counted, dollars, time_span
from tollmap.serve.api.errors import Refusal
from tollmap.serve.api.site import Here
from tollmap.serve.pages import charts
from tollmap.serve.pages.curl import curl_line
from tollmap.serve.pages.limits import constraints_of, limits_in, limits_in_words
from tollmap.serve.pages.recipes import recipes
from tollmap.serve.pages.rendering import render

router = APIRouter()


@router.get("/capabilities/{tool_id}")
def capability(request: Request, site: Here, tool_id: str) -> HTMLResponse:
    if not (dossier := site.storefront.dossier(tool_id)):
        raise Refusal(404, "unknown_tool", "No capability has that tool id.")
    form = limits_in(request.query_params)
    constraints = constraints_of(form, site.storefront.profile)
    wanted = parse_constraints(constraints)
    planned = site.storefront.planned([dossier.tool_id], wanted).get(dossier.tool_id)
    offer = planned if isinstance(planned, Offer) else None
    rivals = site.storefront.rivals(dossier.tool_id, wanted)
    given = {"input": dossier.sample_input} if dossier.sample_input else {}
    example = build_request(dossier.endpoint, dossier.sample_input)
    return render(
        request,
        "capability",
        api=dossier,
        offer=offer,
        form=form,
        limits_set=limits_in_words(form),
        rivals=rivals,
        standing=_price_standing(offer, rivals.rivals) if offer and rivals else None,
        recipes=offer and recipes(request, site, {"need": dossier.tool_id, "constraints": constraints} | given),
        objections=planned if isinstance(planned, list) else [],
        curl=curl_line(example),
        missing=example.missing,
        uptimes=_uptimes(dossier),
        latency=charts.latency_bars(dossier.days),
        uptime=charts.uptime_bars(dossier.days),
        prices=charts.price_steps(dossier, offer.route if offer else None, moment(site.catalogue.clock())),
        revisions=charts.revisions(dossier.schema_versions),
    )


def _price_standing(offer: Offer, rivals: list[Rival]) -> str | None:
    """Among those that are paid in real dollars."""
    own = _dollar_value(offer.route)
    values = [value for rival in rivals if (value := _dollar_value(rival.route)) is not None]
    if own is None or not values:
        return None
    cheaper = sum(value < own for value in values)
    if not cheaper:
        return "No rival here costs less."
    least = dollars(min(values), VALUE_DECIMALS)
    return f"{cheaper} of its {counted(len(values), 'rival')} cost{'s' * (cheaper == 1)} less, from {least} a call."


def _dollar_value(route: Route) -> int | None:
    option = Option(route.scheme, canonical_network(route.network), route.asset, "", int(route.max_cost), 0, False)
    is_test, unknown_asset, value = option.preference
    return None if is_test or unknown_asset else value


def _uptimes(dossier: Dossier) -> dict[str, float | None]:
    """By the time that each covers, which is never more than we have watched. A few probes make no rate."""
    if dossier.watched_ms is None or dossier.health.probe.samples < SAMPLES_FOR_RATE:
        return {}
    windows = ("24h", "30d")
    return {time_span(min(WINDOWS[name], dossier.watched_ms)): dossier.uptime["probe"][name] for name in windows}
