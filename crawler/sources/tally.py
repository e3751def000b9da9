"""One pass over one source: its nominations go to the store as they come, and every item is counted."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from catalogue.base.clock import DAY
from catalogue.base.jsontext import Json
from catalogue.model.reports import SourceReport
from catalogue.model.targets import Nomination
from catalogue.model.verdicts import public_source
from crawler.sources.listing_items import Unusable, nomination_of

Nominate = Callable[[Sequence[Nomination]], Awaitable[Counter[str]]]


_ALARMING_FROM = 4


class SourceFailed(Exception):
    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason, self.message = reason, message


class Reading:
    """`memory` is kept until the source's next pass."""

    def __init__(self, report: SourceReport, memory: Json, nominate: Nominate) -> None:
        self.report, self.memory = report, memory
        self._nominate = nominate
        self._seen: set[int] = set()

    async def take(self, items: Sequence[Any], read: Callable[[Any], Nomination] = nomination_of) -> int:
        """Returns how many of the items were not seen before in this pass."""
        before = self.report.fetched
        for start in range(0, len(items), 500):
            nominations = [found for item in items[start : start + 500] if (found := self._read(item, read))]
            counts = await self._nominate(nominations) if nominations else Counter()
            self.report.new += counts["new"]
            self.report.known += counts["known"]
            self.report.over_cap += counts["over_cap"]
            await asyncio.sleep(0)
        return self.report.fetched - before

    def skip(self, why: str) -> None:
        self.report.fetched += 1
        self.report.skipped[why] = self.report.skipped.get(why, 0) + 1

    def fail(self, reason: str, message: str) -> None:
        self.report.status = "partial" if self.report.fetched else "failed"
        self.report.reason, self.report.message = reason, message

    def watch_yield(self, now: int) -> None:
        """Raise the alarm when a source gives under half of what it did lately, or little that we can read."""
        report = self.report
        usual, noted_at = self.memory.get("yield", (0, now))
        got = report.usable + report.over_cap
        if report.reason == "stopped":
            return
        if usual >= _ALARMING_FROM and got * 2 < usual and now - noted_at < 7 * DAY:
            report.alarm = (
                f"{public_source(report.source)} gave {got:,} resources, down from {usual:,}. Nothing was delisted."
            )
            return
        self.memory["yield"] = got, now
        unread = report.skipped.get("no_url", 0) + report.skipped.get("not_json", 0)
        if report.fetched >= _ALARMING_FROM and unread * 2 > report.fetched:
            report.alarm = (
                f"{public_source(report.source)} has {unread:,} items that we cannot read. Nothing was delisted."
            )

    def _read(self, item: Any, read: Callable[[Any], Nomination]) -> Nomination | None:
        try:
            nomination = read(item)
        except Unusable as why:
            if self._is_new(repr(item[:2] if isinstance(item, tuple) else item)):
                self.skip(str(why))
            return None
        if not self._is_new((nomination.address.url, nomination.method, nomination.mcp_tool)):
            return None
        self._seen.add(hash((nomination.address.url, None, nomination.mcp_tool)))
        self.report.fetched += 1
        return nomination

    def _is_new(self, identity: object) -> bool:
        key = hash(identity)
        if key in self._seen:
            return False
        self._seen.add(key)
        return True
