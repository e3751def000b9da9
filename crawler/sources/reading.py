"""A source, and one reading of it, which counts its items and turns them into nominations."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from catalogue.base.clock import DAY
from catalogue.base.jsontext import Json
from catalogue.model.address import Address
from catalogue.model.target.reports import SourceReport
from catalogue.model.target.targets import Nomination
from catalogue.model.target.verdicts import public_source
from crawler.sources.listing_items import Unusable, nomination_of
from crawler.sources.mentions import Unprobed

log = logging.getLogger(__name__)

_ALARMING_FROM = 4
ITEMS_AT_ONCE = 500
_Read = TypeVar("_Read")


class Source(NamedTuple):
    """A listing, at a URL or saved in a file, or an origin with manifests."""

    where: Address | Path
    kind: Literal["listing", "origin"]

    @property
    def name(self) -> str:
        return str(self.where) if isinstance(self.where, Path) else self.where.url

    @property
    def address(self) -> Address:
        """Only for one that is not a file."""
        assert isinstance(self.where, Address)
        return self.where


class SourceFailed(Exception):
    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason, self.message = reason, message


@dataclass
class Nominations:
    """A spider's item: some of what a source names."""

    reading: "SourceReading"
    nominations: list[Nomination]


@dataclass
class Finished:
    """A spider's item: the pass over a source has ended, well or not."""

    reading: "SourceReading"


class SourceReading:
    """One pass over one source. Every item is counted in `report`, and `memory` is kept for the next pass.

    `unprobed` has the routes that look paid and were not nominated, each with why. A pass `is_one_of_several` if
    the source takes more than one to read.
    """

    def __init__(self, source: Source, memory: Json) -> None:
        self.source, self.memory = source, memory
        self.report = SourceReport(source=source.name, kind=source.kind)
        self.unprobed: list[tuple[Nomination, str]] = []
        self.skipped_places: dict[str, list[str]] = defaultdict(list)
        self.is_one_of_several = False
        self._seen: set[int] = set()

    def take(self, items: Sequence[Any], read: Callable[[Any], Nomination] = nomination_of) -> Iterator[Nominations]:
        """The items that are usable and new to this pass, in batches."""
        for start in range(0, len(items), ITEMS_AT_ONCE):
            found = (self._read(item, read) for item in items[start : start + ITEMS_AT_ONCE])
            if nominations := [nomination for nomination in found if nomination]:
                yield Nominations(self, nominations)

    def count_stored(self, counts: Counter[str]) -> None:
        self.report.new += counts["new"]
        self.report.known += counts["known"]
        self.report.over_cap += counts["over_cap"]
        if counts["unstorable"]:
            self.report.skipped["unstorable"] = self.report.skipped.get("unstorable", 0) + counts["unstorable"]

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
        if report.reason == "stopped" or self.is_one_of_several:
            if got > usual:
                self.memory["yield"] = got, now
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

    def attempt(self, item: Any, read: Callable[[Any], _Read]) -> _Read | None:
        """What `read` makes of the item, or None once the item is counted as skipped."""
        try:
            return read(item)
        except Unusable as why:
            if self._is_new(repr((str(why), item[:2] if isinstance(item, tuple) else item))):
                self.skip(str(why))
                if why.place:
                    self.skipped_places[str(why)].append(why.place)
                if isinstance(why, Unprobed):
                    self.unprobed.append((why.route, str(why)))
        except Exception:  # one item's oddity must not end the source
            log.exception("An item of %s could not be read", public_source(self.report.source))
            self.skip("unreadable")
        return None

    def _read(self, item: Any, read: Callable[[Any], Nomination]) -> Nomination | None:
        if (nomination := self.attempt(item, read)) is None:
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
