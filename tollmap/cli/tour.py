"""Crawl the demo market, print a plan, and go on serving."""

import asyncio
import json
import socket
from dataclasses import replace
from ipaddress import ip_network
from pathlib import Path
from tempfile import TemporaryDirectory

from catalogue.base.errors import InputError
from catalogue.intent.intent import parse_intent
from catalogue.model.plan import Plan, Resolution
from catalogue.model.target.reports import CrawlReport
from catalogue.query.catalogue import Catalogue
from catalogue.store.db.database import Database
from crawler.net.guard import Guard
from crawler.seeds.loader import load_seeds
from scheduler.context import Context
from scheduler.crawl import crawl
from scheduler.schedule import crawl_on_schedule
from tollmap.cli.render.terminal import console, crawl_report, plan_view, print_json
from tollmap.demo.history import simulate
from tollmap.demo.market import demo_market
from tollmap.serve.daemon import Serving
from tollmap.serve.server import url_of

_INTENT = {"need": "weather forecast", "constraints": {"maxCost": "10000", "includeExternal": True}}


async def run_demo(db: str | None, listener: socket.socket | None, as_json: bool, stop: asyncio.Event) -> None:
    if db and ("://" in db or Path(db).exists()):
        raise InputError("--db must be a new file, so that invented merchants never mix with real ones.")
    with TemporaryDirectory(prefix="tollmap-demo-") as folder:
        context = Context(
            Database(str(Path(folder, "first.db")), create=True), Guard([ip_network("127.0.0.0/8")]), host_rate=50
        )
        async with demo_market() as listing:
            seeds = Path(folder, "seeds.txt")
            seeds.write_text(listing, encoding="utf-8")
            report = await crawl(context, load_seeds(seeds), stop=stop)
            _show(report, await asyncio.to_thread(Catalogue(context.database).resolve, parse_intent(_INTENT)), as_json)
            if listener or db:
                context = await _with_history(context, db or str(Path(folder, "demo.db")), seeds)
            if listener:
                if not as_json:
                    console.print(_what_to_try(url_of(listener), context.database.name), soft_wrap=True)
                server = Serving(Catalogue(context.database), "127.0.0.1", guard=context.guard)
                await asyncio.gather(server.until(listener, stop), crawl_on_schedule(context, seeds, (), stop))
        context.database.close()


async def _with_history(first: Context, db: str, seeds: Path) -> Context:
    """History must come before today's probes, so it goes in a second catalogue, which is then crawled."""
    context = replace(first, database=Database(db, create=True))
    await asyncio.to_thread(simulate, context.database, list(Catalogue(first.database).export()), context.clock())
    first.database.close()
    await crawl(context, load_seeds(seeds), everything=True)
    return context


def _show(report: CrawlReport, plan: Plan, as_json: bool) -> None:
    if as_json:
        print_json(Resolution(plan=plan))
        return
    console.print("$ tollmap crawl", style="bold cyan")
    console.print(crawl_report(report))
    console.print("\n$ tollmap resolve 'weather forecast' --max-cost '$0.01'", style="bold cyan")
    console.print(plan_view(plan))


def _what_to_try(url: str, db: str) -> str:
    return (
        f"\nServing, with a month of simulated history, until Ctrl-C. Open {url}, or try:\n"
        f"  curl {url}/v1/resolve -d '{json.dumps(_INTENT)}'\n"
        f'  tollmap resolve "turn speech into text" --db {db}\n'
    )
