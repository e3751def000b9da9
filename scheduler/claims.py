"""Noting in the store that a request with a possible side effect is about to be sent."""

import asyncio

from catalogue.base.clock import DAY
from catalogue.store.crawl import queue
from scheduler.context import Context

# If the result is never recorded, as after a kill, the target is not asked again for this long.
_CLAIM_MS = DAY


class Claims:
    """Puts a target's due time off before its request leaves, so that nothing is sent that cannot be recorded.

    Claims that come while one write is under way share the next.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        self._waiting: set[int] = set()
        self._written: set[int] = set()
        self._turn = asyncio.Lock()

    async def claim(self, target_id: int) -> None:
        self._waiting.add(target_id)
        async with self._turn:
            if target_id not in self._written:
                batch = list(self._waiting - self._written)
                await self._context.write(queue.postpone, batch, self._context.clock() + _CLAIM_MS)
                self._written.update(batch)
            self._waiting.discard(target_id)
