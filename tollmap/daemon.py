"""The long-running jobs: serving, with or without crawling beside it."""

import asyncio
import logging
import socket
from pathlib import Path

from catalogue.api.app import create_app
from catalogue.service import Catalogue
from scheduler.context import Context
from scheduler.jobs import crawl_on_schedule
from tollmap.server import serving, url_of

log = logging.getLogger(__name__)


async def serve_only(catalogue: Catalogue, listener: socket.socket, stop: asyncio.Event) -> None:
    for package in ("tollmap", "scheduler", "catalogue"):
        logging.getLogger(package).setLevel(logging.INFO)
    async with serving(create_app(catalogue), listener):
        log.info("Serving on %s", url_of(listener))
        await stop.wait()


async def crawl_and_serve(context: Context, seeds: Path, listener: socket.socket, stop: asyncio.Event) -> None:
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(serve_only(Catalogue(context.database, model_folder=context.model_folder), listener, stop))
        tasks.create_task(crawl_on_schedule(context, seeds, stop))
