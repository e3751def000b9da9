"""The commands that keep running: run, serve and demo."""

import os
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from catalogue.base import limits
from tollmap.cli import options, wallet_options
from tollmap.cli.options import option
from tollmap.cli.wallet_options import wallet_from
from tollmap.settings import DEFAULT_DB, DEFAULT_PORT, set_up_process, shipped_seeds

if TYPE_CHECKING:
    from buyer.service.broker import Broker
    from catalogue.service import Catalogue


def run(
    db: options.SpendingDb = None,
    seeds: options.Seeds = None,
    host: options.Host = "127.0.0.1",
    port: options.Port = DEFAULT_PORT,
    profile: options.Profile = None,
    public_submissions: options.PublicSubmissions = False,
    enable_buying: wallet_options.EnableBuying = False,
    rpc: wallet_options.Rpc = None,
    enable_network: wallet_options.EnableNetworks = None,
    confirmations: wallet_options.Confirmations = None,
    answer_timeout: wallet_options.AnswerSeconds = limits.PAID_SECONDS,
    max_answer_mib: wallet_options.AnswerSize = wallet_options.DEFAULT_ANSWER_MIB,
    webhook: options.Webhooks = None,
    use_workers: Annotated[
        bool, option("--use-workers", "Leave the probing to `tollmap worker`s. Needs PostgreSQL.")
    ] = False,
    host_rate: options.HostRate = 2,
    concurrency: options.Concurrency = 128,
    daily_budget: options.DailyBudget = 10_000,
    max_provider_targets: options.ProviderCap = limits.PROVIDER_TARGETS,
    timeout: options.Timeout = limits.REQUEST_SECONDS,
    model_dir: options.ModelFolder = None,
    unsafe_allow_network: options.UnsafeNetworks = None,
) -> None:
    """Crawl on schedule and serve: the main job."""
    from catalogue.intent.profile import load_profile
    from catalogue.service import Catalogue
    from crawler.net.guard import Guard
    from crawler.seeds.loader import load_seeds
    from scheduler.context import Context
    from scheduler.webhooks import configure
    from tollmap.databases import open_catalogue, open_ledger
    from tollmap.process import run_until_signalled
    from tollmap.serve.crawler_process import run_crawler
    from tollmap.serve.daemon import Serving, crawl_and_serve
    from tollmap.serve.server import listen

    set_up_process(chatty=True)
    guard, place = Guard(options.networks(unsafe_allow_network)), seeds or shipped_seeds()
    load_seeds(place)
    webhooks = configure(webhook or (), os.environ.get("TOLLMAP_WEBHOOK_SECRET"))
    standing, listener = load_profile(profile) if profile else None, listen(host, port)
    context = Context(
        open_catalogue(db, create=True),
        guard,
        host_rate=host_rate,
        concurrency=concurrency,
        daily_budget=daily_budget,
        max_provider_targets=max_provider_targets,
        timeout_seconds=timeout,
        model_folder=model_dir,
    )
    if use_workers:
        from scheduler.workers import queue_app

        queue_app(context.database)
    catalogue = Catalogue(context.database, model_folder=model_dir)
    buying = (rpc, enable_network, unsafe_allow_network, confirmations, answer_timeout, max_answer_mib)
    broker = _broker(catalogue, *buying) if enable_buying else None
    ledger = open_ledger(db) if standing else None
    server = Serving(catalogue, host, standing, public_submissions, guard, max_provider_targets, broker, ledger)
    run_until_signalled(
        partial(crawl_and_serve, partial(run_crawler, context, place, webhooks, use_workers), server, listener)
    )


def serve(
    db: options.SpendingDb = None,
    host: options.Host = "127.0.0.1",
    port: options.Port = DEFAULT_PORT,
    profile: options.Profile = None,
    public_submissions: options.PublicSubmissions = False,
    enable_buying: wallet_options.EnableBuying = False,
    rpc: wallet_options.Rpc = None,
    enable_network: wallet_options.EnableNetworks = None,
    confirmations: wallet_options.Confirmations = None,
    answer_timeout: wallet_options.AnswerSeconds = limits.PAID_SECONDS,
    max_answer_mib: wallet_options.AnswerSize = wallet_options.DEFAULT_ANSWER_MIB,
    model_dir: options.ModelFolder = None,
    unsafe_allow_network: options.UnsafeNetworks = None,
) -> None:
    """Serve the API, MCP and pages from a catalogue that something else keeps fresh."""
    from catalogue.intent.profile import load_profile
    from catalogue.service import Catalogue
    from crawler.net.guard import Guard
    from tollmap.databases import open_catalogue, open_ledger
    from tollmap.process import run_until_signalled
    from tollmap.serve.daemon import Serving
    from tollmap.serve.server import listen

    set_up_process(chatty=True)
    standing, catalogue = (
        load_profile(profile) if profile else None,
        Catalogue(open_catalogue(db), model_folder=model_dir),
    )
    guard = Guard(options.networks(unsafe_allow_network))
    buying = (rpc, enable_network, unsafe_allow_network, confirmations, answer_timeout, max_answer_mib)
    broker = _broker(catalogue, *buying) if enable_buying else None
    ledger = open_ledger(db) if standing else None
    server = Serving(catalogue, host, standing, public_submissions, guard, broker=broker, ledger=ledger)
    run_until_signalled(partial(server.until, listen(host, port)))


def _broker(
    catalogue: "Catalogue",
    rpc: list[str] | None,
    enabled: list[str] | None,
    unsafe: list[str] | None,
    confirmations: list[str] | None,
    seconds: int,
    mib: int,
) -> "Broker":
    answers = {"answer_seconds": seconds, "answer_bytes": mib * limits.MIB}
    return wallet_from(rpc, enabled, unsafe, confirmations, enable_buying=True, **answers).broker(catalogue)


def worker(
    db: options.Db = DEFAULT_DB,
    host_rate: options.HostRate = 2,
    concurrency: options.Concurrency = 128,
    daily_budget: options.DailyBudget = 10_000,
    max_provider_targets: options.ProviderCap = limits.PROVIDER_TARGETS,
    timeout: options.Timeout = limits.REQUEST_SECONDS,
    unsafe_allow_network: options.UnsafeNetworks = None,
) -> None:
    """Probe the shards that `tollmap run --use-workers` queues. Needs PostgreSQL."""
    from catalogue.store.database import Database
    from crawler.net.guard import Guard
    from scheduler.context import Context
    from scheduler.workers import Worker
    from tollmap.process import run_until_signalled

    set_up_process(chatty=True)
    context = Context(
        Database(db),
        Guard(options.networks(unsafe_allow_network)),
        host_rate=host_rate,
        concurrency=concurrency,
        daily_budget=daily_budget,
        max_provider_targets=max_provider_targets,
        timeout_seconds=timeout,
    )
    run_until_signalled(lambda stop: Worker(context, stop).run())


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
    from tollmap.serve.server import listen

    listener = None if once else listen("127.0.0.1", port)
    run_until_signalled(lambda stop: run_demo(db, listener, as_json, stop))
