"""Scrapy as tollmap runs it: with no reactor, our own middlewares, and the pacer and guarded fetcher as its handler."""

import asyncio
from dataclasses import dataclass
from typing import Any, cast

from scrapy import Request, Spider, signals
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import AsyncCrawlerRunner
from scrapy.http import Response
from scrapy.settings.default_settings import DOWNLOAD_HANDLERS_BASE
from twisted.python.failure import Failure

from catalogue.base.clock import Clock
from catalogue.model.address import Address
from crawler.net.blocks import Blocks
from crawler.net.fetcher import Fetcher
from crawler.net.messages import Answer, FetchRequest, NoAnswer
from crawler.net.origins import Origins
from crawler.net.pacer import Pacer

_HANDLER = "crawler.net.engine.GuardedHandler"
_SETTINGS = {
    "TWISTED_REACTOR_ENABLED": False,
    # Not DOWNLOAD_HANDLERS_BASE, which Scrapy overwrites with its own handlers when it has no reactor.
    "DOWNLOAD_HANDLERS": dict.fromkeys(DOWNLOAD_HANDLERS_BASE) | {"http": _HANDLER, "https": _HANDLER},
    # The stock middlewares would follow redirects, keep cookies and obey proxy variables, all behind the guard's back.
    "DOWNLOADER_MIDDLEWARES_BASE": {},
    "SPIDER_MIDDLEWARES_BASE": {},
    "EXTENSIONS_BASE": {},
    "REMOTE_CONTROL_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
    # The pacer sets the limits, since it also knows providers and Retry-After.
    "CONCURRENT_REQUESTS": 0,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 1_000,
    "DOWNLOAD_DELAY": 0,
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
    # A callback's output is handled in order, so a source's next page waits until its last one is stored.
    "CONCURRENT_ITEMS": 1,
    "WARN_ON_GENERATOR_RETURN_VALUE": False,
}


@dataclass(frozen=True)
class NetworkAccess:
    """What a spider reaches the network through. Once `stop` is set, nothing more is sent."""

    fetcher: Fetcher
    pacer: Pacer
    blocks: Blocks
    origins: Origins
    clock: Clock
    stop: asyncio.Event


class GuardedRequest(Request):
    """A Scrapy request that carries the request to send, untouched by Scrapy's normalising, and its address."""

    attributes = (*Request.attributes, "fetch", "address")

    def __init__(self, fetch: FetchRequest, address: Address, **options: Any) -> None:
        # Scrapy's own URL only names the download slot and the handler, so the origin is enough.
        defaults: dict[str, Any] = {"url": address.origin, "dont_filter": True}
        super().__init__(**defaults | options)
        self.fetch, self.address = fetch, address


class Fetched(Response):
    """A Scrapy response that carries how the request ended. One that got no answer is an ordinary result too."""

    def __init__(self, request: Request, result: Answer | NoAnswer) -> None:
        super().__init__(request.url, status=result.status if isinstance(result, Answer) else 0)
        self.result = result


class GuardedSpider(Spider):
    """A spider whose requests are all GuardedRequests. `pause_seconds` is the longest Retry-After that it waits out."""

    network: NetworkAccess
    pause_seconds: float = 10
    error: BaseException | None = None

    async def download(self, request: GuardedRequest) -> Answer | NoAnswer:
        """Sends one request through the middlewares, for work in which the next request depends on the answer."""
        assert self.crawler.engine
        return cast(Fetched, await self.crawler.engine.download_async(request)).result

    async def items_handled(self) -> None:
        """For the end of `start`. If its last item were still being handled, Scrapy would idle for five seconds."""
        assert self.crawler.engine
        while (slot := self.crawler.engine.scraper.slot) and not slot.is_idle():
            await asyncio.sleep(0.002)

    def fail(self, error: BaseException) -> None:
        """Ends the run with this error, which Scrapy would only log."""
        self.error = self.error or error
        self.network.stop.set()


async def run_spider(spider: type[GuardedSpider], **arguments: Any) -> None:
    """`arguments` become the spider's attributes."""
    runner = AsyncCrawlerRunner(_SETTINGS)
    crawler = runner.create_crawler(spider)

    def fail(failure: Failure, spider: GuardedSpider) -> None:
        spider.fail(cast(BaseException, failure.value))

    crawler.signals.connect(fail, signals.spider_error)
    await runner.crawl(crawler, **arguments)
    error = cast(GuardedSpider, crawler.spider).error
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if error:
        raise error


class GuardedHandler(BaseDownloadHandler):
    """Stands in for Scrapy's own, which lose headers over 16 KB, accept any certificate and dial any address."""

    async def download_request(self, request: Request) -> Response:
        assert isinstance(request, GuardedRequest)
        spider = cast(GuardedSpider, self.crawler.spider)
        network = spider.network

        async def send_now(fetch: FetchRequest) -> Answer | NoAnswer:
            if before_sending := request.meta.get("before_sending"):
                await before_sending()
            return await network.fetcher.send(fetch)

        send = network.pacer.paced(send_now, request.address, network.stop, spider.pause_seconds)
        return Fetched(request, await send(request.fetch))
