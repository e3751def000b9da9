"""The commands that keep running: run, serve and demo."""

from typing import Annotated

import typer

from catalogue import limits
from tollmap.cli import options
from tollmap.cli.options import option
from tollmap.settings import DEFAULT_DB, DEFAULT_PORT, shipped_seeds


def run(
    db: options.Db = DEFAULT_DB,
    seeds: options.Seeds = None,
    host: options.Host = "127.0.0.1",
    port: options.Port = DEFAULT_PORT,
    host_rate: options.HostRate = 2,
    concurrency: options.Concurrency = 128,
    daily_budget: options.DailyBudget = 10_000,
    max_provider_targets: options.ProviderCap = limits.PROVIDER_TARGETS,
    timeout: options.Timeout = limits.REQUEST_SECONDS,
    model_dir: options.ModelFolder = None,
    unsafe_allow_network: options.UnsafeNetworks = None,
) -> None:
    """Crawl on schedule and serve: the main job."""
    from catalogue.store.database import Database
    from crawler.guard import Guard
    from crawler.seeds import load_seeds
    from scheduler.context import Context
    from tollmap.daemon import crawl_and_serve
    from tollmap.process import run_until_signalled
    from tollmap.server import listen

    guard, place = Guard(options.networks(unsafe_allow_network)), seeds or shipped_seeds()
    load_seeds(place)
    listener = listen(host, port)
    context = Context(
        Database(db, create=True),
        guard,
        host_rate=host_rate,
        concurrency=concurrency,
        daily_budget=daily_budget,
        max_provider_targets=max_provider_targets,
        timeout_seconds=timeout,
        model_folder=model_dir,
    )
    run_until_signalled(lambda stop: crawl_and_serve(context, place, listener, stop))


def serve(
    db: options.Db = DEFAULT_DB,
    host: options.Host = "127.0.0.1",
    port: options.Port = DEFAULT_PORT,
    model_dir: options.ModelFolder = None,
) -> None:
    """Serve the API from a catalogue that something else keeps fresh."""
    from catalogue.service import Catalogue
    from catalogue.store.database import Database
    from tollmap.daemon import serve_only
    from tollmap.process import run_until_signalled
    from tollmap.server import listen

    catalogue, listener = Catalogue(Database(db), model_folder=model_dir), listen(host, port)
    run_until_signalled(lambda stop: serve_only(catalogue, listener, stop))


def demo(
    once: Annotated[bool, option("--once", "Exit after printing the plan.")] = False,
    db: Annotated[
        str | None, typer.Option("--db", metavar="PATH", help="Keep the demo's catalogue in this new file.")
    ] = None,
    port: options.Port = DEFAULT_PORT,
    as_json: options.AsJson = False,
) -> None:
    """Start an invented market on loopback, crawl it, print a plan and keep serving."""
    from tollmap.demo.tour import run_demo
    from tollmap.process import run_until_signalled
    from tollmap.server import listen

    listener = None if once else listen("127.0.0.1", port)
    run_until_signalled(lambda stop: run_demo(db, listener, as_json, stop))
