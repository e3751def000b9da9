"""Topics, lists and rivals on every surface, and the pages for someone who does not yet know what to ask."""

import asyncio
import html
import json
import os
import re
import subprocess
import sys

import pytest
from mcp import Client

import tollmap
import tollmap_client
from catalogue.base.clock import MINUTE
from catalogue.intent.profile import Profile
from tests.support import commands
from tests.support.hosts import paywall, reply
from tests.support.offers import SOLANA, SOLANA_USDC, bazaar, fields, option
from tests.support.pages import link, words
from tollmap.serve.exposure import Exposure
from tollmap.serve.tokens import Tokens

DEAR, CHEAP = "https://dear.example/forecast", "https://cheap.example/weather"
AS_A_BROWSER = {"accept": "text/html"}
TOKEN = "t" * 20


@pytest.fixture
def market(world):
    on_solana = option("20000", network=SOLANA, asset=SOLANA_USDC, payTo=SOLANA_USDC)
    takes = bazaar(fields("city", city="string"), example={"city": "it's $(Oslo)"})
    world.stock(DEAR, option("9000"), on_solana, description="Seven-day weather forecast for a city", extensions=takes)
    world.stock(CHEAP, option("1000"), description="Daily weather forecast for any city")
    world.stock("https://art.example/draw", option("40000"), description="Generate an image from a text prompt")
    return world


def block(response, name):
    return html.unescape(re.search(rf'<pre class="copy" id="{name}"[^>]*>(.*?)</pre>', response.text, re.DOTALL)[1])


def test_every_client_gives_the_same_topics_lists_and_rivals(market, serve):
    server = str(serve().base_url)
    answers = []
    for client in (tollmap.connect(market.location), tollmap.connect(server), tollmap_client.Client(server)):
        with client:
            first = client.browse("weather", sort="price", limit=1)
            second = client.browse("weather", sort="price", cursor=first.next_cursor)
            answers.append(
                (
                    [(one.topic, one.capabilities) for one in client.topics().topics],
                    [one.url for one in first.capabilities + second.capabilities],
                    [one.url for one in client.rivals(DEAR).rivals],
                    client.rivals("no.example:such:000000"),
                )
            )
    assert answers == [([("weather", 2), ("images", 1)], [CHEAP, DEAR], [CHEAP], None)] * 3


@pytest.mark.slow
def test_the_commands(market):
    db = "--db", market.location
    assert re.search(r"weather +2 +2 +\$0.001", commands.tollmap("browse", *db).stdout)
    listed = commands.tollmap("browse", " Weather", "--sort", "price", *db).stdout
    assert listed.index(CHEAP) < listed.index(DEAR)
    assert "Use one of ai, " in commands.tollmap("browse", "wether", *db, exits=2).stderr
    assert CHEAP in commands.tollmap("rivals", DEAR, *db).stdout


def test_home_has_topics_and_only_the_networks_in_use(market, serve):
    site = serve()
    home = site.get("/")
    assert "Weather, environment and energy 2 APIs · typically $0.001" in words(home)
    assert "Network Any Base (3) Solana (1) Scheme" in words(home)
    cheapest = words(site.get(link(site.get(link(home, "Weather, env")), "Cheapest")))
    assert cheapest.index(CHEAP) < cheapest.index(DEAR)
    assert "art.example" not in cheapest


def test_an_empty_list_gives_its_reason(market, serve):
    site = serve()
    page = site.get("/?price=0.005&success=99")
    assert "At most $0.005: 1 API." in words(page)
    assert "0 APIs, as a rate takes at least five probes" in words(page)
    assert "success=99" in link(page, "Drop this limit")
    cautious = serve(profile=Profile.model_validate({"intentDefaults": {"categories": ["weather"]}}))
    for path in ("/", "/?q=weather+forecast"):
        assert "The rule categories stops them all" in words(cautious.get(path))


def test_a_search_leads_with_the_limit_that_stops_the_right_api(market, serve):
    market.stock("https://fix.example/avatar", option("10"), description="Generate a pixel-art avatar")
    page = words(serve().get("/", params={"q": "generate an image", "price": "0.01"}))
    assert (
        page.index("A limit stops the best match")
        < page.index("It costs $0.04")
        < page.index("Generate a pixel-art avatar")
    )


