"""The pages about the catalogue as a whole: its changes, and how the crawl is going."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from catalogue.base.clock import DAY
from catalogue.history.events import EventFilter, EventKind
from catalogue.intent.constraints import Constraints
from catalogue.store.read.filters import targets_due
from tollmap.serve.api.site import Here
from tollmap.serve.pages.rendering import PageNumber, Pager, render

router = APIRouter()

_EVENTS = 50


@router.get("/changes")
def changes(
    request: Request,
    site: Here,
    kind: EventKind | None = None,
    provider: str = "",
    alerts: bool = False,
    page: PageNumber = 1,
) -> HTMLResponse:
    storefront = site.storefront
    wanted = EventFilter(0, [kind] if kind else (), [provider] if provider else (), alerts)
    pager = Pager.of(page, _EVENTS, storefront.change_summary(wanted).events)
    found = storefront.changes(wanted, pager.size, latest=True, offset=pager.start)
    week = storefront.change_summary(wanted._replace(since=site.catalogue.clock() - 7 * DAY))
    form = {name: value for name, value in {"kind": kind, "provider": provider, "alerts": alerts}.items() if value}
    return render(
        request, "changes", events=found.changes[::-1], pager=pager, week=week, form=form, kinds=list(EventKind)
    )


@router.get("/overview")
def overview(request: Request, site: Here) -> HTMLResponse:
    due = site.catalogue.count(site.storefront.targets & targets_due(site.catalogue.clock()))
    offered = site.storefront.capabilities(None, Constraints(), limit=1).total
    return render(request, "overview", stats=site.storefront.stats(), due=due, offered=offered)
