"""The commands that keep running: run, serve, demo and mcp."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from tollmap import wiring
from tollmap.cli.flags import BUYING, LEDGER, PLANNING, PROBING, SERVING, WALLET, AsJson, option, takes
from tollmap.settings import set_up_process, shipped_seeds

if TYPE_CHECKING:
    from tollmap.settings.fields import Settings


@takes(*LEDGER, "seeds", *SERVING, *BUYING, "webhook", "webhook_kind", "use_workers", *PROBING, *PLANNING)
def run(settings: "Settings") -> None:
    """Crawl on schedule and serve: the main job."""
    from crawler.seeds.loader import load_seeds
    from tollmap.process import run_until_signalled
    from tollmap.serve.daemon import crawl_and_serve, run_crawler
    from tollmap.serve.server import listen

    set_up_process(chatty=True)
    # Whatever may be wrong is read before the catalogue is created.
    seeds = settings.seeds or shipped_seeds()
    load_seeds(seeds)
    standing = wiring.profile(settings)
    webhooks = wiring.webhooks(settings, standing)
    listener = listen(settings.host, settings.port)
    context = wiring.crawl_context(settings, create=True)
    if settings.use_workers:
        from scheduler.workers import queue_app

        queue_app(context.database)
    server = wiring.serving(settings, standing, wiring.catalogue(settings, context.database))
    crawler = partial(run_crawler, context, seeds, webhooks, settings.use_workers)
    run_until_signalled(partial(crawl_and_serve, crawler, server, listener))


@takes(*LEDGER, *SERVING, *BUYING, *PLANNING)
def serve(settings: "Settings") -> None:
    """Serve the API, MCP and pages from a catalogue that something else keeps fresh."""
    from tollmap.process import run_until_signalled
    from tollmap.serve.server import listen

    set_up_process(chatty=True)
    server = wiring.serving(settings, wiring.profile(settings), wiring.catalogue(settings))
    run_until_signalled(partial(server.until, listen(settings.host, settings.port)))


@takes("db", *PROBING)
def worker(settings: "Settings") -> None:
    """Probe the shards that `tollmap run --use-workers` queues. Needs PostgreSQL."""
    from scheduler.workers import Worker
    from tollmap.process import run_until_signalled

    set_up_process(chatty=True)
    context = wiring.crawl_context(settings, create=False)
    run_until_signalled(lambda stop: Worker(context, stop).run())


@takes("port")
def demo(
    settings: "Settings",
    once: Annotated[bool, option("--once", "Exit after printing the plan.")] = False,
    db: Annotated[
        str | None, typer.Option("--db", metavar="PATH", help="Keep the demo's catalogue in this new file.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Start an invented market on loopback, crawl it, print a plan and keep serving."""
    from tollmap.cli.tour import run_demo
    from tollmap.process import run_until_signalled
    from tollmap.serve.server import listen

    listener = None if once else listen("127.0.0.1", settings.port)
    run_until_signalled(lambda stop: run_demo(db, listener, as_json, stop))


@takes(*LEDGER, *WALLET, *BUYING, "session", "server", *PLANNING)
def mcp(
    settings: "Settings",
) -> None:
    """Serve the MCP tools on stdin and stdout. With --enable-buying, a wallet and a profile, one of them buys."""
    import asyncio
    from contextlib import nullcontext

    from buyer.client.ledger import Ledger, under_budgets
    from catalogue.base.clock import system_clock
    from catalogue.query.storefront import Storefront
    from tollmap.mcp.looking import catalogue_tools
    from tollmap.mcp.server import create_server, serve_stdio
    from tollmap.mcp.sources import LocalSource, ServerSource

    profile = wiring.profile(settings)
    where = wiring.server(settings) or wiring.catalogue(settings)
    open_ledger = wiring.ledger_opener(settings)
    standing = under_budgets(profile, open_ledger, system_clock, settings.session)
    source = ServerSource(where, standing) if isinstance(where, str) else LocalSource(Storefront(where, standing))
    ledger = (
        Ledger(open_ledger(), profile.policy, system_clock, settings.session) if profile and profile.policy else None
    )
    tools = catalogue_tools(source, profile, ledger)
    if ledger:
        from tollmap.mcp.buying import mandates_tool

        tools.append(mandates_tool(ledger.database, ledger.policy.agent_id))
    if settings.enable_buying:
        from tollmap.mcp.buying import buying_tools

        tools += buying_tools(wiring.wallet(settings).purchaser(where, open_ledger(), profile))
    with nullcontext() if isinstance(where, str) else where.following():
        asyncio.run(serve_stdio(create_server(tools)))
