"""What a request costs, how much one client may ask for, and turning away at once those that would wait long."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from catalogue.base import limits
from catalogue.base.jsontext import JsonError, as_list, as_object, dig, parse_strict
from tollmap.serve.api.errors import Refusal, read_body
from tollmap.serve.api.site import address_of_client, is_this_machine
from tollmap.serve.base_path import route_path
from tollmap.serve.refusing import API_PATHS, refusal_response
from tollmap.serve.tokens import Tokens

PLAN = 10
LOOK_UP = 2
_MATCHES_IN_A_PLAN = 10
_MATCHES_FOR_A_PLANS_COST = 15
_ITEMS_FOR_A_PLANS_COST = 125
_PLANS = ("/v1/resolve", "/v1/purchases/plan")
_PARAMETERS_WITH_A_NEED = ("q", "query", "need")
_ALWAYS_ANSWERED = ("/ready", "/.well-known/tollmap-receipt-keys")
_ALWAYS_ANSWERED_UNDER = ("/v1/purchases/", "/v1/reservations", "/static/")

_RETRY_SECONDS = 2


def is_always_answered(request: Request) -> bool:
    """A health check must work under load, and a buyer who is turned away after the plan may have paid already."""
    path = route_path(request.scope)
    return path in _ALWAYS_ANSWERED or (path.startswith(_ALWAYS_ANSWERED_UNDER) and path not in _PLANS)


def cost_of(request: Request, body: bytes) -> int:
    """A size that cannot be read here is taken as the largest, since the route may read it differently."""
    path, query = route_path(request.scope), request.query_params
    if request.method == "POST":
        return _cost_of_post(path, body) if path in (*_PLANS, "/mcp") else LOOK_UP
    is_api = path.startswith(API_PATHS)
    has_need = any(value for name in _PARAMETERS_WITH_A_NEED for value in query.getlist(name))
    if has_need and not (is_api and query.get("cursor")):
        return _cost_of_plan(limits.CANDIDATES)
    if path.endswith("/rivals") or path.startswith("/capabilities/"):
        return PLAN
    return _cost_of_list(query.get("limit", "0")) if is_api else LOOK_UP


def _cost_of_post(path: str, body: bytes) -> int:
    try:
        asked = parse_strict(body.decode("utf-8-sig"))
    except (JsonError, UnicodeDecodeError):
        return _cost_of_plan(limits.CANDIDATES)
    if path == "/mcp":
        if (tool := dig(asked, "params", "name")) != "tollmap_resolve":
            return PLAN if tool == "tollmap_browse" else LOOK_UP
        asked = dig(asked, "params", "arguments")
    matches = as_object(asked).get("limit") or 0
    plans = max(1, min(len(as_list(as_object(asked).get("needs"))), limits.NEEDS_AT_ONCE))
    return plans * _cost_of_plan(matches if isinstance(matches, int) else limits.CANDIDATES)


def _cost_of_plan(matches: int) -> int:
    further = max(0, min(matches, limits.CANDIDATES) - _MATCHES_IN_A_PLAN)
    return PLAN + PLAN * further // _MATCHES_FOR_A_PLANS_COST


def _cost_of_list(limit: str) -> int:
    is_plain = limit.isdecimal() and len(limit) <= len(str(limits.PAGE_ITEMS))
    items = min(int(limit), limits.PAGE_ITEMS) if is_plain else limits.PAGE_ITEMS
    return max(LOOK_UP, PLAN * items // _ITEMS_FOR_A_PLANS_COST)


class RateLimit:
    """Counts by token where the client has one, and otherwise by address. The server's own machine is not counted.

    The window is fixed, so that after `Retry-After` there is room for a request of any cost. 0 plans is no limit.
    """

    def __init__(self, plans_a_minute: int, tokens: Tokens) -> None:
        self._plans, self._tokens = plans_a_minute, tokens
        self._limit = RateLimitItemPerMinute(plans_a_minute * PLAN)
        self._limiter = FixedWindowRateLimiter(MemoryStorage())

    def charge(self, request: Request, cost: int) -> None:
        """Raises a Refusal, and charges nothing, if the client has too little left."""
        if not self._plans or is_this_machine(request):
            return
        client = self._tokens.context(request) or address_of_client(request)
        cost = min(cost, self._limit.amount)
        if self._limiter.test(self._limit, client, cost=cost):
            self._limiter.hit(self._limit, client, cost=cost)
            return
        wait = max(1, math.ceil(self._limiter.get_window_stats(self._limit, client).reset_time - time.time()))
        message = (
            f"This server does the work of {self._plans:,} plans a minute for a client, and this request counts as"
            f" {cost / PLAN:g}. Try again in {wait} s."
        )
        raise Refusal(429, "rate_limited", message, headers={"Retry-After": str(wait)})


def _busy() -> Refusal:
    message = f"This server is too busy just now. Try again in {_RETRY_SECONDS} s."
    return Refusal(503, "server_busy", message, headers={"Retry-After": str(_RETRY_SECONDS)})


class WorkQueue:
    """First come, first served. It is bounded by the cost of what waits, and by how long that waits."""

    def __init__(self) -> None:
        self._places = asyncio.Semaphore(limits.REQUESTS_AT_WORK)
        self._waiting_cost = 0

    def require_room(self, cost: int) -> None:
        if self._waiting_cost + cost > limits.QUEUED_PLANS * PLAN:
            raise _busy()

    @asynccontextmanager
    async def turn(self, cost: int) -> AsyncIterator[None]:
        self._waiting_cost += cost
        try:
            async with asyncio.timeout(limits.QUEUE_SECONDS):
                await self._places.acquire()
        except TimeoutError:
            raise _busy() from None
        finally:
            self._waiting_cost -= cost
        try:
            yield
        finally:
            self._places.release()


class LoadLimit:
    """The middleware that charges each request and queues it. Cheap ones never wait behind plans.

    A turn begins once the whole body is in and ends as the reply starts, so a slow client holds none.
    """

    def __init__(self, app: ASGIApp, rate_limit: RateLimit) -> None:
        self._app, self._rate_limit = app, rate_limit
        self._heavy, self._light = WorkQueue(), WorkQueue()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or is_always_answered(request := Request(scope, receive)):
            await self._app(scope, receive, send)
            return
        async with AsyncExitStack() as turn:
            try:
                body = await read_body(request, limits.INTENT_BYTES)
                cost = cost_of(request, body)
                queue = self._heavy if cost >= PLAN else self._light
                queue.require_room(cost)
                self._rate_limit.charge(request, cost)
                await turn.enter_async_context(queue.turn(cost))
            except Refusal as refusal:
                await refusal_response(request, refusal)(scope, receive, send)
            except ClientDisconnect:
                return
            else:
                await self._app(scope, _replaying(body, receive), _ending(turn, send))


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _ending(turn: AsyncExitStack, send: Send) -> Send:
    async def end_and_send(message: Message) -> None:
        await turn.aclose()
        await send(message)

    return end_and_send
