"""The mcp command."""

from tollmap.cli import options, wallet_options
from tollmap.cli.wallet_options import wallet_from
from tollmap.settings import DEFAULT_DB


def mcp(
    db: options.Db = DEFAULT_DB,
    profile: options.Profile = None,
    keystore: wallet_options.Keystore = None,
    enable_buying: wallet_options.EnableBuying = False,
    rpc: wallet_options.Rpc = None,
    enable_network: wallet_options.EnableNetworks = None,
    confirmations: wallet_options.Confirmations = None,
    session: wallet_options.Session = "default",
    model_dir: options.ModelFolder = None,
    unsafe_allow_network: options.UnsafeNetworks = None,
) -> None:
    """Serve the MCP tools on stdin and stdout. With --enable-buying, a wallet and a profile, one of them buys."""
    import asyncio

    from catalogue.resolve.policy import load_profile
    from catalogue.service import Catalogue
    from catalogue.store.database import Database
    from tollmap.mcp_server import catalogue_tools, create_server, serve_stdio

    standing, catalogue = load_profile(profile) if profile else None, Catalogue(Database(db), model_folder=model_dir)
    tools = catalogue_tools(catalogue, standing, session)
    if standing:
        from tollmap.mcp_mandates import mandates_tool

        tools.append(mandates_tool(catalogue.database, standing.policy.agent_id))
    if enable_buying:
        from buyer.client.purchaser import Purchaser
        from tollmap.mcp_buying import buy_tool

        paying = {"keystore": keystore, "enable_buying": True, "confirmations": confirmations, "session": session}
        wallet = wallet_from(rpc, enable_network, unsafe_allow_network, **paying)
        tools.append(buy_tool(Purchaser(wallet.holder(catalogue.database, standing), wallet.service(catalogue))))
    with catalogue.following():
        asyncio.run(serve_stdio(create_server(tools)))
