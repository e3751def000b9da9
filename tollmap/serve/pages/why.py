"""The merchant's page: look up a route or a site, submit it, and watch what comes of that."""

from functools import partial
from typing import Annotated, Literal
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from catalogue.base import limits
from catalogue.base.clock import moment
from catalogue.base.errors import InputError
from catalogue.base.jsontext import Json
from catalogue.history.status import is_in_operators_hands
from catalogue.intent.intent import Intent
from catalogue.model.address import split_address
from catalogue.model.target.pasted import Pasted, read_pasted
from catalogue.model.target.reasons import State
from catalogue.store.read.filters import NOT_LISTED, targets_of_providers, targets_on, targets_on_host
from tollmap.serve.api.errors import Refusal, as_refusal, read_body
from tollmap.serve.api.site import Here, Site
from tollmap.serve.api.submissions import RECHECKED_WITH_AN_ORIGIN, Submission, TooManySubmissions
from tollmap.serve.pages.limits import choices_for, constraints_of, intent_of, limits_in, limits_in_words
from tollmap.serve.pages.providers import target_list
from tollmap.serve.pages.rendering import PageNumber, base_of, render

router = APIRouter()

_CARDS = 10
_PLACED = 3
_LOOK_AGAIN_SECONDS = 4
_SUBMITTABLE = (None, "GET", "POST")


@router.get("/why")
def why(
    request: Request,
    site: Here,
    url: str = "",
    method: Literal["", "GET", "POST", "PUT", "PATCH", "DELETE"] = "",
    need: str = "",
    asked: Annotated[int, Query(ge=0, lt=10**14)] = 0,
    page: PageNumber = 1,
) -> HTMLResponse:
    """`asked` is when it was submitted. While a verdict is about to come, the page loads itself again."""
    return _page(request, site, url, method, need, asked, page)


def _page(
    request: Request,
    site: Site,
    url: str,
    method: str,
    need: str = "",
    asked: int = 0,
    page: int = 1,
    refusal: Refusal | None = None,
) -> HTMLResponse:
    """With a `refusal`, it is the answer to a submission that was not taken."""
    form = limits_in(request.query_params)
    shown: Json = {"url": url, "method": method, "need": need, "can_submit": site.takes_submissions(request)}
    shown |= {"form": form, "limits_set": limits_in_words(form), "choices": choices_for(site.storefront, form)}
    if not url.strip():
        return render(request, "why", **shown)
    try:
        pasted = read_pasted(url)
        pasted = _as_we_know_it(site, Pasted(pasted.address, method or pasted.method))
        intent = intent_of(need, constraints_of(form, site.storefront.profile)) if need.strip() else None
        found = (
            _about_the_site(site, pasted, page) if pasted.is_origin else _about_the_route(site, pasted, intent, page)
        )
    except InputError as error:
        return render(request, "why", 400, **shown, problem=str(error))
    shown |= {"url": pasted.address.url, "method": pasted.method or "", "pasted": pasted, "asked": asked}
    since = moment(asked) if asked else None
    found["is_waiting"] = any(
        since and (done is None or done < since) and next_up.is_imminent for done, next_up in found["steps"]
    )
    if refusal:
        response = render(request, "why", refusal.status, **shown, **found, since=None, problem=refusal.problem.message)
        response.headers.update(refusal.headers)
        return response
    response = render(request, "why", **shown, **found, since=since)
    if found["is_waiting"]:
        response.headers["Refresh"] = str(_LOOK_AGAIN_SECONDS)
    return response


@router.post("/why/look-up")
async def look_up(request: Request) -> Response:
    """It is posted, because a pasted curl line may hold a key, which must not end up in the page's address."""
    typed = (await _form(request)).get("url", "")
    try:
        pasted = read_pasted(typed)
    except InputError as error:
        return await run_in_threadpool(render, request, "why", 400, url=typed, problem=str(error))
    return _redirect(request, url=pasted.address.url, method=pasted.method or "")


