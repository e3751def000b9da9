"""The scheduled crawl as a child of the serving process."""

import asyncio
import multiprocessing
import os
import threading
from collections.abc import Sequence
from pathlib import Path

from scheduler.context import Context
from scheduler.schedule import crawl_on_schedule
from scheduler.webhooks import Webhook
from tollmap.process import run_until_signalled
from tollmap.settings import set_up_process

_NICENESS = 10


def run_crawler(context: Context, seeds: Path, webhooks: Sequence[Webhook], use_workers: bool) -> None:
    set_up_process(chatty=True)
    if hasattr(os, "nice"):
        os.nice(_NICENESS)  # on a busy machine, requests come first

    async def job(stop: asyncio.Event) -> None:
        loop, parent = asyncio.get_running_loop(), multiprocessing.parent_process()

        def end_with_parent() -> None:
            if parent:
                parent.join()
                loop.call_soon_threadsafe(stop.set)

        threading.Thread(target=end_with_parent, daemon=True).start()
        await crawl_on_schedule(context, seeds, webhooks, stop, use_workers=use_workers)

    run_until_signalled(job)
