"""What a crawl sends to merchants, and what it never sends."""

from itertools import pairwise

import pytest

from catalogue.base.clock import DAY, HOUR
from crawler.net.guard import Guard
from tests.support.hosts import paywall, reply
from tests.support.offers import bazaar

pytestmark = pytest.mark.storage


def wants(**body):
    return lambda request: paywall() if request.json == body else reply(400)


def listed_post(url, **example):
    return {"resource": url, "method": "POST", "extensions": bazaar(slot="body", example=example)}


def test_with_no_method_get_comes_first_and_what_worked_is_remembered(world, host):
    url = host.on("POST /search", paywall())
    world.crawl(url)
    world.crawl(everything=True)
    assert host.asked == ["GET /search", "POST /search", "POST /search"]
    assert (world.verdict(url).method, world.verdict(url).state) == ("POST", "admitted")
    assert not {"cookie", "authorization", "payment-signature", "x-payment"} & {h for r in host.log for h in r.headers}


def test_a_guessed_get_gives_way_to_a_declared_body(world, host):
    url = host.on("/any-verb", paywall(extensions=bazaar(slot="body")))
    world.crawl(url)
    assert world.verdict(url).method == "POST"


def test_a_declared_method_is_the_only_one_sent(world, host):
    url = host.on("POST /x", paywall())
    world.crawl(f"GET {url}")
    assert (host.asked, world.standing(url)) == (["GET /x"], ("rejected", "method_not_allowed"))


def test_one_resource_from_many_sources_is_one_target(world, hosts):
    host = hosts()
    url = host.on("POST /x", paywall())
    world.crawl(url, hosts().lists([url + "#top", url]), hosts().lists([{"url": url, "method": "POST"}]))
    assert [verdict.method for verdict in world.catalogue.export()] == ["POST"]
    assert host.asked == ["POST /x"]


@pytest.mark.parametrize("method", ["PUT", "PATCH", "DELETE"])
def test_harmful_methods_need_a_seed(world, hosts, method):
    host = hosts()
    url = host.on("/x", paywall())
    listing = hosts().lists([{"resource": url, "method": method}])
    world.crawl(listing)
    assert (host.log, world.standing(url)) == ([], ("untested", "method_needs_seed"))
    world.crawl(listing, f"{method} {url}")
    assert (host.asked, world.verdict(url).state) == ([f"{method} /x"], "admitted")
    world.crawl(listing, everything=True)
    assert len(host.asked) == 1


def test_a_seeds_body_is_sent_in_place_of_the_empty_one(world, host):
    url = host.on("POST /topup", wants(amount=5))
    world.crawl(toml=f'[[resource]]\nurl = "{url}"\nbody = {{amount = 5}}')
    world.crawl(everything=True)
    assert [request.json for request in host.probes] == [{"amount": 5}, {"amount": 5}]
    assert world.verdict(url).quoted_for == {"body": {"amount": 5}}


def test_a_listings_example_goes_only_to_an_origin_that_sells(world, hosts):
    stranger, seller = hosts(), hosts()
    victim, picky = stranger.on("POST /send", wants(to="x")), seller.on("POST /send", wants(to="x"))
    others = [seller.on(f"/{number}", reply(404)) for number in range(4)]
    world.crawl(
        hosts().lists([listed_post(victim, to="x"), listed_post(picky, to="x"), *others, seller.on("/ok", paywall())])
    )
    assert ([request.json for request in stranger.probes], world.standing(victim)) == (
        [{}],
        ("untested", "needs_input"),
    )
    assert world.verdict(picky).state == "admitted"


def test_a_post_that_ran_is_never_repeated(world, hosts):
    host = hosts()
    url = host.on("POST /order", reply(201))
    world.crawl(hosts().lists([url]))
    world.now += 400 * DAY
    world.crawl(f"POST {url}", everything=True)
    world.crawl(toml=f'[[block]]\nhost = "{host.address}"')
    world.crawl(toml="", everything=True)
    assert (host.asked, world.standing(url)) == (["GET /order", "POST /order"], ("rejected", "ran_without_payment"))


def test_a_host_gets_two_requests_at_once_at_its_rate(world, host):
    host.delay = 0.15
    world.crawl(*(host.on(f"/{number}", paywall()) for number in range(8)), host_rate=20)
    assert host.peak == 2
    assert min(later.at - earlier.at for earlier, later in pairwise(host.log)) > 0.02


def test_a_long_retry_after_outlives_the_pass(world, host):
    urls = [host.on(f"/{number}", reply(429, retry_after=7_200)) for number in range(10)]
    report = world.crawl(*urls)
    assert len(host.probes) <= 2
    assert (world.standing(urls[0]), report.left_for_later) == (("untested", "rate_limited"), 10 - len(host.probes))
    host.log.clear()
    world.now += HOUR
    world.crawl(everything=True)
    assert host.log == []


def test_a_provider_gets_its_daily_budget_and_no_more(world, hosts):
    big, small = hosts(), hosts()
    urls = [big.on(f"/{number}", paywall()) for number in range(10)] + [small.on("/x", paywall())]
    assert world.crawl(*urls, daily_budget=4).over_budget == 6
    world.crawl(daily_budget=4)
    assert (len(big.probes), len(small.probes)) == (4, 1)
    world.now += DAY
    world.crawl(daily_budget=4)
    assert (len(big.probes), len(set(big.asked)) > 4) == (8, True)
    assert world.crawl(daily_budget=4, everything=True).probed == 11


@pytest.mark.slow
def test_max_time_leaves_the_rest_for_the_next_pass(world, host):
    report = world.crawl(*(host.on(f"/{number}", paywall()) for number in range(20)), host_rate=4, max_seconds=1)
    assert report.left_for_later == 20 - report.probed > 0
    assert world.crawl().probed == report.left_for_later


def test_by_default_a_loopback_seed_is_never_dialled(world, host):
    url = host.on("/x", paywall())
    report = world.crawl(url, host.lists([url]), guard=Guard())
    assert (host.connections, world.standing(url)) == (0, ("blocked", "address_not_public"))
    assert report.sources[-1].reason == "address_not_public"
    world.crawl()
    assert world.verdict(url).state == "admitted"
