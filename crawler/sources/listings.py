"""Paging a Bazaar listing to its end, however badly it pages and whatever its rate limit."""

import asyncio
import math
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self, cast

from scrapy import Request
from scrapy.crawler import Crawler
from yarl import URL

from catalogue.base import limits
from catalogue.base.clock import DAY, SECOND
from catalogue.model.target.reasons import ProbeReason
from crawler.net.engine import Fetched, GuardedRequest, GuardedSpider
from crawler.net.messages import Answer, FetchRequest
from crawler.net.pacer import HostPaused
from crawler.sources.documents import Moved, Paywalled
from crawler.sources.listing_items import envelope
from crawler.sources.reading import SourceFailed, SourceReading

# Together they outlast a limit that is counted by the minute.
_WAITS_MS = tuple(seconds * SECOND for seconds in (2, 4, 8, 16, 32))

# The largest page that any known listing gives, and the largest that the specification allows. Both are round
# numbers, since some listings round any other.
_LARGE_PAGE, _USUAL_PAGE = 1_000, 100
_MAY_MEAN_TOO_LARGE = frozenset(
    {ProbeReason.ODD_STATUS, ProbeReason.BODY_TOO_LARGE, ProbeReason.TIMEOUT, "not_json", "not_a_listing"}
)
_SLACK_ITEMS = 5_000
_STALE_PAGES_TO_STOP = 4
_OVER_CAP_ITEMS_TO_STOP = 10_000


class PaidLimitMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_response(self, request: GuardedRequest, response: Fetched) -> Fetched | Request:
        """A first page with no Retry-After is not waited for, since that listing may never be free."""
        spider, retries = cast(GuardedSpider, self._crawler.spider), request.meta.get("retries", 0)
        if not isinstance(response.result, Answer) or response.status != 402 or retries >= len(_WAITS_MS):
            return response
        now = spider.network.clock()
        stated = response.result.retry_after_ms(now)
        if stated is None and not request.cb_kwargs["pager"].has_read_a_page:
            return response
        wait = _WAITS_MS[retries] if stated is None else stated
        if wait > spider.pause_seconds * SECOND:
            raise HostPaused(now + wait)
        with suppress(TimeoutError):
            await asyncio.wait_for(spider.network.stop.wait(), wait / SECOND)
        return request.replace(meta=request.meta | {"retries": retries + 1})


@dataclass(frozen=True)
class ListingPage:
    """One page of a listing. `offset`, `limit` and `total` are as the listing states them."""

    items: list[Any]
    offset: int
    limit: int | None
    total: int | None


def stated_count(value: Any) -> int | None:
    text = str(value)
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else None


