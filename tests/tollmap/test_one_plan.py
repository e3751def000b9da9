"""Every surface gives the same plan, with the budgets allowed for."""

import asyncio
import json

import pytest
from mcp import Client

import tollmap
from buyer.client.ledger import under_budgets
from catalogue.intent.intent import parse_intent
from catalogue.intent.profile import load_profile
from catalogue.query.storefront import Storefront
from catalogue.store.db.database import StoreError
from tests.buyer.client.test_ledger import ledger_for, reserve
from tests.support.commands import tollmap_json
from tests.support.offers import option, policy
from tollmap.serve.exposure import Exposure

NEED = "weather forecast"
INTENT = {"need": NEED, "constraints": {"includeExternal": True}}
BUDGETS = {"perProvider": {"daily": 20}}
PROFILE = {"policy": policy(budgets=BUDGETS)}
CHEAP, DEAR = "https://a.example/forecast", "https://b.example/forecast"


@pytest.fixture
def profile(world):
    """The file of a profile whose budget for the cheaper merchant is spent."""
    world.stock(CHEAP, option("10"))
    world.stock(DEAR, option("20"))
    assert reserve(ledger_for(world, BUDGETS), 20, "a.example")
    (file := world.folder / "profile.json").write_text(json.dumps(PROFILE))
    return file


def gist(plan):
    """All but what depends on the clock, which is the world's in a server and the system's elsewhere."""
    candidates = [(one["url"], one["score"], one["route"]) for one in plan["candidates"]]
    return candidates, plan["rejected"], plan["rejectedCounts"], plan["eligible"], plan["constraints"]


@pytest.mark.slow
def test_with_the_budget_spent_every_surface_gives_the_same_plan(world, serve, profile):
    bound, unbound = serve(profile=load_profile(profile)), serve()
    plan = bound.post("/v1/resolve", json=INTENT).json()["plan"]
    assert ([one["url"] for one in plan["candidates"]], plan["rejectedCounts"]) == ([DEAR], {"BUDGET_EXCEEDED": 1})

    assert gist(tollmap_json("resolve", NEED, "--profile", profile, "--db", world.location)["plan"]) == gist(plan)
    for where, own_profile in ((world.location, profile), (bound.base_url, None), (unbound.base_url, profile)):
        with tollmap.connect(str(where), profile=own_profile) as client:
            assert gist(client.resolve(NEED, include_external=True).model_dump(mode="json")) == gist(plan)

    async def over_mcp():
        async with Client(f"{bound.base_url}/mcp") as client:
            return (await client.call_tool("tollmap_resolve", {"need": NEED})).structured_content

    told = asyncio.run(over_mcp())
    assert [one["url"] for one in told["candidates"]] == [DEAR]
    assert "the daily budget" in told["nearMisses"][0].pop("untrusted")["fix"][0]
    assert told["nearMisses"] == [{"toolId": plan["rejected"][0]["toolId"], "stoppedBy": ["BUDGET_EXCEEDED"]}]

    page = bound.get("/", params={"q": NEED}).text
    assert page.index("b.example") < page.index("a.example") < page.rindex("BUDGET_EXCEEDED")


@pytest.mark.parametrize("stranger", [{"x-forwarded-for": "203.0.113.9"}, {"host": "catalogue.example"}])
def test_a_stranger_cannot_read_the_ledger_by_guessing_an_agent(serve, profile, stranger):
    def selected(client, **more):
        return client.post("/v1/resolve", json=INTENT | more, headers=stranger).json()["plan"]["selected"]["url"]

    server = serve(exposure=Exposure(["catalogue.example"]))
    assert selected(server, profile=PROFILE) == CHEAP
    own_ledger = [{"scope": "provider", "name": "a.example", "window": "daily", "left": "0"}]
    assert selected(server, profile=PROFILE, budgetsLeft=own_ledger) == DEAR
    assert selected(serve(profile=load_profile(profile), exposure=Exposure(["catalogue.example"]))) == DEAR


def test_a_ledger_that_is_away_stops_no_plan(world, profile):
    def away():
        raise StoreError("away")

    plan = Storefront(world.catalogue, under_budgets(load_profile(profile), away, world.clock)).plan(
        parse_intent(INTENT)
    )
    assert plan.selected.url == CHEAP
    assert "ledger cannot be read" in plan.notices[-1]
