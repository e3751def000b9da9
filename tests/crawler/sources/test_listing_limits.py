"""A listing's rate limits and passing faults."""

import pytest

from catalogue.base import limits
from catalogue.base.clock import DAY, HOUR
from tests.crawler.sources.test_listings import page, read, rows
from tests.support.hosts import paywall, reply


def test_http_method_names_the_method(world, hosts):
    host = hosts()
    url = host.on("/x", paywall())
    world.crawl(hosts().lists([{"url": url, "http_method": "POST", "price_usd": 0.005}]))
    assert host.asked == ["POST /x"]


@pytest.mark.slow
@pytest.mark.parametrize("headers", [{"retry_after": 1}, {}])
def test_a_402_is_waited_out(world, host, headers):
    items, limited = rows(host, 500), reply(402, **headers)
    source = read(world, host, lambda at: limited if len(host.log) in (2, 3) else page(items[at:][:200], 200, at, 500))
    assert (source.status, source.new) == ("complete", 500)
    assert {request.query["limit"] for request in host.log} == {"1000"}


@pytest.mark.parametrize("status", [402, 429])
def test_a_listing_longer_than_its_rate_limit_is_completed_over_several_passes(world, host, status):
    items, limited, sources = rows(host, 700), reply(status, retry_after=600), []
    for _ in range(3):
        host.log.clear()
        sources.append(
            read(world, host, lambda at: limited if len(host.log) > 3 else page(items[at:][:100], 100, at, 690))
        )
        world.now += HOUR
    assert [(source.reason, source.alarm) for source in sources] == [("rate_limited", None)] * 2 + [(None, None)]
    assert sum(source.new for source in sources) == 700


def test_large_pages_are_tried_again_after_a_day(world, host):
    items = rows(host, 5)
    for wait in (HOUR, DAY, 0):
        read(world, host, lambda at: reply(403) if len(host.log) == 1 else page(items[at:], 100, at, 5))
        world.now += wait
    assert [request.query["limit"] for request in host.log] == ["1000", "100", "100", "1000"]


def test_the_place_outlasts_the_time_limit_and_one_refusal(world, host, monkeypatch):
    items = rows(host, 250)
    monkeypatch.setattr(limits, "LISTING_SECONDS", 0)
    for _ in range(4):
        last = read(
            world, host, lambda at: reply(403) if len(host.log) in (2, 3) else page(items[at:][:100], 100, at, 250)
        )
        world.now += HOUR
    assert [request.query["offset"] for request in host.log] == ["0", "100", "100", "100", "200"]
    assert last.status == "complete"
