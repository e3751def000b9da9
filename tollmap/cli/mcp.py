"""The mcp command."""

from catalogue.base import limits
from tollmap.cli import options, wallet_options
from tollmap.cli.wallet_options import wallet_from


def mcp(
    db: options.SpendingDb = None,
    profile: options.Profile = None,
    keystore: wallet_options.Keystore = None,
    enable_buying: wallet_options.EnableBuying = False,
    rpc: wallet_options.Rpc = None,
    enable_network: wallet_options.EnableNetworks = None,
    confirmations: wallet_options.Confirmations = None,
    answer_timeout: wallet_options.AnswerSeconds = limits.PAID_SECONDS,
    max_answer_mib: wallet_options.AnswerSize = wallet_options.DEFAULT_ANSWER_MIB,
    session: wallet_options.Session = "default",
    model_dir: options.ModelFolder = None,
    unsafe_allow_network: options.UnsafeNetworks = None,
) -> None:
    """Serve the MCP tools on stdin and stdout. With --enable-buying, a wallet and a profile, one of them buys."""
    import asyncio

    from catalogue.intent.profile import load_profile
    from catalogue.service import Catalogue
    from tollmap.databases import open_catalogue, open_ledger
    from tollmap.mcp.server import catalogue_tools, create_server, serve_stdio

    standing = load_profile(profile) if profile else None
    catalogue = Catalogue(open_catalogue(db), model_folder=model_dir)
    ledger = open_ledger(db) if standing else catalogue.database
    tools = catalogue_tools(catalogue, standing, ledger, session)
    if standing:
        from tollmap.mcp.mandates import mandates_tool

        tools.append(mandates_tool(ledger, standing.policy.agent_id))
    if enable_buying:
        from tollmap.mcp.buying import buy_tool

        wallet = wallet_from(
            rpc,
            enable_network,
            unsafe_allow_network,
            confirmations,
            keystore=keystore,
            enable_buying=True,
            session=session,
            answer_seconds=answer_timeout,
            answer_bytes=max_answer_mib * limits.MIB,
        )
        tools.append(buy_tool(wallet.purchaser(catalogue, ledger, standing)))
    with catalogue.following():
        asyncio.run(serve_stdio(create_server(tools)))
