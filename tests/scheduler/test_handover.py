"""A worker that has lost its shard still writes what it learnt, at any moment of its successor's pass."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from sqlalchemy import select

from catalogue.base.clock import HOUR
from catalogue.model.target.targets import OriginState
from catalogue.store.crawl import queue
from catalogue.store.db.tables import observations, targets
from crawler.net.pacer import Pacer
from crawler.seeds.loader import load_seeds
from scheduler.context import Progress
from scheduler.network import network_access
from scheduler.probes.run import ProbePass
from scheduler.sources.run import SourcePass
from tests.support.hosts import paywall, reply
from tests.support.offers import bazaar

pytestmark = [pytest.mark.storage, pytest.mark.slow]


def unlocked(world, work, **settings):
    async def run():
        context = replace(world.context, **settings)
        pacer = Pacer(context.host_rate, 8, world.clock)
        async with network_access(context, pacer, asyncio.Event()) as network:
            return await work(context, network)

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, run()).result()


def nominate(world, listing):
    world.seed(listing)
    unlocked(world, lambda context, network: SourcePass(context, network, load_seeds(world.seeds)).run("once"))


def probe(world, **settings):
    return unlocked(world, lambda context, network: ProbePass(context, network, world.now).run(), **settings)


def observed(world, url):
    seen = select(observations.c.reason).join_from(observations, targets).where(targets.c.url == url)
    with world.database.read() as connection:
        return connection.scalars(seen.order_by(observations.c.id)).all()


def picky(host, meanwhile):
    """Wants the listing's example. Its first refusal is held up until `meanwhile` has run."""
    waiting = [meanwhile]

    async def answer(request):
        if waiting:
            await asyncio.to_thread(waiting.pop())
        return paywall() if request.json else reply(400)

    url = host.on("POST /picky", answer)
    return url, {"resource": url, "method": "POST", "extensions": bazaar(slot="body", example={"a": 1})}


def test_what_is_recorded_after_a_pass_was_planned_is_not_asked_again(world, hosts):
    class Overtaken(Progress):
        def planned(self, count):
            probe(world)

    host = hosts()
    paid, ran = host.on("/paid", paywall()), host.on("POST /ran", reply(200))
    nominate(world, hosts().lists([paid, {"resource": ran, "method": "POST"}]))
    report = probe(world, progress=Overtaken())
    assert sorted(host.asked) == ["GET /paid", "POST /ran"]
    assert (observed(world, paid), observed(world, ran)) == (["valid_402"], ["ran_without_payment"])
    assert (report.probed, report.left_for_later) == (0, 0)


def test_a_late_refusal_does_not_queue_what_has_been_admitted_since(world, hosts):
    url, item = picky(host := hosts(), meanwhile=lambda: probe(world))
    nominate(world, hosts().lists([item, host.on("/paid", paywall())]))
    probe(world)
    assert observed(world, url).count("valid_402") == 1


def test_an_example_is_sent_once_any_worker_has_seen_its_origin_sell(world, hosts):
    def another_sees_it_sell():
        with world.database.write() as connection:
            queue.save_origins(connection, {host.url(): OriginState(sells=True)})

    url, item = picky(host := hosts(), meanwhile=another_sees_it_sell)
    nominate(world, hosts().lists([item]))
    probe(world)
    assert observed(world, url) == ["needs_input", "valid_402"]


def test_a_late_write_takes_back_neither_a_sale_nor_a_pause(world):
    origin = "https://a.example"
    with world.database.write() as connection:
        queue.save_origins(connection, {origin: OriginState(sells=True, paused_until=world.now + HOUR)})
        queue.save_origins(connection, {origin: OriginState(robots="Disallow: /x")})
        assert queue.load_origins(connection, [origin]) == {origin: OriginState(True, world.now + HOUR, "Disallow: /x")}
