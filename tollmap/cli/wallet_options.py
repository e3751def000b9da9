"""The options that say how to pay."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from catalogue.errors import InputError
from tollmap.cli import options
from tollmap.cli.options import option

if TYPE_CHECKING:
    from buyer.client.holder import ApprovalRequest
    from tollmap.buying import Wallet

Rpc = Annotated[
    list[str] | None, option("--rpc", "A network's RPC, as eip155:84532=https://... Repeatable.", "NETWORK=URL")
]
Keystore = Annotated[Path | None, option("--keystore", "The wallet, opened with TOLLMAP_KEYSTORE_PASSWORD.", "FILE")]
EnableBuying = Annotated[bool, option("--enable-buying", "Turn on paying external merchants.")]
EnableNetworks = Annotated[list[str] | None, option("--enable-network", "Allow real money on this network.", "CAIP2")]
Confirmations = Annotated[
    int | None, option("--confirmations", "Blocks to wait: 3, or 1 on test networks.", "N", min=1)
]
Session = Annotated[str, option("--session", "The name that session budgets are counted under.", "NAME")]


def wallet_from(
    rpc: list[str] | None, enable_networks: list[str] | None, unsafe: list[str] | None = None, **more: Any
) -> "Wallet":
    from tollmap.buying import Wallet

    urls = {network.strip(): url.strip() for network, _, url in (entry.partition("=") for entry in rpc or ())}
    if not all(url.startswith(("http://", "https://")) for url in urls.values()):
        raise InputError("Write --rpc as NETWORK=URL, such as eip155:84532=https://...")
    allowed = [str(network) for network in options.networks(unsafe)]
    return Wallet(urls, enable_networks=enable_networks or (), unsafe_allow_networks=allowed, **more)


def ask_on_terminal(request: "ApprovalRequest") -> bool:
    print(request.summary, file=sys.stderr)
    try:
        return typer.confirm("Approve?", err=True)
    except typer.Abort:
        return False
