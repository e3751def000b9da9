"""Giving a pass its way out to the network, for a limited time."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from catalogue.store import queue
from crawler.net.blocks import Blocks
from crawler.net.engine import Access
from crawler.net.fetcher import Fetcher
from crawler.net.origins import Origins
from crawler.net.pacer import Pacer
from scheduler.context import Context

_GRACE_SECONDS = 2


@asynccontextmanager
async def network_access(
    context: Context,
    pacer: Pacer,
    blocks: Blocks,
    stop: asyncio.Event,
    seconds: float | None = None,
    *,
    reread_robots: bool = False,
) -> AsyncIterator[Access]:
    """The access ends on `stop` or after `seconds`. Requests that are then out get a short grace."""
    ended = asyncio.Event()
    origins = Origins(lambda names: context.read(queue.load_origins, names), reread_robots=reread_robots)

    async def end_in_time(fetcher: Fetcher) -> None:
        await asyncio.wait([stopping], timeout=seconds)
        ended.set()
        while True:
            fetcher.cut_off(_GRACE_SECONDS)
            await asyncio.sleep(_GRACE_SECONDS)

    async with Fetcher(context.guard, context.timeout_seconds) as fetcher:
        stopping = asyncio.create_task(stop.wait())
        timer = asyncio.create_task(end_in_time(fetcher))
        try:
            yield Access(fetcher, pacer, blocks, origins, context.clock, ended)
        finally:
            stopping.cancel()
            timer.cancel()
