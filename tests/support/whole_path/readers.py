"""Reading a catalogue back through every route, page and MCP tool."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import httpx
from mcp import Client

from catalogue.base import limits

_NEED = "weather forecast"
_MOST = f"limit={limits.PAGE_ITEMS}"
_OF_ALL = (
    *(f"/v1/{name}?{_MOST}" for name in ("capabilities", "providers", "changes")),
    *(f"/v1/capabilities?q=weather&{_MOST}", f"/discovery/resources?{_MOST}", "/discovery/search?query=weather"),
    *("/v1/stats", "/ready", "/metrics", "/llms.txt", "/", "/?q=weather", "/providers", "/changes", "/overview"),
)


def read_everything(url, verdicts):
    """Whatever the catalogue holds, each of these requests is a fair one."""
    tools = sorted({verdict.tool_id for verdict in verdicts})
    providers = sorted({verdict.provider for verdict in verdicts})
    paths = [*_OF_ALL]
    paths += [f"{route}/{quote(tool, safe='')}" for tool in tools for route in ("/v1/capabilities", "/capabilities")]
    paths += [path for name in providers for path in (f"/v1/verdicts?host={name}&{_MOST}", f"/providers/{name}")]
    paths += [f"/why?url={quote(verdict.url, safe='')}" for verdict in verdicts]
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        for path in paths:
            answer = client.get(path)
            assert answer.status_code == 200, f"{path[:200]} answered {answer.status_code}: {answer.text[-300:]}"
        for more in ({"input": {"city": "Oslo"}}, {}):
            intent = {"need": _NEED, "limit": limits.CANDIDATES, "constraints": {"includeExternal": True}}
            answer = client.post("/v1/resolve", json=intent | more)
            assert answer.status_code == 200, answer.text
    calls = [("resolve", {"need": _NEED}), *(("explain", {"url": name}) for name in providers)]
    calls += [("inspect", {"toolId": tool}) for tool in tools]
    with ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, _call_tools(url, calls)).result()


async def _call_tools(url, calls):
    async with Client(f"{url}/mcp") as client:
        for name, arguments in calls:
            result = await client.call_tool(f"tollmap_{name}", arguments)
            assert not result.is_error, f"{name} {arguments}: {result.content}"
