"""Crawl the demo market, print a plan, and go on serving."""

import asyncio
import json
import socket
from ipaddress import ip_network
from pathlib import Path
from tempfile import TemporaryDirectory

from catalogue.errors import InputError
from catalogue.resolve.intent import parse_intent
from catalogue.resolve.plan import Resolution
from catalogue.service import Catalogue
from catalogue.store.database import Database
from crawler.guard import Guard
from crawler.seeds import load_seeds
from scheduler.context import Context
from scheduler.crawl import crawl
from tollmap.cli.render import console, crawl_report, plan_view, print_json
from tollmap.daemon import crawl_and_serve
from tollmap.demo.market import demo_market
from tollmap.server import url_of

_INTENT = {"need": "weather forecast", "constraints": {"maxCost": "10000", "includeExternal": True}}


async def run_demo(db: str | None, listener: socket.socket | None, as_json: bool, stop: asyncio.Event) -> None:
    if db and ("://" in db or Path(db).exists()):
        raise InputError("--db must be a new file, so that invented merchants never mix with real ones.")
    with TemporaryDirectory(prefix="tollmap-demo-") as folder:
        database = Database(db or str(Path(folder, "demo.db")), create=True)
        context = Context(database, Guard([ip_network("127.0.0.0/8")]), host_rate=50)
        async with demo_market() as listing:
            seeds = Path(folder, "seeds.txt")
            seeds.write_text(listing, encoding="utf-8")
            report = await crawl(context, load_seeds(seeds), stop=stop)
            plan = await asyncio.to_thread(Catalogue(database).resolve, parse_intent(_INTENT))
            if as_json:
                print_json(Resolution(plan=plan))
            else:
                console.print("$ tollmap crawl", style="bold cyan")
                console.print(crawl_report(report))
                console.print('\n$ tollmap resolve "weather forecast" --max-cost 10000', style="bold cyan")
                console.print(plan_view(plan))
            if listener:
                if not as_json:
                    console.print(_what_to_try(url_of(listener), database.name), soft_wrap=True)
                await crawl_and_serve(context, seeds, listener, stop)
        database.close()


def _what_to_try(url: str, db: str) -> str:
    return (
        "\nStill serving; Ctrl-C ends it. In another terminal, try:\n"
        f"  curl {url}/v1/resolve -d '{json.dumps(_INTENT)}'\n"
        f'  tollmap resolve "turn speech into text" --db {db}\n'
    )
