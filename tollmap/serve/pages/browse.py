"""The pages for someone who has no need in mind yet: the topics, a topic's APIs, and routes that say the same."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from catalogue.base.errors import InputError
from catalogue.base.jsontext import Json
from catalogue.intent.constraints import Constraints
from catalogue.intent.intent import parse_constraints
from catalogue.model.browsing import Listing, Sort, listing_named
from catalogue.model.topics import Topic
from tollmap.serve.api.errors import Refusal
from tollmap.serve.api.site import Here, Site
from tollmap.serve.pages.limits import choices_for, constraints_of, limits_in, limits_in_words, profile_in_words
from tollmap.serve.pages.rendering import PageNumber, Pager, render

router = APIRouter()

PAGE_SIZE = 12
_ORDERS = {Sort.NEWEST: "Newest", Sort.PRICE: "Cheapest", Sort.LATENCY: "Fastest", Sort.UPTIME: "Best uptime"}


def search_form(request: Request, site: Site) -> Json:
    """What the form at the head of a page shows."""
    form, storefront = limits_in(request.query_params), site.storefront
    return {
        "form": form,
        "limits_set": limits_in_words(form),
        "choices": choices_for(storefront, form),
        "total": _count(site, Constraints()),
        "profile_limits": profile_in_words(storefront.profile),
    }


def home(request: Request, site: Site, shown: Json, constraints: Json, sort: str, page: int) -> HTMLResponse:
    """The topics come first, unless the visitor has gone on to the list."""
    wanted, listing = parse_constraints(constraints), listing_named(None, sort or Sort.NEWEST, fold=True)
    topics = site.storefront.topics(wanted).topics if page == 1 and not sort else []
    return render(request, "browse", **shown, topics=topics, **_list(site, shown["form"], wanted, listing, page))


@router.get("/topics/{name}")
def topic(request: Request, site: Here, name: str, sort: str = "", page: PageNumber = 1) -> HTMLResponse:
    if name not in set(Topic):
        raise Refusal(404, "unknown_topic", "There is no such topic. The search page lists them.")
    return _narrowed(request, site, listing_named(name, sort or Sort.NEWEST, fold=True), page)


@router.get("/capabilities/{tool_id}/copies")
def same_words(request: Request, site: Here, tool_id: str, sort: str = "", page: PageNumber = 1) -> HTMLResponse:
    if (own := site.storefront.capability(tool_id)) is None:
        raise Refusal(404, "unknown_tool", "No listed API has that tool id.")
    listing = listing_named(None, sort or Sort.NEWEST, fold=False)
    return _narrowed(request, site, listing._replace(copies_of=own.target_id), page)


def page_of(site: Site, wanted: Constraints, listing: Listing, page: int) -> Json:
    found = site.storefront.capabilities(None, wanted, PAGE_SIZE, offset=(page - 1) * PAGE_SIZE, listing=listing)
    pager = Pager.of(page, PAGE_SIZE, found.total)
    if pager.number < page:
        return page_of(site, wanted, listing, pager.number)
    return {"offers": found.capabilities, "copies": found.copies, "pager": pager}


def _narrowed(request: Request, site: Site, listing: Listing, page: int) -> HTMLResponse:
    shown = search_form(request, site)
    try:
        wanted = parse_constraints(constraints_of(shown["form"], site.storefront.profile))
    except InputError as error:
        return render(request, "search", 400, **shown, need="", problem=str(error))
    return render(request, "browse", **shown, topics=[], **_list(site, shown["form"], wanted, listing, page))


def _list(site: Site, form: dict[str, str], wanted: Constraints, listing: Listing, page: int) -> Json:
    """An empty list comes with its reasons: the profile's, or what each of the visitor's limits leaves by itself."""
    found = page_of(site, wanted, listing, page)
    count = _count(site, wanted, listing.topic) if listing.fold else found["pager"].total
    alone = {name: constraints_of({name: value}, site.storefront.profile) for name, value in form.items() if not count}
    return found | {
        "listing": listing,
        "orders": _ORDERS,
        "count": count,
        "why_none": None if count else site.storefront.rule_counts().why_none,
        "left_by": {name: _count(site, parse_constraints(one), listing.topic) for name, one in alone.items()},
    }


def _count(site: Site, wanted: Constraints, topic: Topic | None = None) -> int:
    return site.storefront.capabilities(None, wanted, limit=1, listing=Listing(topic)).total
