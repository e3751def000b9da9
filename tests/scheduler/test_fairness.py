"""The longest waiting goes first, and sources have due times of their own."""

import json

import pytest

from catalogue.base.clock import DAY, HOUR, MINUTE
from catalogue.store.backup import back_up
from scheduler.context import Progress
from tests.support.commands import LOCAL, tollmap
from tests.support.hosts import paywall, reply
from tests.support.offers import OTHER_TOKEN, option
from tests.support.schedule import run_for
from tests.support.world import World

pytestmark = pytest.mark.slow

LISTING = "/discovery/resources"


def rows(host, count):
    """PUT is never sent on a listing's word, so these cost no probe."""
    return [{"resource": host.url(f"/{number}"), "method": "PUT"} for number in range(count)]


def pages_of_100(items, request):
    offset = int(request.query["offset"])
    return reply(200, {"items": items[offset:][:100], "pagination": {"limit": 100, "total": len(items)}})


def test_short_crawls_reach_every_host_in_turn(world, hosts):
    shops = [hosts() for _ in range(40)]
    for shop in shops:
        shop.on("/route*", paywall())
        shop.delay = 0.15
    world.seed(*(shop.url(f"/route{number}") for shop in shops for number in range(10)))
    reached = []
    while sum(bool(shop.probes) for shop in shops) < 24 and len(reached) < 12:
        world.now += MINUTE
        world.crawl(max_seconds=1, concurrency=3)
        reached.append(sum(bool(shop.probes) for shop in shops))
    assert (reached[-1] >= 24, max(len(shop.probes) for shop in shops) <= 2) == (True, True), reached


def test_a_listing_that_limits_us_is_resumed_where_it_stopped(world, host):
    items, ends = rows(host, 400), world.now + MINUTE

    def answer(request):
        is_limited = request.query["offset"] == "200" and world.now < ends
        return reply(429, retry_after=0) if is_limited else pages_of_100(items, request)

    world.seed(host.on(LISTING, answer))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("crawler.net.middlewares._RETRY_WAITS_SECONDS", [0])
        run_for(world, 4 * MINUTE, 2 * MINUTE)
    assert [request.query["offset"] for request in host.probes][:5] == ["0", "100", "200", "200", "200"]
    assert (host.probes[0].query["limit"], len(list(world.catalogue.export()))) == ("1000", 400)


def test_a_listing_that_refuses_large_pages_is_read_in_small_ones(world, host):
    items = rows(host, 150)
    url = host.on(
        LISTING, lambda request: pages_of_100(items, request) if request.query["limit"] == "100" else reply(422)
    )
    assert world.crawl(url).sources[0].new == 150
    world.crawl(everything=True)
    assert [request.query["limit"] for request in host.probes].count("1000") == 1


def test_a_failed_source_is_tried_again_soon_and_then_less_often(world, host):
    world.seed(host.on(LISTING, reply(404)))
    asked = []
    run_for(world, 20 * MINUTE, MINUTE, before_each=lambda: asked.append(len(host.probes)))
    assert [minute for minute in range(19) if asked[minute + 1] > asked[minute]] == [0, 1, 2, 4, 8, 16]


def test_a_ten_minute_cron_job_reads_a_listing_hourly(world, host):
    world.seed(host.lists(rows(host, 3)))
    for _ in range(13):
        report = world.crawl()
        world.now += 10 * MINUTE
    assert (len(host.probes), world.crawl().sources[0].waits_until is not None, report.sources[0].fetched) == (
        3,
        True,
        3,
    )


def test_a_cron_job_logs_one_line_a_run(world, host):
    world.seed(host.on("/x", paywall()))
    (line,) = tollmap("crawl", "--db", world.location, "--seeds", world.seeds, "--json", *LOCAL).stdout.splitlines()
    assert json.loads(line)["probed"] == 1


@pytest.mark.storage
def test_a_source_that_leaves_the_seeds_is_no_longer_shown(world, hosts):
    good, bad = hosts().lists([]), hosts().on(LISTING, reply(404))
    world.crawl(good, bad)
    world.crawl(good)
    assert [source.status for source in world.catalogue.stats().sources] == ["complete"]


@pytest.mark.storage
def test_the_manifest_of_a_listed_seller_is_read_daily(world, hosts):
    listed, seeded = hosts(), hosts()
    for shop in (listed, seeded):
        shop.on("/route*", paywall())
        shop.on("/.well-known/x402", reply(200, {"version": 1, "resources": [shop.url("/route-unlisted")]}))
    world.seed(hosts().lists([listed.url("/route")]), seeded.url("/route"))
    run_for(world, DAY + 4 * HOUR, 2 * HOUR)
    assert world.verdict(listed.url("/route-unlisted")).state == "admitted"
    assert [shop.asked.count("GET /.well-known/x402") for shop in (listed, seeded)] == [2, 0]
    assert len(world.catalogue.stats().sources) == 1


def test_the_report_and_the_progress_bar_name_a_host_that_politeness_bounds(world, host):
    class Listening(Progress):
        def bounded(self, notice):
            heard.append(notice)

    heard = []
    urls = [host.on(f"/{number}", paywall()) for number in range(30)]
    report = world.crawl(*urls, host_rate=2, max_seconds=0.5, progress=Listening())
    assert (
        heard
        == report.notices
        == [f"{host.address} has 30 targets due, which take 15 seconds at 2 a second (--host-rate)."]
    )


@pytest.mark.storage
def test_event_ids_and_cursors_survive_a_restore(world, tmp_path):
    url = world.stock("https://a.example/x")
    back_up(world.database, tmp_path / "backup.db")
    world.stock(url, option("1"))
    lost = world.catalogue.changes()
    restored = World(tmp_path / "restored", str(tmp_path / "backup.db"))
    restored.stock(url, option(payTo=OTHER_TOKEN))
    (event,) = restored.catalogue.changes(cursor=lost.next_cursor).changes
    assert (event.kind, event.id > lost.changes[-1].id) == ("payee", True)
