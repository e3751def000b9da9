"""What a server's profile rules out by name is named nowhere, by any route that the server has."""

import asyncio
import re

import pytest
from fastapi.routing import iter_route_contexts
from mcp import Client

from buyer.evm.chain import Networks
from buyer.service.broker import Broker
from catalogue.intent.profile import Profile
from catalogue.model.address import parse_address
from catalogue.model.target.reasons import ProbeReason
from catalogue.model.target.targets import Nomination, Outcome
from crawler.admission.admit import admit
from tests.support.hosts import paywall, reply
from tests.support.offers import BASE, challenge, option, policy

HIDDEN = "zephyrix"
OWN, THEIRS = "https://vetted.example/forecast", f"https://api.{HIDDEN}.example/forecast"
COPY, MOVED = "https://copy.example/forecast", "https://moved.example/forecast"
NEEDS = ("weather forecast", "zephyrux weather forecast")
PROFILES = {
    "blocked provider": {"intentDefaults": {"blockedProviders": [f"{HIDDEN}.example", "127.9.9.9"]}},
    "blocked tools": {"intentDefaults": {"blockedTools": [f"api.{HIDDEN}.example:*", "127.9.9.9:*"]}},
    "allow list": {"intentDefaults": {"allowedProviders": ["vetted.example", "copy.example", "moved.example"]}},
    "policy": {"policy": policy(providers={"block": [f"{HIDDEN}.example"]}, merchants={"block": ["127.9.9.9"]})},
}
PARAMETERS = {
    **dict.fromkeys(("q", "query", "need"), NEEDS),
    "url": (OWN, COPY, MOVED),
    "host": ("copy.example", "moved.example"),
    "show": ("all",),
}


@pytest.fixture
def market(world, hosts):
    """The hidden provider is copied and redirected to. Another has a listing, a manifest and a price change."""
    seller = hosts(address="127.9.9.9")
    seller.on("/.well-known/x402", reply(200, {"version": 1, "resources": [seller.on("/tides", paywall())]}))
    world.crawl(seller.url(), seller.lists([seller.url("/tides")]))
    for price in ("900", "800"):
        world.stock(OWN, option(price), description="Seven-day weather forecast with rain and wind")
        world.stock(THEIRS, option(price))
    terms, warnings = admit(challenge(url=THEIRS), "GET", parse_address(COPY), {})
    world.observe(COPY, Outcome(ProbeReason.VALID, warnings=warnings, terms=terms, latency_ms=50))
    world.stock(MOVED)
    successor = Nomination(parse_address(THEIRS), "GET")
    world.observe(MOVED, Outcome(ProbeReason.MOVED, message=f"It redirects to {THEIRS}.", successor=successor))
    return world


def every_page(app, tool_ids):
    """Each GET route of the app, bare and with each parameter that makes it show more."""
    names = {"name": ("copy.example", "moved.example"), "tool_id": tool_ids, "toolId": tool_ids}
    for route in iter_route_contexts(app.routes):
        if "GET" not in (route.methods or ()):
            continue
        place = re.search(r"{(\w+)[^}]*}", route.path)
        for path in [route.path.replace(place[0], value) for value in names[place[1]]] if place else [route.path]:
            yield path, {}
            yield from ((path, {name: value}) for name, values in PARAMETERS.items() for value in values)
            yield path, {"url": COPY, "need": NEEDS[1]}


def every_answer(app, server, tool_ids):
    for path, query in every_page(app, tool_ids):
        yield f"{path} {query}", server.get(path, params=query).text
    narrowings = ({}, {"blockedProviders": ["vetted.example"]}, {"blockedTools": tool_ids[:1]}, {"maxCost": "1"})
    asks = [{"need": need, "constraints": {"includeExternal": True} | more} for need in NEEDS for more in narrowings]
    for ask in asks:
        yield f"/v1/resolve {ask}", server.post("/v1/resolve", json=ask).text
    calls = {
        "tollmap_resolve": asks,
        "tollmap_inspect": [{"toolId": tool_id} for tool_id in tool_ids],
        "tollmap_explain": [{"url": url} for url in PARAMETERS["url"]],
    }

    async def over_mcp():
        async with Client(f"{server.base_url}/mcp") as client:
            return [
                (f"{tool.name} {arguments}", (await client.call_tool(tool.name, arguments)).model_dump_json())
                for tool in (await client.list_tools()).tools
                for arguments in calls.get(tool.name, [{}])
            ]

    yield from asyncio.run(over_mcp())


def naming(world, serve, profile):
    tool_ids = [world.verdict(url).tool_id for url in (OWN, COPY, MOVED)]
    answers = every_answer(world.app(), serve(profile=profile), tool_ids)
    return [asked for asked, text in answers if HIDDEN in text or "127.9.9.9" in text]


@pytest.mark.slow
@pytest.mark.parametrize("how", PROFILES)
def test_no_route_page_or_tool_names_what_the_profile_rules_out(market, serve, how):
    assert naming(market, serve, Profile.model_validate(PROFILES[how])) == []


@pytest.mark.slow
def test_with_no_profile_the_same_sweep_finds_the_names(market, serve):
    places = {asked.split()[0] for asked in naming(market, serve, None)}
    assert places >= {"/metrics", "/v1/resolve", "/v1/verdicts", "/v1/changes", "/why", "/overview", "tollmap_explain"}


def test_the_caution_stays_without_the_name_and_a_callers_own_blocks_are_shown(market, serve):
    server = serve(profile=Profile.model_validate(PROFILES["blocked provider"]))
    wanted = {"includeExternal": True, "blockedProviders": ["vetted.example"]}
    plan = server.post("/v1/resolve", json={"need": NEEDS[0], "constraints": wanted}).json()["plan"]
    assert "LIKELY_COPY" in [caution["code"] for caution in plan["selected"]["cautions"]]
    assert (plan["constraints"], plan["rejected"][0]["url"]) == (wanted, OWN)


def test_a_buyers_token_does_not_show_the_names_either(market, serve, monkeypatch):
    token = "a-token-0123456789"
    monkeypatch.setenv("TOLLMAP_BUYER_TOKENS", token)
    broker = Broker(market.catalogue, Networks.of({BASE: "http://127.0.0.1:9"}, [BASE]), market.context.guard, True)
    server = serve(profile=Profile.model_validate(PROFILES["blocked provider"]), broker=broker)
    server.headers["authorization"] = f"Bearer {token}"
    planned = server.post("/v1/purchases/plan", json={"need": NEEDS[0], "constraints": {"includeExternal": True}})
    described = server.get(f"/v1/purchases/tools/{market.verdict(COPY).tool_id}")
    assert [(COPY in answer.text, HIDDEN in answer.text) for answer in (planned, described)] == [(True, False)] * 2