@pytest.mark.parametrize(
    ("need", "is_a_limit"),
    [("image generation under 1 cent", True), ("weather below $0.005", True), ("flights under $300", False)],
)
def test_words_that_look_like_a_price_limit_point_to_the_filter(market, serve, need, is_a_limit):
    assert ("do not limit the price" in words(serve().get("/", params={"q": need}))) == is_a_limit
    assert not any("price" in notice for notice in market.resolve(need, maxCost="5000").notices)


def test_a_capability_shows_the_route_that_was_searched_for_and_says_what_was_counted(market, serve):
    site = serve()
    results = site.get("/", params={"q": "weather forecast", "network": SOLANA})
    page = words(site.get(link(results, "Seven-day")))
    assert "A plan would pay $0.02 USDC on Solana" in page
    assert "Unpaid probes passed 1 of 1 too few for an uptime" in page
    assert "1 of 1 unpaid probe passed" in words(site.get("/providers/dear.example"))


@pytest.mark.slow
@pytest.mark.parametrize("is_search", [True, False])
def test_the_lines_to_copy_work(market, serve, is_search):
    site = serve(exposure=Exposure(tokens=Tokens(api=[TOKEN], public_pages=True), base_path="/x402"))
    path = "/?q=it's+the+weather+forecast&" if is_search else f"/capabilities/{market.verdict(DEAR).tool_id}?"
    page = site.get(f"/x402{path}network={SOLANA}&price=0.05")
    assert TOKEN not in page.text
    run = {"capture_output": True, "text": True, "check": True, "env": os.environ | {"TOLLMAP_TOKEN": TOKEN}}
    selected = json.loads(subprocess.run(block(page, "http"), shell=True, **run).stdout)["plan"]["selected"]
    assert (selected["url"], selected["route"]["network"]) == (DEAR, SOLANA)
    assert (
        subprocess.run([sys.executable, "-c", block(page, "python")], **run).stdout.strip()
        == selected["request"]["url"]
    )


def test_the_mcp_lines_work(market, serve):
    tool_id = market.verdict(DEAR).tool_id
    page = serve().get(f"/capabilities/{tool_id}?price=0.05")

    async def call():
        async with Client(json.loads(block(page, "mcp-server"))["mcpServers"]["tollmap"]["url"]) as client:
            return await client.call_tool("tollmap_resolve", json.loads(block(page, "mcp-arguments")))

    assert asyncio.run(call()).structured_content["selected"] == tool_id


@pytest.mark.parametrize("path", ["/?page=two", "/providers?sort=x", "/why?method=brew", "/changes?alerts=maybe"])
def test_a_bad_value_is_told_in_plain_words(market, serve, path):
    page = serve().get(path, headers=AS_A_BROWSER)
    assert (page.status_code, "cannot use the value" in words(page), "Input should" in words(page)) == (
        400,
        True,
        False,
    )


def test_a_refused_submission_comes_back_on_the_routes_page(world, host, serve):
    url = host.on("POST /run", reply(200, b"done"))
    site = serve()
    assert "A POST may really run" in words(site.get("/why", params={"url": url}))
    world.crawl(f"POST {url}")
    pages = [site.post("/why", data={"url": url, "method": "POST"}) for _ in range(12)]
    assert (pages[0].status_code, pages[-1].status_code) == (409, 429)
    assert "It cannot be queued" in words(pages[0]) and "Too many submissions" in words(pages[-1])
    assert all("Last probe" in words(page) for page in pages)


def test_a_sites_page_waits_for_the_probes_of_its_old_verdicts(world, host, serve):
    url = host.on("/forecast", reply(500))
    world.crawl(url, is_scheduled=True)
    world.now += 2 * MINUTE
    site = serve()
    address = site.post("/why", data={"url": host.url()}).headers["location"]
    world.now += 1
    world.crawl(max_seconds=None, daily_budget=0, is_scheduled=True)
    host.on("/forecast", paywall())
    waiting = site.get(address)
    assert ("We read them after you asked" in words(waiting), "refresh" in waiting.headers) == (True, True)
    world.crawl(is_scheduled=True)
    assert "refresh" not in site.get(address).headers
