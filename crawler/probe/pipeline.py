"""The item pipeline that probes leave through."""

import asyncio
from contextlib import suppress
from typing import Self, cast

from scrapy.crawler import Crawler

from crawler.probe.spider import Probe, Probes, ProbeSpider

_FLUSH_SECONDS = 0.25
_MOST_UNSAVED = 4_000


class ProbePipeline:
    """Saves probes in batches, and holds the spider back while too many are waiting for the store."""

    def __init__(self, spider: ProbeSpider) -> None:
        self._spider = spider
        self._unsaved: list[Probe] = []
        self._is_closing = asyncio.Event()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(cast(ProbeSpider, crawler.spider))

    async def open_spider(self) -> None:
        self._saving = asyncio.create_task(self._keep_saving())

    def process_item(self, item: Probes) -> Probes:
        self._unsaved += item.probes
        if len(self._unsaved) > _MOST_UNSAVED:
            self._spider.may_go_on.clear()
        return item

    async def close_spider(self) -> None:
        self._is_closing.set()
        await self._saving

    async def _keep_saving(self) -> None:
        """A failure stops the spider. The probes that end after it are still offered to `save`, which may keep them."""
        is_last = False
        while not is_last:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_closing.wait(), _FLUSH_SECONDS)
            is_last = self._is_closing.is_set()
            batch, self._unsaved = self._unsaved, []
            try:
                await self._spider.save(batch)
            except Exception as error:
                self._spider.fail(error)
            self._spider.may_go_on.set()
