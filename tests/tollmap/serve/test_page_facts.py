"""Search, capabilities, providers, changes and the overview say what is so."""

import asyncio
import re

import pytest

from catalogue.base.clock import DAY, HOUR, MINUTE
from catalogue.base.errors import InputError
from catalogue.intent.profile import Profile
from catalogue.model.target.reasons import ProbeReason
from scheduler.schedule import Jobs
from tests.support.hosts import paywall, reply
from tests.support.offers import MEGA, OTHER_TOKEN, PAYEE, SEPOLIA, SEPOLIA_USDC, bazaar, fields, option
from tests.support.pages import link, words

pytestmark = pytest.mark.slow

URL = "https://a.example/forecast"
NEED = "weather forecast"
TEST_COINS = option("10000", network=SEPOLIA, asset=SEPOLIA_USDC)
OTHER_PAYEE = "0x" + "c3" * 20


def pages(client, path):
    found = [client.get(path)]
    while later := link(found[-1], "Next"):
        found.append(client.get(later))
    assert all(link(page, "Previous") for page in found[1:]) and link(found[0], "Previous") is None
    return found


def test_the_three_outcomes_differ_and_a_limit_is_explained_in_dollars(world, serve):
    world.stock(URL)
    world.stock(
        "https://b.example/forecast?city=london", description="Tide tables", extensions=bazaar(fields(city="string"))
    )
    client = serve()
    assert "1 API probably does this job" in words(client.get("/", params={"q": NEED, "utm_source": "x"}))
    assert "No API is sure to do this job" in words(client.get("/", params={"q": "tide tables"}))
    assert "Caution: Its URL fixes" in words(client.get("/", params={"q": "tide tables"}))
    nothing = words(client.get("/", params={"q": "compile Rust code"}))
    assert "Nothing here does this job" in nothing and "match" not in nothing.lower()
    stopped = words(client.get("/", params={"q": NEED, "price": "$0.001"}))
    assert "Nothing within your limits" in stopped and "It costs $0.005 and your limit is $0.001." in stopped
    assert client.get("/", params={"network": "base"}).status_code == 400


def test_results_and_the_list_are_paged_to_their_end(world, serve):
    urls = {world.stock(f"https://p{number}.example/forecast", option(str(number + 1))) for number in range(30)}
    client = serve()
    for path in ("/", f"/?q={NEED}&price=1"):
        shown = [url for page in pages(client, path) for url in re.findall(r"GET (\S+)", words(page))]
        assert sorted(shown) == sorted(urls)
    assert "30 APIs probably do this job" in words(client.get(f"/?q={NEED}"))


def test_a_groups_copies_can_all_be_seen(world, serve):
    urls = {world.stock(f"https://farm.example/forecast/{number}") for number in range(30)}
    client = serve()
    copies = pages(client, link(client.get(f"/?q={NEED}"), "29 near-copies"))
    assert {url for page in copies for url in re.findall(r"GET (\S+)", words(page))} == urls


def test_a_servers_profile_is_shown_and_applied(world, serve):
    world.stock(URL, option("500"))
    world.stock("https://dear.example/forecast")
    profile = Profile.model_validate({"intentDefaults": {"maxCost": 1000, "networks": ["eip155:8453"]}})
    shown = words(serve(profile=profile).get("/"))
    assert "1 x402 API," in shown and "at most $0.001 a call; only on Base." in shown and "dear" not in shown


def test_a_capability_says_how_long_it_was_watched_and_what_a_plan_would_pay(world, serve):
    extensions = bazaar(
        fields("city", city={"type": "string", "examples": ["São Paulo"]}), None, "body", {"city": "São Paulo"}
    )
    extensions["bazaar"]["info"]["output"] = {"example": {"sky": "ensolarado ☀"}}
    world.stock(
        URL, TEST_COINS, option("10000000"), method="POST", extensions=extensions, labels={"provider": "acme co"}
    )
    world.now += 2 * MINUTE
    client = serve()
    page = client.get(f"/capabilities/{world.verdict(URL).tool_id}")
    shown = words(page)
    for said in (
        "A plan would pay $10 USDC on Base",
        "too few for an uptime",
        "Watched for 2 minutes, with 1 probe",
        "☀",
    ):
        assert said in shown
    assert "Uptime, " not in shown and "\\u00" not in shown and "Not declared" not in shown
    listed = words(client.get(link(page, "acme co")))
    assert "$10 USDC on Base" in listed and "Sepolia" not in listed


