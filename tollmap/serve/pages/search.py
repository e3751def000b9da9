"""The search page, and the copies that one result stands for. With no need, it is the home page."""

from typing import NamedTuple

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from catalogue.base import limits
from catalogue.base.errors import InputError
from catalogue.base.jsontext import Json
from catalogue.intent.intent import parse_constraints
from catalogue.model.browsing import AS_FOUND
from catalogue.model.plan import Candidate, Plan, likelier_than_possible
from tollmap.serve.api.errors import Refusal
from tollmap.serve.api.site import Here, Site
from tollmap.serve.pages.browse import PAGE_SIZE, home, page_of, search_form
from tollmap.serve.pages.limits import constraints_of, intent_of, limits_in
from tollmap.serve.pages.recipes import recipes
from tollmap.serve.pages.rendering import PageNumber, Pager, render

router = APIRouter()

_ORDERS = {"": "Best match", "price": "Cheapest", "latency": "Fastest"}


class Results(NamedTuple):
    """`plan` is what an agent would get. `sure` and `possible` go further down the same ranking."""

    plan: Plan
    sure: list[Candidate]
    possible: list[Candidate]


@router.get("/")
def search(request: Request, site: Here, q: str = "", sort: str = "", page: PageNumber = 1) -> HTMLResponse:
    shown, need = search_form(request, site), q.strip()
    try:
        constraints = constraints_of(shown["form"], site.storefront.profile)
        if not need:
            return home(request, site, shown, constraints, sort, page)
        order = sort if sort in _ORDERS else ""
        preferred = {"prefer": order} if order else {}
        results = _results(request, site, need, constraints, preferred)
    except InputError as error:
        return render(request, "search", 400, **shown, need=need, problem=str(error))
    plan, sure, possible = results
    pager = Pager.of(page, PAGE_SIZE, len(sure) + len(possible))
    return render(
        request,
        "search",
        **shown,
        need=need,
        results=results,
        stopped_best=[] if sure else likelier_than_possible(plan.rejected, plan.possible),
        why_none=None if plan.eligible else site.storefront.rule_counts().why_none,
        orders=_ORDERS,
        sort=order,
        pager=pager,
        on_page={one.tool_id for one in (sure + possible)[pager.start : pager.end]},
        most=limits.CANDIDATES,
        recipes=recipes(request, site, {"need": need, "constraints": constraints} | preferred),
    )


@router.get("/copies")
def copies(request: Request, site: Here, q: str = "", of: str = "", page: PageNumber = 1) -> HTMLResponse:
    form = limits_in(request.query_params)
    results = _results(request, site, q.strip(), constraints_of(form, site.storefront.profile), {})
    first = next((one for one in results.sure + results.possible if one.tool_id == of), None)
    if first is None:
        raise Refusal(404, "unknown_tool", "That API is no longer among the results. Search again.")
    others = page_of(site, parse_constraints({"allowedTools": first.copies}), AS_FOUND, page)
    return render(request, "copies", form=form, need=q.strip(), first=first, **others)


def _results(request: Request, site: Site, need: str, constraints: Json, preferred: dict[str, str]) -> Results:
    """A longer plan has more of its matches judged, so it may differ. The usual one alone says what is selected."""
    plan = site.plan(intent_of(need, constraints, **preferred), request)
    longer = site.plan(intent_of(need, constraints, **preferred, limit=limits.CANDIDATES), request, for_reading=True)
    further = {one.tool_id: one for one in longer.candidates + longer.possible}
    sure = {one.tool_id: one for one in (plan.candidates + longer.candidates if plan.selected else [])}
    others = {
        one.tool_id: one for one in plan.possible + longer.candidates + longer.possible if one.tool_id not in sure
    }
    for one in plan.candidates + plan.possible:
        further[one.tool_id] = one.model_copy(update={"copies": further.get(one.tool_id, one).copies})
    return Results(plan, [further[name] for name in sure], [further[name] for name in others])
