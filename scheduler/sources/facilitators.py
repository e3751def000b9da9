"""Asking each labelled facilitator what it supports, when that is due."""

import asyncio
from contextlib import suppress

from catalogue.model.address import UrlError, parse_address
from catalogue.store.crawl.sources import due_facilitators, save_support
from crawler.net.engine import NetworkAccess
from crawler.net.messages import Abandoned
from crawler.sources.supported import read_supported, supported_address
from scheduler.context import Context


async def read_facilitators(context: Context, network: NetworkAccess) -> None:
    """One whose request was held back stays due."""

    async def read(label: str, target_ids: list[int]) -> None:
        with suppress(Abandoned):
            kinds = await _kinds(label, context, network)
            await context.write(save_support, label, target_ids, kinds, context.clock())

    due = await context.read(due_facilitators, context.clock())
    await asyncio.gather(*(read(label, target_ids) for label, target_ids in due.items()))


async def _kinds(label: str, context: Context, network: NetworkAccess) -> list[tuple[str, str]] | None:
    try:
        address = supported_address(parse_address(label))
    except UrlError:
        return None  # the label is only a name
    if network.blocks.of_request(address):
        return None
    address = await asyncio.to_thread(context.guard.upgraded, address)
    send = network.pacer.paced(network.fetcher.send, address, network.stop, patience_seconds=0)
    return await read_supported(address, send)
