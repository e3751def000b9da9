"""The spider that reads listings and origins."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NamedTuple

from catalogue.base.clock import Clock
from catalogue.model.address import Address
from catalogue.model.reasons import Reason
from crawler.net.blocks import Blocks
from crawler.net.engine import GuardedSpider
from crawler.net.messages import Abandoned
from crawler.net.pacer import HostPaused, Pacer
from crawler.sources.listings import read_listing, read_saved_listing
from crawler.sources.origins import read_origin
from crawler.sources.tally import Reading, SourceFailed

_PATIENCE_SECONDS = 120
_AT_ONCE = 16


class Source(NamedTuple):
    place: Address | Path
    reading: Reading


class SourceSpider(GuardedSpider):
    name = "sources"

    sources: list[Source]
    finished: Callable[[Reading], Awaitable[None]]
    pacer: Pacer
    blocks: Blocks
    clock: Clock
    stop: asyncio.Event

    async def work(self) -> None:
        waiting = iter(self.sources)

        async def read_in_turn() -> None:
            for source in waiting:
                await self._read(source)
                await self.finished(source.reading)

        async with asyncio.TaskGroup() as readers:
            for _ in range(_AT_ONCE):
                readers.create_task(read_in_turn())

    async def _read(self, source: Source) -> None:
        place, reading = source
        try:
            if isinstance(place, Path):
                await read_saved_listing(place, reading)
            elif self.blocks.covers(place):
                reading.fail(Reason.OPERATOR_BLOCK, "a [[block]] covers it")
            else:
                send = self.pacer.paced(self.send, place, self.stop, _PATIENCE_SECONDS)
                is_origin = reading.report.kind == "origin"
                await (
                    read_origin(place, send, reading, self.clock()) if is_origin else read_listing(place, send, reading)
                )
        except SourceFailed as failure:
            reading.fail(failure.reason, failure.message)
        except HostPaused as pause:
            reading.fail(Reason.RATE_LIMITED, "it asked us to come back later")
            reading.memory["not_before"] = pause.until
        except Abandoned:
            reading.fail("stopped", "the pass ended first; the next one goes on from here")
            reading.report.status = "partial"
