"""The long-running jobs: serving, with or without the scheduled crawl as a child process."""

import asyncio
import multiprocessing
import os
import signal
import socket
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from fastapi import FastAPI
from mcp.server.transport_security import TransportSecuritySettings

from buyer.client.ledger import under_budgets
from catalogue.base import limits
from catalogue.base.errors import TollmapError
from catalogue.intent.profile import Profile
from catalogue.model.address import is_loopback
from catalogue.query.catalogue import Catalogue
from catalogue.query.storefront import Storefront
from catalogue.store.db.database import Database
from crawler.net.guard import Guard
from scheduler.context import Context
from scheduler.schedule import crawl_on_schedule
from scheduler.webhooks import Webhook
from tollmap.mcp.looking import catalogue_tools
from tollmap.mcp.server import create_server
from tollmap.mcp.sources import LocalSource
from tollmap.process import run_until_signalled
from tollmap.serve.api.site import Site
from tollmap.serve.api.submissions import SubmissionQueue
from tollmap.serve.app import create_app
from tollmap.serve.exposure import Exposure
from tollmap.serve.server import serve_until
from tollmap.serve.tokens import tokens_in
from tollmap.settings import set_up_process

if TYPE_CHECKING:
    from buyer.service.broker import Broker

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


@dataclass(frozen=True)
class Serving:
    """A server: the API, the pages and MCP, and with a `broker` the buyer's service.

    `ledger` opens the database that holds the budgets, which is the catalogue's own by default.
    """

    catalogue: Catalogue
    host: str
    profile: Profile | None = None
    public_submissions: bool = False
    guard: Guard = field(default_factory=Guard)
    max_provider_targets: int = limits.PROVIDER_TARGETS
    broker: "Broker | None" = None
    ledger: Callable[[], Database] | None = None
    exposure: Exposure = field(default_factory=Exposure)

    def app(self) -> FastAPI:
        submissions = SubmissionQueue(self.catalogue, self.guard.upgraded, self.max_provider_targets)
        ledger = self.ledger or (lambda: self.catalogue.database)
        standing = under_budgets(self.profile, ledger, self.catalogue.clock, is_shared=True)
        buyers = tokens_in("TOLLMAP_BUYER_TOKENS") if self.broker else []
        site = Site(
            Storefront(self.catalogue, standing),
            submissions,
            public_submissions=self.public_submissions,
            on_loopback=is_loopback(self.host),
            cors_origins=self.exposure.cors_origins,
            contact=self.guard.contact,
            needs_token=bool(self.exposure.tokens.api),
            token_holder=replace(self.exposure.tokens, buyers=buyers).context,
        )
        tools = create_server(
            catalogue_tools(LocalSource(site.storefront, site.may_ask_the_model), self.profile, is_public=True)
        )
        mcp = tools.streamable_http_app(
            stateless_http=True,
            json_response=True,
            max_request_body_size=limits.INTENT_BYTES,
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),  # see AllowedHosts
        )
        if self.broker is None:
            app = create_app(site, services=[tools.session_manager.run])
        else:
            # web3 is slow to import.
            from tollmap.serve.api.buying import buying_routes

            routers, models, watchers = buying_routes(self.broker, self.profile, ledger, buyers)
            app = create_app(site, routers, models, [tools.session_manager.run, *watchers])
        app.router.routes += mcp.routes
        self.exposure.guard(app, buyers, on_loopback=site.on_loopback)
        return app

    async def until(self, listener: socket.socket, stop: asyncio.Event) -> None:
        await serve_until(self.app(), listener, stop)


async def crawl_and_serve(
    crawler: Callable[[], None], server: Serving, listener: socket.socket, stop: asyncio.Event
) -> None:
    """The crawler has a process of its own, so that however busy it is, no request waits for it."""
    process = multiprocessing.get_context("spawn").Process(target=crawler, name="crawler")
    process.start()
    loop = asyncio.get_running_loop()
    ended = loop.run_in_executor(None, process.join)
    ended.add_done_callback(lambda _: stop.set())
    try:
        await server.until(listener, stop)
    finally:
        crashed = process.exitcode not in (None, 0, -signal.SIGINT, -signal.SIGTERM)
        process.terminate()
        await ended
    if crashed:
        raise TollmapError("The crawler ended unexpectedly, so the server has stopped too.")
