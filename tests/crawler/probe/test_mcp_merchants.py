"""Paid tools on the official MCP server."""

import json

import pytest
from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult, TextContent

from tests.support.offers import challenge


def unpaid(structured):
    stated = challenge(description="", url="mcp://tool/forecast")
    text = TextContent(type="text", text=json.dumps(stated))
    return CallToolResult(is_error=True, content=[text], structured_content=stated if structured else None)


@pytest.fixture(params=[True, False], ids=["json", "event-stream"])
def server(request, hosts):
    tools, calls = MCPServer("shop"), []

    @tools.tool(description="Weather forecast for a city")
    def forecast(city: str) -> CallToolResult:
        calls.append(("forecast", city))
        return unpaid(structured=True)

    @tools.tool(description="Tide tables")
    def tides() -> CallToolResult:
        return unpaid(structured=False)

    @tools.tool()
    def ping() -> str:
        calls.append(("ping",))
        return "pong"

    return hosts.serve(tools.streamable_http_app(json_response=request.param)) + "/mcp", calls


def seeds(url, *tools):
    return "".join(f'[[resource]]\nurl = "{url}"\nmcp_tool = "{tool}"\n' for tool in tools)


def test_each_seeded_tool_is_one_capability(world, server):
    url, calls = server
    world.crawl(toml=seeds(url, "forecast", "tides", "ping", "missing"))
    world.crawl(everything=True)
    reasons = {verdict.mcp_tool: verdict.reason for verdict in world.catalogue.verdicts(url).verdicts}
    assert reasons == {
        "forecast": "valid_402",
        "tides": "valid_402",
        "ping": "ran_without_payment",
        "missing": "not_found",
    }
    selected = world.resolve(intent={"input": {"city": "Oslo"}}).selected
    assert (selected.mcp_tool, selected.input_checked, selected.quoted_for) == (
        "forecast",
        True,
        {"body": {"city": "test"}},
    )
    assert calls.count(("ping",)) == 1


def test_a_listing_cannot_have_a_tool_called(world, host):
    url = host.url("/mcp")
    item = {"resource": url, "type": "mcp", "extensions": {"bazaar": {"info": {"input": {"toolName": "forecast"}}}}}
    world.crawl(host.lists([item]))
    assert (world.standing(url), host.asked) == (("untested", "method_needs_seed"), ["GET /discovery/resources"])
