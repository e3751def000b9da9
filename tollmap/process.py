"""Running an async job as a well-behaved process."""

import asyncio
import signal
from collections.abc import Awaitable, Callable
from typing import TypeVar

from catalogue.store.db.engines import stopping

T = TypeVar("T")


def run_until_signalled(job: Callable[[asyncio.Event], Awaitable[T]]) -> T:
    """SIGINT and SIGTERM set the event, so that the job can write what it has and end."""

    async def run() -> T:
        stop, loop = asyncio.Event(), asyncio.get_running_loop()

        def on_signal(*_: object) -> None:
            stopping.set()
            loop.call_soon_threadsafe(stop.set)

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, on_signal)
        return await job(stop)

    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        return asyncio.run(run())
    finally:
        stopping.clear()
        for number, handler in before.items():
            signal.signal(number, handler)
