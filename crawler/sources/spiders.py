"""The spiders that read listings and origins, and the pipeline that their nominations leave through."""

import asyncio
import logging
from collections import Counter, deque
from collections.abc import AsyncIterator, Awaitable, Callable, Generator, Iterator
from dataclasses import replace
from typing import Any, Self, cast

from scrapy.crawler import Crawler
from twisted.python.failure import Failure

from catalogue.base import limits
from catalogue.model.address import Address
from catalogue.model.target.reasons import ProbeReason
from catalogue.model.target.targets import Trust
from catalogue.model.target.verdicts import public_source
from catalogue.store.db.database import StoreError
from crawler.net.engine import Fetched, GuardedRequest, GuardedSpider
from crawler.net.messages import Abandoned, FetchRequest
from crawler.net.middlewares import BlocksMiddleware, Refused, RetryMiddleware, RobotsMiddleware
from crawler.net.pacer import HostPaused
from crawler.sources.documents import document_in
from crawler.sources.listings import ListingPager, PaidLimitMiddleware
from crawler.sources.origins import Manifests
from crawler.sources.reading import Finished, Nominations, SourceFailed, SourceReading

log = logging.getLogger(__name__)

_AT_ONCE = 16
_PIPELINE = {"ITEM_PIPELINES": {"crawler.sources.spiders.NominationPipeline": 100}}

SpiderOutput = Iterator[GuardedRequest | Nominations | Finished]


class SourceSpider(GuardedSpider):
    """Does a few of `readings` at a time. The pipeline hands its items to `nominate` and `finish`."""

    pause_seconds = 120

    readings: deque[SourceReading]
    nominate: Callable[[Nominations], Awaitable[Counter[str]]]
    finish: Callable[[SourceReading], Awaitable[None]]

    def read(self, reading: SourceReading) -> SpiderOutput:
        """The first output for a source."""
        raise NotImplementedError

    async def start(self) -> AsyncIterator[Any]:
        for _ in range(_AT_ONCE):
            for output in self._next_source():
                yield output
        await self.items_handled()

    def contained(self, reading: SourceReading, work: SpiderOutput) -> SpiderOutput:
        """All of `work`. If that leaves no request out, the source is finished and the next one begins."""
        if not (yield from self._until_finished(reading, work)):
            yield from self._next_source()

    def permitted(self, fetch: FetchRequest, address: Address, reading: SourceReading) -> FetchRequest:
        return replace(fetch, internal=self.network.blocks.internal.vouch_for(reading.report.source, address))

    def on_error(self, failure: Failure) -> SpiderOutput:
        (progress,) = failure.request.cb_kwargs.values()  # type: ignore[attr-defined]
        return self.contained(progress.reading, self.recover(progress, cast(BaseException, failure.value)))

    def recover(self, progress: Any, error: BaseException) -> SpiderOutput:
        """The output that follows a request which was not sent. By default its source ends there."""
        yield from ()
        raise error

    def _next_source(self) -> SpiderOutput:
        while self.readings:
            reading = self.readings.popleft()
            if (yield from self._until_finished(reading, self.read(reading))):
                return

    def _until_finished(self, reading: SourceReading, work: SpiderOutput) -> Generator[Any, None, bool]:
        """Returns whether the source goes on. Whatever stops it costs that source alone."""
        goes_on = False
        try:
            for output in work:
                goes_on = isinstance(output, GuardedRequest)
                yield output
        except SourceFailed as failure:
            reading.fail(failure.reason, failure.message)
        except Refused as refusal:
            reading.fail(refusal.outcome.reason, "the operator blocks it")
        except HostPaused as pause:
            reading.fail(ProbeReason.RATE_LIMITED, "it asked us to come back later")
            reading.memory["not_before"] = pause.until
        except Abandoned:
            reading.fail("stopped", "the pass ended first; the next one goes on from here")
            reading.report.status = "partial"
        except StoreError:
            raise
        except Exception:
            log.exception("Reading %s failed", public_source(reading.report.source))
            reading.fail(ProbeReason.OUR_FAULT, "tollmap failed on it; the log has the details")
        if not goes_on:
            yield Finished(reading)
        return goes_on


