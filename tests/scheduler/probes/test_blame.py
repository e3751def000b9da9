"""Our own faults count against nobody, and an origin's count against all of its routes."""

import socket
import threading
from urllib.parse import urlsplit

import pytest

from catalogue.base.clock import DAY, HOUR, MINUTE
from tests.support.hosts import paywall, reply
from tests.support.offers import option
from tests.support.schedule import run_for

pytestmark = pytest.mark.slow


def states(world):
    return {state: sum(reasons.values()) for state, reasons in world.catalogue.stats().targets.items()}


def health(world):
    return world.catalogue.stats().crawler


def spread_out(world, shops, *more_seeds):
    """Admits one route of each shop, ten minutes apart, so that no pass probes two."""
    urls = []
    for shop in shops:
        urls.append(shop.on("/x", paywall()))
        world.crawl(*urls, *more_seeds)
        world.now += 10 * MINUTE
    return urls


@pytest.mark.storage
def test_our_own_outage_delists_nobody_when_due_times_are_spread_out(world, hosts):
    urls = spread_out(world, shops := [hosts() for _ in range(5)])
    for shop in shops:
        shop.stop()
    run_for(world, 2 * HOUR, 10 * MINUTE)
    assert (states(world), health(world).network_down_since is not None) == ({"admitted": 5}, True)
    for shop in shops:
        shop.start()
    run_for(world, 10 * MINUTE)
    assert [world.dossier(url).health.probe.success_rate for url in urls] == [1] * 5
    assert health(world).network_down_since is None


def test_a_network_that_hangs_up_on_every_host_delists_nobody(world, hosts):
    urls = spread_out(world, shops := [hosts() for _ in range(5)])
    for shop, url in zip(shops, urls, strict=True):
        shop.on(urlsplit(url).path, lambda request: None)
        shop.on("/robots.txt", lambda request: None)
    run_for(world, 2 * HOUR, 15 * MINUTE)
    assert (states(world), health(world).network_down_since is not None) == ({"admitted": 5}, True)


def test_five_dead_hosts_are_to_blame_while_a_listing_answers(world, hosts):
    spread_out(world, shops := [hosts() for _ in range(5)], hosts().lists([]))
    for shop in shops:
        shop.stop()
    run_for(world, 2 * HOUR, 15 * MINUTE)
    assert (states(world), health(world).network_down_since) == ({"unreachable": 5}, None)


def test_slow_names_make_no_healthy_host_wait(world, host, monkeypatch):
    look_up, done = socket.getaddrinfo, threading.Event()

    def slowly(name, *arguments, **more):
        if name.startswith("slow"):
            done.wait(30)
            raise socket.gaierror(socket.EAI_AGAIN, "no answer")
        return look_up(host.address, *arguments, **more)

    monkeypatch.setattr(socket, "getaddrinfo", slowly)
    host.on("/x", paywall())
    names = [f"slow{number}" for number in range(40)] + [f"quick{number}" for number in range(10)]
    try:
        report = world.crawl(*(f"http://{name}.localhost:{host.port}/x" for name in names), timeout_seconds=2)
    finally:
        done.set()
    assert report.catalogue["admitted"] == {"valid_402": 10}


@pytest.mark.storage
@pytest.mark.parametrize("death", ["refuses", "answers 503"])
def test_a_dead_origin_takes_all_its_routes_out_within_hours_and_brings_them_back(world, hosts, death):
    giant = hosts()
    giant.on("/route*", paywall())
    world.crawl(
        *(giant.url(f"/route{n}") for n in range(300)), hosts().on("/x", paywall()), everything=True, daily_budget=50
    )
    giant.log.clear()
    giant.stop() if death == "refuses" else giant.on("/route*", reply(503))
    run_for(world, 6 * HOUR, 20 * MINUTE, until=lambda: states(world)["admitted"] == 1, daily_budget=250)
    assert (states(world), len(world.urls()), len(giant.probes) <= 10) == ({"admitted": 1, "unreachable": 300}, 1, True)
    giant.start() if death == "refuses" else giant.on("/route*", paywall())
    run_for(world, 2 * HOUR, 20 * MINUTE, until=lambda: states(world)["admitted"] > 290, daily_budget=250)
    assert states(world)["admitted"] > 290


def test_a_few_broken_routes_do_not_take_their_origin_down(world, host):
    urls = [host.on(f"/{number}", paywall()) for number in range(8)]
    world.crawl(*urls)
    for number in range(6):
        host.on(f"/{number}", reply(500))
    run_for(world, 3 * HOUR, 10 * MINUTE)
    assert states(world) == {"admitted": 2, "unreachable": 6}
    assert [summary for _, summary in world.events() if "origin_down" in summary] == []


@pytest.mark.storage
def test_a_crawl_with_the_clock_a_year_ahead_loses_nothing_and_stops_nothing(world, host):
    world.seed(url := host.on("/x", paywall()))
    run_for(world, 4 * DAY, DAY)
    days = sum(day.samples for day in world.dossier(url).days)
    world.now += 365 * DAY
    world.crawl()
    world.now -= 365 * DAY
    assert world.crawl().probed == 1
    dossier = world.dossier(url)
    assert (sum(day.samples for day in dossier.days), dossier.health.probe.samples) == (days + 1, days + 1)
    assert (dossier.next_probe_at - dossier.probed_at).total_seconds() <= 20 * 3_600
    assert health(world).clock_went_back_at == dossier.probed_at


def test_waking_after_weeks_with_no_network_blames_nobody(world, hosts):
    shops = [hosts() for _ in range(3)]
    urls = [shop.on("/x", paywall()) for shop in shops]
    world.crawl(*urls)
    for shop in shops:
        shop.stop()
    world.now += 20 * DAY
    run_for(world, HOUR, 20 * MINUTE)
    assert [world.standing(url) for url in urls] == [("admitted", "valid_402")] * 3


@pytest.mark.parametrize(("status", "days"), [(503, 20), (503, 365), (404, 20)])
def test_an_origin_that_was_dead_for_long_comes_back_within_hours(world, host, status, days):
    host.on("/route*", paywall())
    world.crawl(host.url("/route1"), host.url("/route2"))
    host.on("/route*", reply(status))
    run_for(world, 3 * HOUR, HOUR)
    world.now += days * DAY
    run_for(world, 3 * DAY, DAY)
    world.crawl(everything=True)
    assert "retired" in states(world)
    host.on("/route*", paywall())
    run_for(world, 6 * HOUR, HOUR)
    assert states(world) == {"admitted": 2}


@pytest.mark.storage
def test_a_clock_that_is_reset_to_years_ago_erases_no_history(world, host):
    world.seed(url := host.on("/x", paywall()))
    run_for(world, 2 * DAY, DAY)
    host.on("/x", paywall(option("9")))
    run_for(world, 2 * DAY, DAY)
    before = world.dossier(url)
    world.now -= 3_650 * DAY
    assert world.crawl().probed == 1
    world.now += 3_650 * DAY
    after = world.dossier(url)
    assert [day.samples for day in after.days] == [day.samples for day in before.days]
    assert (after.events, len(after.events)) == (before.events, 1)


def test_what_an_outage_put_off_while_the_clock_was_ahead_is_due_afterwards(world, hosts):
    shops = [hosts() for _ in range(3)]
    world.crawl(*(shop.on("/x", paywall()) for shop in shops))
    for shop in shops:
        shop.stop()
    world.now += 3 * DAY
    world.crawl()
    world.now -= 3 * DAY - HOUR
    for shop in shops:
        shop.start()
    assert world.crawl().probed == 3
