"""The options that say how to pay."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from catalogue.base.errors import InputError
from catalogue.base.limits import MIB, MOST_PAID_BODY_BYTES, PAID_BODY_BYTES
from tollmap.cli import options
from tollmap.cli.options import option

if TYPE_CHECKING:
    from buyer.client.holder import ApprovalRequest
    from tollmap.buying import Wallet

Rpc = Annotated[
    list[str] | None,
    option("--rpc", "A network's RPC, as eip155:84532=https://... A second one for it is a fallback.", "NETWORK=URL"),
]
Keystore = Annotated[Path | None, option("--keystore", "The wallet, opened with TOLLMAP_KEYSTORE_PASSWORD.", "FILE")]
EnableBuying = Annotated[bool, option("--enable-buying", "Turn on paying external merchants.")]
EnableNetworks = Annotated[list[str] | None, option("--enable-network", "Allow real money on this network.", "CAIP2")]
Confirmations = Annotated[
    list[str] | None,
    option("--confirmations", "Blocks to wait, in place of each network's own depth.", "N|NETWORK=N"),
]
AnswerSeconds = Annotated[int, option("--answer-timeout", "Seconds that a paid answer may take.", "N", min=1)]
AnswerSize = Annotated[
    int,
    option("--max-answer-mib", "MiB that a paid answer may hold.", "N", min=1, max=MOST_PAID_BODY_BYTES // MIB),
]
DEFAULT_ANSWER_MIB = PAID_BODY_BYTES // MIB
Session = Annotated[str, option("--session", "The name that session budgets are counted under.", "NAME")]


def wallet_from(
    rpc: list[str] | None,
    enable_networks: list[str] | None,
    unsafe: list[str] | None = None,
    confirmations: list[str] | None = None,
    **more: Any,
) -> "Wallet":
    from tollmap.buying import Wallet

    urls: dict[str, list[str]] = {}
    for entry in rpc or ():
        network, _, url = (part.strip() for part in entry.partition("="))
        if not url.startswith(("http://", "https://")):
            raise InputError("Write --rpc as NETWORK=URL, such as eip155:84532=https://...")
        urls.setdefault(network, []).append(url)
    return Wallet(
        urls,
        enable_networks=enable_networks or (),
        unsafe_allow_networks=[str(network) for network in options.networks(unsafe)],
        confirmations=_depths(confirmations or [], list(urls)),
        **more,
    )


def _depths(entries: list[str], networks: list[str]) -> dict[str, int]:
    """A bare number is for every network that has no depth of its own."""
    depths: dict[str, int] = {}
    for entry in sorted(entries, key=lambda entry: "=" in entry):
        network, _, depth = (part.strip() for part in entry.rpartition("="))
        if not (depth.isascii() and depth.isdigit() and len(depth) < 7 and int(depth) > 0):
            raise InputError("Write --confirmations as a number of blocks, such as 3, or as eip155:8453=3.")
        depths |= dict.fromkeys([network] if network else networks, int(depth))
    return depths


def ask_on_terminal(request: "ApprovalRequest") -> bool:
    from tollmap.cli.render import inert

    print(inert(request.summary), file=sys.stderr)
    try:
        return typer.confirm("Approve?", err=True)
    except typer.Abort:
        return False
