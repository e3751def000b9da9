"""The limit on how much work one client may have the server do."""

import math
import time

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from starlette.requests import Request

from catalogue.api.callers import address_of_client, is_this_machine
from catalogue.api.errors import Refusal
from tollmap.serve.costs import PLAN
from tollmap.serve.tokens import Tokens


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
        client = self._tokens.holder(request) or address_of_client(request)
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
