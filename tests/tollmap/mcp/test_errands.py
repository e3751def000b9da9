"""What a model needs for a whole errand. The official client checks every answer against its tool's schema."""

import asyncio
import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters, types

from catalogue.intent.intent import StandingProfile
from catalogue.intent.profile import Profile
from catalogue.query.storefront import Storefront
from tests.chain.merchants import PRICE
from tests.chain.stalls import JSON, Stall
from tests.support.commands import tollmap_json
from tests.support.hosts import reply
from tests.support.offers import SEPOLIA, SEPOLIA_USDC, bazaar, fields, option
from tollmap.mcp.buying import buying_tools
from tollmap.mcp.looking import catalogue_tools
from tollmap.mcp.server import create_server
from tollmap.mcp.sources import LocalSource

WEATHER = {"need": "weather forecast"}
MODES = ["auto", "legacy"]
TRANSLATE = "Translate text into another language"


def conversation(where, talk, **settings):
    """Runs `talk` with a function that calls a tool. That gives the tool's facts, or the text of its refusal."""

    async def converse():
        async with Client(where, **settings) as client:

            async def call(tool, on_progress=None, **arguments):
                result = await client.call_tool(f"tollmap_{tool}", arguments, progress_callback=on_progress)
                return result.structured_content or result.content[0].text

            return await talk(call)

    return asyncio.run(converse())


def asked(world, tool, **arguments):
    tools = catalogue_tools(LocalSource(Storefront(world.catalogue, StandingProfile())), None)
    modern, legacy = (
        conversation(create_server(tools), lambda call: call(tool, **arguments), mode=mode) for mode in MODES
    )
    assert modern == legacy
    return modern


def over_stdio(environment, *flags):
    command = ["-m", "tollmap", "mcp", "--enable-buying", *flags]
    return StdioServerParameters(command=sys.executable, args=command, env=os.environ | environment)


def test_several_needs_get_a_plan_each_and_a_total_that_never_adds_two_tokens(world):
    world.stock("https://a.example/forecast", extensions=bazaar(fields("city", city="string", days="integer")))
    world.stock("https://b.example/translate", option("2000"), description=TRANSLATE)
    world.stock("https://c.example/qr", option(network=SEPOLIA, asset=SEPOLIA_USDC), description="Make a QR code")
    needs = [WEATHER | {"input": {"city": "Oslo"}}, "translate text", "make a QR code", "book a flight"]
    told = asked(world, "resolve", needs=needs)
    weather, translation, _, flight = told["plans"]
    assert told["total"] == "0.007 USDC on Base and 0.005 USDC on Base Sepolia"
    said = weather["candidates"][0]["untrusted"]
    assert (said["inputs"], said["request"]["url"]) == ("city*, days:integer", "https://a.example/forecast?city=Oslo")
    assert (translation["candidates"][0]["untrusted"]["inputs"], flight["selected"]) == ("none declared", None)


def test_a_need_narrows_the_limits_of_its_errand_and_never_widens_them(world):
    world.stock("https://a.example/forecast")
    needs = [WEATHER | {"constraints": {"maxCost": cost}} for cost in ("$1", "$0.001")]
    for limit, expected in (("$0.01", [True, False]), ("$0.002", [False, False])):
        plans = asked(world, "resolve", needs=needs, constraints={"maxCost": limit})["plans"]
        assert [plan["selected"] is not None for plan in plans] == expected


@pytest.mark.parametrize(
    "arguments", [{}, WEATHER | {"needs": [WEATHER]}, {"needs": [WEATHER] * 9}, {"needs": [WEATHER], "input": {}}]
)
def test_an_errand_of_the_wrong_shape_is_refused_with_the_reason(world, arguments):
    assert "need" in asked(world, "resolve", **arguments)


def test_a_match_that_wants_other_keys_is_shown_whole_with_the_key_that_was_meant(world):
    url = world.stock("https://a.example/forecast", extensions=bazaar(fields("cityName", cityName="string")))
    (miss,) = asked(world, "resolve", **WEATHER, input={"city": "Oslo"})["nearMisses"]
    assert (miss["url"], miss["price"], miss["untrusted"]["inputs"]) == (url, "0.005 USDC on Base", "cityName*")
    assert 'For "city", did you mean "cityName"?' in miss["untrusted"]["fix"][0]


def test_browsing_gives_topics_a_topics_apis_and_rivals(world):
    dear, cheap = (world.stock(f"https://{name}.example/forecast", option(cost)) for name, cost in ("a9", "b1"))
    assert asked(world, "browse")["topics"] == {"weather": 2}
    apis = asked(world, "browse", topic="weather", sort="price")["apis"]
    assert [api["url"] for api in apis] == [cheap, dear]
    assert [rival["url"] for rival in asked(world, "browse", toolId=apis[0]["toolId"])["rivals"]] == [dear]


