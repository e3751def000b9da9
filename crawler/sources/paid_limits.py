"""Waiting out the 402 that a listing answers, in place of 429, to sell a higher rate limit."""

import asyncio
from contextlib import suppress
from typing import Self, cast

from scrapy import Request
from scrapy.crawler import Crawler

from catalogue.base.clock import SECOND
from crawler.net.engine import Fetched, GuardedRequest, GuardedSpider
from crawler.net.messages import Answer
from crawler.net.pacer import HostPaused

# Together they outlast a limit that is counted by the minute.
_WAITS_MS = tuple(seconds * SECOND for seconds in (2, 4, 8, 16, 32))


class PaidLimitMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_response(self, request: GuardedRequest, response: Fetched) -> Fetched | Request:
        """A first page with no Retry-After is not waited for, since that listing may never be free."""
        spider, waits = cast(GuardedSpider, self._crawler.spider), request.meta.get("waits", 0)
        if not isinstance(response.result, Answer) or response.status != 402 or waits >= len(_WAITS_MS):
            return response
        now = spider.access.clock()
        stated = response.result.retry_after_ms(now)
        if stated is None and not request.cb_kwargs["pager"].has_read_a_page:
            return response
        wait = _WAITS_MS[waits] if stated is None else stated
        if wait > spider.pause_seconds * SECOND:
            raise HostPaused(now + wait)
        with suppress(TimeoutError):
            await asyncio.wait_for(spider.access.stop.wait(), wait / SECOND)
        return request.replace(meta=request.meta | {"waits": waits + 1})
