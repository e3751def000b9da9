"""The long-running jobs: serving, with or without crawling beside it."""

import asyncio
import logging
import socket
from contextlib import suppress
from pathlib import Path

from catalogue.api.app import create_app
from catalogue.service import Catalogue
from crawler.seeds import load_seeds
from scheduler.context import Context
from scheduler.crawl import crawl
from tollmap.server import serving, url_of

log = logging.getLogger(__name__)


async def serve_only(catalogue: Catalogue, listener: socket.socket, stop: asyncio.Event) -> None:
    logging.getLogger("tollmap").setLevel(logging.INFO)
    async with serving(create_app(catalogue), listener):
        log.info("Serving on %s", url_of(listener))
        await stop.wait()


async def crawl_and_serve(context: Context, seeds: Path, listener: socket.socket, stop: asyncio.Event) -> None:
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(serve_only(Catalogue(context.database), listener, stop))
        while not stop.is_set():
            report = await crawl(context, load_seeds(seeds), stop=stop)
            log.info("Probed %d targets", report.probed)
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), 3_600)
