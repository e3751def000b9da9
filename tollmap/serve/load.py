"""Letting requests in a few at a time, and turning away at once those that would wait long."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from catalogue.api.errors import Refusal, read_body
from catalogue.base import limits
from tollmap.serve.costs import PLAN, cost_of, is_always_answered
from tollmap.serve.rate_limit import RateLimit
from tollmap.serve.refusing import refusal_response

_RETRY_SECONDS = 2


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
