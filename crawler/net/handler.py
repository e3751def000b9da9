"""Scrapy's download handler: the pacer, then the guarded fetcher."""

from typing import cast

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.http import Response

from crawler.net.engine import Fetched, GuardedRequest, GuardedSpider
from crawler.net.messages import Answer, FetchRequest, NoAnswer


class GuardedHandler(BaseDownloadHandler):
    """Stands in for Scrapy's own, which lose headers over 16 KB, accept any certificate and dial any address."""

    async def download_request(self, request: Request) -> Response:
        assert isinstance(request, GuardedRequest)
        spider = cast(GuardedSpider, self.crawler.spider)
        access = spider.access

        async def send_now(fetch: FetchRequest) -> Answer | NoAnswer:
            if before_sending := request.meta.get("before_sending"):
                await before_sending()
            return await access.fetcher.send(fetch)

        send = access.pacer.paced(send_now, request.address, access.stop, spider.pause_seconds)
        return Fetched(request, await send(request.fetch))
