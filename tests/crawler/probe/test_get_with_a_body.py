"""A paywall that answers any method, before a route that is listed as GET and takes a body."""

import pytest

from catalogue.base.clock import DAY, HOUR
from catalogue.model.address import parse_address, tool_id
from crawler.probe import http
from tests.crawler.test_check import checked, results
from tests.support.hosts import paywall, reply
from tests.support.offers import bazaar, fields

WITH_BODY = paywall(extensions=bazaar(fields("city", city="string"), slot="body"))


def admitted(world):
    return [one.tool_id for one in world.catalogue.export() if one.state == "admitted"]


def only(method, url):
    return [tool_id(method, parse_address(url))]


@pytest.mark.storage
@pytest.mark.parametrize("said_by", ["listing", "manifest", "402 body", "402 method"])
def test_post_is_listed_whoever_declares_the_body(world, hosts, said_by):
    host = hosts()
    by_method = paywall(extensions={"bazaar": {"info": {"input": {"type": "http", "method": "POST"}}}})
    url = host.on("/x", {"402 body": WITH_BODY, "402 method": by_method}.get(said_by, paywall()))
    stated = {"method": "GET"} | ({} if "402" in said_by else {"bodyType": "json"})
    item = {"resource": url, "accepts": [{"outputSchema": {"input": stated}}]}
    host.on("/.well-known/x402", reply(200, {"resources": [item] if said_by == "manifest" else []}))
    source = host.url() if said_by == "manifest" else hosts().lists([item])
    for _ in range(3):
        world.crawl(source)
        assert admitted(world) == only("POST", url)
        world.now += 2 * DAY


def test_a_get_that_an_older_prober_admitted_is_judged_again(world, host, monkeypatch):
    url = host.on("GET /x", WITH_BODY)
    with monkeypatch.context() as older:
        older.setattr(http, "PROBER_VERSION", 3)
        world.crawl(f"GET {url}")
    assert admitted(world) == only("GET", url)
    host.on("POST /x", WITH_BODY)
    world.now += HOUR
    world.crawl()
    assert admitted(world) == only("POST", url)


def test_a_get_stays_if_post_is_refused_or_it_takes_a_query(world, host):
    refusing = host.on("GET /refusing", WITH_BODY)
    queried = host.on("/queried", paywall(extensions=bazaar(example={"city": "Oslo"})))
    world.crawl(f"GET {refusing}", f"GET {queried}")
    world.crawl(everything=True)
    assert admitted(world) == only("GET", refusing) + only("GET", queried)
    assert [asked for asked in host.asked if "POST" in asked] == ["POST /refusing"]


@pytest.mark.parametrize("methods", [["GET"], ["GET", "POST"]])
def test_a_post_that_runs_is_sent_once(world, hosts, methods):
    host = hosts()
    url = host.on("GET /x", WITH_BODY)
    host.on("POST /x", reply(201))
    listing = hosts().lists([{"resource": url, "method": method} for method in methods])
    for _ in range(3):
        world.crawl(listing, everything=True)
        world.now += 8 * DAY
    assert host.asked.count("POST /x") == 1


def test_a_passing_fault_of_the_post_does_not_admit_the_get(world, host):
    url = host.on("GET /x", WITH_BODY)
    host.on("POST /x", reply(502))
    world.crawl(f"GET {url}")
    assert admitted(world) == []
    host.on("POST /x", WITH_BODY)
    world.now += HOUR
    world.crawl()
    assert admitted(world) == only("POST", url)


def test_check_judges_the_post(host):
    host.on("/x", WITH_BODY)
    host.on("/.well-known/x402", reply(200, {"resources": ["GET /x"]}))
    assert results(checked(host.url())) == {"POST /x": "valid_402"}
