"""Prices and networks as people type them, turned into what an intent takes."""

from itertools import chain
from typing import Any

from catalogue.base.errors import InputError
from catalogue.base.jsontext import Json
from catalogue.base.wire import nearest
from catalogue.intent.profile import Profile
from catalogue.model.payment.money import (
    DOLLAR_DECIMALS,
    dollar_decimals,
    is_network_id,
    network_called,
    network_names,
    parse_amount,
    parse_dollars,
    stablecoin,
)


def strict_constraints(typed: Json, profile: Profile | None, asset: Any = None) -> Json:
    """`asset` is one that is named elsewhere in the request. Whatever else is wrong is left for the intent's parser."""
    strict = dict(typed)
    if isinstance(networks := typed.get("networks"), list):
        entries = (name.split(",") if isinstance(name, str) else [name] for name in networks)
        strict["networks"] = [_network(name) if isinstance(name, str) else name for name in chain(*entries)]
    if (cost := typed.get("maxCost")) is not None:
        strict["maxCost"] = _cost(str(cost).strip(), typed.get("asset", asset), profile)
    return strict


def atomic_units(millionths: int, asset: Any, profile: Profile | None) -> int:
    """Dollars in the unit that `maxCost` has beside that asset or under that profile. It rounds down."""
    decimals = unit_decimals(asset, profile)
    if decimals is None:
        raise InputError("maxCost: the asset is not a known dollar stablecoin, so give its atomic units, with no $.")
    return int(millionths * 10**decimals // 10**DOLLAR_DECIMALS)


def _network(name: str) -> str:
    if ":" in name or is_network_id(name):
        return name
    if network := network_called(name):
        return network
    meant = nearest(name, network_names())
    advice = f"did you mean {meant}?" if meant else "write a name such as base."
    raise InputError(f"networks: {name[:60]!r} is not a network that we know; {advice} Any CAIP-2 id will do too.")


def _cost(text: str, asset: Any, profile: Profile | None) -> str:
    if parse_amount(text) is not None:
        return text
    millionths = parse_dollars(text)
    if millionths is not None and text.startswith("$"):
        return str(atomic_units(millionths, asset, profile))
    dollars, atomic = (text, millionths) if millionths is not None else ("0.01", 10_000)
    if (decimals := unit_decimals(asset, profile)) is not None:
        atomic = atomic * 10**decimals // 10**DOLLAR_DECIMALS
    raise InputError(
        f"maxCost: write '${dollars}' for dollars, or {atomic} for the same in atomic units."
        " Dollars take up to six decimals, and in a shell they need single quotes."
    )


def unit_decimals(asset: Any, profile: Profile | None) -> int | None:
    """Of the unit that `maxCost` is in. None if that is no dollar."""
    if profile and profile.policy:
        coins = [stablecoin(one.network, one.address) for one in profile.policy.assets]
        return coins[0].decimals if coins and coins[0] else None
    return dollar_decimals(asset.strip()) if isinstance(asset, str) else DOLLAR_DECIMALS
