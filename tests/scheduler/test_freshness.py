"""Requests go where they buy freshness: to a changed route's siblings, to live routes, and to what a plan waits for."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from catalogue.base.clock import DAY, HOUR, MINUTE, system_clock
from catalogue.store.db.database import Database
from scheduler.cadence import Cadence
from scheduler.probes.kinds import kinds_in_turn
from tests.support.commands import LOCAL, served, wait_for
from tests.support.hosts import paywall, reply
from tests.support.offers import option
from tests.support.schedule import run_for
from tests.support.simulation.freshness import Freshness, Hourly

pytestmark = pytest.mark.slow

TEN_MINUTES = {"need": "weather forecast", "constraints": {"includeExternal": True, "requiredFreshnessMs": 600_000}}


def selling(host, count, price="5000"):
    return [host.on(f"/route{number}", paywall(option(price))) for number in range(count)]


def settle(world, host, *seeds):
    world.seed(*seeds)
    run_for(world, 6 * HOUR, step=HOUR)
    host.log.clear()


def prices(world, urls):
    return {world.dossier(url).accepts[0]["amount"] for url in urls}


@pytest.mark.storage
def test_a_repricing_is_found_by_one_sample_and_swept_once(world, host):
    settle(world, host, *(urls := selling(host, 30)))
    selling(host, 30, "7000")
    run_for(world, 30 * MINUTE)
    assert prices(world, urls) == {"7000"}
    assert len(host.probes) <= 33


def test_a_dead_origin_leaves_whole_within_forty_minutes(world, hosts):
    dying, living = hosts(), hosts()
    settle(world, dying, *(urls := selling(dying, 30)), *selling(living, 1))
    dying.stop()
    run_for(world, 40 * MINUTE)
    assert {world.standing(url)[0] for url in urls} == {"unreachable"}


@pytest.mark.storage
def test_a_listing_that_disagrees_is_a_reason_to_probe_and_no_source_of_terms(world, hosts):
    shop, directory = hosts(), hosts()
    items = [{"resource": url, "accepts": [option()]} for url in selling(shop, 30)]
    settle(world, shop, directory.lists(items))
    for item in items[-2:]:
        item["accepts"] = [option("1")]
    world.crawl()
    assert {"GET /route28", "GET /route29"} <= set(shop.asked)
    assert (len(shop.probes) < 8, prices(world, [item["resource"] for item in items])) == (True, {"5000"})
    shop.log.clear()
    world.now += HOUR
    world.crawl()
    assert not {"GET /route28", "GET /route29"} & set(shop.asked)


def test_dead_routes_leave_the_budget_to_live_ones(world, host):
    live, dead = selling(host, 8), [host.on(f"/gone{number}", reply(404)) for number in range(32)]
    world.seed(*live, *dead)
    world.crawl()
    world.now = (world.now // DAY + 1) * DAY
    host.log.clear()
    run_for(world, 23 * HOUR, step=HOUR, daily_budget=100)
    assert len(host.probes) <= 102
    assert {world.dossier(url).health.probe.samples >= 5 for url in live} == {True}


@pytest.mark.parametrize("ticker", ["quote/T{:04}", "price-{:x}-usd"])
def test_one_route_of_each_kind_comes_before_the_thousandth_ticker(ticker):
    urls = [f"https://a.example/{ticker.format(number)}" for number in range(1_000)]
    urls += [f"https://a.example/{job}" for job in ("news", "quote/search", "filings/latest")]
    assert set(kinds_in_turn(list(enumerate(urls)))[:5]) >= {0, 1_000, 1_001, 1_002}


def test_with_no_crawler_a_plan_says_why_nothing_is_fresh_enough(world):
    world.stock("https://a.example/forecast")
    world.now += 11 * MINUTE
    plan = world.resolve(requiredFreshnessMs=600_000)
    assert (plan.selected, "no crawler is running" in " ".join(plan.notices)) == (None, True)
    assert "no crawler" not in " ".join(world.resolve().notices)


@pytest.mark.storage
def test_a_running_crawler_probes_on_demand_once_however_many_plans_ask(world, host):
    url = host.on("/forecast", paywall())
    world.now = system_clock() - 11 * MINUTE
    world.crawl(url)
    host.on("/forecast", paywall(option("6000")))
    host.log.clear()
    with served("run", "--db", world.location, "--seeds", world.seeds, *LOCAL) as (_, client):
        wait_for(lambda: client.get("/v1/stats").json()["crawler"]["isScheduled"])
        assert host.probes == []
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(lambda _: client.post("/v1/resolve", json=TEN_MINUTES), range(12)))
        selected = wait_for(lambda: client.post("/v1/resolve", json=TEN_MINUTES).json()["plan"]["selected"])
    assert (selected["route"]["maxCost"], host.asked) == ("6000", ["GET /forecast"])


def test_a_simulated_market_stays_fresh_on_a_fraction_of_hourly_requests(tmp_path):
    requests = {}
    for schedule in (Hourly, Cadence):
        with closing(Database(str(tmp_path / f"{schedule.__name__}.db"), create=True)) as database:
            market = Freshness(database, schedule(), seed=3, began=20_000 * DAY, scale=0.02)
            market.run(days=1, step_ms=HOUR)
            requests[schedule] = market.counts["requests"]
            assert market.counts["outdated"] <= market.counts["plans"] / 50
    assert requests[Cadence] * 5 < requests[Hourly]


def test_a_seller_that_hangs_up_gets_no_more_than_its_budget(world, host):
    world.crawl(
        *(host.on(f"/{number}", lambda request: request.writer.close()) for number in range(12)), daily_budget=6
    )
    assert len(host.probes) in (6, 7)  # the connection that fetched robots.txt earns a second try


def test_a_saved_listing_is_read_on_the_schedule_when_its_file_changes(world, host, tmp_path):
    first, second = selling(host, 2)
    (saved := tmp_path / "saved.json").write_text(json.dumps([{"resource": first}]))
    world.seed(toml=f'[[listing]]\nfile = "{saved}"')
    run_for(world, MINUTE, step=MINUTE)
    saved.write_text(json.dumps([{"resource": first}, {"resource": second}]))
    run_for(world, MINUTE, step=MINUTE)
    assert world.standing(second)[0] == "admitted"