def test_the_price_chart_names_todays_price_and_follows_a_change_of_scheme(world, serve):
    for stated in (option("90000"), option("10000"), option("20000", scheme="upto")):
        world.stock(URL, stated)
        world.now += DAY
    shown = words(serve().get(f"/capabilities/{world.verdict(URL).tool_id}"))
    assert "Price now up to $0.02 $0.09" in shown and "2 changes, from $0.09 at first." in shown


def test_a_curl_line_says_what_it_lacks(world, host, serve):
    url = host.on("/x", lambda request: paywall() if "api-version" in request.headers else reply(400))
    world.crawl(toml=f'[[resource]]\nurl = "{url}"\nheaders = {{ Api-Version = "2" }}')
    needy = world.stock(URL, extensions=bazaar(fields("city", city="string")))
    client = serve()
    assert "private header" in words(client.get(f"/capabilities/{world.verdict(url).tool_id}"))
    assert "no example for city" in words(client.get(f"/capabilities/{world.verdict(needy).tool_id}"))


@pytest.mark.storage
def test_providers_are_filtered_sorted_and_paged(world, serve):
    for number in range(35):
        world.stock(f"https://p{number:02}.example/x")
    world.stock("https://p20.example/y")
    world.fail("https://dead.example/x")
    client = serve()

    def names(path):
        return [name for page in pages(client, path) for name in re.findall(r"(\w+)\.example", words(page))]

    assert (names("/providers")[:2], len(names("/providers"))) == (["p20", "p00"], 35)
    assert names(link(client.get("/providers?sort=name"), "Also show the 1"))[:2] == ["dead", "p00"]
    assert names("/providers?name=P3") == [f"p3{digit}" for digit in range(5)]


@pytest.mark.storage
def test_changes_are_paged_and_show_the_words_that_differ(world, serve):
    for number in range(120):
        for price in ("1", "2"):
            world.stock(f"https://a.example/{number}", option(price))
    start = " ".join(f"word{number}" for number in range(60))
    for ending in ("rain", "snow"):
        world.stock(URL, description=f"{start} {ending}")
    found = pages(serve(), "/changes")
    assert sum(words(page).count("→") for page in found) == 120
    assert "<del>rain</del> <ins>snow</ins>" in found[0].text and "word3 " not in found[0].text


@pytest.mark.parametrize(
    ("after", "said", "alert"),
    [
        ([option("5000000", scheme="upto")], "0.01 USDC on Base → up to 5 USDC on Base", True),
        ([option(str(2 * 10**16), **MEGA)], "0.01 USDC on Base → 0.02 MegaUSD on MegaETH", False),
        ([option(str(10**16), **MEGA)], None, False),
        ([option("10000"), option("5000000", scheme="upto")], None, False),
    ],
)
def test_prices_compare_in_dollars_across_schemes_and_networks(world, after, said, alert):
    world.stock(URL, option("10000"))
    world.stock(URL, *after)
    prices = [(event.summary, event.alert) for event in world.catalogue.changes().changes if event.kind == "price"]
    assert prices == ([(said, alert)] if said else [])


def test_two_networks_that_swap_payees_are_told_apart(world):
    for base, sepolia in ((PAYEE, OTHER_PAYEE), (OTHER_PAYEE, PAYEE)):
        world.stock(URL, option(payTo=base), TEST_COINS | {"payTo": sepolia})
    assert world.events() == [("payee", f"Base: {PAYEE} → {OTHER_PAYEE}; Base Sepolia: {OTHER_PAYEE} → {PAYEE}")]