@pytest.mark.parametrize("remote", [None, {}, {"profile": Profile(intentDefaults={"maxLatencyMs": 9_000})}], ids=str)
def test_an_errand_with_a_dry_run_a_long_answer_and_a_reported_seller(rig, hosts, serve, monkeypatch, remote):
    long = json.dumps({"text": "blå" * 40_000}, ensure_ascii=False)
    useless = Stall(rig, hosts(), amount="1000").listed()
    rival = Stall(rig, hosts(), reply(200, long.encode(), content_type=JSON), amount="2000").listed()
    environment, flags = rig.environment(), []
    if remote is not None:
        monkeypatch.setenv("TOLLMAP_BUYER_TOKENS", token := "t" * 16)
        environment |= {"TOLLMAP_DB": "", "TOLLMAP_TOKEN": token}
        flags = [
            "--server",
            str(serve(broker=rig.broker, **remote).base_url),
            "--db",
            str(rig.world.folder / "ledger.db"),
        ]

    async def talk(call):
        assert (await call("resolve", needs=[WEATHER]))["budgetLeft"].startswith("100000 ")
        assert ((await call("buy", **WEATHER, dryRun=True))["toolId"], rig.paid) == (useless.tool, 0)
        first = await call("buy", **WEATHER)
        await call("report", key=first["key"], reason="It names no city.")
        assert (await call("resolve", **WEATHER))["selected"] == rival.tool
        part = second = await call("buy", **WEATHER)
        text = second["untrusted"]["output"]
        while "nextOffset" in part:
            part = await call("answer", key=second["key"], offset=part["nextOffset"])
            text += part["untrusted"]["output"]
        assert (text, useless.earned, rival.earned) == (long, 1_000, 2_000)
        assert (await call("inspect", toolId=rival.tool))["state"] == "admitted"
        assert (await call("explain", url=rival.url))["verdicts"]
        assert (await call("browse", topic="all"))["total"] == 2
        assert (await call("mandates"))["total"] == 0
        return await call("policy")

    limits = conversation(over_stdio(environment, *flags), talk, mode="legacy" if remote else "auto")
    assert (limits["budgets"][0]["left"], len(limits["purchases"]), limits["reported"]) == ("97000", 2, [useless.tool])
    others = rig.environment(agentId="another")
    assert tollmap_json("resolve", "weather forecast", env=others)["plan"]["selected"]["toolId"] == useless.tool


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("answers", "paid"), [([True], 30_000), ([False], 0), (None, 0), (["raise", True], 40_000)])
def test_only_the_owner_agrees_to_a_tenfold_price_and_only_to_the_one_shown(rig, host, mode, answers, paid):
    stall, questions = Stall(rig, host, amount="1000").listed(), []
    stall.options[0]["amount"] = "30000"

    async def owner(_, question):
        questions.append(question.message)
        answer = answers[len(questions) - 1]
        if answer == "raise":
            stall.options[0]["amount"] = "40000"
        return types.ElicitResult(action="accept", content={"agree": bool(answer)})

    server = create_server(buying_tools(rig.purchaser()))
    settings = {"mode": mode, "elicitation_callback": owner if answers else None}
    told = conversation(server, lambda call: call("buy", **WEATHER, requote=True), **settings)
    assert (rig.paid, len(questions), all(stall.payee in question for question in questions)) == (
        paid,
        len(answers or ()),
        True,
    )
    assert paid or ("NOT_APPROVED" if answers else "CHANGES_NOT_ACCEPTED") in told


def test_a_long_purchase_tells_of_its_progress(rig):
    notes = []

    async def note(progress, total, message):
        notes.append(progress)

    server = create_server(buying_tools(rig.crawl().purchaser()))
    conversation(server, lambda call: call("buy", note, **WEATHER, input={"city": "Oslo", "seconds": 2.2}))
    assert (notes[0], rig.paid) == (2, PRICE)


def test_a_report_moves_no_plan_of_a_server_under_the_same_profile(rig, host, serve):
    stall = Stall(rig, host).listed()
    rig.context().ledger.reports.add(rig.buy().id, stall.tool, "useless")
    server = serve(profile=Profile.model_validate(rig.profile()))
    assert conversation(f"{server.base_url}/mcp", lambda call: call("resolve", **WEATHER))["selected"] == stall.tool


def test_an_errand_says_when_it_would_pass_any_budget(rig, host):
    Stall(rig, host, amount="2000").listed()

    async def talk(call):
        return [(await call("resolve", needs=[WEATHER] * count)).get("isOverBudget") for count in (1, 2)]

    environment = rig.environment(budgets={"daily": "100000", "perMerchant": {"daily": "3000"}})
    assert conversation(over_stdio(environment), talk) == [None, True]
