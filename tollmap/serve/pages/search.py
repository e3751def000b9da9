"""The search page with its filters, and the copies that one result stands for."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from catalogue.base import limits
from catalogue.base.clock import DAY, HOUR
from catalogue.base.errors import InputError
from catalogue.base.jsontext import Json
from catalogue.gates.wording import listed, networks
from catalogue.intent.compose import compose
from catalogue.intent.constraints import Constraints
from catalogue.intent.intent import parse_constraints, parse_intent
from catalogue.intent.profile import Profile
from catalogue.intent.typed import atomic_units, unit_decimals
from catalogue.model.payment.money import parse_dollars, paying_networks
from catalogue.model.plan import Candidate, Plan
from catalogue.model.units import counted, dollars, percent, time_span
from tollmap.serve.api.errors import Refusal
from tollmap.serve.api.site import Here, Site
from tollmap.serve.pages.rendering import PageNumber, Pager, render

# Each filter that is a choice: its label, and for each choice its text and the constraints that it sets.
CHOICES: dict[str, tuple[str, dict[str, tuple[str, Json]]]] = {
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
        "Delivered",
        {f"{n}d": (f"In the last {n} days", {"deliveredWithinMs": n * DAY}) for n in (7, 30)},
    ),
    "stable": ("Schema", {f"{n}d": (f"Stable for {n} days", {"requireStableSchemaForMs": n * DAY}) for n in (7, 30)}),
}

_LIMITS: dict[str, Callable[[Any], str]] = {
    "allowedProviders": lambda names: f"only from {listed(names)}",
    "blockedProviders": lambda names: f"not from {counted(len(names), 'blocked provider')}",
    "categories": lambda names: f"only in the category {listed(names)}",
    "networks": lambda ids: f"only on {networks(ids)}",
    "maxSideEffects": lambda worst: f"side effects no worse than {worst}",
    "requiredFreshnessMs": lambda ms: f"verified within {time_span(ms)}",
    "maxLatencyMs": lambda ms: f"answering within {ms:,} ms",
    "minSuccessRate": lambda rate: f"succeeding {percent(rate)} of the time",
}

router = APIRouter()

_RESULTS = 12


def form_in(parameters: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name in ("q", "price", *CHOICES) if (value := parameters.get(name, "").strip())}


def constraints_of(form: dict[str, str], profile: Profile | None) -> Json:
    stated: Json = {"includeExternal": True}
    if "price" in form:
        if (millionths := parse_dollars(form["price"])) is None:
            raise InputError("Write the price in dollars, with a point and at most six decimals, such as 0.01.")
        stated["maxCost"] = str(atomic_units(millionths, None, profile))
    for name, (label, options) in CHOICES.items():
        if name in form:
            if form[name] not in options:
                raise InputError(f"{label} has no such choice. Pick one from its list.")
            stated |= options[form[name]][1]
    return stated


def profile_in_words(profile: Profile | None) -> list[str]:
    """The limits that people meet most. It never names what is blocked."""
    if profile is None:
        return []
    shown = compose(Constraints().reaching_external(), profile).shown
    said = [] if shown.pop("includeExternal") else ["only the operator's own APIs"]
    if cost := shown.pop("maxCost", None):
        decimals = unit_decimals(shown.get("asset"), profile)
        said.append(f"at most {f'{cost} units' if decimals is None else dollars(int(cost), decimals)} a call")
    said += [_LIMITS[name](value) for name, value in shown.items() if name in _LIMITS]
    return said + (["further rules of the operator's"] if shown.keys() - _LIMITS.keys() else [])


class Results(NamedTuple):
    """`plan` is what an agent would get. `sure` and `possible` go further down the same ranking."""

    plan: Plan
    sure: list[Candidate]
    possible: list[Candidate]


@router.get("/")
def search(request: Request, site: Here, page: PageNumber = 1) -> HTMLResponse:
    form, storefront = form_in(request.query_params), site.storefront
    total = storefront.capabilities(None, Constraints(), limit=1).total
    shown: Json = {"form": form, "choices": CHOICES, "total": total, "limits": profile_in_words(storefront.profile)}
    try:
        constraints = constraints_of(form, storefront.profile)
        if "q" not in form:
            return render(request, "search", **shown, **_listing(site, parse_constraints(constraints), page))
        results = _results(request, site, form["q"], constraints)
    except InputError as error:
        return render(request, "search", 400, **shown, problem=str(error))
    pager = Pager.of(page, _RESULTS, len(results.sure) + len(results.possible))
    on_page = {one.tool_id for one in (results.sure + results.possible)[pager.start : pager.end]}
    return render(request, "search", **shown, results=results, pager=pager, on_page=on_page, most=limits.CANDIDATES)


@router.get("/copies")
def copies(request: Request, site: Here, of: str = "", page: PageNumber = 1) -> HTMLResponse:
    form = form_in(request.query_params)
    results = _results(request, site, form.get("q", ""), constraints_of(form, site.storefront.profile))
    first = next((one for one in results.sure + results.possible if one.tool_id == of), None)
    if first is None:
        raise Refusal(404, "unknown_tool", "That API is no longer among the results. Search again.")
    listing = _listing(site, parse_constraints({"allowedTools": first.copies}), page)
    return render(request, "copies", form=form, first=first, **listing)


def _listing(site: Site, wanted: Constraints, page: int) -> Json:
    pager = Pager.of(page, _RESULTS, site.storefront.capabilities(None, wanted, limit=1).total)
    offers = site.storefront.capabilities(None, wanted, _RESULTS, offset=pager.start).capabilities
    return {"offers": offers, "pager": pager}


def _results(request: Request, site: Site, need: str, constraints: Json) -> Results:
    """A longer plan has more of its matches judged, so it may differ. The usual one alone says what is selected."""
    intent = {"need": need, "constraints": constraints}
    plan = site.plan(parse_intent(intent), request)
    longer = site.plan(parse_intent(intent | {"limit": limits.CANDIDATES}), request, for_reading=True)
    further = {one.tool_id: one for one in longer.candidates + longer.possible}
    sure = {one.tool_id: one for one in (plan.candidates + longer.candidates if plan.selected else [])}
    others = {
        one.tool_id: one for one in plan.possible + longer.candidates + longer.possible if one.tool_id not in sure
    }
    for one in plan.candidates + plan.possible:
        further[one.tool_id] = one.model_copy(update={"copies": further.get(one.tool_id, one).copies})
    return Results(plan, [further[name] for name in sure], [further[name] for name in others])
