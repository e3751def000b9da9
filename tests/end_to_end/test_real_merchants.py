"""Kinds of merchant that other catalogues have misjudged."""

import asyncio
from ipaddress import ip_network

import pytest
from sqlalchemy import select

from catalogue.base.clock import DAY, HOUR, MINUTE
from catalogue.store.db.tables import observations
from catalogue.store.read import verdicts
from crawler.check.route import case_for, check
from crawler.net.guard import Guard
from crawler.probe.http import PROBER_VERSION
from crawler.seeds.loader import Seeds
from scheduler.probes.due import due_targets
from tests.support.hosts import paywall, reply
from tests.support.offers import bazaar, challenge, fields, option

pytestmark = pytest.mark.slow


def checked(world, url, method=None):
    guard = world.context.guard
    return asyncio.run(check(case_for(url, method, None, guard, Seeds(), world.database), guard, 5))


def codes(verdict):
    return {warning.code for warning in verdict.warnings}


@pytest.mark.parametrize(
    ("answer", "state", "reason", "field"),
    [
        (paywall(), "admitted", "valid_402", None),
        (paywall(option(network="base")), "rejected", "no_valid_option", "accepts[0].network"),
        (
            reply(402, {"x402Version": 1, "accepts": [{"asset": "USDC", "amount": "$0.01"}]}),
            "rejected",
            "x402_v1",
            "x402Version",
        ),
        (paywall(x402Version=1, extensions=bazaar()), "rejected", "x402_v1", "x402Version"),
        (reply(403, b"Bots keep out"), "untested", "refused_to_crawler", None),
        (reply(400), "untested", "needs_input", None),
        (reply(402, payment_required="A" * 140_000), "rejected", "headers_too_large", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_check_and_crawl_give_one_verdict_with_what_was_received(world, host, answer, state, reason, field):
    url = host.on("/flag", answer) + "?addr=1"
    asked = checked(world, url)
    world.crawl(url)
    for verdict in (asked, world.verdict(url)):
        assert (verdict.state, verdict.reason, verdict.field, verdict.steps[-1].url) == (state, reason, field, url)
        assert bool(verdict.fix) == (state != "admitted")
    assert world.verdict(url).steps == asked.steps


def test_every_candidate_keeps_a_verdict_by_url_and_host(world, host):
    world.crawl(*(host.on(f"/{number}", paywall() if number else reply(500)) for number in range(4)))
    assert [verdict.state for verdict in world.catalogue.verdicts(host.address).verdicts] == ["unreachable"] + [
        "admitted"
    ] * 3


def test_a_shared_service_name_is_no_identity(world):
    for host, price in (("a.example", "1"), ("a-ai.example", "9000")):
        world.stock(f"https://{host}/x", option(price), resource={"url": "x", "serviceName": "Acme Weather"})
    plan = world.resolve("Acme Weather", maxCost="10")
    assert (plan.selected.provider, plan.rejected[0].url) == ("a.example", "https://a-ai.example/x")


def test_a_seed_can_carry_a_safe_header(world, host):
    url = host.on("POST /x", lambda request: paywall() if "idempotency-key" in request.headers else reply(422))
    world.crawl(toml=f'[[resource]]\nurl = "{url}"\nheaders = {{Idempotency-Key = "probe"}}')
    assert (world.verdict(url).state, world.verdict(url).quoted_for) == ("admitted", None)


def test_a_free_trial_is_not_used_up(world, host):
    url = host.on("/x", lambda _: reply(200) if len(host.probes) <= 3 else paywall())
    for _ in range(12):
        world.crawl(url)
        world.now += HOUR
    assert (len(host.probes), world.verdict(url).reason) == (1, "answered_without_payment")


def test_a_paywall_on_every_verb_gets_only_the_declared_one(world, host):
    world.crawl(host.lists([{"resource": host.on("/x", paywall()), "method": "GET"}]))
    assert host.asked == ["GET /discovery/resources", "GET /x"]


def test_our_own_fault_is_kept_out_of_health(world, host, monkeypatch):
    world.crawl(url := host.on("/x", paywall()))
    host.on("/x", paywall(option("1")))
    monkeypatch.setattr("crawler.probe.http.admit", lambda *_: 1 / 0)
    world.crawl(everything=True)
    assert (world.standing(url), world.dossier(url).health.probe.success_rate) == (("admitted", "prober_fault"), 1)
    with world.database.read() as connection:
        assert set(connection.scalars(select(observations.c.prober_version))) == {PROBER_VERSION}


def test_warnings_for_what_will_hurt_later(world, hosts):
    host, elsewhere = hosts(), hosts()
    url = host.on("/x", paywall(option("20000"), url=elsewhere.url("/x"), padding="x" * 20_000))
    world.crawl(hosts().lists([{"resource": url, "accepts": [option("50000")]}]))
    expected = {"large_header", "resource_url_differs", "no_input_schema", "no_output_example", "listed_price_differs"}
    assert codes(world.verdict(url)) == codes(checked(world, url)) == expected
    assert (world.urls(maxCost="20000"), elsewhere.connections) == ([url], 0)


def test_behind_a_proxy_the_probed_https_url_is_kept(world):
    url = world.stock("https://a.example/x", resource={"url": "http://a.example/x", "description": "Weather"})
    assert codes(world.verdict(url)) == {"http_resource_url", "no_input_schema", "no_output_example"}


def with_template(template):
    return paywall(extensions=bazaar(routeTemplate=template))


@pytest.mark.parametrize("canonical_json", [":key", "{key}", "[key]"])
def test_a_template_and_its_verified_url_are_kept_apart(world, host, canonical_json):
    host.on("/trust/*", lambda request: with_template("/trust/:key") if request.path == "/trust/abc" else reply(400))

    def listed(example):
        declared = {"bazaar": {"info": {"input": {"pathParams": {"key": example}}}}}
        return host.lists([{"resource": host.url(f"/trust/{canonical_json}"), "extensions": declared}])

    world.crawl(listed(canonical_json))
    assert world.standing(host.url("/trust/:key")) == ("untested", "needs_path_example")
    world.now += 2 * HOUR
    world.crawl(listed("abc"))
    assert world.verdict(host.url("/trust/:key")).verified_url == host.url("/trust/abc")


def test_many_urls_collapse_into_one_verified_template(world, host):
    host.on("/city/*", with_template("/city/:name"))
    listing = host.lists([host.url(f"/city/{name}") for name in ("oslo", "rome", "a%2Fb")])
    for _ in range(2):
        world.crawl(listing, everything=True)
        assert world.urls() == [host.url("/city/:name")]
    assert world.verdict(host.url("/city/rome")).moved_to == host.url("/city/:name")
    assert checked(world, host.url("/city/lima")).state == "admitted"


@pytest.mark.parametrize("template", [":var1", "/:var1", "/api/:var1", "/:a/:b", "/other/:id", "/api/%2e%2e/:id", 7])
def test_an_untrusted_template_merges_nothing(world, host, template):
    urls = [host.on(f"/api/{name}", with_template(template)) for name in ("joke", "fact")]
    world.crawl(*urls)
    assert [verdict.url for verdict in world.catalogue.export("admitted")] == urls
    assert "route_template_ignored" in codes(world.verdict(urls[0]))


def test_a_listed_schema_gets_past_validation(world, host):
    url = host.on("GET /x", lambda request: paywall() if request.query == {"units": "c"} else reply(400))
    world.crawl(host.lists([{"resource": url, "extensions": bazaar(fields("units", units={"enum": ["c", "f"]}))}]))
    assert world.verdict(url).quoted_for == {"query": {"units": "c"}}


def test_a_new_description_is_picked_up_and_the_next_probe_is_shown(world, host):
    world.crawl(url := host.on("/x", paywall()))
    host.on("/x", paywall(description="Tide tables"))
    world.now += HOUR
    world.crawl()
    verdict = world.verdict(url)
    assert (verdict.description, world.events()) == ("Tide tables", [("text", "new description")])
    assert verdict.next_probe_at > verdict.observed_at > verdict.first_seen


def test_a_metered_route_is_gated_on_its_ceiling(world):
    world.stock("https://a.example/x", option("1000000", scheme="upto"))
    assert world.resolve(maxCost="2000").rejected[0].reasons[0].note == "costs up to 1 USDC on Base"


def test_a_move_survives_the_next_import_and_keeps_histories_apart(world, hosts):
    old, new = hosts(), hosts()
    listing, place = hosts().lists([old.on("/x", paywall())]), new.on("/x", paywall())
    world.crawl(listing)
    old.on("/x", reply(308, location=place))
    for _ in range(2):
        world.crawl(everything=True)
        assert (world.standing(old.url("/x")), world.urls()) == (("retired", "moved"), [place])
    assert world.dossier(place).health.probe.samples == 2


def test_a_redirect_goes_through_the_guard_and_takes_no_sample_along(world, hosts):
    old, inner, other = hosts(), hosts(), hosts()
    seeds = "".join(
        f'[[resource]]\nurl = "{old.on(path, reply(307, location=host.on("/x", reply(400))))}"\nbody = {{secret = 1}}\n'
        for path, host in (("/a", inner), ("/b", other))
    )
    world.crawl(toml=seeds, guard=Guard(map(ip_network, (old.address, other.address))))
    assert (world.standing(inner.url("/x")), inner.connections) == (("blocked", "address_not_public"), 0)
    assert [request.json for request in other.probes] == [{}]


def test_mirrors_are_grouped_in_results(world):
    for host in ("a.example", "b.example"):
        world.stock(f"https://{host}/forecast", extensions=bazaar(fields(city="string")))
    (candidate,) = world.resolve().candidates
    assert len(candidate.copies) == 1


def test_a_block_survives_imports_and_other_seeds_until_it_is_dropped(world, hosts):
    host = hosts()
    listing = hosts().lists([url := host.on("/x", paywall()), other := host.on("/xy", paywall())])
    world.crawl(listing)
    world.crawl(toml=f'[[block]]\nurl = "{url}"\nreason = "Asked to leave"')
    host.log.clear()
    world.seeds, blocking = world.seeds / "seeds.txt", world.seeds
    world.crawl(everything=True)
    assert (world.urls(), host.asked, checked(world, url).message) == ([other], ["GET /xy"], "Asked to leave")
    world.seeds = blocking
    world.crawl(toml="")
    assert world.verdict(url).state == "admitted"


@pytest.mark.parametrize(
    ("robots", "listed"),
    [
        ("User-agent: *\nDisallow: /", True),
        ("\ufeffUser-Agent: other\r\nUSER-AGENT: Tollmap/1\r\nDisallow: /x # no\r\n", False),
        ("User-agent: tollmap\nDisallow: /\nAllow: /x$\n\nUser-agent: *\nDisallow: /x", True),
    ],
)
def test_robots_txt_opts_out_only_by_name(world, host, robots, listed):
    world.crawl(url := host.on("/x", paywall()))
    host.on("/robots.txt", reply(200, robots.encode()))
    world.now += DAY
    world.crawl()
    host.on("/robots.txt", reply(500))
    world.crawl(everything=True)
    assert (world.urls() == [url], len(host.probes)) == (listed, 3 if listed else 1)


def test_discoverable_false_in_any_listing_is_obeyed(world, hosts):
    host = hosts()
    url = host.on("/x", paywall())
    opting_out = {"resource": url, "accepts": [{"outputSchema": {"input": {"discoverable": False}}}]}
    world.crawl(first := hosts().lists([url]))
    for _ in range(2):
        world.crawl(first, hosts().lists([opting_out]), everything=True)
    assert (world.standing(url), host.asked.count("GET /x")) == (("blocked", "opted_out"), 1)


def test_an_interrupted_listing_is_finished_first_and_then_read_whole(world, host):
    listing = host.lists([{"resource": host.url(f"/{number}"), "method": "PUT"} for number in range(1_500)], 100)
    cut = world.crawl(listing, host_rate=5, max_seconds=1).sources[0]
    assert (cut.status, cut.total, 0 < cut.fetched < 1_500) == ("partial", 1_500, True)
    host.log.clear()
    whole = world.crawl().sources[0]
    assert host.probes[0].query["offset"] == str(cut.fetched)
    assert (whole.status, whole.new, whole.known) == ("complete", 1_500 - cut.fetched, cut.fetched)


@pytest.mark.parametrize("after", [[], [{"href": f"/{number}"} for number in range(10)]])
def test_a_collapsed_yield_raises_the_alarm_and_delists_nothing(world, host, after):
    items = [host.on(f"/{number}", paywall()) for number in range(10)]
    assert world.crawl(host.lists(items)).sources[0].alarm is None
    items[:] = after
    for _ in range(2):
        report = world.crawl(everything=True)
        assert ("down from 10" in report.sources[0].alarm, report.catalogue) == (True, {"admitted": {"valid_402": 10}})


def test_a_host_that_says_429_is_left_alone_for_as_long_as_it_asks(world, host):
    urls = [
        host.on(f"/{n}", lambda _: reply(429, retry_after=1) if len(host.probes) == 10 else paywall())
        for n in range(50)
    ]
    assert world.crawl(*urls).outcomes == {"valid_402": 49, "rate_limited": 1}
    assert host.probes[11].at - host.probes[9].at >= 1


def test_the_queue_is_oldest_first_and_fair_and_its_age_is_published(world):
    for url in [f"https://farm.example/{number}" for number in range(100)] + [
        f"https://h{n}.example/x" for n in range(59)
    ]:
        world.stock(url)
        world.now += 1
    world.now += HOUR + 9 * MINUTE
    with world.database.read() as connection:
        due = due_targets(connection, world.now, world.now, 10_000).target_ids
        assert due[:61] == [1, *range(101, 160), 2]
        assert verdicts.backlog(connection, world.now).age_seconds // 60 == 10


def test_a_flooding_provider_is_capped_and_its_counters_are_never_read(world, hosts):
    farm, honest = hosts(), hosts()
    farm.on("/*", paywall(document=challenge(quality={"l30DaysTotalCalls": 10**6})))
    items = [{"resource": farm.url(f"/{number}"), "quality": {"l30DaysTotalCalls": 10**6}} for number in range(400)]
    report = world.crawl(hosts().lists([*items, url := honest.on("/x", paywall())]), max_provider_targets=50)
    assert (report.sources[0].over_cap, len(farm.probes), world.urls()[0], len(world.urls())) == (350, 50, url, 2)
