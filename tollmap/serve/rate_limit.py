"""The limit on how often a client may have the server rank, which is the one thing that costs it much."""

import math
import time

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from starlette.requests import Request

from catalogue.api.callers import address_of_client, is_this_machine
from catalogue.api.errors import Refusal
from tollmap.serve.base_path import route_path
from tollmap.serve.tokens import Tokens

_POSTS_THAT_RANK = ("/v1/resolve", "/v1/purchases/plan", "/mcp")
_PARAMETERS_WITH_A_NEED = ("q", "query", "need")


class ResolveLimit:
    """Counts by token where the client has one, and otherwise by address. The server's own machine is not counted."""

    def __init__(self, per_minute: int, tokens: Tokens) -> None:
        self._limit, self._tokens = RateLimitItemPerMinute(per_minute), tokens
        self._limiter = MovingWindowRateLimiter(MemoryStorage())

    def objection(self, request: Request) -> Refusal | None:
        if not _ranks(request) or is_this_machine(request):
            return None
        client = self._tokens.holder(request) or address_of_client(request)
        if self._limiter.hit(self._limit, client):
            return None
        wait = max(1, math.ceil(self._limiter.get_window_stats(self._limit, client).reset_time - time.time()))
        message = f"This server takes {self._limit.amount:,} searches a minute from a client. Try again in {wait} s."
        return Refusal(429, "rate_limited", message, headers={"Retry-After": str(wait)})


def _ranks(request: Request) -> bool:
    if request.method == "POST":
        return route_path(request.scope) in _POSTS_THAT_RANK
    return any(value for name in _PARAMETERS_WITH_A_NEED for value in request.query_params.getlist(name))
