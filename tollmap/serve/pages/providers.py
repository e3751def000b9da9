"""The list of providers, and the pages that list targets: one provider's, or those behind a count."""

from collections.abc import Callable
from typing import Any, Literal

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from catalogue.base.jsontext import Json
from catalogue.model.target.reasons import ProbeReason, State
from catalogue.model.target.reports import Provider
from catalogue.store.read.filters import (
    Filter,
    targets_due,
    targets_from,
    targets_in_state,
    targets_of_providers,
    targets_with_reason,
)
from tollmap.serve.api.errors import Refusal
from tollmap.serve.api.site import Here, Site
from tollmap.serve.pages.rendering import PageNumber, Pager, render

router = APIRouter()

_PROVIDERS = 30
_TARGETS = 25
_ORDERS: dict[str, tuple[str, Callable[[Provider], Any]]] = {
    "most": ("Most APIs", lambda provider: -provider.admitted),
    "name": ("Name", lambda provider: provider.provider),
    "new": ("Newest", lambda provider: -provider.first_seen.timestamp()),
}


@router.get("/providers")
@router.get("/providers/")
def providers(
    request: Request,
    site: Here,
    name: str = "",
    sort: Literal["most", "name", "new"] = "most",
    show: Literal["listed", "all"] = "listed",
    page: PageNumber = 1,
) -> HTMLResponse:
    named = [one for one in site.storefront.all_providers() if name.strip().lower() in one.provider]
    found = sorted((one for one in named if one.admitted or show == "all"), key=_ORDERS[sort][1])
    pager = Pager.of(page, _PROVIDERS, len(found))
    shown = found[pager.start : pager.end]
    return render(
        request,
        "providers",
        providers=shown,
        health=site.storefront.provider_health([one.provider for one in shown]),
        pager=pager,
        has_profile=site.storefront.profile is not None,
        hidden=len(named) - len(found),
        form={"name": name, "sort": sort, "show": show},
        orders={key: label for key, (label, _) in _ORDERS.items()},
    )


@router.get("/providers/{name:path}")
def provider(
    request: Request, site: Here, name: str, show: Literal["all", "listed", "unlisted"] = "all", page: PageNumber = 1
) -> HTMLResponse:
    own, admitted = (
        targets_of_providers([name]) & site.storefront.targets,
        targets_in_state(State.ADMITTED),
    )
    parts = {"all": own, "listed": own & admitted, "unlisted": own & ~admitted}
    counts = {part: site.catalogue.count(which) for part, which in parts.items()}
    if not counts["all"]:
        raise Refusal(404, "unknown_provider", "This catalogue shows no target of that provider.")
    health = site.storefront.provider_health([name]).get(name)
    routes = target_list(site, parts[show], page)
    return render(request, "provider", name=name, show=show, counts=counts, health=health, **routes)


@router.get("/targets")
def targets(
    request: Request,
    site: Here,
    state: State | None = None,
    reason: ProbeReason | None = None,
    due: bool = False,
    source: str = "",
    page: PageNumber = 1,
) -> HTMLResponse:
    which = site.storefront.targets & targets_in_state(state)
    if reason:
        which &= targets_with_reason(reason)
    if due:
        which &= targets_due(site.catalogue.clock())
    if source:
        which &= targets_from(source)
    asked = {"state": state, "reason": reason, "due": due, "source": source}
    form = {name: value for name, value in asked.items() if value}
    return render(request, "targets", form=form, **target_list(site, which, page))


def target_list(site: Site, which: Filter, page: int) -> Json:
    """What the `target_rows` macro shows."""
    pager = Pager.of(page, _TARGETS, site.catalogue.count(which))
    verdicts = site.storefront.verdicts(site.catalogue.page_of(which, pager.size, pager.start), pager.size).verdicts
    planned = site.storefront.planned([verdict.tool_id for verdict in verdicts])
    return {"verdicts": verdicts, "planned": planned, "pager": pager}