class ListingSpider(SourceSpider):
    """Pages each listing to its end."""

    name = "listings"
    custom_settings: dict[Any, Any] = _PIPELINE | {
        "DOWNLOADER_MIDDLEWARES": {BlocksMiddleware: 100, RetryMiddleware: 200, PaidLimitMiddleware: 300}
    }

    def read(self, reading: SourceReading) -> SpiderOutput:
        yield self._request(ListingPager(reading, self.network.clock()))

    def parse_page(self, response: Fetched, pager: ListingPager) -> SpiderOutput:
        return self.contained(pager.reading, self._read_page(response, pager))

    def recover(self, progress: ListingPager, error: BaseException) -> SpiderOutput:
        if not isinstance(error, HostPaused):
            raise error
        progress.reading.memory["not_before"] = error.until
        progress.break_off(SourceFailed(ProbeReason.RATE_LIMITED, "it asked us to come back later"))
        yield from ()

    def _read_page(self, response: Fetched, pager: ListingPager) -> SpiderOutput:
        try:
            page = pager.page_of(document_in(response.result))
        except SourceFailed as failure:
            pager.take_failure(failure)
        else:
            fetched = pager.reading.report.fetched
            yield from pager.reading.take(page.items)
            pager.take_page(page, fresh=pager.reading.report.fetched - fetched)
        if not pager.is_done:
            yield self._request(pager)

    def _request(self, pager: ListingPager) -> GuardedRequest:
        fetch = self.permitted(pager.request(), pager.address, pager.reading)
        return GuardedRequest(
            fetch, pager.address, callback=self.parse_page, errback=self.on_error, cb_kwargs={"pager": pager}
        )


class ManifestSpider(SourceSpider):
    """Reads each origin's /.well-known/x402 and OpenAPI document. `is_stand_in` is as in `Manifests`."""

    name = "manifests"
    is_stand_in = False
    custom_settings: dict[Any, Any] = _PIPELINE | {
        "DOWNLOADER_MIDDLEWARES": {BlocksMiddleware: 100, RobotsMiddleware: 200}
    }

    def read(self, reading: SourceReading) -> SpiderOutput:
        if outcome := self.network.blocks.of_request(reading.source.address):
            raise Refused(outcome)
        yield from self._go_on(Manifests(reading, self.network.clock(), is_stand_in=self.is_stand_in))

    def parse_manifest(self, response: Fetched, manifests: Manifests) -> SpiderOutput:
        return self.contained(manifests.reading, self._read_manifest(response, manifests))

    def recover(self, progress: Manifests, error: BaseException) -> SpiderOutput:
        if not isinstance(error, Refused):
            raise error
        progress.take_failure(SourceFailed(error.outcome.reason, error.outcome.message))
        yield from self._go_on(progress)

    def _read_manifest(self, response: Fetched, manifests: Manifests) -> SpiderOutput:
        try:
            manifests.take_document(document_in(response.result))
        except SourceFailed as failure:
            manifests.take_failure(failure)
        yield from self._go_on(manifests)

    def _go_on(self, manifests: Manifests) -> SpiderOutput:
        if (address := manifests.next_address()) is None:
            yield from manifests.nominations()
            return
        fetch = FetchRequest("GET", address.url, max_body_bytes=limits.MANIFEST_BYTES)
        fetch = self.permitted(fetch, address, manifests.reading)
        yield GuardedRequest(
            fetch, address, callback=self.parse_manifest, errback=self.on_error, cb_kwargs={"manifests": manifests}
        )


# For each kind of source: the spider that reads it, and how far its nominations are trusted.
SOURCE_KINDS: dict[str, tuple[type[SourceSpider], Trust]] = {
    "listing": (ListingSpider, Trust.LISTING),
    "origin": (ManifestSpider, Trust.ORIGIN),
}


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
                    await self._spider.finish(item.reading)
                else:
                    item.reading.count_stored(await self._spider.nominate(item))
            except Exception as error:
                self._spider.fail(error)
        return item
