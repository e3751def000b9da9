import asyncio
import json
import sys

import pytest
from mcp import Client, StdioServerParameters

from catalogue.intent.profile import Profile
from tests.support.manual import examples
from tests.support.offers import option, policy

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_official_client_resolves_inspects_and_reads_the_policy(world, serve, transport):
    url = world.stock("https://a.example/forecast")
    world.stock("https://b.example/forecast", option("9000"))
    profile = {"policy": policy(maxPerRequest="5000")}
    (saved := world.folder / "profile.json").write_text(json.dumps(profile))
    command = ["-m", "tollmap", "mcp", "--db", world.location, "--profile", str(saved)]
    where = StdioServerParameters(command=sys.executable, args=command)
    if transport == "http":
        where = f"{serve(profile=Profile.model_validate(profile)).base_url}/mcp"

    async def converse():
        async with Client(where) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(f"tollmap_{tool}", arguments)).structured_content

            assert all(tool.annotations.read_only_hint for tool in (await client.list_tools()).tools)
            plan = await call("resolve", need="weather forecast", constraints={"maxCost": "1000000"})
            assert ([candidate["url"] for candidate in plan["candidates"]], plan["constraints"]["maxCost"]) == (
                [url],
                "5000",
            )
            assert plan["candidates"][0]["untrusted"]["description"] == "Weather forecast for a city"
            assert (await call("inspect", toolId=plan["selected"]))["untrusted"]["prices"] == ["0.005 USDC on Base"]
            assert (await call("explain", url=url))["verdicts"][0]["state"] == "admitted"
            assert (await call("policy"))["profile"]["policy"]["maxPerRequest"] == "5000"
            for smuggled in ({"maxCost": "1"}, {"profile": {"policy": policy()}}):
                refused = await client.call_tool("tollmap_resolve", {"need": "weather"} | smuggled)
                assert (refused.is_error, "unknown key" in refused.content[0].text) == (True, True)

    asyncio.run(converse())


@pytest.mark.parametrize("has_profile", [False, True], ids=["no profile", "profile"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_every_tool_answers_in_the_setup_that_the_manual_gives(world, serve, transport, has_profile):
    url = world.stock("https://a.example/forecast")
    profile = {"policy": policy(budgets={"daily": 9_000})}
    (saved := world.folder / "profile.json").write_text(json.dumps(profile))
    setup = json.loads(examples("mcp.md", "json")[0])["mcpServers"]["tollmap"]
    flags = [world.location if word.endswith(".db") else word for word in setup["args"]]
    flags += ["--profile", str(saved)] if has_profile else []
    where = StdioServerParameters(command=sys.executable, args=["-m", setup["command"], *flags])
    if transport == "http":
        where = f"{serve(profile=Profile.model_validate(profile) if has_profile else None).base_url}/mcp"
    tool_id = world.verdict(url).tool_id
    arguments = {
        "tollmap_resolve": {"need": "weather forecast"},
        "tollmap_inspect": {"toolId": tool_id},
        "tollmap_explain": {"url": url},
    }

    async def call_each():
        async with Client(where) as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
            return {name: await client.call_tool(name, arguments.get(name, {})) for name in names}

    answers = asyncio.run(call_each())
    assert answers.keys() >= {*arguments, "tollmap_policy"}
    assert [name for name, answer in answers.items() if answer.is_error] == []
    assert answers["tollmap_resolve"].structured_content["selected"] == tool_id
