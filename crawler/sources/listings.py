"""Paging a Bazaar listing to its end, and reading a saved one."""

import asyncio
import gzip
import math
import time
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from yarl import URL

from catalogue.base import limits
from catalogue.base.jsontext import JsonError, parse_records
from catalogue.model.address import Address
from crawler.net.messages import FetchRequest, Send
from crawler.sources.documents import fetch_json
from crawler.sources.listing_items import envelope
from crawler.sources.tally import Reading, SourceFailed

# The largest size that the specification allows, and a round one: some listings round any other.
PAGE_SIZE = 100
_SLACK_ITEMS = 5_000
_STALE_PAGES_TO_STOP = 4
_OVER_CAP_PAGES_TO_STOP = 100


@dataclass(frozen=True)
class _Page:
    """`offset` and `limit` are what the listing says it used."""

    items: list[Any]
    offset: int
    limit: int | None
    total: int | None


async def read_listing(address: Address, send: Send, reading: Reading) -> None:
    """A pass that is cut short leaves its place in memory, so that the next one reads the rest first."""
    pager = _Pager(address, send, reading)
    resume_at = reading.memory.get("offset", 0)
    if resume_at:
        await pager.read(resume_at)
    await pager.read(0, resume_at or None)
    reading.memory.pop("offset", None)
    report = reading.report
    report.duplicates = max(0, min(sum(pager.rows_at.values()), report.total or limits.LISTING_ITEMS) - report.fetched)
    if report.total is not None and report.fetched + report.duplicates < report.total:
        raise SourceFailed("ended_early", "the listing ended before its stated total")


class _Pager:
    def __init__(self, address: Address, send: Send, reading: Reading) -> None:
        self.url, self.send, self.reading = URL(address.url, encoded=True), send, reading
        self.deadline = time.monotonic() + limits.LISTING_SECONDS
        self.pages = self.pages_over_cap = 0
        self.snaps_offsets = False
        # A listing may hold one resource twice, so its rows are counted apart from its distinct items.
        self.rows_at: dict[int, int] = {}

    async def read(self, offset: int, until: int | None = None) -> None:
        report = self.reading.report
        furthest, stale = -1, 0
        while until is None or offset < until:
            past_total = report.total is not None and offset >= report.total
            try:
                page = await self._fetch(offset)
            except SourceFailed:
                if past_total and offset:
                    return
                self.reading.memory.pop("offset", None)
                raise
            lost = (report.total or 0) - page.total if page.total is not None else 0
            report.total = report.total if page.total is None else page.total
            fresh = await self._take(page)
            if page.offset < offset and not self.snaps_offsets:
                self.snaps_offsets = True
            elif offset >= furthest:
                stale = 0 if fresh else stale + 1
            step = self._step(page)
            if offset > furthest and lost > 0 and offset:
                # Rows were removed meanwhile, so some that we have not seen have slid back behind us.
                furthest, offset = offset, max(0, offset - math.ceil(lost / step) * step)
                continue
            furthest = max(furthest, offset)
            if self._is_last(page, fresh, offset):
                return
            if stale >= _STALE_PAGES_TO_STOP:
                raise SourceFailed("repeated_pages", "the listing keeps sending the same page, or none")
            if stale != 1:  # the first stale page is asked for again, in case a cache sent it
                offset = max(page.offset + step, offset + 1) if fresh or not stale else offset + step
            self.reading.memory["offset"] = offset

    def _step(self, page: _Page) -> int:
        """A short page is a listing's own cap on size, unless it snaps offsets, when rows were only left out."""
        return (page.limit if self.snaps_offsets else None) or len(page.items) or page.limit or PAGE_SIZE

    def _is_last(self, page: _Page, fresh: int, offset: int) -> bool:
        if page.total is None:
            return not fresh
        # A full page at the stated total is followed up, because totals lag.
        full = len(page.items) >= (page.limit or PAGE_SIZE)
        return offset + len(page.items) >= page.total and not (full and fresh)

    async def _take(self, page: _Page) -> int:
        report = self.reading.report
        usable, over_cap = report.usable, report.over_cap
        fresh = await self.reading.take(page.items)
        self.pages += 1
        if fresh:
            self.rows_at[page.offset] = len(page.items)
        self.pages_over_cap = self.pages_over_cap + 1 if report.usable == usable and report.over_cap > over_cap else 0
        passed = {
            f"{limits.LISTING_PAGES:,} pages": self.pages >= limits.LISTING_PAGES,
            f"{limits.LISTING_ITEMS:,} items": report.fetched >= limits.LISTING_ITEMS,
            f"{limits.LISTING_SECONDS:,} seconds": time.monotonic() > self.deadline,
            "twice its own total": page.total is not None and report.fetched > 2 * page.total + _SLACK_ITEMS,
            "its providers' caps": self.pages_over_cap >= _OVER_CAP_PAGES_TO_STOP,
        }
        if limit := next((name for name, is_passed in passed.items() if is_passed), None):
            self.reading.memory.pop("offset", None)
            raise SourceFailed("listing_too_long", f"the listing went on past {limit}")
        return fresh

    async def _fetch(self, offset: int) -> _Page:
        url = str(self.url.update_query(limit=PAGE_SIZE, offset=offset))
        request = FetchRequest(
            "GET",
            url,
            max_body_bytes=limits.LISTING_PAGE_BYTES,
            patience=limits.LISTING_PAGE_SECONDS / limits.REQUEST_SECONDS,
        )
        found = envelope(await fetch_json(self.send, request, retry=True))
        if found is None:
            raise SourceFailed("not_a_listing", "sent JSON with no `items` or `resources` list")
        items, pagination = found
        stated = {key: _count(pagination.get(key)) for key in ("offset", "limit", "total")}
        used = offset if stated["offset"] is None else min(stated["offset"], offset)
        return _Page(items, used, stated["limit"], stated["total"])


def _count(value: Any) -> int | None:
    text = str(value)
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else None


async def read_saved_listing(path: Path, reading: Reading) -> None:
    """A page, a list of items, or JSON Lines of either."""
    text = await asyncio.to_thread(_saved_text, path)
    try:
        await _take_document(parse_records(text), reading)
    except JsonError as error:
        lines = [line for line in text.split("\n") if line.strip()]
        if not any(line.lstrip().startswith("{") and line.rstrip().endswith(("}", "},")) for line in lines[:3]):
            raise SourceFailed("not_json", f"is neither JSON nor JSON Lines: {error}") from None
        for start in range(0, len(lines), 500):
            await reading.take([item for line in lines[start : start + 500] for item in _line_items(line, reading)])


async def _take_document(document: Any, reading: Reading) -> None:
    items, pagination = envelope(document) or ([document], {})
    reading.report.total = _count(pagination.get("total"))
    await reading.take(items)


def _line_items(line: str, reading: Reading) -> list[Any]:
    try:
        document = parse_records(line.rstrip().removesuffix(","))
    except JsonError:
        reading.skip("not_json")
        return []
    return (envelope(document) or ([document], {}))[0]


def _saved_text(path: Path) -> str:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            text = file.read(limits.SAVED_LISTING_BYTES + 1)
    except UnicodeDecodeError:
        raise SourceFailed("not_json", "is not UTF-8 text; save it with the UTF-8 encoding") from None
    except (OSError, EOFError, zlib.error) as error:
        raise SourceFailed("unreadable", f"cannot be read: {error}") from None
    if len(text) > limits.SAVED_LISTING_BYTES:
        raise SourceFailed("listing_too_long", f"is larger than {limits.SAVED_LISTING_BYTES:,} bytes")
    return text
