"""`internal = true` lets one seed's routes reach a private address, and nothing that others name there."""

import asyncio
import json
from dataclasses import replace
from ipaddress import ip_address

import pytest

from catalogue.base.errors import InputError
from catalogue.model.address import parse_address
from catalogue.model.target.targets import Nomination
from catalogue.model.target.verdicts import SUBMITTED
from catalogue.store.crawl.intake import Intake
from crawler.net.fetcher import Fetcher
from crawler.net.guard import Guard, is_private
from crawler.net.messages import FetchRequest
from crawler.seeds.loader import load_seeds
from tests.chain.merchants import PRICE
from tests.chain.stalls import FORECAST, JSON, Stall
from tests.support.commands import tollmap
from tests.support.hosts import paywall, reply

ADMITTED, REFUSED = ("admitted", "valid_402"), ("blocked", "address_not_public")
FLUSH = "POST /admin/flush"


@pytest.fixture
def world(world):
    world.context = replace(world.context, guard=Guard())
    return world


def seed(kind, url, internal=True):
    return f'[[{kind}]]\nurl = "{url}"\n' + ("internal = true\n" if internal else "")


def item(url, method="POST"):
    return {"resource": url, "type": "http", "accepts": [{"outputSchema": {"input": {"method": method}}}]}


def saved_listing(world, *items):
    (world.folder / "public.json").write_text(json.dumps({"items": items}))
    return '[[listing]]\nfile = "../public.json"\n'


def seeded(kind, host):
    """The URL of a seed of this kind that leads to the host's /forecast."""
    route = host.on("GET /forecast", paywall())
    host.on("/.well-known/x402", reply(200, {"resources": ["GET /forecast"]}))
    listing = host.on("/discovery/resources", reply(200, {"items": [item(route, "GET")]}))
    return {"resource": route, "origin": host.url(), "listing": listing}[kind]


@pytest.mark.parametrize("kind", ["resource", "origin", "listing"])
def test_an_internal_seed_is_reached_and_nothing_that_others_name_on_its_host(world, host, kind):
    others = [item(host.url(path)) for path in ("/admin/flush", "/a", "/b", "/c", "/d")]
    with world.database.write() as connection:
        Intake().add_if_new(connection, Nomination(parse_address(host.url("/sent-in")), "POST"), SUBMITTED, world.now)
    toml = saved_listing(world, *others) + seed(kind, seeded(kind, host))
    for _ in range(2):
        world.crawl(toml=toml, everything=True)
    assert world.urls() == [host.url("/forecast")]
    assert [world.standing(host.url(path)) for path in ("/admin/flush", "/sent-in")] == [REFUSED] * 2
    assert [asked for asked in host.asked if asked.startswith("POST")] == []


@pytest.mark.parametrize("kind", ["resource", "origin", "listing"])
@pytest.mark.parametrize("ending", ["key", "seed"])
def test_the_permission_starts_and_ends_with_the_key(world, host, kind, ending):
    url, other = seeded(kind, host), '[[block]]\nhost = "spam.example"\n'
    report = world.crawl(toml=seed(kind, url, internal=False))
    told = world.verdict(url).fix if kind == "resource" else report.sources[0].message
    assert ("internal = true" in told, host.connections) == (True, 0)
    world.crawl(toml=seed(kind, url))
    assert world.standing(host.url("/forecast")) == ADMITTED
    connections = host.connections
    world.now += 1_000
    world.crawl(toml=seed(kind, url, internal=False) if ending == "key" else other)
    assert (world.standing(host.url("/forecast")), world.urls(), host.connections) == (REFUSED, [], connections)


def test_a_crawl_with_other_seeds_leaves_the_permission(world, host, tmp_path):
    world.crawl(toml=seed("origin", seeded("origin", host)))
    world.seeds = tmp_path / "others"
    world.seeds.mkdir()
    world.crawl(toml='[[block]]\nhost = "spam.example"\n', everything=True)
    assert world.standing(host.url("/forecast")) == ADMITTED


@pytest.mark.parametrize("kind", ["origin", "listing"])
def test_an_internal_source_speaks_for_its_own_origin_alone(world, hosts, kind):
    host = hosts()
    neighbour = hosts(address=host.address)
    url, flush = seeded(kind, host), neighbour.url("/admin/flush")
    host.on("/.well-known/x402", reply(200, {"resources": [{"url": flush, "method": "POST"}]}))
    host.on("/discovery/resources", reply(200, {"items": [item(flush)]}))
    world.crawl(toml=seed(kind, url) + seed("resource", neighbour.on("/forecast", paywall())))
    assert (world.standing(flush), FLUSH in neighbour.asked) == (REFUSED, False)


