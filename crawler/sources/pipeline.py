"""The item pipeline that nominations leave through."""

import asyncio
from typing import Self, cast

from scrapy.crawler import Crawler

from crawler.sources.spiders import SourceSpider
from crawler.sources.tally import Finished, Nominations


class NominationPipeline:
    """Stores one batch at a time. A source's next request waits for its batches, so a slow store slows the spider."""

    def __init__(self, spider: SourceSpider) -> None:
        self._spider = spider
        self._turn = asyncio.Lock()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(cast(SourceSpider, crawler.spider))

    async def process_item(self, item: Nominations | Finished) -> Nominations | Finished:
        async with self._turn:
            if self._spider.error:  # a source's place must not move past what was not stored
                return item
            try:
                if isinstance(item, Finished):
                    await self._spider.finish(item.tally)
                else:
                    item.tally.count_stored(await self._spider.nominate(item))
            except Exception as error:
                self._spider.fail(error)
        return item