class ListingPager:
    """Where one pass over a listing has got to.

    A pass that was cut short left its place in the reading's memory. The next one reads from there to the end, and then
    from the start up to there.
    """

    def __init__(self, reading: SourceReading, now: int) -> None:
        address = reading.source.address
        self.address, self.reading, self._now = address, reading, now
        self.is_done = False
        self._report = reading.report
        self._deadline = time.monotonic() + limits.LISTING_SECONDS
        self._pages = self._items_over_cap = 0
        self._is_held_small = now < reading.memory.get("small_pages_until", 0) <= now + DAY
        self._size = _USUAL_PAGE if self._is_held_small else _LARGE_PAGE
        self._stored = (0, 0)
        self._snaps_offsets = False
        # A listing may hold one resource twice, so its rows are counted apart from its distinct items.
        self._rows_at: dict[int, int] = {}
        self._resumed_at: int = reading.memory.get("offset", 0)
        self._offset = self._resumed_at
        self._until: int | None = None
        self._furthest = -1
        self._stale_pages = 0

    def request(self) -> FetchRequest:
        url = URL(self.address.url, encoded=True).update_query(limit=self._size, offset=self._offset)
        patience = limits.LISTING_PAGE_SECONDS / limits.REQUEST_SECONDS
        return FetchRequest("GET", str(url), max_body_bytes=limits.LISTING_PAGE_BYTES, patience=patience)

    @property
    def has_read_a_page(self) -> bool:
        return self._pages > 0

    def page_of(self, document: Any) -> ListingPage:
        if (found := envelope(document)) is None:
            raise SourceFailed("not_a_listing", "sent JSON with no `items` or `resources` list")
        items, pagination = found
        offset, limit, total = (stated_count(pagination.get(key)) for key in ("offset", "limit", "total"))
        return ListingPage(items, self._offset if offset is None else min(offset, self._offset), limit, total)

    def take_failure(self, failure: SourceFailed) -> None:
        """Raises the failure, unless a smaller page may cure it or the page was only a check past the stated total."""
        total = self._report.total
        if self._offset and total is not None and self._offset >= total:
            self._end_stretch()
        elif isinstance(failure, Paywalled):
            self.break_off(
                SourceFailed(ProbeReason.RATE_LIMITED, "answered 402, which a listing does past its rate limit")
            )
        elif failure.reason == ProbeReason.RATE_LIMITED:
            self.break_off(failure)
        elif self._size > _USUAL_PAGE and failure.reason in _MAY_MEAN_TOO_LARGE and not isinstance(failure, Moved):
            self._size = _USUAL_PAGE
        else:
            # A page that has now failed twice may always fail, and must not keep us from the pages before it.
            if self._offset == self.reading.memory.pop("failed_at", None):
                self.reading.memory.pop("offset", None)
            else:
                self.reading.memory["failed_at"] = self._offset
            raise failure

    def break_off(self, failure: SourceFailed) -> None:
        """Ends the pass and keeps its place. It raises the failure, unless this pass has finished what others began."""
        self.reading.is_one_of_several = bool(self._pages)
        if self._until is None:
            raise failure
        self.is_done = True

    def take_page(self, page: ListingPage, fresh: int) -> None:
        """Moves on from a page, of which `fresh` items were new to this pass."""
        rows_lost = 0 if page.total is None else (self._report.total or 0) - page.total
        if page.total is not None:
            self._report.total = page.total
        self._count(page, fresh)
        self._require_within_limits(page)
        if page.offset < self._offset and not self._snaps_offsets:
            self._snaps_offsets = True
        elif self._offset >= self._furthest:
            self._stale_pages = 0 if fresh else self._stale_pages + 1
        is_new_ground = self._offset > max(self._furthest, 0)
        self._furthest = max(self._furthest, self._offset)
        if is_new_ground and rows_lost > 0:
            self._step_back(page, rows_lost)
        elif self._is_last(page, fresh):
            self._end_stretch()
        else:
            self._step_on(page, fresh)
        if not self.is_done and time.monotonic() > self._deadline:
            self.break_off(
                SourceFailed("listing_too_long", f"the listing went on past {limits.LISTING_SECONDS:,} seconds")
            )

    def _end_stretch(self) -> None:
        if self._resumed_at and self._until is None:
            self._offset, self._until = 0, self._resumed_at
            self._furthest, self._stale_pages = -1, 0
            return
        self.is_done = True
        self.reading.memory.pop("offset", None)
        report = self._report
        rows = min(sum(self._rows_at.values()), report.total or limits.LISTING_ITEMS)
        report.duplicates = max(0, rows - report.fetched)
        if report.total is not None and report.fetched + report.duplicates < report.total:
            raise SourceFailed("ended_early", "the listing ended before its stated total")

    def _step_back(self, page: ListingPage, rows_lost: int) -> None:
        """Rows were removed meanwhile, so some that we have not seen have slid back behind us."""
        step = self._step(page)
        self._offset = max(0, self._offset - math.ceil(rows_lost / step) * step)

    def _step_on(self, page: ListingPage, fresh: int) -> None:
        """The first stale page is asked for again, in case a cache sent it. Later ones are stepped over."""
        if self._stale_pages >= _STALE_PAGES_TO_STOP:
            self.reading.memory.pop("offset", None)
            raise SourceFailed("repeated_pages", "the listing keeps sending the same page, or none")
        if self._stale_pages == 0 or (fresh and self._stale_pages > 1):
            self._offset = max(page.offset + self._step(page), self._offset + 1)
        elif self._stale_pages > 1:
            self._offset += self._step(page)
        self.reading.memory["offset"] = self._offset
        if self._until is not None and self._offset >= self._until:
            self._end_stretch()

    def _step(self, page: ListingPage) -> int:
        """A short page is a listing's own cap on size, unless it snaps offsets, when rows were only left out."""
        if self._snaps_offsets and page.limit:
            return page.limit
        return len(page.items) or page.limit or _USUAL_PAGE

    def _is_last(self, page: ListingPage, fresh: int) -> bool:
        if page.total is None:
            return not fresh
        # A full page at the stated total is followed up, because totals lag.
        is_full = len(page.items) >= (page.limit or _USUAL_PAGE)
        return self._offset + len(page.items) >= page.total and not (is_full and fresh)

    def _count(self, page: ListingPage, fresh: int) -> None:
        self._pages += 1
        self.reading.memory.pop("failed_at", None)
        if self._size == _USUAL_PAGE and not self._is_held_small:
            self.reading.memory["small_pages_until"] = self._now + DAY
        if fresh:
            self._rows_at[page.offset] = len(page.items)
        usable, over_cap = self._stored
        self._stored = self._report.usable, self._report.over_cap
        self._items_over_cap += self._report.over_cap - over_cap
        if self._report.usable > usable:
            self._items_over_cap = 0

    def _require_within_limits(self, page: ListingPage) -> None:
        fetched = self._report.fetched
        passed = {
            f"{limits.LISTING_PAGES:,} pages": self._pages >= limits.LISTING_PAGES,
            f"{limits.LISTING_ITEMS:,} items": max(fetched, self._offset) >= limits.LISTING_ITEMS,
            "twice its own total": page.total is not None and fetched > 2 * page.total + _SLACK_ITEMS,
            "its providers' caps": self._items_over_cap >= _OVER_CAP_ITEMS_TO_STOP,
        }
        for limit, is_passed in passed.items():
            if is_passed:
                self.reading.memory.pop("offset", None)
                raise SourceFailed("listing_too_long", f"the listing went on past {limit}")