@router.post("/why")
async def submit(request: Request, site: Here) -> Response:
    form = await _form(request)
    pasted = read_pasted(form.get("url", ""))
    if (method := form.get("method", pasted.method)) not in _SUBMITTABLE:
        raise InputError(f"Only GET and POST can be submitted. {site.whom_to_ask}")
    submission = Submission.model_validate({"url": pasted.address.url, "method": method, "exact": "exact" in form})
    asked = site.catalogue.clock()
    try:
        await run_in_threadpool(site.submit, submission, request)
    except (Refusal, TooManySubmissions) as error:
        page = partial(_page, request, site, submission.url, method or "", refusal=as_refusal(error))
        return await run_in_threadpool(page)
    return _redirect(request, url=submission.url, method=method or "", asked=asked)


async def _form(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await read_body(request, limits.SUBMISSION_BYTES)).decode(errors="replace")))


def _redirect(request: Request, **query: object) -> RedirectResponse:
    return RedirectResponse(f"{base_of(request)}/why?{urlencode(query)}", 303)


def _as_we_know_it(site: Site, pasted: Pasted) -> Pasted:
    """As it would be dialled. A bare host that we know only on another port means that port."""
    address = site.submissions.upgraded(pasted.address)
    has_port = address.origin.rpartition(":")[2].isdigit()
    if pasted.is_origin and not has_port and not site.catalogue.count(targets_on(address)):
        known = site.catalogue.verdicts_where(targets_on_host(address.host), limit=1).verdicts
        address = split_address(known[0].url)._replace(path="/", query="") if known else address
    return Pasted(address, pasted.method)


def _about_the_site(site: Site, pasted: Pasted, page: int) -> Json:
    """`steps` has each thing that a submission sets going: when it was last done, and what comes next."""
    manifests = site.catalogue.manifests(pasted.address)
    routes = _routes_near(site, pasted, page)
    unlisted = site.catalogue.verdicts_where(targets_on(pasted.address) & NOT_LISTED, RECHECKED_WITH_AN_ORIGIN).verdicts
    prospects = site.catalogue.prospects(unlisted)
    probes = [(verdict.probed_at, prospects[verdict.tool_id]) for verdict in unlisted]
    reading = [(manifests[0].read_at, manifests[1])] if manifests else []
    return routes | {"view": "site", "manifests": manifests, "steps": reading + probes}


def _about_the_route(site: Site, pasted: Pasted, intent: Intent | None, page: int) -> Json:
    match = site.catalogue.match_for(pasted)
    cards = site.storefront.verdicts(match.targets, _CARDS).verdicts
    prospects = site.catalogue.prospects(cards)
    admitted = [verdict.tool_id for verdict in cards if verdict.state is State.ADMITTED]
    placings = {tool_id: site.storefront.placing(intent, tool_id) for tool_id in admitted[:_PLACED]} if intent else {}
    has_this_method = any(pasted.method in (None, verdict.method) for verdict in cards)
    return ({} if cards else _routes_near(site, pasted, page)) | {
        "view": "route",
        "how": match.how,
        "cards": cards,
        "prospects": prospects,
        "planned_cards": site.storefront.planned(admitted),
        "placings": placings,
        "may_repeat": {one.tool_id for one in cards if not is_in_operators_hands(one.reason, one.next_probe_at)},
        "has_this_method": has_this_method,
        "is_known": match.how == "same" and has_this_method,
        "is_submittable": pasted.method in _SUBMITTABLE,
        "steps": [(verdict.probed_at, prospects[verdict.tool_id]) for verdict in cards],
    }


def _routes_near(site: Site, pasted: Pasted, page: int) -> Json:
    """Those on its host or, if there are none, on its provider's other hosts."""
    for place in (pasted.address.host, pasted.address.domain):
        routes = target_list(site, targets_of_providers([place]), page)
        if routes["pager"].total:
            break
    return routes | {"place": place}