@pytest.mark.storage
def test_the_overview_follows_the_crawl(world, host, serve):
    client = serve()

    def verdict():
        return words(client.get("/overview")).removeprefix("Overview ")

    assert verdict().startswith("No crawler is running No crawl has ever run")
    urls = [host.on(f"/{number}", paywall()) for number in range(3)]
    world.crawl(*urls)
    assert verdict().startswith("Healthy")
    world.now += 3 * DAY
    assert verdict().startswith("No crawler is running The crawler was last seen 3 days ago.")
    world.crawl(daily_budget=1)
    assert verdict().startswith("Behind The oldest of 2 due targets") and "daily budget" in verdict()
    world.now += DAY
    host.stop()
    world.crawl()
    assert verdict().startswith("Probes are failing 1 of the 1 site")
    assert client.get("/v1/stats").json()["condition"]["verdict"] == "failing"


def test_a_scheduled_crawler_is_missed_within_minutes(world, host):
    world.seed(host.on("/x", paywall()))
    jobs = Jobs(world.context, world.seeds, asyncio.Event())
    asyncio.run(jobs.apply_seeds())
    asyncio.run(jobs.probe_due())
    verdicts = []
    for _ in range(2):
        world.now += 2 * MINUTE
        verdicts.append(world.catalogue.stats().condition.verdict)
    assert verdicts == ["healthy", "no_crawler"]


def test_the_overview_gives_the_cause_of_a_failed_source_and_of_broken_seeds(world, host, serve):
    good = host.on("/x", paywall())
    world.crawl(good, host.on("/discovery/resources", reply(403)) + "?key=hush")
    client, jobs = serve(), Jobs(world.context, world.seeds, asyncio.Event())
    assert "needs attention" in words(client.get("/overview")) and "answered 403" in words(client.get("/overview"))
    world.seed(good, "hush.example")
    with pytest.raises(InputError):
        asyncio.run(jobs.apply_seeds())
    shown = client.get("/overview").text + client.get("/v1/stats").text
    assert "seeds.txt, line 2" in shown and "hush" not in shown and str(world.folder) not in shown
    world.seed(good)
    asyncio.run(jobs.apply_seeds())
    assert world.catalogue.stats().condition.troubles == []


@pytest.mark.storage
def test_each_count_leads_to_that_many_targets(world, serve):
    for number in range(3):
        world.stock(f"https://a.example/{number}")
    world.fail("https://a.example/0")
    world.fail("https://b.example/x", ProbeReason.V1)
    world.now += HOUR
    client = serve()
    counted = re.findall(r'href="(/targets[^"]*)">(?:<b>)?(\d+)', client.get("/overview").text)
    assert len(counted) == 6
    for path, count in counted:
        assert words(client.get(path.replace("&amp;", "&"))).count("GET https") == int(count), path


def test_a_price_that_went_through_another_token_is_not_called_unchanged(world, serve):
    for stated in (option("2000"), option("7", asset=OTHER_TOKEN), option("5000000")):
        world.stock(URL, stated)
        world.now += MINUTE
    shown = words(serve().get(f"/capabilities/{world.verdict(URL).tool_id}"))
    assert "1 change" in shown and "no change" not in shown


def test_a_new_network_is_not_told_as_a_change_to_the_old_one(world):
    world.stock(URL, option("2000"))
    world.stock(URL, option("2000"), option(str(10**18), payTo=OTHER_PAYEE, **MEGA))
    cautions = world.resolve(networks=[MEGA["network"]]).selected.cautions
    assert [caution.message.startswith("This option on MegaETH is new since") for caution in cautions] == [True, True]


def test_the_overview_does_not_name_an_origin_that_the_profile_rules_out(world, hosts, serve):
    shops = [hosts(), hosts()]
    for shop in shops:
        shop.on("/.well-known/x402", reply(200, [shop.on("/x", paywall())]))
    world.crawl(*(shop.url() for shop in shops))
    client = serve(profile=Profile.model_validate({"intentDefaults": {"blockedProviders": [shops[1].address]}}))
    for path in ("/overview", "/v1/stats"):
        assert [shop.url() in client.get(path).text for shop in shops] == [True, False]
