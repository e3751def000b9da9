"""Keeping open operations in step with the chain for as long as a server runs."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from catalogue.base.errors import TollmapError

log = logging.getLogger(__name__)

_WATCH_SECONDS = 5


@asynccontextmanager
async def watching(watch: Callable[[], None]) -> AsyncIterator[None]:
    async def keep_watching() -> None:
        while True:
            try:
                await asyncio.to_thread(watch)
            except TollmapError as error:
                log.warning("%s", error)
            await asyncio.sleep(_WATCH_SECONDS)

    task = asyncio.create_task(keep_watching())
    try:
        yield
    finally:
        task.cancel()
