"""Scrapy's downloader middlewares. Each sees the URL that is really sent, with its parameters filled in."""

import asyncio
from functools import cached_property
from typing import Self, cast

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest

from catalogue.base import limits
from catalogue.model.address import Address
from catalogue.model.target.reasons import ProbeReason
from catalogue.model.target.targets import Outcome
from crawler.net import robots
from crawler.net.engine import Fetched, GuardedRequest, GuardedSpider
from crawler.net.messages import Answer, NoAnswer

_FAILED_DIALS_TO_REST = 3
_REST_MS = 60_000
_RETRY_WAITS_SECONDS = (0.25, 0.5, 1, 2, 4)


class Refused(IgnoreRequest):
    """A rule forbids the request, so it was not sent."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class _Middleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @cached_property
    def spider(self) -> GuardedSpider:
        return cast(GuardedSpider, self._crawler.spider)


class BlocksMiddleware(_Middleware):
    """Refuses what the operator has blocked."""

    def process_request(self, request: GuardedRequest) -> None:
        if outcome := self.spider.network.blocks.of_request(request.address):
            raise Refused(outcome)


class RobotsMiddleware(_Middleware):
    """Refuses what an origin's robots.txt disallows, and reads that file when it is due."""

    async def process_request(self, request: GuardedRequest) -> None:
        if request.meta.get("is_robots"):
            return
        network = self.spider.network
        origin = await network.origins.get(request.address.origin)
        if origin.state.robots_due_at <= network.clock():
            async with origin.robots_turn:
                if origin.state.robots_due_at <= network.clock():
                    answer = await self._fetch(request.address, request.fetch.internal)
                    if answer is not None:
                        robots.take_answer(origin.state, answer, network.clock())
                        origin.changed = True
        if not robots.allows(origin.state.robots, request.fetch.url):
            raise Refused(Outcome(ProbeReason.ROBOTS, "robots.txt disallows it for tollmap"))

    async def _fetch(self, place: Address, internal: bool) -> Answer | NoAnswer | None:
        """Redirects are followed, to other hosts too, as RFC 9309 asks. Each passes the blocks and the guard.

        None if the guard refuses the origin itself. The file then stays due, for an internal request to read.
        """
        address = robots.address_for(place)
        for hops in range(limits.REDIRECT_HOPS + 1):
            fetch = robots.request_for(address, internal=internal and not hops)
            try:
                answer = await self.spider.download(GuardedRequest(fetch, address, meta={"is_robots": True}))
            except Refused as refusal:
                return NoAnswer(refusal.outcome.reason, refusal.outcome.message, connected=False)
            if _is_refused(answer) and not hops:
                return None
            if (moved := robots.moved_to(address, answer)) is None:
                break
            address = await asyncio.to_thread(self.spider.network.fetcher.guard.upgraded, moved)
        return answer


class DeadOriginMiddleware(_Middleware):
    """An origin that takes no connection is not dialled again for each of its routes."""

    async def process_request(self, request: GuardedRequest) -> Fetched | None:
        origin = await self.spider.network.origins.get(request.address.origin)
        if origin.failed_dials >= _FAILED_DIALS_TO_REST and origin.last_failure:
            failed_at, failure = origin.last_failure
            if self.spider.network.clock() - failed_at < _REST_MS:
                request.meta["was_spared"] = True
                return Fetched(request, failure)
        return None

    async def process_response(self, request: GuardedRequest, response: Fetched) -> Fetched:
        origin = await self.spider.network.origins.get(request.address.origin)
        if not isinstance(response.result, NoAnswer) or response.result.connected:
            origin.failed_dials = 0
        elif not request.meta.get("was_spared") and not _is_refused(response.result):
            origin.failed_dials += 1
            origin.last_failure = self.spider.network.clock(), response.result
        return response


class RetryMiddleware(_Middleware):
    """Asks again after a passing failure. The pacer adds any Retry-After to these waits. Probes never use it."""

    async def process_response(self, request: GuardedRequest, response: Fetched) -> Fetched | Request:
        retries = request.meta.get("retry_times", 0)
        if retries >= _retries_allowed(response):
            return response
        await asyncio.sleep(_RETRY_WAITS_SECONDS[retries])
        return request.replace(meta=request.meta | {"retry_times": retries + 1})


def _is_refused(result: Answer | NoAnswer) -> bool:
    """That says nothing of the origin, which an internal request may still reach."""
    return isinstance(result, NoAnswer) and result.reason is ProbeReason.UNSAFE_ADDRESS


def _retries_allowed(response: Fetched) -> int:
    result = response.result
    reason = result.reason if isinstance(result, NoAnswer) else result.body_fault
    if reason in (ProbeReason.CONNECT, ProbeReason.TIMEOUT):
        return 1
    is_passing = reason is ProbeReason.BROKEN or response.status == 429 or response.status >= 500
    return len(_RETRY_WAITS_SECONDS) if is_passing else 0
