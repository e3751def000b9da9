"""Faults that leave a well-formed payment option impossible to pay with the official clients."""

import re

from catalogue.base.jsontext import Json, as_object, dump
from catalogue.model.money import network_name, signing_domain, stablecoin
from catalogue.model.terms import PAYMENT_FLOWS, is_gateway

_ZERO_ADDRESS = re.compile(r"0x0+")
_CONTRACT = re.compile(r"0x[0-9a-fA-F]{40}")


def payment_fault(option: Json) -> tuple[str, str] | None:
    """The field at fault, as a path from the option, and what it must be."""
    if _ZERO_ADDRESS.fullmatch(option["payTo"]):
        return ".payTo", "must be your own address, not the zero address, which nobody can be paid at"
    extra = as_object(option.get("extra"))
    if extra.get("paymentFlow") not in (None, *PAYMENT_FLOWS):
        return ".extra.paymentFlow", f"must be one of {', '.join(PAYMENT_FLOWS)}, since clients skip any other"
    if is_gateway(option):
        if _CONTRACT.fullmatch(str(extra.get("verifyingContract"))):
            return None
        return ".extra.verifyingContract", "must be the address of Circle's Gateway wallet contract"
    is_eip3009 = option["scheme"] == "exact" and extra.get("assetTransferMethod") in (None, "eip3009")
    if is_eip3009 and option["network"].startswith("eip155:"):
        return _domain_fault(option["network"], option["asset"], extra)
    return None


def _domain_fault(network: str, asset: str, extra: Json) -> tuple[str, str] | None:
    """A payment that is signed for another domain than the token's own is refused by the token."""
    coin = stablecoin(network, asset)
    domain = signing_domain(network, asset)
    token = f"{coin.symbol if coin else 'the token'} on {network_name(network)}"
    for key in ("name", "version"):
        stated = extra.get(key)
        if domain and stated != domain[key]:
            return f".extra.{key}", f"must be {dump(domain[key])}: the signing domain of {token} is {dump(domain)}"
        if not stated or not isinstance(stated, str):
            return f".extra.{key}", f"must be the {key} of the EIP-712 signing domain of {token}"
    return None