def test_a_redirect_gains_nothing(world, host):
    host.on("/.well-known/x402", reply(200, {"resources": ["POST /"]}))
    host.on("POST /", reply(307, location="/admin/flush"))
    host.on("/robots.txt", reply(302, location="/admin/flush"))
    for _ in range(2):
        world.crawl(toml=seed("origin", host.url()))
    assert world.standing(host.url("/admin/flush")) == REFUSED
    assert [asked for asked in host.asked if "flush" in asked] == []


@pytest.mark.parametrize("listed_first", [True, False])
def test_a_listing_cannot_choose_the_method_of_an_internal_route(world, host, listed_first):
    url = seeded("resource", host)
    listing = saved_listing(world, item(url, "DELETE"))
    if listed_first:
        world.crawl(toml=listing)
    world.crawl(toml=listing + seed("resource", url), everything=True)
    assert (host.asked, world.urls()) == (["GET /forecast"], [url])


def test_a_route_that_a_stranger_named_first_is_still_the_internal_origins(world, host):
    url = seeded("origin", host)
    listing = saved_listing(world, item(host.url("/forecast"), "GET"))
    world.crawl(toml=listing)
    world.crawl(toml=listing + seed("origin", url))
    assert world.standing(host.url("/forecast")) == ADMITTED


@pytest.mark.slow
def test_robots_txt_is_obeyed_even_after_a_strangers_route_was_refused(world, host):
    host.on("/robots.txt", reply(200, b"User-agent: tollmap\nDisallow: /forecast"))
    world.crawl(toml=saved_listing(world, item(host.url("/admin/flush"))))
    world.crawl(toml=seed("resource", seeded("resource", host)))
    assert (world.verdict(host.url("/forecast")).reason, host.asked) == ("robots_disallowed", [])


@pytest.mark.parametrize("kind", ["resource", "origin", "listing"])
def test_a_private_name_is_asked_over_plain_http_as_written(world, hosts, kind, monkeypatch):
    host = hosts()
    address, host.address = host.address, "wiki.corp.example"
    monkeypatch.setattr("socket.getaddrinfo", lambda _, port, *__, **___: [(2, 1, 6, "", (address, port))])
    world.crawl(toml=seed(kind, seeded(kind, host)))
    assert world.urls() == [host.url("/forecast")]


def test_an_open_connection_serves_no_other_request(host):
    async def ask():
        async with Fetcher(Guard()) as fetcher:
            first = await fetcher.send(FetchRequest("GET", host.on("/forecast", paywall()), internal=True))
            return first, await fetcher.send(FetchRequest("POST", host.url("/admin/flush")))

    first, second = asyncio.run(ask())
    assert (first.status, second.reason, host.asked) == (402, "address_not_public", ["GET /forecast"])


@pytest.mark.parametrize(
    ("addresses", "permitted"),
    [
        ("10.1.2.3 172.31.0.1 192.168.1.1 100.64.0.9 127.0.0.1 ::1 fd12:3456::1", True),
        ("169.254.169.254 169.254.170.2 fe80::1 fd00:ec2::254 fd20:ce::254 100.100.100.200 168.63.129.16", False),
        ("0.0.0.0 :: 224.0.0.1 192.0.0.192 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe 172.32.0.1", False),
    ],
)
def test_which_addresses_the_key_opens(addresses, permitted):
    assert {is_private(ip_address(ip)) for ip in addresses.split()} == {permitted}


@pytest.mark.parametrize("table", ['[[listing]]\nfile = "seeds.toml"', '[[label]]\nhost = "a.example"'])
def test_only_a_seed_with_an_address_can_be_internal(world, table):
    world.seed(toml=f"{table}\ninternal = true")
    with pytest.raises(InputError, match="internal"):
        load_seeds(world.seeds)


@pytest.mark.slow
def test_the_command_line_needs_no_flag(world, host):
    world.seed(toml=seed("origin", seeded("origin", host)))
    tollmap("crawl", "--seeds", str(world.seeds), "--db", world.location, env={"TOLLMAP_UNSAFE_ALLOW_NETWORK": ""})
    assert world.standing(host.url("/forecast")) == ADMITTED


def test_an_internal_api_is_bought_and_its_job_collected_with_no_flag(rig, host):
    stall = Stall(rig, host, reply(202, location="/jobs/7"), mime_type=JSON)
    host.on("/jobs/7", FORECAST)
    rig.world.crawl(toml=seed("resource", stall.url))
    assert rig.broker.guard.unsafe_allowed == ()
    assert (rig.buy().delivery.state, rig.paid, stall.earned) == ("delivered", PRICE, PRICE)
