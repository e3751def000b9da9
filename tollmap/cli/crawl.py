"""The commands that contact merchants once: crawl and check."""

import logging
import os
from pathlib import Path
from typing import Annotated

import typer

from catalogue.base import limits
from catalogue.base.errors import InputError, TollmapError
from tollmap.cli import options
from tollmap.cli.options import option
from tollmap.settings import DEFAULT_DB, shipped_seeds


def crawl(
    everything: Annotated[bool, option("--all", "Probe every target, due or not, whatever the budgets.")] = False,
    max_time: Annotated[str | None, option("--max-time", "Stop after this long, such as 300 or 5m.", "TIME")] = None,
    recheck: Annotated[
        list[str] | None,
        option("--recheck", "Probe this URL or host now, even if its last request ran unpaid. Repeatable.", "URL"),
    ] = None,
    db: options.Db = DEFAULT_DB,
    seeds: options.Seeds = None,
    as_json: options.AsJson = False,
    host_rate: options.HostRate = 2,
    concurrency: options.Concurrency = 128,
    daily_budget: options.DailyBudget = 10_000,
    max_provider_targets: options.ProviderCap = limits.PROVIDER_TARGETS,
    timeout: options.Timeout = limits.REQUEST_SECONDS,
    webhook: options.Webhooks = None,
    model_dir: options.ModelFolder = None,
    unsafe_allow_network: options.UnsafeNetworks = None,
) -> None:
    """Read the sources, probe what is due, print counts and exit."""
    from catalogue.store import queue
    from catalogue.store.database import Database
    from catalogue.store.lookup import targets_at
    from crawler.net.guard import Guard
    from crawler.seeds.loader import load_seeds
    from scheduler.context import Context
    from scheduler.crawl import crawl as crawl_once
    from scheduler.webhooks import configure
    from tollmap.cli.progress import progress_bar
    from tollmap.cli.render import console, crawl_report, print_json
    from tollmap.process import run_until_signalled

    max_seconds = None if max_time is None else options.duration_ms(max_time) / 1000
    guard, loaded = Guard(options.networks(unsafe_allow_network)), load_seeds(seeds or shipped_seeds())
    webhooks = configure(webhook or (), os.environ.get("TOLLMAP_WEBHOOK_SECRET"))
    database = Database(db, create=True)
    with progress_bar() as progress:
        context = Context(
            database,
            guard,
            host_rate=host_rate,
            concurrency=concurrency,
            daily_budget=daily_budget,
            max_provider_targets=max_provider_targets,
            timeout_seconds=timeout,
            model_folder=model_dir,
            progress=progress,
        )
        for subject in recheck or ():
            with database.write() as connection:
                if not queue.recheck(connection, targets_at(subject), context.clock()):
                    raise InputError(f"--recheck: there is no target at {subject}. To add it, name it in a seed file.")
        report = run_until_signalled(
            lambda stop: crawl_once(
                context, loaded, everything=everything, max_seconds=max_seconds, stop=stop, webhooks=webhooks
            )
        )
    database.close()
    if as_json:
        print_json(report)
    else:
        console.print(crawl_report(report))
    for source in report.sources:
        if source.alarm:
            logging.getLogger(__name__).error("%s", source.alarm)
    if report.every_source_failed:
        raise TollmapError("Every source failed.")


def check(
    url: Annotated[str, typer.Argument(help="The paid route.", metavar="URL")],
    method: Annotated[str | None, option("--method", "Its method. With none: GET, then POST.", "METHOD")] = None,
    body: Annotated[str | None, option("--body", "A sample body, sent if {} is refused as bad input.", "JSON")] = None,
    seeds: Annotated[Path | None, option("--seeds", "Use these seeds' blocks and samples.", "PATH")] = None,
    db: Annotated[
        str, option("--db", "Compare with what this catalogue's sources say, if it exists.", "PATH|URL")
    ] = DEFAULT_DB,
    as_json: options.AsJson = False,
    timeout: options.Timeout = limits.REQUEST_SECONDS,
    unsafe_allow_network: options.UnsafeNetworks = None,
) -> None:
    """Probe one URL now and explain the verdict, storing nothing. Exits 1 unless it would be admitted."""
    import asyncio

    from catalogue.model.reasons import State
    from catalogue.store.database import Database
    from crawler.check import case_for
    from crawler.check import check as check_now
    from crawler.net.guard import Guard
    from crawler.seeds.loader import Seeds, load_seeds
    from tollmap.cli.render import console, print_json, verdict_card

    guard = Guard(options.networks(unsafe_allow_network))
    database = Database(db) if "://" in db or Path(db).expanduser().is_file() else None
    case = case_for(url, method, body, guard, load_seeds(seeds) if seeds else Seeds(), database)
    verdict = asyncio.run(check_now(case, guard, timeout))
    if as_json:
        print_json(verdict)
    else:
        console.print(verdict_card(verdict, with_checklist=True))
    raise typer.Exit(0 if verdict.state is State.ADMITTED else 1)
