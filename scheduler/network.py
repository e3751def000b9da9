"""Giving a pass its way out to the network, for a limited time."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from catalogue.store.crawl import queue
from catalogue.store.crawl.rules import load_rules, rules_version
from catalogue.store.db.database import Connection, StoreError
from crawler.net.blocks import KINDS, Blocks
from crawler.net.engine import NetworkAccess
from crawler.net.fetcher import Fetcher
from crawler.net.origins import Origins
from crawler.net.pacer import Pacer
from scheduler.context import Context

_GRACE_SECONDS = 2
_BLOCKS_EVERY_SECONDS = 1


@asynccontextmanager
async def network_access(
    context: Context,
    pacer: Pacer,
    stop: asyncio.Event,
    seconds: float | None = None,
    *,
    reread_robots: bool = False,
) -> AsyncIterator[NetworkAccess]:
    """It ends on `stop` or after `seconds`. Requests that are then out get a short grace."""
    ended = asyncio.Event()
    origins = Origins(lambda names: context.read(queue.load_origins, names), reread_robots=reread_robots)

    blocks = await context.read(follow_rules, Blocks())

    async def follow_blocks() -> None:
        while True:
            await asyncio.sleep(_BLOCKS_EVERY_SECONDS)
            with suppress(StoreError):
                await context.read(follow_rules, blocks)

    async def end_in_time(fetcher: Fetcher) -> None:
        await asyncio.wait([stopping], timeout=seconds)
        ended.set()
        while True:
            fetcher.cut_off(_GRACE_SECONDS)
            await asyncio.sleep(_GRACE_SECONDS)

    async with Fetcher(context.guard, context.timeout_seconds) as fetcher:
        stopping = asyncio.create_task(stop.wait())
        timer = asyncio.create_task(end_in_time(fetcher))
        follower = asyncio.create_task(follow_blocks())
        try:
            yield NetworkAccess(fetcher, pacer, blocks, origins, context.clock, ended)
        finally:
            stopping.cancel()
            timer.cancel()
            follower.cancel()


def follow_rules(connection: Connection, blocks: Blocks) -> Blocks:
    """Brings the blocks up to date with the store."""
    if (version := rules_version(connection)) != blocks.version:
        blocks.replace(load_rules(connection, [*KINDS, "internal"]), version)
    return blocks
