"""The mcp command."""

from typing import TYPE_CHECKING

from tollmap.cli import assembly
from tollmap.cli.setting_flags import BUYING, LEDGER, takes

if TYPE_CHECKING:
    from tollmap.settings.fields import Settings


@takes(*LEDGER, "keystore", *BUYING, "session", "model_dir")
def mcp(
    settings: "Settings",
) -> None:
    """Serve the MCP tools on stdin and stdout. With --enable-buying, a wallet and a profile, one of them buys."""
    import asyncio

    from buyer.client.planning import planner_for
    from catalogue.query.storefront import Storefront
    from tollmap.mcp.server import catalogue_tools, create_server, serve_stdio

    standing = assembly.profile(settings)
    catalogue = assembly.catalogue(settings)
    ledger = assembly.ledger_opener(settings)
    tools = catalogue_tools(Storefront(catalogue, planner_for(catalogue, standing, ledger, settings.session)))
    if standing and standing.policy:
        from tollmap.mcp.mandates import mandates_tool

        tools.append(mandates_tool(ledger(), standing.policy.agent_id))
    if settings.enable_buying:
        from tollmap.mcp.buying import buy_tool

        tools.append(buy_tool(assembly.wallet(settings).purchaser(catalogue, ledger(), standing)))
    with catalogue.following():
        asyncio.run(serve_stdio(create_server(tools)))
