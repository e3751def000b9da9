import asyncio
import time
from ipaddress import ip_network
from sys import platform

import pytest
from sqlalchemy import func, select

from catalogue.base.clock import DAY, HOUR
from catalogue.model.target.reasons import ProbeReason
from catalogue.store.crawl.observations import roll_up
from catalogue.store.db.tables import observations, rollups
from crawler.net.fetcher import Fetcher
from crawler.net.guard import Guard
from crawler.net.messages import FetchRequest
from tests.support.hosts import paywall
from tests.support.offers import bazaar, fields
from tests.support.world import LOOPBACK, START

pytestmark = pytest.mark.storage

URL = "https://a.example/forecast"


def test_a_success_rate_needs_five_samples_and_refusals_are_not_samples(world):
    for _ in range(4):
        world.stock(URL)
    world.fail(URL, ProbeReason.RATE_LIMITED)
    assert world.resolve(minSuccessRate=0).rejected[0].reasons[0].message.startswith("It has fewer than 5 samples")
    world.fail(URL)
    assert (world.urls(minSuccessRate=0.8), world.urls(minSuccessRate=0.81)) == ([URL], [])
    assert world.resolve(minSuccessRate=0.8).selected.health.unpaid_only


def test_one_paid_failure_counts_at_once(world):
    for _ in range(20):
        world.stock(URL)
    world.pay(URL, None)
    assert world.urls(minSuccessRate=0.1) == []
    world.pay(URL, 900)
    assert (world.urls(minSuccessRate=0.5), world.urls(maxLatencyMs=899)) == ([URL], [])
    assert not world.resolve().selected.health.unpaid_only


def test_latency_is_the_p95_of_the_latest_hundred_within_thirty_days(world):
    for latency in (9_000, *range(1, 101)):
        world.stock(URL, latency_ms=latency)
    probe = world.dossier(URL).health.probe
    assert (probe.samples, probe.p50_ms, probe.p95_ms) == (100, 50, 95)
    world.now += 30 * DAY
    any_age = {"requiredFreshnessMs": 60 * DAY}
    assert (world.urls(maxLatencyMs=95, **any_age), world.urls(maxLatencyMs=94, **any_age)) == ([URL], [])
    world.now += 1
    assert world.urls(maxLatencyMs=10**9, **any_age) == []


def test_health_starts_with_the_first_valid_answer(world):
    world.fail(URL, ProbeReason.V1)
    world.stock(URL)
    assert world.dossier(URL).health.probe.success_rate == 1


def test_backing_off_does_not_flatter_uptime(world):
    for _ in range(24):
        world.stock(URL)
        world.now += HOUR
    for _ in range(3):
        world.fail(URL)
        world.now += DAY
    assert world.dossier(URL).uptime["probe"]["7d"] == pytest.approx(0.25)


@pytest.mark.slow
def test_thirty_five_days(world):
    """Hourly probes. Down on days 4 and 5, on the morning of day 28, and for 6 hours of the last day."""
    down = {*range(4 * 24, 6 * 24), *range(28 * 24 - 6, 28 * 24 + 6), *range(34 * 24 + 3, 34 * 24 + 9)}
    breaks = {3 * 24: ("a",), 6 * 24: ("a", "b"), 20 * 24: ("a", "b", "c")}
    required, rows = (), {}
    for hour in range(35 * 24 + 1):
        world.now, required = START + hour * HOUR, breaks.get(hour, required)
        if hour in down:
            world.fail(URL)
        else:
            world.stock(URL, extensions=bazaar(fields(*required, a="string", b="string", c="string")))
        if hour % 24 == 0:
            roll_up(world.database, world.now, lambda: False)
            with world.database.read() as connection:
                rows[hour // 24] = [
                    connection.scalar(select(func.count()).select_from(t)) for t in (observations, rollups)
                ]

    expected = {"24h": 1 - 6 / 24, "7d": 1 - (6 + 6) / (7 * 24), "30d": 1 - (24 + 12 + 6) / (30 * 24)}
    assert world.dossier(URL).uptime["probe"] == pytest.approx(expected)
    assert rows[33] == rows[34] == rows[35]
    assert (world.urls(requireStableSchemaForMs=15 * DAY), world.urls(requireStableSchemaForMs=15 * DAY + 1)) == (
        [URL],
        [],
    )
    world.now = START + 36 * DAY
    assert (world.dossier(URL).breaking_changes_30d, world.urls(maxBreakingChanges30d=1)) == (2, [])
    world.now += 1
    assert (world.dossier(URL).breaking_changes_30d, world.urls(maxBreakingChanges30d=1)) == (1, [URL])


@pytest.mark.slow
@pytest.mark.skipif(platform != "linux", reason="only Linux says when an answer arrived")
def test_a_stalled_loop_is_not_the_merchants_latency(host):
    async def fetch():
        loop = asyncio.get_running_loop()

        async def answer_during_a_stall(_):
            loop.call_soon_threadsafe(time.sleep, 1)
            await asyncio.sleep(0.05)
            return paywall()

        async with Fetcher(Guard([ip_network(LOOPBACK)])) as fetcher:
            return await fetcher.send(FetchRequest("GET", host.on("/", answer_during_a_stall)))

    assert 40 <= asyncio.run(fetch()).latency_ms < 900
