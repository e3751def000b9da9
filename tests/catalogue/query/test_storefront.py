"""What a server shows, under an allow list and under a profile."""

import asyncio
import json
from random import Random

import pytest
from mcp import Client

from catalogue.gates.gates import Gates
from catalogue.intent.profile import Profile
from catalogue.query.storefront import name_gates
from catalogue.store.read.filters import targets_offered
from scheduler.schedule import Jobs
from scheduler.webhooks import configure
from tests.support.hosts import reply
from tests.support.offers import PAYEE, SEPOLIA, SEPOLIA_USDC, option, policy

pytestmark = [pytest.mark.storage, pytest.mark.slow]

VETTED, OTHER = "https://vetted.example/forecast", "https://rival.example/forecast"
NEED = "weather forecast"
INTENT = {"need": NEED, "constraints": {"includeExternal": True}}
LISTS = (
    *(
        "/v1/capabilities",
        f"/v1/capabilities?q={NEED}",
        "/v1/providers",
        "/v1/changes?kind=price",
        "/discovery/resources",
    ),
    *(f"/discovery/search?query={NEED}", "/", f"/?q={NEED}", "/providers", "/changes?kind=price"),
)
PROFILES = {
    "defaults": {"intentDefaults": {"allowedProviders": ["vetted.example"]}},
    "policy": {"policy": policy(merchants={"block": ["rival.example"]})},
}


def mcp_says(server, tool, **arguments):
    async def call():
        async with Client(f"{server.base_url}/mcp") as client:
            return (await client.call_tool(tool, arguments)).content[0].text

    return asyncio.run(call())


@pytest.mark.parametrize("how", ["allow list", *PROFILES])
def test_with_one_provider_allowed_nothing_offers_another(world, serve, host, how):
    profile = Profile.model_validate(PROFILES[how]) if how in PROFILES else None
    (webhook,) = configure([host.on("POST /hook", reply(200))], "s" * 16, name_gates(profile))
    asyncio.run(world.context.write(webhook.register))
    for price in ("900", "800"):
        world.stock(VETTED, option(price))
        world.stock(OTHER, option(price[:2]), description="Weather forecast for a city, the secret sauce")
    rival = world.verdict(OTHER).tool_id
    if profile is None:
        world.seed(toml='[[allow]]\nhost = "vetted.example"')
        asyncio.run(Jobs(world.context, world.seeds, asyncio.Event()).apply_seeds())
    server = serve(profile=profile)

    shown = [server.get(path).text for path in LISTS]
    shown += [server.post("/v1/resolve", json=INTENT).text, mcp_says(server, "tollmap_resolve", need=NEED)]
    assert [text for text in shown if "vetted.example" not in text] == []
    assert [
        text for text in shown if "//rival.example" in text or "rival.example:" in text or "/rival.example" in text
    ] == []
    assert "rival" not in server.get("/v1/providers").text

    assert {server.get(f"{root}/capabilities/{rival}").status_code for root in ("", "/v1")} == {404}
    asked = [
        server.post("/v1/resolve", json=INTENT | {"need": rival}).text,
        server.get("/v1/verdicts", params={"url": OTHER}).text,
        server.get("/why", params={"url": OTHER}).text,
        server.get("/providers/rival.example").text,
        mcp_says(server, "tollmap_inspect", toolId=rival),
        mcp_says(server, "tollmap_explain", url=OTHER),
    ]
    assert [text for text in asked if "secret sauce" in text or PAYEE in text] == []
    assert json.loads(asked[1])["verdicts"][0]["reason"] == "blocked_by_operator"

    asyncio.run(webhook.deliver(world.context, lambda: False))
    heard = [(request.json["url"], request.json["kind"]) for request in host.log]
    assert heard == [(VETTED, "price"), *([] if profile else [(OTHER, "state")])]


def test_lists_pass_every_limit_of_the_profile_and_a_bazaar_item_keeps_only_what_does(world, serve):
    world.stock(VETTED, option("5", network=SEPOLIA, asset=SEPOLIA_USDC), option("900"), option("2000"))
    world.stock(OTHER, option("2000"))
    server = serve(profile=Profile.model_validate({"intentDefaults": {"maxCost": 1000, "networks": ["eip155:8453"]}}))
    (item,) = server.get("/discovery/resources").json()["items"]
    assert [stated["amount"] for stated in item["accepts"]] == ["900"]
    assert len(item["extensions"]["tollmap"]["info"]["requirementsHashes"]) == 1
    assert [one["url"] for one in server.get("/v1/capabilities?maxCost=5000").json()["capabilities"]] == [VETTED]
    assert [one["provider"] for one in server.get("/v1/providers").json()["providers"]] == ["vetted.example"]
    assert [miss["url"] for miss in server.post("/v1/resolve", json=INTENT).json()["plan"]["rejected"]] == [OTHER]


def test_the_store_and_the_gates_agree_on_what_a_profile_names(world):
    random = Random(5)
    hosts, paths = ("a.example", "x.a.example", "ab.example", "b.example"), ("/w", "/W/x", "/w?q=1", "/w_%25")
    for host in hosts:
        for path in paths:
            labels = random.choice(
                [{}, {"category": "maps"}, {"provider": "acme", "first_party": True, "category": "m"}]
            )
            world.stock(f"https://{host}{path}", labels=labels)
    world.catalogue.refresh()
    capabilities = world.catalogue.follower.snapshot.capabilities()
    entries = {
        "providers": [*hosts, "acme", "a*", "x.*"],
        "merchants": [*hosts, "acme", "a*"],
        "tools": ["a.example:*", *(one.tool_id for one in capabilities[:3])],
        "resources": [
            "https://a.example/w",
            "https://b.example/w?q=1",
            "https://a.example/w/*",
            "https://ab.example/w_*",
        ],
        "categories": ["maps", "m"],
    }
    sizes = set()
    for _ in range(150):
        lists = {
            name: {random.choice(["allow", "block"]): random.sample(entries[name], random.randrange(3))}
            for name in random.sample(sorted(entries), 2)
        }
        defaults = random.choice([{}, {}, {"includeExternal": False}])
        gates = name_gates(Profile.model_validate({"policy": policy(**lists), "intentDefaults": defaults}))
        expected = {one.tool_id for one in capabilities if not gates.check(one, world.now).objections}
        assert world.catalogue.tool_ids(targets_offered(gates)) == expected, lists
        sizes.add(len(expected))
    assert len(sizes) > 8
    assert len(world.catalogue.tool_ids(targets_offered(Gates()))) == 16


def test_the_longest_lists_that_a_profile_may_hold_work(world):
    world.stock(VETTED)
    resources = {"block": [f"https://h{number}.example/{'x' * (number % 200)}" for number in range(1_000)]}
    gates = name_gates(Profile.model_validate({"policy": policy(resources=resources)}))
    assert len(world.catalogue.tool_ids(targets_offered(gates))) == 1
