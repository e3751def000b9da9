"""What a request costs the server, in tenths of an ordinary plan. The figures follow measured CPU time."""

from starlette.requests import Request

from catalogue.base import limits
from catalogue.base.jsontext import JsonError, as_object, dig, parse_strict
from tollmap.serve.base_path import route_path
from tollmap.serve.refusing import API_PATHS

PLAN = 10
LOOK_UP = 2
_MATCHES_IN_A_PLAN = 10
_MATCHES_FOR_A_PLANS_COST = 15
_ITEMS_FOR_A_PLANS_COST = 125
_PLANS = ("/v1/resolve", "/v1/purchases/plan")
_PARAMETERS_WITH_A_NEED = ("q", "query", "need")
_ALWAYS_ANSWERED = ("/ready", "/.well-known/tollmap-receipt-keys")


def is_always_answered(request: Request) -> bool:
    """A health check must work under load, and a buyer who is turned away after the plan may have paid already."""
    path = route_path(request.scope)
    return path in _ALWAYS_ANSWERED or (path.startswith(("/v1/purchases/", "/static/")) and path not in _PLANS)


def cost_of(request: Request, body: bytes) -> int:
    """A size that cannot be read here is taken as the largest, since the route may read it differently."""
    path, query = route_path(request.scope), request.query_params
    if request.method == "POST":
        return _cost_of_post(path, body) if path in (*_PLANS, "/mcp") else LOOK_UP
    is_api = path.startswith(API_PATHS)
    has_need = any(value for name in _PARAMETERS_WITH_A_NEED for value in query.getlist(name))
    if has_need and not (is_api and query.get("cursor")):
        return _cost_of_plan(limits.CANDIDATES)
    return _cost_of_list(query.get("limit", "0")) if is_api else LOOK_UP


def _cost_of_post(path: str, body: bytes) -> int:
    try:
        asked = parse_strict(body.decode("utf-8-sig"))
    except (JsonError, UnicodeDecodeError):
        return _cost_of_plan(limits.CANDIDATES)
    if path == "/mcp":
        if dig(asked, "params", "name") != "tollmap_resolve":
            return LOOK_UP
        asked = dig(asked, "params", "arguments")
    matches = as_object(asked).get("limit", 0)
    return _cost_of_plan(matches if isinstance(matches, int) else limits.CANDIDATES)


def _cost_of_plan(matches: int) -> int:
    further = max(0, min(matches, limits.CANDIDATES) - _MATCHES_IN_A_PLAN)
    return PLAN + PLAN * further // _MATCHES_FOR_A_PLANS_COST


def _cost_of_list(limit: str) -> int:
    is_plain = limit.isdecimal() and len(limit) <= len(str(limits.PAGE_ITEMS))
    items = min(int(limit), limits.PAGE_ITEMS) if is_plain else limits.PAGE_ITEMS
    return max(LOOK_UP, PLAN * items // _ITEMS_FOR_A_PLANS_COST)
