"""The search page, and the copies that one result stands for."""

from typing import NamedTuple

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from catalogue.api.errors import Refusal
from catalogue.api.site import Here, Site
from catalogue.base import limits
from catalogue.base.errors import InputError
from catalogue.base.jsontext import Json
from catalogue.intent.constraints import Constraints
from catalogue.intent.intent import parse_constraints, parse_intent
from catalogue.model.plan import Candidate, Plan
from catalogue.web.filters import CHOICES, constraints_of, form_in, profile_in_words
from catalogue.web.paging import PageNumber, Pager
from catalogue.web.rendering import render

router = APIRouter()

_RESULTS = 12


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
    sure_ones, possible = ([further.get(name, one) for name, one in group.items()] for group in (sure, others))
    return Results(plan, sure_ones, possible)
