"""Networks, assets and amounts. An amount is an integer of one asset's atomic units."""

import re
import tomllib
from importlib.resources import files
from typing import Any, NamedTuple

UINT256_MAX = 2**256 - 1
DOLLAR_DECIMALS = 6
_UNKNOWN_DEPTH = 12
CAIP2 = re.compile(r"[-a-z0-9]{3,8}:[-_a-zA-Z0-9]{1,32}")
_DIGITS = re.compile(r"[0-9]{1,78}")
_DOLLARS = re.compile(r"\$?(?=\.?[0-9])([0-9]{0,20})(?:\.([0-9]{1,6})0*)?")
# The XRP Ledger states an issued currency in decimals. We count it in units of this many places.
_ISSUED_DECIMALS = 15
_ISSUED_AMOUNT = re.compile(r"([0-9]{1,40})(?:\.([0-9]{1,15})0{0,40})?")
_HEX_ADDRESS = re.compile(r"0x[0-9a-f]+", re.IGNORECASE)


class Stablecoin(NamedTuple):
    """A token that is known to be worth a dollar."""

    symbol: str
    decimals: int


def fold_address(address: str) -> str:
    """Hex addresses compare ignoring case. In base58 and base32, case is part of the address."""
    return address.lower() if _HEX_ADDRESS.fullmatch(address) else address


_NETWORKS = tomllib.loads(files("catalogue.model").joinpath("networks.toml").read_text(encoding="utf-8"))
_STABLECOINS = {
    (network, fold_address(address)): Stablecoin(symbol, decimals)
    for network, facts in _NETWORKS.items()
    for symbol, address, decimals, *_ in facts.get("dollars", ())
}
_SIGNING_DOMAINS = {
    (network, fold_address(address)): dict(zip(("name", "version"), domain, strict=True))
    for network, facts in _NETWORKS.items()
    for _, address, _, *domain in facts.get("dollars", ())
    if domain
}
_ALIASES = {alias: network for network, facts in _NETWORKS.items() for alias in facts.get("aliases", ())}


def canonical_network(network: str) -> str:
    """The one id that a network is compared by."""
    return _ALIASES.get(network, network)


def is_network_id(text: str) -> bool:
    """Whether it is a CAIP-2 id, or one of the few ids in use that are too long to be."""
    return bool(CAIP2.fullmatch(text)) or canonical_network(text) in _NETWORKS


def signing_domain(network: str, asset: str) -> dict[str, str] | None:
    """The `name` and `version` of a token's EIP-712 domain, where an SDK's table has them."""
    return _SIGNING_DOMAINS.get((network, fold_address(asset)))


def is_issued_currency(network: str, asset: Any) -> bool:
    return network.startswith("xrpl:") and asset != "XRP"


def atomic_amount(network: str, asset: Any, stated: Any) -> int | None:
    """An option's `amount` in atomic units, or None if it is not written as its network requires."""
    if not is_issued_currency(network, asset):
        return parse_amount(stated)
    found = _ISSUED_AMOUNT.fullmatch(stated) if isinstance(stated, str) else None
    return int(found[1] + (found[2] or "").ljust(_ISSUED_DECIMALS, "0")) if found else None


def stated_amount(network: str, asset: str, amount: int) -> str:
    """Atomic units as an option on that network writes them."""
    return decimal_text(amount, _ISSUED_DECIMALS) if is_issued_currency(network, asset) else str(amount)


def parse_amount(value: Any) -> int | None:
    """The integer in a string of ASCII digits within uint256, and None for anything else."""
    if isinstance(value, str) and _DIGITS.fullmatch(value) and int(value) <= UINT256_MAX:
        return int(value)
    return None


def stablecoin(network: str, asset: str) -> Stablecoin | None:
    """Known by network and address alone: a token's name in a 402 is only the merchant's word."""
    return _STABLECOINS.get((network, fold_address(asset)))


def dollar_decimals(asset: str) -> int | None:
    """Of the stablecoin at that address, if they are the same on every network that has one there."""
    found = {coin.decimals for (_, address), coin in _STABLECOINS.items() if address == fold_address(asset)}
    return found.pop() if len(found) == 1 else None


def is_test_network(network: str) -> bool:
    return bool(_NETWORKS.get(network, {}).get("test"))


def confirmation_depth(network: str) -> int:
    """How many blocks deep a payment must be before it is believed."""
    usual = 1 if is_test_network(network) else _UNKNOWN_DEPTH
    return int(_NETWORKS.get(network, {}).get("confirmations", usual))


def network_name(network: str) -> str:
    return str(_NETWORKS.get(network, {}).get("name", network))


def network_called(name: str) -> str | None:
    """The CAIP-2 id for a name such as `base-sepolia`, however it is spaced or cased."""
    return next((network for network, facts in _NETWORKS.items() if _plain(facts["name"]) == _plain(name)), None)


def network_names() -> list[str]:
    """As one would type them."""
    return [facts["name"].lower().replace(" ", "-") for facts in _NETWORKS.values()]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]|mainnet$", "", name.strip().lower())


def decimal_text(amount: int, decimals: int) -> str:
    whole, fraction = divmod(amount, 10**decimals)
    return f"{whole}.{fraction:0{decimals}d}".rstrip("0").rstrip(".")


def price_text(network: str, asset: str, amount: int) -> str:
    """Such as "0.005 USDC on Base"."""
    if coin := stablecoin(network, asset):
        return f"{decimal_text(amount, coin.decimals)} {coin.symbol} on {network_name(network)}"
    if is_issued_currency(network, asset):
        return f"{stated_amount(network, asset, amount)} {asset} on {network_name(network)}"
    return f"{amount} units of {asset} on {network_name(network)}"


def parse_dollars(text: str) -> int | None:
    """A decimal amount of dollars, such as "$0.01", in millionths. None if it is not exactly that."""
    found = _DOLLARS.fullmatch(text.strip())
    return int(found[1] + (found[2] or "").ljust(DOLLAR_DECIMALS, "0")) if found else None


def paying_networks() -> dict[str, str]:
    """The names of the networks that have a known stablecoin, by id."""
    return {network: facts["name"] for network, facts in _NETWORKS.items() if "dollars" in facts}
