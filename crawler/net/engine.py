"""Scrapy, run without a reactor and with the guarded fetcher as its only way out."""

from collections.abc import AsyncIterator
from typing import Any, cast

from scrapy import Request, Spider
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import AsyncCrawlerRunner
from scrapy.http import Response
from scrapy.settings.default_settings import DOWNLOAD_HANDLERS_BASE

from crawler.net.fetcher import Fetcher
from crawler.net.messages import Answer, FetchRequest, NoAnswer


class _Fetched(Response):
    result: Answer | NoAnswer


class GuardedHandler(BaseDownloadHandler):
    """Scrapy's own handlers lose headers over 16 KB, accept any certificate and dial any address."""

    async def download_request(self, request: Request) -> Response:
        result = await cast(GuardedSpider, self.crawler.spider).fetcher.send(request.meta["ask"])
        response = _Fetched(request.url, status=result.status if isinstance(result, Answer) else 0)
        response.result = result
        return response


_SETTINGS = {
    "TWISTED_REACTOR_ENABLED": False,
    # Not DOWNLOAD_HANDLERS_BASE, which Scrapy overwrites with its own handlers when it has no reactor.
    "DOWNLOAD_HANDLERS": dict.fromkeys(DOWNLOAD_HANDLERS_BASE) | {"http": GuardedHandler, "https": GuardedHandler},
    # No redirects, retries, cookies or proxies, and no remote control.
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
}


class GuardedSpider(Spider):
    """Each request depends on the last answer, so subclasses write `work` as a coroutine that awaits `send`."""

    fetcher: Fetcher
    error: Exception | None = None

    async def work(self) -> None:
        raise NotImplementedError

    async def start(self) -> AsyncIterator[Any]:
        try:
            await self.work()
        except Exception as error:  # Scrapy would only log it
            self.error = error
        return
        yield

    async def send(self, request: FetchRequest) -> Answer | NoAnswer:
        assert self.crawler.engine
        response = await self.crawler.engine.download_async(
            Request(request.url, method=request.method, meta={"ask": request})
        )
        return cast(_Fetched, response).result


async def run_spider(spider: type[GuardedSpider], **arguments: Any) -> None:
    runner = AsyncCrawlerRunner(_SETTINGS)
    crawler = runner.create_crawler(spider)
    await runner.crawl(crawler, **arguments)
    error: BaseException | None = cast(GuardedSpider, crawler.spider).error
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if error:
        raise error
